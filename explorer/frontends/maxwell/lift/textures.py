"""Texture instructions.

Their arguments lie in two runs of registers, from `a` and from `b`. The long forms put the layer
and coordinates in the first and everything else in the second. The short forms take the same
arguments in the same order, and split them evenly.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import RZ
from explorer.frontends.maxwell.lift.context import Context, Lifter, Unsupported
from explorer.frontends.maxwell.lift.memory import report_no_fault
from explorer.guest.profiles import DRIVERS
from explorer.ir import opcodes as ops
from explorer.ir.operands import ZERO, Operand
from explorer.ir.types import F16, F32, S32, U32

_DIMENSIONS = {
    "1D": "1d",
    "ARRAY_1D": "1d_array",
    "2D": "2d",
    "ARRAY_2D": "2d_array",
    "3D": "3d",
    "CUBE": "cube",
    "ARRAY_CUBE": "cube_array",
}
_SIZE_COMPONENTS = {"x": 0, "y": 1, "z": 2, "layer": 2, "lod": 3}
_FIXED_POINT = 256.0

Arguments = Iterator[Operand]
Roles = dict[str, Operand]


def bound_handle(ctx: Context, inst: Instruction) -> Operand:
    return ctx.emit(ops.LOAD_CONSTANT, DRIVERS[ctx.header.driver].texture_cbuf, 4 * inst["slot"])


def _texture(ctx: Context, inst: Instruction, arguments: Arguments) -> Operand:
    handle = next(arguments) if inst.is_form("B") else bound_handle(ctx, inst)
    return ctx.emit(ops.TEXTURE_HANDLE, handle)


def _has(inst: Instruction, modifier: str) -> bool:
    """A short form has its modifiers in its opcode."""
    return bool(inst[modifier.lower()]) or inst.is_form(modifier)


def _dimension(inst: Instruction) -> str:
    if inst.mnemonic == "TLD4S":
        return "2d"
    shape = inst.choice("shape") or next(e for e in inst.encoding.operands if isinstance(e, str))
    if shape not in _DIMENSIONS:
        raise Unsupported("there are no arrays of 3D textures")
    dimension = _DIMENSIONS[shape]
    if not _has(inst, "MS"):
        return dimension
    if not dimension.startswith("2d"):
        raise Unsupported("only 2D textures have several samples")
    return dimension.replace("2d", "2d_ms")


def _level(ctx: Context, inst: Instruction) -> str:
    level = inst.choice("level") or next(filter(inst.is_form, ("LZ", "LL")), "")
    if level.endswith("A"):
        ctx.assume(f".{level} is taken to act as .{level[:2]}")
    return level[:2]


def _arguments(ctx: Context, inst: Instruction, count: int) -> tuple[Arguments, Arguments]:
    """Where to find the position, and where the rest. A short form has `count` in all."""
    first, second = ctx.registers(inst["a"]), ctx.registers(inst.get("b", RZ))
    if "d2" not in inst:
        return first, second
    if inst.mnemonic == "TLDS" and _dimension(inst) == "2d_array":
        both = chain(islice(first, 1), second)
    else:
        both = chain(islice(first, 1 if count <= 2 else 2), second)
    return both, both


def _count(dimension: str, *present: bool) -> int:
    return len(ops.DIMENSIONS[dimension]) + dimension.endswith("array") + sum(present)


def _float_layer(ctx: Context, packed: Operand) -> Operand:
    return ctx.emit(ops.TO_FLOAT[F32, U32], ctx.extract(packed, 0, 16))


def _position(ctx: Context, dimension: str, arguments: Arguments, clamped: bool = False) -> Roles:
    """The layer is an integer. With `.LC` the lowest level shares its register."""
    roles: Roles = {}
    if dimension.endswith("array") or clamped:
        packed = next(arguments)
        if dimension.endswith("array"):
            roles["layer"] = _float_layer(ctx, packed)
        if clamped:
            level = ctx.emit(ops.TO_FLOAT[F32, U32], ctx.extract(packed, 16, 12))
            roles["min_lod"] = ctx.emit(ops.FMUL, level, 1 / _FIXED_POINT)
    return roles | {axis: next(arguments) for axis in ops.DIMENSIONS[dimension]}


def _offsets(ctx: Context, dimension: str, packed: Operand, start: int, stride: int) -> Roles:
    """Gathers have six bits in each byte; the others have four-bit fields."""
    axes = "" if dimension.startswith("cube") else ops.DIMENSIONS[dimension]
    return {
        f"offset_{axis}": ctx.extract(packed, start + stride * index, min(stride, 6), signed=True)
        for index, axis in enumerate(axes)
    }


def _components(inst: Instruction) -> list[int]:
    if "mask" in inst:
        return [component for component in range(4) if inst["mask"] >> component & 1]
    return list(map("RGBA".index, inst.choice("components") or "RGBA"))


def _write(ctx: Context, inst: Instruction, values: Sequence[Operand]) -> None:
    report_no_fault(ctx, inst)
    if "d2" not in inst:
        ctx.write_all(inst["d"], values)
        return
    is_half = inst.choice("half") == "F16"
    for register, pair in ((inst["d"], values[:2]), (inst["d2"], values[2:])):
        if is_half and pair:
            low, high, *_ = *(ctx.emit(ops.FCONVERT[F16, F32], each) for each in pair), ZERO
            pair = [ctx.emit(ops.PACK_HALVES, low, high)]
        ctx.write_all(register, pair)


def _write_texel(ctx: Context, inst: Instruction, texel: Operand) -> None:
    _write(ctx, inst, [ctx.emit(ops.EXTRACT, texel, component=each) for each in _components(inst)])


def sample(ctx: Context, inst: Instruction) -> None:
    dimension, level, compares = _dimension(inst), _level(ctx, inst), _has(inst, "DC")
    first, second = _arguments(ctx, inst, _count(dimension, level == "LL", compares))
    roles = _position(ctx, dimension, first, bool(inst["lc"]))
    texture = _texture(ctx, inst, second)
    if level:
        roles["bias" if level == "LB" else "lod"] = ZERO if level == "LZ" else next(second)
    if inst["aoffi"]:
        roles |= _offsets(ctx, dimension, next(second), 0, 4)
    if compares:
        roles["compare"] = next(second)
    _write_texel(ctx, inst, ctx.emit(ops.SAMPLE, texture, dim=dimension, **roles))


def last_index(ctx: Context, size: Operand, role: str) -> Operand:
    return ctx.emit(ops.ISUB, ctx.emit(ops.EXTRACT[U32], size, component=_SIZE_COMPONENTS[role]), 1)


def between(ctx: Context, value: Operand, last: Operand) -> Operand:
    return ctx.emit(ops.IMIN[S32], ctx.clamp(value, 0, None, S32), last)


def _clamp_to_edges(
    ctx: Context, texture: Operand, dimension: str, level: Operand, roles: Roles
) -> Operand:
    """Move the position in `roles` so that the texel is inside, and give a level that exists."""
    if level is not ZERO:
        top = ctx.emit(ops.QUERY_SIZE, texture, dim=dimension, lod=0)
        level = between(ctx, level, last_index(ctx, top, "lod"))
    size = ctx.emit(ops.QUERY_SIZE, texture, dim=dimension, lod=level)
    for axis in [each for each in roles if each in _SIZE_COMPONENTS]:
        offset = roles.get(f"offset_{axis}", ZERO)
        inside = between(ctx, ctx.add(roles[axis], offset), last_index(ctx, size, axis))
        roles[axis] = inside if offset is ZERO else ctx.emit(ops.ISUB, inside, offset)
    return level


def fetch(ctx: Context, inst: Instruction) -> None:
    dimension, has_level = _dimension(inst), _level(ctx, inst) == "LL"
    if dimension.startswith("cube"):
        raise Unsupported("a cube has no texel coordinates")
    has_offsets, has_sample = _has(inst, "AOFFI"), "ms" in dimension
    first, second = _arguments(ctx, inst, _count(dimension, has_level, has_offsets, has_sample))
    roles: Roles = {"layer": ctx.extract(next(first), 0, 16)} if dimension.endswith("array") else {}
    roles |= {axis: next(first) for axis in ops.DIMENSIONS[dimension]}
    texture = _texture(ctx, inst, second)
    level = next(second) if has_level else ZERO
    if has_offsets:
        roles |= _offsets(ctx, dimension, next(second), 0, 4)
    if inst["cl"]:
        level = _clamp_to_edges(ctx, texture, dimension, level, roles)
    roles |= {"sample": next(second)} if has_sample else {"lod": level}
    _write_texel(ctx, inst, ctx.emit(ops.FETCH, texture, dim=dimension, **roles))


def gather(ctx: Context, inst: Instruction) -> None:
    dimension, compares = _dimension(inst), _has(inst, "DC")
    offsets = "AOFFI" if inst["aoffi"] else inst.choice("offsets")
    first, second = _arguments(ctx, inst, _count(dimension, bool(offsets), compares))
    roles = _position(ctx, dimension, first)
    texture = _texture(ctx, inst, second)
    packed = list(islice(second, {"": 0, "AOFFI": 1, "PTP": 2}[offsets]))
    if compares:
        roles["compare"] = next(second)
    component = inst["component"] * (not compares)

    def gather_at(index: int) -> Operand:
        moved = _offsets(ctx, dimension, packed[index // 2], 16 * (index % 2), 8) if packed else {}
        return ctx.emit(ops.GATHER, texture, dim=dimension, component=component, **roles, **moved)

    if offsets == "PTP":
        # Each texel has an offset of its own, and is the one that a gather there gives last.
        texels = map(gather_at, _components(inst))
        _write(ctx, inst, [ctx.emit(ops.EXTRACT, texel, component=3) for texel in texels])
    else:
        _write_texel(ctx, inst, gather_at(0))


def sample_with_gradients(ctx: Context, inst: Instruction) -> None:
    """Here the handle comes first, and layer and offsets share a register after the position."""
    if inst["lc"]:
        raise Unsupported("the place of the level clamp is not known")
    dimension = _dimension(inst)
    first, second = _arguments(ctx, inst, 0)
    texture, axes = _texture(ctx, inst, first), ops.DIMENSIONS[dimension]
    roles = {axis: next(first) for axis in axes}
    if dimension.endswith("array") or inst["aoffi"]:
        packed = next(first)
        if dimension.endswith("array"):
            roles["layer"] = _float_layer(ctx, packed)
        if inst["aoffi"]:
            roles |= _offsets(ctx, dimension, packed, 16, 4)
    roles |= {f"d{axis}_d{screen}": next(second) for axis in axes for screen in "xy"}
    _write_texel(ctx, inst, ctx.emit(ops.SAMPLE, texture, dim=dimension, **roles))


def query_level(ctx: Context, inst: Instruction) -> None:
    """The level of detail, then the level after clamping, both in units of 1/256."""
    dimension = _dimension(inst)
    first, second = _arguments(ctx, inst, 0)
    roles = _position(ctx, dimension, first)
    levels = ctx.emit(ops.QUERY_LOD, _texture(ctx, inst, second), dim=dimension, **roles)
    values: list[Operand] = []
    for component in _components(inst):
        if component < 2:
            level = ctx.emit(ops.EXTRACT, levels, component=1 - component)
            scaled = ctx.emit(ops.FMUL, level, _FIXED_POINT)
            values.append(ctx.emit(ops.TO_INT[S32, F32], scaled, round="even"))
        else:
            ctx.assume("the third and fourth results, about anisotropy, are taken to be 0")
            values.append(ZERO)
    _write(ctx, inst, values)


def query(ctx: Context, inst: Instruction) -> None:
    what, arguments = inst.choice("query"), ctx.registers(inst["a"])
    components = _components(inst)
    if what == "TEX_HEADER_DIMENSION":
        texture = _texture(ctx, inst, arguments)
        size = ctx.emit(ops.QUERY_SIZE, texture, dim="unknown", packed=True, lod=next(arguments))
        _write(ctx, inst, [ctx.emit(ops.EXTRACT[U32], size, component=each) for each in components])
    elif what == "TEX_HEADER_TEXTURE_TYPE" and 2 in components:
        samples = ctx.emit(ops.QUERY_SAMPLES, _texture(ctx, inst, arguments), dim="unknown")
        if components != [2]:
            ctx.assume("all results but the sample count are taken to be 0")
        _write(ctx, inst, [samples if each == 2 else ZERO for each in components])
    else:
        raise Unsupported("this query is not modelled")


EFFECTS: dict[str, Lifter] = {
    "TEX TEXS": sample,
    "TLD TLDS": fetch,
    "TLD4 TLD4S": gather,
    "TXD": sample_with_gradients,
    "TMML": query_level,
    "TXQ": query,
}
