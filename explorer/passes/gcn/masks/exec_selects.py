"""Drops the selects that keep a register's old value for lanes that never look at it."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Effect
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Inst
from explorer.ir.types import BOOL
from explorer.passes.base import Context
from explorer.passes.gcn.masks.diagrams import ALWAYS, NEVER, Formula
from explorer.passes.gcn.masks.lanes import reach
from explorer.passes.gcn.masks.predicates import Predicates


def drop_unobserved_selects(editor: Editor, context: Context) -> None:
    """Work out, from the effects backwards, in which lanes each value is observed.

    A user that is observed only where a select's condition holds reads that choice instead.
    """
    if any(inst.op.base is ops.SELECT for inst in editor.before.definitions.values()):
        _Observation(editor).run()


class _Observation:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.program = editor.before
        self.predicates = Predicates(self.program)
        self.logic = self.predicates.logic
        self.observed: dict[Operand, Formula] = {}
        self.selects: dict[Operand, Inst] = {
            inst.id: inst for inst in self.program if inst.op.base is ops.SELECT
        }

    def run(self) -> None:
        shape, blocks = self.predicates.shape, self.program.blocks
        # A condition says nothing about the values of the iteration before.
        for block in shape.order:
            for phi in blocks[block].phis:
                for source, operand in zip(phi.targets, phi.args, strict=True):
                    if source in shape.position and shape.goes_back(source, block):
                        self.observed[operand] = ALWAYS
        for block in reversed(shape.order):
            guard = self.predicates.facts.get(block, ALWAYS)
            for inst in reversed(blocks[block].insts):
                where = self.observed.get(inst.id, NEVER) if inst.op.removable else ALWAYS
                if where != NEVER:
                    self._visit(inst, self._narrow(where, guard))

    def _visit(self, inst: Inst, where: Formula) -> None:
        if inst.op.effect is Effect.LANES and reach(inst, self.program.header.stage):
            where = ALWAYS
        wanted = self._wanted(inst, where)
        args = inst.args
        if not self.selects.keys().isdisjoint(args):
            args = tuple(self._chosen(*each) for each in zip(args, wanted, strict=True))
            if args != inst.args:
                reason = "it is observed only in lanes where a select made this choice"
                self.editor.update(inst.with_args(args), reason)
        observed = self.observed
        for operand, lanes in zip(args, wanted, strict=True):
            if type(operand) is Value:
                so_far = observed.get(operand, NEVER)
                if so_far not in (lanes, ALWAYS):
                    lanes = self.logic.either(so_far, lanes)
                    observed[operand] = ALWAYS if self.logic.is_large(lanes) else lanes

    def _wanted(self, inst: Inst, where: Formula) -> list[Formula]:
        """The lanes in which each operand is observed."""
        predicates, negate = self.predicates, self.logic.negate
        if inst.op.base is ops.SELECT:
            test = predicates.of(inst.args[0])
            return [where, self._narrow(where, test), self._narrow(where, negate(test))]
        if inst.op.base is ops.PHI:
            shape = predicates.shape
            return [
                ALWAYS
                if source not in shape.position or shape.goes_back(source, inst.block)
                else self._narrow(where, predicates.way(source, inst.block))
                for source in inst.targets
            ]
        if inst.op in (ops.AND[BOOL], ops.OR[BOOL]):
            # Only one operand may excuse the other. A mask is older than the comparison under it.
            first, second = map(predicates.of, inst.args)
            swap = max(self.logic.atoms[first], default=0) > max(
                self.logic.atoms[second], default=0
            )
            older = second if swap else first
            wanted = [
                where,
                self._narrow(where, older if inst.op.base is ops.AND else negate(older)),
            ]
            return wanted[::-1] if swap else wanted
        return [where] * len(inst.args)

    def _narrow(self, where: Formula, condition: Formula) -> Formula:
        both = self.logic.both(where, condition) if condition != ALWAYS else where
        return where if self.logic.is_large(both) else both

    def _chosen(self, operand: Operand, where: Formula) -> Operand:
        while where > ALWAYS and (select := self.selects.get(operand)):
            truth = self.logic.given(self.predicates.of(select.args[0]), where)
            if truth > ALWAYS:
                break
            operand = select.args[1 if truth else 2]
        return operand
