"""A stage's inputs and outputs."""

from functools import partial
from typing import NamedTuple

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import PT, RZ
from explorer.frontends.maxwell.lift.context import Context, Lifter, Unsupported, word
from explorer.ir import opcodes as ops
from explorer.ir.operands import ZERO, Const, Operand, Register
from explorer.ir.types import F32, S32, U32

GENERIC = 0x80
PATCH_GENERIC = 0x20
POSITION = 0x70
_COLOURS = ("front_diffuse", "front_specular", "back_diffuse", "back_specular")


class Slot(NamedTuple):
    attribute: str
    component: int


def _slots(*runs: tuple[int, str, int]) -> dict[int, Slot]:
    return {start + 4 * n: Slot(name, n) for start, name, count in runs for n in range(count)}


_ATTRIBUTES = _slots(
    (0x60, "primitive_id", 1),
    (0x64, "layer", 1),
    (0x68, "viewport", 1),
    (0x6C, "point_size", 1),
    (POSITION, "position", 4),
    *((GENERIC + 16 * location, str(location), 4) for location in range(32)),
    *((0x280 + 16 * index, name, 4) for index, name in enumerate(_COLOURS)),
    (0x2C0, "clip_distance", 8),
    (0x2E8, "fog", 1),
    *((0x300 + 16 * index, f"texcoord{index}", 4) for index in range(10)),
    (0x3A0, "viewport_mask", 1),
)
_PATCH_ATTRIBUTES = _slots(
    (0x00, "tess_outer", 4),
    (0x10, "tess_inner", 2),
    *((PATCH_GENERIC + 16 * location, f"patch{location}", 4) for location in range(30)),
)
_SYSTEM_VALUES = _slots(
    (0x60, "primitive_id", 1),
    (0x2E0, "point_coord", 2),
    (0x2F0, "tess_coord", 2),
    (0x2F8, "instance_index", 1),
    (0x2FC, "vertex_index", 1),
    (0x3FC, "front_facing", 1),
)
_FRAGMENT_SYSTEM_VALUES = _SYSTEM_VALUES | _slots((POSITION, "frag_coord", 4))


def _slot(address: int, patch: int = 0) -> Slot:
    slot = (_PATCH_ATTRIBUTES if patch else _ATTRIBUTES).get(address & ~3)
    if slot is None:
        raise Unsupported(f"no attribute is known at {address:#x}")
    return slot


def _system_value(ctx: Context, slot: Slot) -> Operand:
    value = ctx.system_value(*slot, F32 if slot.attribute.endswith("coord") else U32)
    return ctx.emit(ops.INEG, value) if slot.attribute == "front_facing" else value


def _place(ctx: Context, inst: Instruction) -> tuple[int, Operand | None]:
    """An attribute address as a known part and, if a register adds to it, a count of words."""
    register, offset = inst.get("a", RZ), inst["offset"]
    if register == RZ:
        return offset & 0x3FF, None
    table = _PATCH_ATTRIBUTES if inst["patch"] else _ATTRIBUTES
    base = offset if inst["patch"] else ctx.attribute_bases.get(register, GENERIC)
    if base not in table:
        base = PATCH_GENERIC if inst["patch"] else GENERIC
    distance = ctx.add(ctx.register(register), word(offset - base))
    return base, ctx.emit(ops.SHR[S32], distance, 2)


def _require_stage(ctx: Context, allowed: bool) -> None:
    if not allowed:
        raise Unsupported(f"a {ctx.header.stage} shader cannot do this")


def attribute_address(ctx: Context, inst: Instruction) -> None:
    """Physical addresses are taken to equal logical ones, for inputs and outputs of any size."""
    inst.accept("output", "words")
    if inst["p"] != PT:
        raise Unsupported("the predicate result is not modelled")
    ctx.attribute_bases[inst["d"]] = inst["offset"]
    ctx.write(inst["d"], ctx.add(ctx.register(inst["a"]), word(inst["offset"])))


def vertex_handle(ctx: Context, inst: Instruction) -> None:
    """With one primitive in a warp, the buffer entry of vertex n is simply n."""
    ctx.write(inst["d"], ctx.register(inst["a"]))


def load(ctx: Context, inst: Instruction) -> None:
    stage, patch = ctx.header.stage, inst["patch"]
    _require_stage(ctx, stage not in ("compute", "fragment"))
    # An evaluation shader finds its inputs from the tessellator where others have outputs.
    is_output = inst["output"] and not (stage == "tess_eval" and patch)
    arrayed = stage == "tess_control" if is_output else stage != "vertex"
    vertex = ctx.register(inst["c"]) if arrayed and not patch else None
    start, index = _place(ctx, inst)
    values = []
    for address in range(start, start + 4 * inst["words"] + 4, 4):
        system = None if patch or index is not None else _SYSTEM_VALUES.get(address)
        if system and not (is_output and system.attribute == "primitive_id"):
            values.append(_system_value(ctx, system))
        else:
            op = ops.LOAD_OUTPUT if is_output else ops.LOAD_INPUT
            values.append(
                ctx.emit(op, vertex=vertex, index=index, **_slot(address, patch)._asdict())
            )
    ctx.write_all(inst["d"], values)


def store(ctx: Context, inst: Instruction) -> None:
    _require_stage(ctx, ctx.header.stage not in ("compute", "fragment"))
    start, index = _place(ctx, inst)
    slots = [_slot(start + 4 * position, inst["patch"]) for position in range(inst["words"] + 1)]
    for position, slot in enumerate(slots):
        address, value = start + 4 * position, ctx.register(inst["d"] + position)
        if ctx.passes_through and index is None and not inst["patch"]:
            ctx.assign(ctx.held_outputs.setdefault(address, Register(f"OUT{address}")), value, U32)
        else:
            ctx.emit(ops.STORE_OUTPUT, value, index=index, **slot._asdict())


def pass_primitive_through(ctx: Context) -> None:
    """Emit each input vertex, with what the shader stored in place of the vertex's own values."""
    assert ctx.program_header
    ctx.assume("the position and the header's generic attributes are taken to pass through")
    copied = [*range(POSITION, GENERIC, 4), *ctx.program_header.generic_words()]
    for vertex in range(ctx.header.output_vertices):
        for address in sorted({*copied, *ctx.held_outputs}):
            slot = _slot(address)._asdict()
            value = ctx.held_outputs.get(address) or ctx.emit(ops.LOAD_INPUT, vertex=vertex, **slot)
            ctx.emit(ops.STORE_OUTPUT, value, **slot)
        ctx.emit(ops.EMIT_VERTEX)


def _interpolation(ctx: Context, inst: Instruction, address: int) -> str:
    mode = inst.choice("mode")
    if mode == "CONSTANT" or address < POSITION:
        return "flat"
    known = ctx.program_header and ctx.program_header.interpolation(address)
    if known:
        return known
    guess = "linear" if mode == "PASS" else "perspective"
    if ctx.program_header is None:
        message = f"a[{address:#x}] is taken to be interpolated as {guess}, from how it is read"
        ctx.builder.report("warning", "guessed-interpolation", message)
    return guess


def _location(ctx: Context, inst: Instruction) -> dict[str, Operand | str]:
    location = inst.choice("location")
    if location != "OFFSET":
        return {"at": "centroid" if location else "center"}
    # Two signed halves, in units of 1/4096 of a pixel.
    packed = ctx.register(inst["c"])
    offsets = (
        ctx.emit(ops.TO_FLOAT[F32, S32], ctx.extract(packed, at, 16, True)) for at in (0, 16)
    )
    x, y = (ctx.emit(ops.FMUL, offset, 1 / 4096) for offset in offsets)
    return {"offset_x": x, "offset_y": y}


def interpolate(ctx: Context, inst: Instruction) -> None:
    """The hardware interpolates value / w, and the shader passes in the w to multiply by."""
    _require_stage(ctx, ctx.header.stage == "fragment")
    if inst["source"] != PT:
        ctx.assume("the predicate operand is taken to be true")
    address, index = _place(ctx, inst)
    mode, location = inst.choice("mode"), _location(ctx, inst)
    multiplies = mode == "MULTIPLY"
    if index is None and address in _FRAGMENT_SYSTEM_VALUES:
        value = _system_value(ctx, _FRAGMENT_SYSTEM_VALUES[address])
    else:
        slot, interpolation = _slot(address), _interpolation(ctx, inst, address)
        value = ctx.emit(
            ops.LOAD_INPUT, index=index, interpolation=interpolation, **slot._asdict(), **location
        )
        if interpolation == "perspective":
            value = ctx.emit(ops.FMUL, value, ctx.system_value("frag_coord", 3, F32))
            multiplies |= mode == "SC" and inst["b"] != RZ
        elif interpolation == "flat":
            multiplies = False
    if multiplies:
        value = ctx.emit(ops.FMUL, value, ctx.register(inst["b"]))
    ctx.write(inst["d"], ctx.emit(ops.FSAT, value) if inst["sat"] else value)


def _emit_on(ctx: Context, action: str, stream: int) -> None:
    if "EMIT" in action:
        ctx.emit(ops.EMIT_VERTEX, stream=stream)
    if "CUT" in action:
        ctx.emit(ops.END_PRIMITIVE, stream=stream)


def output(ctx: Context, inst: Instruction) -> None:
    """The result is a cursor into the output buffer, which only `AST` and `OUT` read."""
    _require_stage(ctx, ctx.header.stage == "geometry")
    action, stream = inst.choice("action"), ctx.extract(ctx.source(inst, "b"), 0, 2)
    if isinstance(stream, Const):
        _emit_on(ctx, action, stream.bits)
    else:
        tests = [ctx.emit(ops.IEQ, stream, each) for each in range(4)]
        ctx.first_of([(test, partial(_emit_on, ctx, action, n)) for n, test in enumerate(tests)])
    ctx.write(inst["d"], ZERO)


def pixel_query(ctx: Context, inst: Instruction) -> None:
    _require_stage(ctx, ctx.header.stage == "fragment")
    query = inst.choice("query")
    if query in ("COUNT", "COVERED") or inst["p"] != PT:
        raise Unsupported("this query is not modelled")
    if query.endswith("OFFSET"):
        # `interpolateAtSample` passes this on to `IPA.OFFSET`. No dump has the sample pattern.
        ctx.assume("every sample is taken to lie at its pixel's centre")
        ctx.write(inst["d"], ZERO)
    else:
        name = "sample_id" if query == "MY_INDEX" else "sample_mask"
        ctx.write(inst["d"], ctx.system_value(name))


PURE: dict[str, Lifter] = {
    "AL2P": attribute_address,
    "ISBERD": vertex_handle,
    "IPA": interpolate,
    "PIXLD": pixel_query,
}
EFFECTS: dict[str, Lifter] = {"ALD": load, "AST": store, "OUT": output}
