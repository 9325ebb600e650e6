"""Values that are split into parts and joined again: 64-bit pairs and packed halves."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import FALSE, ONE, ZERO, Operand
from explorer.ir.program import Inst
from explorer.ir.types import U64
from explorer.passes.matching import operands_of, split_constant, summands
from explorer.passes.simplify.rules import Simpler, rule, term

_PARTS = {ops.PACK64: (ops.LOW32, ops.HIGH32), ops.PACK_HALVES: (ops.LOW_HALF, ops.HIGH_HALF)}
_WHOLES = {part: (whole, at) for whole, parts in _PARTS.items() for at, part in enumerate(parts)}


@rule(*_WHOLES)
def _part(editor: Editor, inst: Inst) -> Simpler:
    whole, position = _WHOLES[inst.op]
    parts = operands_of(editor, inst.args[0], whole)
    return (parts[position], "the part was just packed") if parts else None


@rule(*_PARTS)
def _whole(editor: Editor, inst: Inst) -> Simpler:
    low, high = (
        operands_of(editor, *pair) for pair in zip(inst.args, _PARTS[inst.op], strict=True)
    )
    return (low[0], "these are the parts of one value") if low and low == high else None


@rule(ops.PACK64)
def _carry_pair(editor: Editor, inst: Inst) -> Simpler:
    """IADD.CC on the low words and IADD.X on the high ones add two 64-bit values."""
    lows = operands_of(editor, inst.args[0], ops.IADD)
    if not lows:
        return None
    for depth in (1, 2):
        terms = summands(editor, inst.args[1], depth=depth)
        highs = [each for each in terms if not _is_carry_of(editor, each, lows)]
        if len(terms) == len(highs) + 1 and len(highs) <= 2:
            break
    else:
        return None
    if len(highs) == 1:
        highs = summands(editor, highs[0], depth=1)
    highs = [ZERO, ZERO, *highs][-2:]
    # Any pairing gives the same sum. This one keeps a pointer's two words together.
    if _adjacent(editor, lows[0], highs[1]) or _adjacent(editor, lows[1], highs[0]):
        highs.reverse()
    halves = (term(ops.PACK64, low, high) for low, high in zip(lows, highs, strict=True))
    return term(ops.IADD[U64], *halves), "a carry joins two additions into one of 64 bits"


def _is_carry_of(editor: Editor, operand: Operand, lows: tuple[Operand, ...]) -> bool:
    choice = operands_of(editor, operand, ops.SELECT)
    if not choice or choice[1:] != (ONE, ZERO):
        return False
    return operands_of(editor, choice[0], ops.CARRY) in ((*lows, FALSE), (*lows[::-1], FALSE))


def _adjacent(editor: Editor, low: Operand, high: Operand) -> bool:
    """Whether two words lie in a row: in user data, in a constant buffer or behind a pointer."""
    first, second = editor.get(low), editor.get(high)
    if not first or not second or first.op is not second.op:
        return False
    if first.op is ops.USER_DATA:
        return second.number("register") == first.number("register") + 1
    if first.op not in (ops.LOAD_CONSTANT, ops.LOAD_POINTER) or first.args[0] != second.args[0]:
        return False
    variable, offset = split_constant(editor, first.args[1])
    return split_constant(editor, second.args[1]) == (variable, offset + 4)
