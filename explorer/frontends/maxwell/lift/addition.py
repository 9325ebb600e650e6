"""Integer sums and their carries.

The adder subtracts by inverting an input and carrying one in. With `.X` the carry flag comes in
instead of that one, so a negated input is then only inverted.
"""

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import PT
from explorer.frontends.maxwell.lift.context import Context, Lifter, word
from explorer.frontends.maxwell.lift.flags import (
    CF,
    OF,
    SECOND_CF,
    ZF,
    integer_flags,
    set_flags,
    write_integer,
)
from explorer.frontends.maxwell.lift.floating import extreme
from explorer.ir import opcodes as ops
from explorer.ir.operands import FALSE, ONE, TRUE, ZERO, Operand
from explorer.ir.types import BOOL, S32, U32


def _plus_carry(ctx: Context, a: Operand, b: Operand, carry: Operand) -> Operand:
    return ctx.add(ctx.add(a, b), ctx.select(carry, ONE, ZERO))


def _overflows(ctx: Context, a: Operand, b: Operand, total: Operand) -> Operand:
    """Whether the total's sign differs from that of both addends."""
    changed = ctx.emit(ops.AND, ctx.emit(ops.XOR, a, total), ctx.emit(ops.XOR, b, total))
    return ctx.emit(ops.ILT[S32], changed, 0)


def adder(
    ctx: Context, inst: Instruction, a: Operand, b: Operand, neg_a: int = 0, neg_b: int = 0
) -> Operand:
    """a + b under the instruction's `.X`, `.SAT` and `.CC`. Two negations mean a + b + 1."""
    extended, saturates, sets_flags = inst["x"], inst["sat"], inst["cc"]
    carry = CF if extended else TRUE if neg_a or neg_b else FALSE
    total = None
    if neg_a != neg_b:
        if neg_a:
            a, b = b, a
        if not extended:
            total = ctx.emit(ops.ISUB, a, b)
        if extended or saturates or sets_flags:
            b = ctx.complement(b)
    wrapped = _plus_carry(ctx, a, b, carry) if total is None else total
    result = wrapped
    if saturates:
        limit = ctx.emit(ops.XOR, ctx.emit(ops.SHR[S32], a, 31), 0x7FFFFFFF)
        result = ctx.select(_overflows(ctx, a, b, wrapped), limit, wrapped)
    if sets_flags:
        flags = integer_flags(ctx, result, bool(extended))
        flags[CF] = lambda: ctx.emit(ops.CARRY, a, b, carry)
        flags[OF] = lambda: _overflows(ctx, a, b, wrapped)
        set_flags(ctx, flags)
    return result


def add(ctx: Context, inst: Instruction) -> None:
    a = ctx.source(inst, "a")
    if shift := inst["shift"]:
        a = ctx.shift_left(a, shift)
    ctx.write(inst["d"], adder(ctx, inst, a, ctx.source(inst, "b"), inst["neg_a"], inst["neg_b"]))


def effective_address(ctx: Context, inst: Instruction) -> None:
    """One word of (c:a << shift) + b."""
    a, shift = ctx.source(inst, "a"), inst["shift"]
    if inst.is_form("HI"):
        scaled = ctx.shift_left(ctx.source(inst, "c"), shift)
        if shift and a is not ZERO:
            spilled = ctx.emit(ops.SHR, a, 32 - shift)
            scaled = spilled if scaled is ZERO else ctx.emit(ops.OR, scaled, spilled)
    else:
        scaled = ctx.shift_left(a, shift)
    ctx.write(inst["d"], adder(ctx, inst, scaled, ctx.source(inst, "b"), inst["neg_a"]))
    if inst["p"] != PT:
        # It tells LD and ST that the address is not in shared memory. Their IR finds that itself.
        ctx.write_predicate(inst["p"], TRUE)


def _addend(ctx: Context, inst: Instruction, slot: str) -> Operand:
    value = ctx.source(inst, slot)
    if "immediate" in inst and slot == "b":
        value = ctx.extract(value, 0, 20, signed=True)
    half = inst[f"select_{slot}"]
    return ctx.extract(value, 16 * (half - 1), 16) if half else value


def add_three(ctx: Context, inst: Instruction) -> None:
    values = [_addend(ctx, inst, slot) for slot in "abc"]
    negated = [inst[f"neg_{slot}"] for slot in "abc"]
    shift, extended = inst.choice("shift"), inst["x"]
    if not (shift or extended or inst["cc"]):
        total: Operand = ZERO
        for minus, value in sorted(zip(negated, values, strict=True), key=lambda each: each[0]):
            total = ctx.emit(ops.ISUB, total, value) if minus else ctx.add(total, value)
        ctx.write(inst["d"], total)
        return
    a, b, c = (ctx.complement(v) if minus else v for v, minus in zip(values, negated, strict=True))
    first: Operand = TRUE if negated[0] or negated[1] else FALSE
    second: Operand = TRUE if negated[2] or sum(negated) > 1 else FALSE
    if extended:
        first, second = (FALSE, CF) if shift else (CF, SECOND_CF)
    elif negated[0] and negated[1] and (shift or negated[2]):
        b, second = ctx.add(b, ONE), TRUE if negated[2] else FALSE
    partial = _plus_carry(ctx, a, b, first)
    early: Operand = ctx.emit(ops.CARRY, a, b, first) if shift != "LS" else FALSE
    if shift == "RS":
        # The first sum has 33 bits.
        top = ctx.select(early, word(1 << 16), ZERO)
        partial, early = ctx.emit(ops.OR, ctx.emit(ops.SHR, partial, 16), top), FALSE
    elif shift == "LS":
        partial = ctx.shift_left(partial, 16)
    result = _plus_carry(ctx, partial, c, second)
    if inst["cc"]:
        late = ctx.emit(ops.CARRY, partial, c, second)
        flags = integer_flags(ctx, result, bool(extended))
        flags[CF] = lambda: ctx.combine("OR", early, late)
        flags[SECOND_CF] = lambda: ctx.combine("AND", early, late)
        flags[OF] = lambda: _overflows(ctx, partial, c, result)
        set_flags(ctx, flags)
    ctx.write(inst["d"], result)


def minimum_or_maximum(ctx: Context, inst: Instruction) -> None:
    a, b = ctx.source(inst, "a"), ctx.source(inst, "b")
    type, part = S32 if inst["signed"] else U32, inst.choice("extend")
    if not part:
        write_integer(ctx, inst, extreme(ctx, inst, ops.IMIN[type], ops.IMAX[type], a, b))
        return
    # Longer numbers go from the top word down. ZF says that they are equal so far, and CF that
    # the first is the greater.
    greater: Operand = ctx.emit(ops.IGT[type if part == "XHI" else U32], a, b)
    undecided = TRUE if part == "XHI" else ZF
    greater = ctx.select(undecided, greater, CF, BOOL)
    if inst["cc"]:
        equal = ctx.combine("AND", undecided, ctx.emit(ops.IEQ, a, b))
        set_flags(ctx, {ZF: lambda: equal, CF: lambda: greater})
    takes_a = ctx.combine("XOR", greater, ctx.predicate(inst["source"]))
    ctx.write(inst["d"], ctx.select(takes_a, a, b))


PURE: dict[str, Lifter] = {
    "IADD IADD32I ISCADD ISCADD32I": add,
    "IADD3": add_three,
    "LEA": effective_address,
    "IMNMX": minimum_or_maximum,
}
