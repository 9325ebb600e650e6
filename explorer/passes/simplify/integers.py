"""Sums, products and comparisons."""

from itertools import permutations, product

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import FALSE, ONE, TRUE, ZERO, Const, Input, Operand
from explorer.ir.program import Inst
from explorer.ir.types import U32
from explorer.passes.matching import (
    operands_of,
    other_operand,
    summands,
    upper_bound,
    with_constant,
)
from explorer.passes.simplify.rules import Simpler, Term, rule, term

_SIXTEEN = Const(16)


@rule(ops.IADD)
def _sum(editor: Editor, inst: Inst) -> Simpler:
    op, (a, b) = inst.op, inst.args
    if b is ZERO:
        return a, "adding 0 changes nothing"
    if isinstance(b, Const):
        if inner := with_constant(editor, a, op):
            return term(op, inner[0], inner[1] + b.bits), "two constants are added in one"
        return None
    for kept, other in ((a, b), (b, a)):
        if not (source := editor.get(other)):
            continue
        if source.op.base is ops.INEG:
            return term(ops.ISUB[op.result], kept, source.args[0]), "adding a negation subtracts"
        if source.op is ops.SHL and source.args[1] is _SIXTEEN:
            return _xmad_chain(editor, inst)
    return None


def _word_of(editor: Editor, half: Operand, offset: Const) -> Operand | None:
    """The word that has this half at that offset."""
    field = operands_of(editor, half, ops.BIT_EXTRACT)
    return field[0] if field and field[1:] == (offset, _SIXTEEN) else None


def _has_low_half(editor: Editor, word: Operand, half: Operand) -> bool:
    if isinstance(word, Const) and isinstance(half, Const):
        return not (word.bits ^ half.bits) & 0xFFFF
    return word in (half, _word_of(editor, half, ZERO))


def _joined(editor: Editor, low: Operand, high: Operand) -> Input | None:
    """The word whose two halves these are."""
    if isinstance(low, Const) and isinstance(high, Const):
        return low.bits + (high.bits << 16)
    whole = _word_of(editor, low, ZERO)
    return whole if whole is not None and whole == _word_of(editor, high, _SIXTEEN) else None


def _xmad_chain(editor: Editor, inst: Inst) -> Simpler:
    """Maxwell multiplies 16 bits at a time: x * low(y) + (x * high(y) << 16) is x * y.

    The shifted product may use just the low half of x, since the rest is shifted out.
    """
    terms = summands(editor, inst.id)
    for (first, plain), (second, shifted) in permutations(enumerate(terms), 2):
        moved = operands_of(editor, shifted, ops.SHL)
        if not moved or moved[1] is not _SIXTEEN:
            continue
        pairings = product(_factors(editor, plain), _factors(editor, moved[0]))
        for (x, low), (x_again, high) in pairings:
            if not _has_low_half(editor, x, x_again):
                continue
            if (y := _joined(editor, low, high)) is not None:
                rest = [each for at, each in enumerate(terms) if at not in (first, second)]
                return _product_plus(editor, x, y, rest), "an XMAD chain is one multiplication"
    return None


def _factors(editor: Editor, operand: Operand) -> tuple[tuple[Operand, ...], ...]:
    """In both orders. A multiplication by a half that is 1 has already been simplified away."""
    pair = operands_of(editor, operand, ops.IMUL)
    return (pair, pair[::-1]) if pair else ((operand, ONE),)


def _product_plus(editor: Editor, x: Operand, y: Input, rest: list[Operand]) -> Term:
    total = term(ops.IMUL, x, y)
    # A cross product that is still to be joined goes in first, where the next visit finds it.
    for each in sorted(rest, key=lambda each: operands_of(editor, each, ops.SHL) is None):
        total = term(ops.IADD, total, each)
    return total


@rule(ops.ISUB)
def _difference(editor: Editor, inst: Inst) -> Simpler:
    a, b = inst.args
    if b is ZERO:
        return a, "subtracting 0 changes nothing"
    if a == b:
        return 0, "a value minus itself is 0"
    if a is ZERO:
        return term(ops.INEG[inst.op.result], b), "0 minus a value is its negation"
    if (rest := other_operand(editor, a, ops.IADD[inst.op.result], b)) is not None:
        return rest, "what was added is taken away again"
    return None


@rule(ops.IMUL)
def _product(editor: Editor, inst: Inst) -> Simpler:
    a, b = inst.args
    if b is ZERO:
        return 0, "a product with 0 is 0"
    return (a, "multiplying by 1 changes nothing") if b is ONE else None


@rule(ops.INEG, ops.NOT, ops.FNEG, ops.BIT_REVERSE)
def _involution(editor: Editor, inst: Inst) -> Simpler:
    inner = operands_of(editor, inst.args[0], inst.op)
    return (inner[0], f"two {inst.op.family}s cancel") if inner else None


@rule(ops.FABS)
def _magnitude(editor: Editor, inst: Inst) -> Simpler:
    inner = editor.get(inst.args[0])
    if inner and inner.op.base in (ops.FNEG, ops.FABS):
        return term(inst.op, inner.args[0]), "the operand's sign does not matter"
    return None


@rule(ops.IMIN, only_first_type=True)
def _minimum(editor: Editor, inst: Inst) -> Simpler:
    a, b = inst.args
    if isinstance(b, Const) and upper_bound(editor, a) <= b.bits:
        return a, "the value never exceeds the limit"
    return None


@rule(ops.CARRY)
def _carry(editor: Editor, inst: Inst) -> Simpler:
    a, b, carry_in = inst.args
    if b is ZERO and carry_in is FALSE:
        return False, "adding 0 never carries"
    if carry_in is TRUE and (negated := operands_of(editor, b, ops.NOT)):
        return term(ops.IGE, a, negated[0]), "a subtraction carries when it does not borrow"
    return None


@rule(ops.IEQ, ops.INE, ops.ILT, ops.ILE, ops.IGT, ops.IGE)
def _comparison(editor: Editor, inst: Inst) -> Simpler:
    op, (a, b) = inst.op, inst.args
    if a == b:
        return op.base in (ops.IEQ, ops.ILE, ops.IGE), "a value is compared with itself"
    if op.variant is U32 and isinstance(b, Const) and upper_bound(editor, a) < b.bits:
        return op in (ops.INE, ops.ILT, ops.ILE), "the value never reaches the constant"
    return None
