"""Conversions between number formats."""

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.lift.context import Context, Lifter
from explorer.frontends.maxwell.lift.flags import set_float_flags, write_integer
from explorer.frontends.maxwell.lift.floating import ROUNDINGS, operand, signed, write_float
from explorer.frontends.maxwell.lift.half import half_of
from explorer.ir import opcodes as ops
from explorer.ir.operands import Const, Operand
from explorer.ir.types import F16, F32, F64, S32, S64, U32, U64, Type

_FLOATS = {"F16": F16, "F32": F32, "F64": F64}
_TO_WHOLE = {"ROUND": "even", "FLOOR": "down", "CEIL": "up", "TRUNC": "zero"}
_MIRRORED = {"down": "up", "up": "down"}


class IntegerFormat:
    def __init__(self, name: str) -> None:
        self.signed, self.bits = name[0] == "S", int(name[1:])
        self.type = (
            (S64 if self.signed else U64) if self.bits == 64 else S32 if self.signed else U32
        )
        self.least = -(1 << self.bits - 1) if self.signed else 0
        self.most = (1 << self.bits - self.signed) - 1


def _float_source(ctx: Context, inst: Instruction) -> tuple[Operand, Type]:
    type = _FLOATS[inst.choice("from")]
    if type is not F16:
        return operand(ctx, inst, "b", type), type
    high = inst["select_b"] and "immediate" not in inst
    value = half_of(ctx, ctx.source(inst, "b"), high)
    return signed(ctx, value, F16, inst["abs_b"], inst["neg_b"]), F16


def _write_any_float(ctx: Context, inst: Instruction, result: Operand, type: Type) -> None:
    if type is not F16:
        write_float(ctx, inst, result, type)
        return
    if inst["sat"]:
        result = ctx.emit(ops.FSAT[F16], result)
    if inst["cc"]:
        set_float_flags(ctx, result, F16)
    ctx.write(inst["d"], ctx.emit(ops.PACK_HALVES, result, 0))


def float_to_float(ctx: Context, inst: Instruction) -> None:
    value, source = _float_source(ctx, inst)
    target = _FLOATS[inst.choice("to")]
    # `.FTZ` concerns 32-bit denormals alone. Rounding to nearest makes a zero half of one anyway.
    ftz = bool(inst["ftz"]) and F32 in (source, target)
    if target is not source:
        direction = ROUNDINGS[inst["rounding"]]
        if ftz and target is F16 and direction in _MIRRORED:
            value = ctx.emit(ops.FMUL, value, 1.0, ftz=True)
        ftz = ftz and F16 not in (source, target)
        value = ctx.emit(ops.FCONVERT[target, source], value, round=direction, ftz=ftz)
    elif (whole := inst.choice("rounding")) in _TO_WHOLE:
        value = ctx.emit(ops.FROUND[target], value, round=_TO_WHOLE[whole], ftz=ftz)
    elif ftz:
        value = ctx.emit(ops.FMUL, value, 1.0, ftz=True)
    _write_any_float(ctx, inst, value, target)


def float_to_integer(ctx: Context, inst: Instruction) -> None:
    value, source = _float_source(ctx, inst)
    target = IntegerFormat(inst.choice("to"))
    direction, ftz = _TO_WHOLE[inst.choice("rounding")], bool(inst["ftz"]) and source is F32
    result: Operand = ctx.emit(ops.TO_INT[target.type, source], value, round=direction, ftz=ftz)
    if target.bits < 32:
        result = ctx.clamp(result, target.least or None, target.most, target.type)
    if source is F64 or target.bits == 64:
        # Where either side has 64 bits, a NaN gives the top bit alone.
        top_bit = Const(target.type.encode(target.least or 1 << target.bits - 1))
        result = ctx.select(ctx.emit(ops.IS_NAN[source], value), top_bit, result, target.type)
    if target.bits == 64:
        ctx.write_typed(inst["d"], result, U64)
    else:
        write_integer(ctx, inst, result)


def _integer_source(ctx: Context, inst: Instruction) -> tuple[Operand, IntegerFormat]:
    source = IntegerFormat(inst.choice("from"))
    if source.bits == 64:
        return ctx.wide_source(inst, "b"), source
    offset = 8 * inst["select_b"] if source.bits < 32 else 0
    return ctx.extract(ctx.source(inst, "b"), offset, source.bits, source.signed), source


def integer_to_float(ctx: Context, inst: Instruction) -> None:
    value, source = _integer_source(ctx, inst)
    type, target = source.type, _FLOATS[inst.choice("to")]
    if inst["abs_b"] and source.signed:
        value, type = ctx.emit(ops.IABS[type], value), U64 if type is S64 else U32
    direction = ROUNDINGS[inst["rounding"]]
    if inst["neg_b"]:
        # Negating the float cannot overflow, and subtracting from 0 keeps a zero positive.
        value = ctx.emit(
            ops.TO_FLOAT[target, type], value, round=_MIRRORED.get(direction, direction)
        )
        value = ctx.emit(ops.FSUB[target], 0, value)
    else:
        value = ctx.emit(ops.TO_FLOAT[target, type], value, round=direction)
    _write_any_float(ctx, inst, value, target)


def integer_to_integer(ctx: Context, inst: Instruction) -> None:
    value, source = _integer_source(ctx, inst)
    target = IntegerFormat(inst.choice("to"))
    absolute, negated, saturates = inst["abs_b"] and source.signed, inst["neg_b"], inst["sat"]
    wide = saturates and (absolute or negated)
    if wide:
        value = ctx.widen(value, source.signed)
    if absolute:
        value = ctx.emit(ops.IABS[S64 if wide else S32], value)
    if negated:
        value = ctx.emit(ops.INEG[U64 if wide else U32], value)
    if wide:
        value = ctx.emit(ops.LOW32, ctx.clamp(value, target.least, target.most, S64))
    elif saturates:
        least = target.least if target.least > source.least else None
        value = ctx.clamp(
            value, least, target.most if target.most < source.most else None, source.type
        )
    else:
        value = ctx.extract(value, 0, target.bits, target.signed)
    write_integer(ctx, inst, value)


PURE: dict[str, Lifter] = {
    "F2F": float_to_float,
    "F2I": float_to_integer,
    "I2F": integer_to_float,
    "I2I": integer_to_integer,
}
