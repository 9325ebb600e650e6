"""Storage images. `.P` forms convert by the image's format, and `.D` forms move raw bits."""

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.lift.context import Context, Lifter, Unsupported
from explorer.frontends.maxwell.lift.memory import (
    ATOMIC_OPERATIONS,
    atomic_kind,
    extended,
    report_no_fault,
    size_of,
)
from explorer.frontends.maxwell.lift.textures import between, bound_handle, last_index
from explorer.ir import opcodes as ops
from explorer.ir.operands import ZERO, Operand
from explorer.ir.types import S32, U32, Type

_SHAPES = {
    "1D": ("1d", ("x",)),
    "1D_BUFFER": ("buffer", ("x",)),
    "1D_ARRAY": ("1d_array", ("x", "layer")),
    "2D": ("2d", ("x", "y")),
    "2D_ARRAY": ("2d_array", ("x", "y", "layer")),
    "3D": ("3d", ("x", "y", "z")),
}


def _texel(
    ctx: Context, inst: Instruction, bits: int
) -> tuple[Operand, dict[str, Operand | str | bool]]:
    """The image, and the arguments that name one of its texels of `bits` bits."""
    handle = ctx.register(inst["handle"]) if "handle" in inst else bound_handle(ctx, inst)
    image = ctx.emit(ops.TEXTURE_HANDLE, handle)
    (dimension, axes), in_bytes = _SHAPES[inst.choice("shape")], bool(inst["ba"])
    position = dict(zip(axes, ctx.registers(inst["a"]), strict=False))
    if "layer" in position:
        position["layer"] = ctx.extract(position["layer"], 0, 16)
    # Outside the image `.IGN` does nothing and `.TRAP` faults; the default goes to the edge.
    if inst.choice("clamp") == "NEAR":
        size = ctx.emit(ops.QUERY_SIZE, image, dim=dimension)
        for axis, value in position.items():
            last = last_index(ctx, size, axis)
            if axis == "x" and in_bytes:
                ctx.assume("the image's texels are taken to be as wide as the access")
                last = ctx.emit(ops.IMUL, last, bits // 8)
            position[axis] = between(ctx, value, last)
    return image, {"dim": dimension, "bytes": in_bytes, **position}


def _layout(inst: Instruction) -> tuple[list[int], int]:
    """The components that the registers hold, and the raw width; 0 for a formatted access."""
    if inst.is_form("P"):
        return list(map("RGBA".index, inst.choice("components"))), 0
    size = size_of(inst)
    return list(range(size.words)), size.words * size.bits


def load(ctx: Context, inst: Instruction) -> None:
    components, raw = _layout(inst)
    image, place = _texel(ctx, inst, raw)
    texel = ctx.emit(ops.IMAGE_READ, image, raw=raw, **place)
    for register, component in enumerate(components, inst["d"]):
        value = ctx.emit(ops.EXTRACT, texel, component=component)
        ctx.write(register, extended(ctx, value, size_of(inst)) if raw else value)
    report_no_fault(ctx, inst)


def store(ctx: Context, inst: Instruction) -> None:
    components, raw = _layout(inst)
    image, place = _texel(ctx, inst, raw)
    given = dict(zip(components, ctx.registers(inst["d"]), strict=False))
    ctx.emit(
        ops.IMAGE_WRITE, image, *(given.get(each, ZERO) for each in range(4)), raw=raw, **place
    )


def _kind(ctx: Context, inst: Instruction) -> tuple[str, Type]:
    name = inst.choice("type") or "SD32"
    if name.endswith("64") or name.startswith("F16"):
        raise Unsupported("the IR's image atomics work on one 32-bit number")
    if inst.is_form("CAS"):
        return "compare_exchange", U32
    if name != "SD32":
        return atomic_kind(inst)
    operation = ATOMIC_OPERATIONS[inst.choice("operation")]
    if operation not in ("min", "max"):
        return operation, U32
    ctx.assume("the image's format decides the sign, and is taken to be signed")
    return operation, S32


def atomic(ctx: Context, inst: Instruction) -> None:
    operation, type = _kind(ctx, inst)
    image, place = _texel(ctx, inst, 32)
    returns = inst.mnemonic == "SUATOM"
    data = ctx.registers(inst["b" if returns else "d"])
    compared = next(data) if inst.is_form("CAS") else None
    old = ctx.emit(
        ops.IMAGE_ATOMIC[type], image, next(data), operation=operation, compare=compared, **place
    )
    if returns:
        ctx.write(inst["d"], old)
    report_no_fault(ctx, inst)


EFFECTS: dict[str, Lifter] = {"SULD": load, "SUST": store, "SUATOM SURED": atomic}
