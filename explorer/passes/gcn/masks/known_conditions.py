"""Settles the conditions that the way into a block already decides."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Const, Operand, Value
from explorer.ir.program import Inst
from explorer.ir.types import BOOL
from explorer.passes.base import Context
from explorer.passes.gcn.masks.diagrams import ALWAYS, NEVER, Formula
from explorer.passes.gcn.masks.predicates import CONNECTIVES, Predicates

_SETTLED = "the branches that lead here settle its condition"
_CANDIDATES = 8


def settle_conditions(editor: Editor, context: Context) -> None:
    """EXEC is true inside its own branch, and a restored mask is the one that was saved."""
    _Settler(editor).run()


class _Settler:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.predicates = Predicates(editor.before)
        self.holders: dict[Formula, list[Inst]] = {}

    def run(self) -> None:
        program = self.editor.before
        is_boolean = self.predicates.formulas.keys()
        for block in program.flow.dominator_order:
            truths: dict[Operand, Formula] = {}
            for inst in program.blocks[block].insts:
                if inst.op.result is BOOL:
                    self._boolean(inst)
                elif inst.op.base is ops.SELECT:
                    test = inst.args[0]
                    if (truth := truths.get(test)) is None:
                        truth = truths[test] = self._at(block, test)
                    if truth <= ALWAYS:
                        self.editor.replace(inst, inst.args[1 if truth else 2], _SETTLED)
                elif inst.op is ops.DISCARD and self._at(block, inst.args[0]) == NEVER:
                    self.editor.remove(inst, "no lane that gets here is disabled")
                elif inst.op in (ops.BRANCH, ops.DISCARD) and inst.args[0] in is_boolean:
                    self._settle_operands(inst)

    def _at(self, block: int, operand: Operand) -> Formula:
        return self.predicates.at(block, self.predicates.of(operand))

    def _boolean(self, inst: Inst) -> None:
        editor, predicates = self.editor, self.predicates
        formula = predicates.of(inst.id)
        if inst.op in CONNECTIVES or inst.op.base is ops.PHI:
            if (same := self._holder(formula, inst)) is not None:
                editor.replace(inst, same, "it is the same condition, given the way here")
                return
            opposite = self._holder(predicates.logic.negate(formula), inst)
            if opposite is None or inst.op.base is ops.PHI:
                self._settle_operands(inst)
            elif inst.op.base is not ops.NOT or editor.resolve(inst.args[0]) != opposite:
                reason = "it is the opposite of an earlier condition, given the way here"
                editor.rewrite(inst, reason, ops.NOT[BOOL], opposite)
        self.holders.setdefault(formula, []).append(inst)

    def _holder(self, formula: Formula, user: Inst) -> Operand | None:
        if formula <= ALWAYS:
            return Const(formula)
        dominates = self.editor.before.flow.dominates
        earlier = self.holders.get(formula, [])[-_CANDIDATES:]
        return next((inst.id for inst in earlier if dominates(inst.block, user.block)), None)

    def _settle_operands(self, inst: Inst) -> None:
        predicates, args = self.predicates, list(inst.args)
        for position, operand in enumerate(args):
            if type(operand) is not Value:
                continue
            if inst.op.base is not ops.PHI:
                formula = self._at(inst.block, operand)
            elif (source := inst.targets[position]) in predicates.shape.position:
                formula = predicates.on_edge(source, inst.block, predicates.of(operand))
            else:
                continue
            if formula <= ALWAYS:
                args[position] = Const(formula)
        if args != list(inst.args):
            self.editor.update(inst.with_args(tuple(map(self.editor.resolve, args))), _SETTLED)
