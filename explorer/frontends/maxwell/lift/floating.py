"""32-bit and 64-bit floating-point arithmetic."""

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.lift.context import Context, Lifter
from explorer.frontends.maxwell.lift.flags import set_float_flags
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import FALSE, Const, Operand
from explorer.ir.types import F32, F64, S32, Type

ROUNDINGS = ("even", "down", "up", "zero")
_SCALES = {"D2": 0.5, "D4": 0.25, "D8": 0.125, "M2": 2.0, "M4": 4.0, "M8": 8.0}
_FUNCTIONS = {
    "COS": ops.FCOS,
    "SIN": ops.FSIN,
    "EX2": ops.FEXP2,
    "LG2": ops.FLOG2,
    "RCP": ops.FRCP,
    "RSQ": ops.FRSQ,
    "SQRT": ops.FSQRT,
}
_HIGH_WORD_FUNCTIONS = {"RCP64H": ops.FRCP[F64], "RSQ64H": ops.FRSQ[F64]}


def type_of(inst: Instruction) -> Type:
    return F64 if inst.mnemonic[0] == "D" else F32


def signed(ctx: Context, value: Operand, type: Type, absolute: int, negated: int) -> Operand:
    if isinstance(value, Const):
        sign = 1 << type.bits - 1
        return Const(value.bits & ~(sign * absolute) ^ sign * negated)
    if absolute:
        value = ctx.emit(ops.FABS[type], value)
    return ctx.emit(ops.FNEG[type], value) if negated else value


def operand(
    ctx: Context, inst: Instruction, slot: str, type: Type, *, negate: bool = True
) -> Operand:
    value = ctx.wide_source(inst, slot) if type is F64 else ctx.source(inst, slot)
    if not inst.word & inst.encoding.sources[slot].modifier_mask:
        return value
    return signed(ctx, value, type, inst[f"abs_{slot}"], negate and inst[f"neg_{slot}"])


def write_float(ctx: Context, inst: Instruction, result: Operand, type: Type) -> None:
    if inst["sat"]:
        result = ctx.emit(ops.FSAT[type], result)
    if inst["cc"]:
        set_float_flags(ctx, result, type)
    ctx.write_typed(inst["d"], result, type)


def _rounded(ctx: Context, inst: Instruction, op: Op, type: Type, *inputs: Operand) -> None:
    ftz = bool(inst["ftz"] or inst["denormals"])
    result = ctx.emit(op[type], *inputs, round=ROUNDINGS[inst["rounding"]], ftz=ftz)
    write_float(ctx, inst, result, type)


def add(ctx: Context, inst: Instruction) -> None:
    type = type_of(inst)
    a, b = operand(ctx, inst, "a", type), operand(ctx, inst, "b", type, negate=False)
    _rounded(ctx, inst, ops.FSUB if inst["neg_b"] else ops.FADD, type, a, b)


def multiply(ctx: Context, inst: Instruction) -> None:
    type = type_of(inst)
    a, b = operand(ctx, inst, "a", type), operand(ctx, inst, "b", type)
    if scale := inst.choice("scale"):
        a = ctx.emit(ops.FMUL, a, _SCALES[scale], ftz=bool(inst["denormals"]))
    _rounded(ctx, inst, ops.FMULZ if inst.choice("denormals") == "FMZ" else ops.FMUL, type, a, b)


def multiply_add(ctx: Context, inst: Instruction) -> None:
    type = type_of(inst)
    op = ops.FFMAZ if inst.choice("denormals") == "FMZ" else ops.FFMA
    _rounded(ctx, inst, op, type, *[operand(ctx, inst, slot, type) for slot in "abc"])


def minimum_or_maximum(ctx: Context, inst: Instruction) -> None:
    type = type_of(inst)
    a, b = operand(ctx, inst, "a", type), operand(ctx, inst, "b", type)
    result = extreme(ctx, inst, ops.FMIN[type], ops.FMAX[type], a, b, ftz=bool(inst["ftz"]))
    write_float(ctx, inst, result, type)


def extreme(
    ctx: Context, inst: Instruction, least: Op, most: Op, *inputs: Operand, **attrs: bool
) -> Operand:
    """The minimum if the instruction's predicate is true, else the maximum."""
    wants_least = ctx.predicate(inst["source"])
    if isinstance(wants_least, Const):
        return ctx.emit(least if wants_least.bits else most, *inputs, **attrs)
    both = [ctx.emit(op, *inputs, **attrs) for op in (least, most)]
    return ctx.emit(ops.SELECT[least.result], wants_least, *both)


def reduce_range(ctx: Context, inst: Instruction) -> None:
    """Only `MUFU` can read the result's format, and the IR's functions take the plain number."""
    inst.accept("function")
    ctx.write(inst["d"], operand(ctx, inst, "b", F32))


def special_function(ctx: Context, inst: Instruction) -> None:
    name, value = inst.choice("function"), operand(ctx, inst, "a", F32)
    if name in _FUNCTIONS:
        write_float(ctx, inst, ctx.emit(_FUNCTIONS[name], value, ftz=True), F32)
    else:
        result = ctx.emit(_HIGH_WORD_FUNCTIONS[name], ctx.emit(ops.PACK64, 0, value), ftz=True)
        ctx.write(inst["d"], ctx.emit(ops.HIGH32, result))


def check_division(ctx: Context, inst: Instruction) -> None:
    """True where a quotient refined from a reciprocal could overflow, underflow or be special."""
    inst.accept("check")
    a, b = (ctx.extract(operand(ctx, inst, slot, F32), 23, 8) for slot in "ab")
    safe_exponents = ((a, 25, 254), (b, 2, 251), (ctx.emit(ops.ISUB, a, b), -124, 126))
    unsafe: Operand = FALSE
    for exponent, least, most in safe_exponents:
        below, above = (
            ctx.emit(ops.ILT[S32], exponent, least),
            ctx.emit(ops.IGT[S32], exponent, most),
        )
        unsafe = ctx.combine("OR", unsafe, ctx.combine("OR", below, above))
    ctx.write_predicate(inst["p"], unsafe)


def swizzled_add(ctx: Context, inst: Instruction) -> None:
    # The instruction has a quad's first lane in the pattern's top bits; the IR has it lowest.
    pattern = sum((inst["pattern"] >> 6 - shift & 3) << shift for shift in (0, 2, 4, 6))
    result = ctx.emit(
        ops.SWIZZLE_ADD,
        ctx.source(inst, "a"),
        ctx.source(inst, "b"),
        ctx.system_value("lane_id"),
        pattern=pattern,
        round=ROUNDINGS[inst["rounding"]],
        ftz=bool(inst["ftz"]),
    )
    write_float(ctx, inst, result, F32)


PURE: dict[str, Lifter] = {
    "FADD FADD32I DADD": add,
    "FMUL FMUL32I DMUL": multiply,
    "FFMA FFMA32I DFMA": multiply_add,
    "FMNMX DMNMX": minimum_or_maximum,
    "RRO": reduce_range,
    "MUFU": special_function,
    "FCHK": check_division,
    "FSWZADD": swizzled_add,
}
