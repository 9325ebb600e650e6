"""Drops the selects that keep a register's old value for lanes that never look at it."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import ZERO, Operand, Value
from explorer.ir.program import Inst
from explorer.passes.base import Context
from explorer.passes.gcn.masks.diagrams import ALWAYS, NEVER, Formula
from explorer.passes.gcn.masks.observation import Observation
from explorer.passes.gcn.masks.predicates import Predicates


def drop_unobserved_selects(editor: Editor, context: Context) -> None:
    """A user that is observed only where a select makes one choice reads that choice instead.

    A phi that feeds a select loses the leftovers which that select never chooses.
    """
    program = editor.before
    selects: dict[Operand, Inst] = {inst.id: inst for inst in editor.walk(ops.SELECT)}
    if not selects:
        return
    predicates = Predicates(program)
    merges = (editor.get(each) for inst in selects.values() for each in inst.args[1:])
    phis = {inst.id: inst for inst in merges if inst and inst.op.base is ops.PHI}
    observation = Observation(predicates, (*selects.values(), *phis.values()))

    def chosen(operand: Operand, where: Formula, clears: bool) -> Operand:
        if where == NEVER and clears and isinstance(operand, Value):
            return ZERO
        while where > ALWAYS and (select := selects.get(operand)):
            truth = predicates.logic.given(predicates.of(select.args[0]), where)
            if truth > ALWAYS:
                break
            operand = select.args[1 if truth else 2]
        return operand

    for block in predicates.shape.order:
        for inst in observation.readers.get(block, ()):
            if inst.id in phis or not selects.keys().isdisjoint(inst.args):
                wanted = zip(inst.args, observation.of_operands(inst), strict=True)
                args = tuple(chosen(operand, where, inst.id in phis) for operand, where in wanted)
                if args != inst.args:
                    reason = "it is observed only in lanes where a select made this choice"
                    editor.update(inst.with_args(args), reason)
