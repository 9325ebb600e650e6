"""Textures and images."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from explorer.backends.host import atomics
from explorer.backends.host.bindings import Binding
from explorer.backends.host.values import Expr, Picture, Texel, UnsupportedError, Vector
from explorer.guest.formats import FORMATS
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Descriptor
from explorer.ir.op import Op
from explorer.ir.operands import ZERO, Const
from explorer.ir.program import Inst
from explorer.ir.types import F32, S32, U32, VOID, Type

if TYPE_CHECKING:
    from explorer.backends.host.translator import Handler, Translator

Operands: TypeAlias = dict[str, Expr]
Access: TypeAlias = Callable[["Translator", Inst, Picture, Operands], Expr | None]

_RAW_FORMATS = {8: "r8ui", 16: "r16ui", 32: "r32ui", 64: "rg32ui", 128: "rgba32ui"}
_FILTERING = (ops.SAMPLE, ops.GATHER, ops.QUERY_LOD)
_STORAGE = (ops.IMAGE_READ, ops.IMAGE_WRITE, ops.IMAGE_ATOMIC)
_OFFSET_RANGE = range(-8, 8)
_FACES = 6


def _scalar(format: str) -> Type:
    return (
        {"uint": U32, "sint": S32}.get(FORMATS[format].numeric, F32) if format in FORMATS else F32
    )


def _texel_bits(row: Descriptor) -> int | None:
    return 8 * FORMATS[row.format].size if row.format in FORMATS else None


def _view_format(shader: "Translator", inst: Inst, row: Descriptor) -> str:
    raw = 32 if inst.op.base is ops.IMAGE_ATOMIC else int(inst.attrs.get("raw", 0))
    if raw:
        if _texel_bits(row) not in (None, raw):
            raise UnsupportedError(
                f"it moves {raw} bits, and a texel of {row.format} is not as wide"
            )
        return "r32i" if inst.op.variant is S32 and row.format == "r32i" else _RAW_FORMATS[raw]
    if row.format not in FORMATS:
        shader.warn(
            "assumed-format", inst, "nothing tells the image's format; it is taken as rgba32f"
        )
        return "rgba32f"
    widths, numeric = FORMATS[row.format]
    if numeric == "srgb" or (len(widths) == 3 and row.format != "r11g11b10f"):
        raise UnsupportedError(f"no host has storage images of {row.format}")
    return {"d32f": "r32f", "d16": "r16"}.get(row.format, row.format)


def _binding(shader: "Translator", inst: Inst, index: int) -> Binding:
    row = shader.program.descriptors[index]
    dim = next((each for each in (inst.text("dim"), row.dim) if each in ops.DIMENSIONS), "2d")
    if dim.startswith("cube") and inst.op.base in (ops.FETCH, *_STORAGE):
        dim = "2d_array"
    if inst.op.base in _FILTERING and ("_ms" in dim or dim == "buffer"):
        raise UnsupportedError(f"a texture of type {dim} cannot be filtered")
    if inst.op.base in _STORAGE:
        level = inst.named.get("lod", ZERO)
        if not isinstance(level, Const):
            raise UnsupportedError(
                "a storage image has one level, and this one is chosen at run time"
            )
        format = _view_format(shader, inst, row)
        return Binding("image", "row", index, dim=dim, format=format, level=level.bits)
    depth = "compare" in inst.attrs.roles
    if depth and dim == "3d":
        raise UnsupportedError("a 3d texture cannot be compared")
    if inst.op is ops.GATHER and dim[0] not in "2c":
        raise UnsupportedError(f"a texture of type {dim} cannot be gathered")
    return Binding("texture", "row", index, dim=dim, depth=depth)


def _handler(access: Access) -> "Handler":
    def handle(shader: "Translator", inst: Inst) -> Expr | None:
        builder, rows = shader.builder, shader.program.descriptors
        row, entry = shader.resource(inst.args[0])
        binding = _binding(shader, inst, row)
        fixed, operands = _operands(shader, inst)
        sampler_row, sampler_entry = None, None
        if "sampler" in inst.attrs.roles:
            sampler_row, sampler_entry = shader.resource(inst.named["sampler"])
            if not _same_entry(shader, inst, row, sampler_row):
                operands["sampler"] = sampler_entry

        def with_both(entry: int, sampler: int, /, **operands: Expr) -> Expr | None:
            pair = None if sampler_row is None else (sampler_row, sampler)
            name = shader.bindings.name(binding._replace(entry=entry, sampler=pair))
            scalar = F32 if binding.depth else _scalar(binding.format or rows[row].format)
            picture = Picture(name, binding.dim, scalar, binding.depth, binding.format)
            return access(shader, inst, picture, fixed | operands)

        def with_picture(
            entry: int, /, sampler: Expr | None = None, **operands: Expr
        ) -> Expr | None:
            if sampler is None or sampler_row is None:
                return with_both(entry, entry, **operands)
            choices = range(rows[sampler_row].count)
            return builder.among(
                f"{inst.op.family}_by_sampler",
                (inst.id, entry),
                fixed.get("sampler", sampler),
                choices,
                lambda sampler, **operands: with_both(entry, sampler, **operands),
                **operands,
            )

        if sampler_entry and sampler_entry.bits is not None:
            fixed["sampler"] = sampler_entry
        name = f"{inst.op.family}_{shader.bindings.row_name(row)}"
        return builder.among(name, inst.id, entry, range(rows[row].count), with_picture, **operands)

    return handle


def _same_entry(shader: "Translator", inst: Inst, row: int, sampler_row: int) -> bool:
    image, sampler = map(shader.definition, (inst.args[0], inst.named["sampler"]))
    rows = shader.program.descriptors
    return bool(image and sampler and image.args == sampler.args) and (
        rows[row].count <= rows[sampler_row].count
    )


def _operands(shader: "Translator", inst: Inst) -> tuple[Operands, Operands]:
    """The constant operands, and the others."""
    data = zip("rgba", inst.positional[1:], inst.op.operands[1:], strict=False)
    found = {name: shader.natural(operand, type) for name, operand, type in data}
    for role, operand in inst.named.items():
        if role != "sampler":
            found[role] = shader.operand(operand, inst.op.roles[role])
    fixed = {role: value for role, value in found.items() if value.bits is not None}
    return fixed, {role: value for role, value in found.items() if role not in fixed}


def _vector(components: list[Expr]) -> Expr:
    return components[0] if len(components) == 1 else components[0].builder.compose(*components)


def _along_axes(picture: Picture, operands: Operands, role: str, zero: Expr) -> list[Expr]:
    return [operands.get(role.format(axis), zero) for axis in ops.DIMENSIONS[picture.dim]]


def _size(shader: "Translator", picture: Picture, level: Expr) -> Expr:
    type = S32 if picture.size_count == 1 else Vector(S32, picture.size_count)
    operands = {"lod": level} if picture.has_levels else {}
    return shader.builder.picture("size", picture, type, **operands).named()


def _filtered(shader: "Translator", inst: Inst, picture: Picture, operands: Operands) -> Expr:
    builder, zero = shader.builder, shader.builder.number(F32, 0)
    if "min_lod" in operands:
        operands = {role: value.named() for role, value in operands.items()}
    position = _along_axes(picture, operands, "{}", zero)
    given = _level(shader, inst, picture, operands, position)
    offsets = _along_axes(picture, operands, "offset_{}", builder.number(S32, 0))
    if any(each.bits != 0 for each in offsets) and not picture.dim.startswith("cube"):
        if all(o.bits is not None and S32.decode(o.bits) in _OFFSET_RANGE for o in offsets):
            given["offset"] = _vector(offsets)
        elif inst.op is ops.GATHER:
            given["variable_offset"] = _vector(offsets)
        else:
            position = _moved(shader, inst, picture, position, offsets, given)
    if picture.dim.endswith("array"):
        position.append(operands.get("layer", zero))
    if picture.depth:
        given["compare"] = operands["compare"]
    elif inst.op is ops.GATHER:
        given["component"] = builder.number(S32, inst.number("component"))
    given["position"] = _vector(position)
    if picture.depth and inst.op is ops.SAMPLE:
        passed = builder.picture("sample", picture, F32, **given).named()
        return builder.compose(passed, passed, passed, passed.like(1))
    return builder.picture(inst.op.name, picture, Vector(picture.scalar, 4), **given)


def _level(
    shader: "Translator", inst: Inst, picture: Picture, operands: Operands, position: list[Expr]
) -> Operands:
    """The operands that choose the level."""
    zero, lod = position[0].like(0), operands.get("lod")
    if inst.op is ops.GATHER:
        if any(operands.get(role, zero).bits != 0 for role in ("lod", "bias", "min_lod")):
            shader.warn("approximate", inst, "a host gathers from the first level only")
        return {}
    if "dx_dx" in operands and not lod:
        if "min_lod" in operands or "bias" in operands:
            shader.warn(
                "approximate", inst, "with gradients, the least level and bias are left out"
            )
        given = _gradients(picture, operands, zero)
    elif not lod and shader.program.header.stage == "fragment" and "min_lod" not in operands:
        given = {"bias": operands["bias"]} if "bias" in operands else {}
    else:
        if not lod and shader.program.header.stage == "fragment":
            lod = _levels(shader, picture, position)[1]
        lod = (lod or zero) + operands["bias"] if "bias" in operands else lod or zero
        given = {"lod": lod.apply("max", operands["min_lod"]) if "min_lod" in operands else lod}
    if picture.depth and not shader.builder.is_vulkan:
        return _shadow_level(shader, inst, picture, given, zero)
    return given


def _gradients(picture: Picture, operands: Operands, zero: Expr) -> Operands:
    return {
        f"dd{screen}": _vector(_along_axes(picture, operands, f"d{{}}_d{screen}", zero))
        for screen in "xy"
    }


def _shadow_level(
    shader: "Translator", inst: Inst, picture: Picture, given: Operands, zero: Expr
) -> Operands:
    """Core GLSL compares arrays and cubes only at some kinds of level."""
    lacking = {"2d_array": {"lod", "bias"}, "cube": {"lod"}, "cube_array": {"lod", "bias", "ddx"}}
    if lacking.get(picture.dim, set()).isdisjoint(given):
        return given
    is_first = "lod" in given and given["lod"].bits == 0
    if not is_first or picture.dim == "cube_array":
        message = f"GLSL cannot compare a {picture.dim} texture at this level, so it picks its own"
        shader.warn("approximate", inst, message)
    return _gradients(picture, {}, zero) if "lod" in given and picture.dim != "cube_array" else {}


def _moved(
    shader: "Translator",
    inst: Inst,
    picture: Picture,
    position: list[Expr],
    offsets: list[Expr],
    given: Operands,
) -> list[Expr]:
    """Only a small constant can be a sample's offset, so any other moves the coordinates."""
    level = offsets[0].like(0)
    if "lod" in given:
        given["lod"] = given["lod"].named()
        last = shader.builder.picture("levels", picture, S32) - 1
        level = (given["lod"] - 0.5).apply("ceil").to(S32).apply("clamp", 0, last)
    else:
        shader.warn("approximate", inst, "the offset counts texels of the first level")
    size = _size(shader, picture, level)
    moves = zip(position, offsets, strict=True)
    return [at + by.to(F32) / size[axis].to(F32) for axis, (at, by) in enumerate(moves)]


def _levels(shader: "Translator", picture: Picture, position: list[Expr]) -> Expr:
    return shader.builder.picture("query_lod", picture, Vector(F32, 2), position=_vector(position))


def _query_lod(shader: "Translator", inst: Inst, picture: Picture, operands: Operands) -> Expr:
    zero = shader.builder.number(F32, 0)
    if shader.program.header.stage != "fragment":
        return shader.builder.compose(zero, zero, zero, zero)
    levels = _levels(shader, picture, _along_axes(picture, operands, "{}", zero)).named()
    return shader.builder.compose(levels[0], levels[1], zero, zero)


def _texel(shader: "Translator", inst: Inst, picture: Picture, operands: Operands) -> Texel:
    zero = shader.builder.number(S32, 0)
    position = _along_axes(picture, operands, "{}", zero)
    offsets = _along_axes(picture, operands, "offset_{}", zero)
    position = [at if by.bits == 0 else at + by for at, by in zip(position, offsets, strict=True)]
    if inst.attrs.get("bytes"):
        position[0] >>= FORMATS[picture.format].size.bit_length() - 1
    if picture.dim.endswith("array"):
        position.append(operands.get("layer") or operands.get("z", zero))
    sample = operands.get("sample", zero) if "_ms" in picture.dim else None
    return Texel(picture, _vector(position), sample)


def _texel_operands(texel: Texel) -> Operands:
    return {"position": texel.position} | ({"sample": texel.sample} if texel.sample else {})


def _read(shader: "Translator", inst: Inst, picture: Picture, operands: Operands) -> Expr:
    given = _texel_operands(_texel(shader, inst, picture, operands))
    if picture.has_levels:
        given["lod"] = operands.get("lod") or shader.builder.number(S32, 0)
    primitive = "read" if picture.format else "fetch"
    return shader.builder.picture(primitive, picture, Vector(picture.scalar, 4), **given)


def _write(shader: "Translator", inst: Inst, picture: Picture, operands: Operands) -> None:
    channels = [operands[channel].cast(picture.scalar) for channel in "rgba"]
    if inst.number("raw") in (8, 16):
        channels[0] &= (1 << inst.number("raw")) - 1
    given = _texel_operands(_texel(shader, inst, picture, operands))
    write = shader.discards.unless_discarded(shader.builder.picture)
    write("write", picture, VOID, **given, texel=_vector(channels))


def _atomic(shader: "Translator", inst: Inst, picture: Picture, operands: Operands) -> Expr | None:
    operation, type = inst.text("operation"), inst.op.result
    given = _texel_operands(_texel(shader, inst, picture, operands))
    given["value"] = operands["r"].cast(type)

    def body(*parameters: Expr) -> Expr:
        named = dict(zip(given, parameters, strict=True))
        texel = Texel(picture, named["position"], named.get("sample"))
        compare = operands.get("compare") if operation == "compare_exchange" else None
        return atomics.update(texel, operation, named["value"], compare)

    if atomics.is_native(shader.builder, operation, type, picture.scalar):
        return shader.discards.unless_discarded(body)(*given.values())
    name = f"atomic_{operation}_{picture.name}"
    return shader.builder.call(name, shader.discards.unless_helper(body), **given)


def _query_size(shader: "Translator", inst: Inst, picture: Picture, operands: Operands) -> Expr:
    builder, one = shader.builder, shader.builder.number(S32, 1)
    size = _size(shader, picture, operands.get("lod") or one.like(0))
    height = one if picture.dim[0] in "1b" else size[1]
    depth = size[picture.size_count - 1] if picture.dim.endswith(("3d", "array")) else one
    if picture.dim.startswith("cube"):
        depth = one.like(_FACES) if depth is one else depth * _FACES
    if picture.dim == "1d_array" and inst.attrs["packed"]:
        height, depth = depth, height
    levels = builder.picture("levels", picture, S32) if picture.has_levels else one
    return builder.compose(size[0], height, depth, levels)


def _query_samples(shader: "Translator", inst: Inst, picture: Picture, operands: Operands) -> Expr:
    if "_ms" in picture.dim:
        return shader.builder.picture("samples", picture, S32)
    return shader.builder.number(U32, 1)


HANDLERS: dict[Op, "Handler"] = {
    **dict.fromkeys((ops.SAMPLE, ops.GATHER), _handler(_filtered)),
    **dict.fromkeys((ops.FETCH, ops.IMAGE_READ), _handler(_read)),
    ops.QUERY_LOD: _handler(_query_lod),
    ops.IMAGE_WRITE: _handler(_write),
    ops.IMAGE_ATOMIC: _handler(_atomic),
    ops.QUERY_SIZE: _handler(_query_size),
    ops.QUERY_SAMPLES: _handler(_query_samples),
}
