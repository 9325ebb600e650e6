"""Constant lane masks, shuffles that stay within a quad, and derivatives made of those."""

from collections.abc import Sequence

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.fold import fold
from explorer.ir.operands import FALSE, TRUE, ZERO, Const, Operand
from explorer.ir.program import Inst
from explorer.ir.types import U64
from explorer.passes.simplify.rules import Simpler, rule, term

_DEEPEST_LANE_FORMULA = 8
_OWN_LANES = "0123"
_SHARED_BITS: dict[Operand, Operand] = {ZERO: FALSE, Const(U64.mask): TRUE}
# The lanes that each lane of a quad subtracts: the first string's minus the second's.
_DERIVATIVES = {
    ("1133", "0022"): (ops.DDX, False),
    ("1111", "0000"): (ops.DDX, True),
    ("2323", "0101"): (ops.DDY, False),
    ("2222", "0000"): (ops.DDY, True),
}
_B_MINUS_A, _A_MINUS_B, _ONLY_B = 1, 2, 3


def _in_each_lane(
    editor: Editor, operand: Operand, known: dict[Operand, Sequence[int]], depth: int = 0
) -> Sequence[int]:
    """What a formula of the lane id and constants gives, lane by lane; empty for other values."""
    lanes = range(editor.header.subgroup_size)
    if isinstance(operand, Const):
        return [operand.bits] * len(lanes)
    inst = editor.get(operand)
    if inst is None or depth > _DEEPEST_LANE_FORMULA:
        return ()
    if inst.op.base is ops.SYSTEM_VALUE:
        return lanes if inst.attrs["name"] == "lane_id" else ()
    if operand not in known and (inst.op.plain or inst.op.base is ops.SELECT):
        rows = zip(*(_in_each_lane(editor, a, known, depth + 1) for a in inst.args), strict=False)
        if inst.op.base is ops.SELECT:
            known[operand] = [row[1] if row[0] else row[2] for row in rows]
        else:
            known[operand] = [fold(inst.op, row, inst.attrs) or 0 for row in rows]
    return known.get(operand, ())


@rule(ops.LANE_BIT)
def _lane_bit(editor: Editor, inst: Inst) -> Simpler:
    bit = _SHARED_BITS.get(inst.args[0])
    return None if bit is None else (bit, "all lanes have the same bit")


@rule(ops.SHUFFLE)
def _shuffle(editor: Editor, inst: Inst) -> Simpler:
    value, lane = inst.args
    sources = _in_each_lane(editor, lane, {})
    within_quad = [source - (own & ~3) for own, source in enumerate(sources)]
    quad = within_quad[:4]
    if quad and set(quad) <= {0, 1, 2, 3} and within_quad == quad * (len(sources) // 4):
        lanes = "".join(map(str, quad))
        return term(ops.QUAD_SHUFFLE, value, lanes=lanes), "every lane reads from its own quad"
    return None


def _quad_readings(editor: Editor, user: Inst, operand: Operand) -> list[tuple[Operand, str]]:
    """A shuffle in another block may have had other lanes active, so it is not looked through."""
    inst = editor.get(operand)
    if inst and inst.op is ops.QUAD_SHUFFLE and inst.block == user.block:
        return [(inst.args[0], inst.text("lanes")), (operand, _OWN_LANES)]
    return [(operand, _OWN_LANES)]


def _derivative(editor: Editor, inst: Inst, modes: Sequence[int]) -> Simpler:
    if editor.header.stage != "fragment" or inst.attrs["round"] != "even":
        return None
    reason, ftz = "a difference across the quad is a derivative", inst.attrs["ftz"]
    for value, a_lanes in _quad_readings(editor, inst, inst.args[0]):
        for other, b_lanes in _quad_readings(editor, inst, inst.args[1]):
            if value != other or a_lanes == b_lanes:
                continue
            per_lane = zip(modes, a_lanes, b_lanes, strict=True)
            pairs = [(a, b) if mode == _A_MINUS_B else (b, a) for mode, a, b in per_lane]
            plus, minus = map("".join, zip(*pairs, strict=True))
            if found := _DERIVATIVES.get((plus, minus)):
                return term(found[0], value, coarse=found[1], ftz=ftz), reason
            if found := _DERIVATIVES.get((minus, plus)):
                return term(found[0], term(ops.FNEG, value), coarse=found[1], ftz=ftz), reason
    return None


@rule(ops.FSUB, only_first_type=True)
def _difference(editor: Editor, inst: Inst) -> Simpler:
    return _derivative(editor, inst, [_A_MINUS_B] * 4)


@rule(ops.SWIZZLE_ADD)
def _swizzle_add(editor: Editor, inst: Inst) -> Simpler:
    a, b, lane = inst.args
    pattern = inst.number("pattern")
    modes = [pattern >> 2 * each & 3 for each in range(4)]
    by_own_lane = _in_each_lane(editor, lane, {}) == range(editor.header.subgroup_size)
    subtracts = set(modes) <= {_A_MINUS_B, _B_MINUS_A}
    if by_own_lane and subtracts and (derivative := _derivative(editor, inst, modes)):
        return derivative
    mode = term(ops.BIT_EXTRACT, pattern, term(ops.SHL, term(ops.AND, lane, 3), 1), 2)
    signed = (
        term(ops.SELECT, term(ops.IEQ, mode, negating), term(ops.FNEG, operand), operand)
        for operand, negating in ((a, _B_MINUS_A), (b, _A_MINUS_B))
    )
    total = term(ops.FADD, *signed, round=inst.attrs["round"], ftz=inst.attrs["ftz"])
    if _ONLY_B in modes:
        flushed = term(ops.FMAX, b, b, ftz=inst.attrs["ftz"])
        total = term(ops.SELECT, term(ops.IEQ, mode, _ONLY_B), flushed, total)
    return total, "it is no derivative, so each lane chooses its own signs"
