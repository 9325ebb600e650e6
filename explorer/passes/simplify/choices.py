"""Copies, selects and phis."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import FALSE, TRUE, UNDEF, Const, Operand
from explorer.ir.program import Inst
from explorer.ir.types import BOOL
from explorer.passes.matching import operands_of
from explorer.passes.simplify.rules import Simpler, rule, term


@rule(ops.COPY)
def _copy(editor: Editor, inst: Inst) -> Simpler:
    return inst.args[0], "its users can read what it copies"


@rule(ops.SELECT)
def _select(editor: Editor, inst: Inst) -> Simpler:
    condition, if_true, if_false = inst.args
    if isinstance(condition, Const):
        return if_true if condition.bits else if_false, "the condition is a constant"
    if if_true == if_false:
        return if_true, "both choices are the same"
    if UNDEF in (if_true, if_false):
        return if_true if if_false is UNDEF else if_false, "the other choice is undefined"
    if inverted := operands_of(editor, condition, ops.NOT[BOOL]):
        return term(inst.op, inverted[0], if_false, if_true), "swapping the choices saves a not"
    settled = _given(editor, if_true, condition, 1), _given(editor, if_false, condition, 2)
    if settled != (if_true, if_false):
        return term(inst.op, condition, *settled), "an inner select has the same condition"
    return _boolean(condition, if_true, if_false) if inst.op.result is BOOL else None


def _given(editor: Editor, choice: Operand, condition: Operand, position: int) -> Operand:
    inner = editor.get(choice)
    if inner and inner.op.base is ops.SELECT and inner.args[0] == condition:
        return inner.args[position]
    return choice


def _boolean(condition: Operand, if_true: Operand, if_false: Operand) -> Simpler:
    """Other constant choices stay selects: `and` would not hide an undefined operand."""
    if if_true is TRUE and if_false is FALSE:
        return condition, "it only repeats its condition"
    if if_true is FALSE and if_false is TRUE:
        return term(ops.NOT[BOOL], condition), "it only inverts its condition"
    return None


@rule(ops.PHI)
def _phi(editor: Editor, inst: Inst) -> Simpler:
    sources = set(inst.args) - {inst.id}
    if len(sources) == 1:
        return sources.pop(), "every way into it brings the same value"
    if len(sources) == 2 and UNDEF in sources:
        (defined,) = sources - {UNDEF}
        if _is_known_on_entry(editor, defined, inst.block):
            return defined, "the other ways into it bring nothing defined"
    return None


def _is_known_on_entry(editor: Editor, operand: Operand, block: int) -> bool:
    source, flow = editor.get(operand), editor.flow
    if source is None:
        return True
    return (
        source.block != block and source.block in flow.rank and flow.dominates(source.block, block)
    )
