"""Bitwise logic, shifts and bit fields."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.fold import fold
from explorer.ir.operands import ZERO, Const
from explorer.ir.program import Inst
from explorer.ir.types import U32
from explorer.passes.matching import operands_of, other_operand, upper_bound, with_constant
from explorer.passes.simplify.rules import Simpler, rule, term


@rule(ops.AND, ops.OR, ops.XOR)
def _logic(editor: Editor, inst: Inst) -> Simpler:
    op, (a, b) = inst.op, inst.args
    family, invert = op.base, ops.NOT[op.result]
    if not isinstance(b, Const):
        if a == b:
            return 0 if family is ops.XOR else a, "both operands are the same"
        if operands_of(editor, a, invert) == (b,) or operands_of(editor, b, invert) == (a,):
            return 0 if family is ops.AND else -1, "one operand is the other inverted"
        for once, twice in ((a, b), (b, a)) if family is ops.XOR else ():
            if (rest := other_operand(editor, once, op, twice)) is not None:
                return rest, "a value that is xored in twice drops out"
        return None
    if b is ZERO:
        return 0 if family is ops.AND else a, "the constant has no bit set"
    if b.bits == op.result.mask:
        return {ops.AND: a, ops.OR: b, ops.XOR: term(invert, a)}[family], "every bit is set"
    if inner := with_constant(editor, a, op):
        return term(op, inner[0], fold(op, (inner[1], b.bits), {}) or 0), "two masks make one"
    return _mask(editor, inst, b.bits) if op is ops.AND else None


def _mask(editor: Editor, inst: Inst, mask: int) -> Simpler:
    value = inst.args[0]
    if mask & mask + 1 == 0 and upper_bound(editor, value) <= mask:
        return value, "the value has no bit outside the mask"
    shifted = with_constant(editor, value, ops.SHL)
    if shifted and mask >> shifted[1] % 32 == 0:
        return 0, "the shift has left only zeros under the mask"
    return None


@rule(ops.XOR, only_first_type=True)
def _blend(editor: Editor, inst: Inst) -> Simpler:
    """A `LOP3` that takes each bit from a or b by a mask lifts as a ^ (a ^ b) & mask."""
    for a, other in (inst.args, inst.args[::-1]):
        if masked := with_constant(editor, other, ops.AND):
            difference, mask = masked
            if (b := other_operand(editor, difference, ops.XOR, a)) is not None:
                fields = term(ops.AND, a, ~mask), term(ops.AND, b, mask)
                return term(ops.OR, *fields), "the mask picks each bit from one of two words"
    return None


@rule(ops.SHL, ops.SHR)
def _shift(editor: Editor, inst: Inst) -> Simpler:
    op, (value, count) = inst.op, inst.args
    width = op.result.bits
    if value is ZERO:
        return 0, "there are no bits to shift"
    if not isinstance(count, Const):
        return None
    if count.bits % width == 0:
        return value, "the shift is by nothing"
    inner = with_constant(editor, value, op)
    if inner and (total := inner[1] % width + count.bits % width) < width:
        return term(op, inner[0], total), "two shifts make one"
    match op, operands_of(editor, value, ops.BIT_INSERT):
        case ops.SHL, (base, _, Const(bits=offset), _) if offset + count.bits % width >= width:
            return term(op, base, count), "the inserted field is shifted out"
    return None


@rule(ops.BIT_EXTRACT)
def _extract(editor: Editor, inst: Inst) -> Simpler:
    value, offset, count = inst.args
    if count is ZERO:
        return 0, "the field is empty"
    if not (isinstance(offset, Const) and isinstance(count, Const)):
        return None
    if offset is ZERO and count.bits == 32:
        return value, "the field is the whole word"
    match operands_of(editor, value, ops.BIT_INSERT):
        case (base, inserted, Const(bits=start), Const(bits=length)):
            if start <= offset.bits and offset.bits + count.bits <= start + length:
                return term(inst.op, inserted, offset.bits - start, count), "it was just inserted"
            if offset.bits >= start + length or offset.bits + count.bits <= start:
                return term(inst.op, base, offset, count), "the insertion lies elsewhere"
    return None


@rule(ops.BIT_INSERT)
def _insert(editor: Editor, inst: Inst) -> Simpler:
    base, inserted, offset, count = inst.args
    if count is ZERO:
        return base, "the field is empty"
    if offset is ZERO and count is Const(U32.bits):
        return inserted, "the field is the whole word"
    return None
