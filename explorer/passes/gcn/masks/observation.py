"""Works out, from the effects backwards, in which lanes each value is observed."""

from collections.abc import Iterable

from explorer.ir import opcodes as ops
from explorer.ir.operands import Operand
from explorer.ir.program import Inst
from explorer.ir.types import BOOL
from explorer.passes.gcn.masks.diagrams import ALWAYS, NEVER, Formula
from explorer.passes.gcn.masks.lanes import reach
from explorer.passes.gcn.masks.predicates import Predicates

_CHOOSING = frozenset((*ops.SELECT.variants, *ops.PHI.variants, ops.AND[BOOL], ops.OR[BOOL]))
_LEAST_REACH, _REACH_PER_VALUE = 600, 8


class Observation:
    """Outside `where` a value may be changed at will, and so may all of them at once.

    Only what some values flow into is looked at, nearest first. The rest counts as observed.
    """

    def __init__(self, predicates: Predicates, values: Iterable[Inst]) -> None:
        self.predicates = predicates
        self.logic, self.shape = predicates.logic, predicates.shape
        self._observed: dict[Operand, Formula] = {}
        self.readers: dict[int, list[Inst]] = {}
        """For each block, in order, the instructions that are looked at and their users."""
        if self._has_odd_cycles():
            return
        self._find_readers(list(values))
        position = len(self.shape.order) - 1
        while position >= 0:
            block = self.shape.order[position]
            again = block in self.readers and self._visit(block) and block in self.shape.latches
            position = self.shape.position[self.shape.last[block]] if again else position - 1

    def _find_readers(self, values: list[Inst]) -> None:
        program, most = self.predicates.program, _LEAST_REACH + _REACH_PER_VALUE * len(values)
        found = set(values)
        for inst in values:
            if len(self._observed) == most:
                break
            if inst.op.removable:
                self._observed[inst.id] = NEVER
                fresh = [user for user in program.users(inst.id) if user not in found]
                found.update(fresh)
                values += fresh
        for block in {inst.block for inst in found}:
            self.readers[block] = [inst for inst in program.blocks[block].insts if inst in found]

    def where(self, inst: Inst) -> Formula:
        lanes = self._observed.get(inst.id, ALWAYS)
        if lanes and reach(inst, self.predicates.program.header.stage):
            return ALWAYS
        return self._narrow(lanes, self.predicates.facts.get(inst.block, ALWAYS))

    def of_operands(self, inst: Inst) -> list[Formula]:
        """The lanes in which each operand is observed through this instruction."""
        where, predicates, negate = self.where(inst), self.predicates, self.logic.negate
        if where == NEVER or inst.op not in _CHOOSING:
            return [where] * len(inst.args)
        if inst.op.base is ops.SELECT:
            test = predicates.of(inst.args[0])
            return [where, self._narrow(where, test), self._narrow(where, negate(test))]
        if inst.op.base is ops.PHI:
            return [self._along(source, inst.block, where) for source in inst.targets]
        # Only one operand may excuse the other. Of two masks the older one is tried first.
        masks = [predicates.of(each) for each in inst.args]
        excuses = masks if inst.op.base is ops.AND else list(map(negate, masks))
        first, second = self._narrow(where, excuses[1]), self._narrow(where, excuses[0])
        if NEVER in (first, second):
            excuse_second = second == NEVER
        else:
            excuse_second = self._age(inst.args[0]) >= self._age(inst.args[1])
        return [where, second] if excuse_second else [first, where]

    def _age(self, operand: Operand) -> int:
        """A mask is older than the comparison made under it, and leftover bits are no mask."""
        predicates = self.predicates
        atoms = self.logic.atoms[predicates.of(operand)]
        return -max(atoms, default=0) - ((not atoms.isdisjoint(predicates.loose_bits)) << 32)

    def _visit(self, block: int) -> bool:
        """Is any value that comes round a loop now observed in more lanes?"""
        grew = False
        for inst in reversed(self.readers[block]):
            for index, lanes in enumerate(self.of_operands(inst)):
                if self._observe(inst.args[index], lanes) and inst.op.base is ops.PHI:
                    grew |= inst.targets[index] in self.shape.latches.get(block, ())
        return grew

    def _observe(self, operand: Operand, lanes: Formula) -> bool:
        so_far = self._observed.get(operand, ALWAYS)
        if so_far in (ALWAYS, lanes):
            return False
        more = self.logic.either(so_far, lanes)
        self._observed[operand] = ALWAYS if self.logic.is_large(more) else more
        return more != so_far

    def _has_odd_cycles(self) -> bool:
        """A cycle with two ways in is no loop and has no rounds to count, so all is observed."""
        shape = self.shape
        return any(
            shape.goes_back(block, target) and block not in shape.latches.get(target, ())
            for block in shape.order
            for target in shape.flow.successors[block]
        )

    def _along(self, source: int, block: int, where: Formula) -> Formula:
        predicates, logic, shape = self.predicates, self.logic, self.shape
        if source not in shape.position:
            return NEVER
        if block not in shape.latches:
            return self._narrow(where, predicates.way(source, block))
        if source not in shape.latches[block]:
            for phi in predicates.booleans[block]:
                if phi.op.base is ops.PHI:
                    first = predicates.of(phi.args[phi.targets.index(source)])
                    where = self._narrow(
                        where, logic.negate(logic.differ(predicates.of(phi.id), first))
                    )
        # The loop's conditions speak of one iteration, and say nothing of the one before.
        changing = {
            a for a in logic.atoms[where] if shape.is_inside(predicates.atom_blocks[a], block)
        }
        return logic.exists(where, changing)

    def _narrow(self, where: Formula, condition: Formula) -> Formula:
        both = self.logic.both(where, condition) if condition != ALWAYS else where
        return where if self.logic.is_large(both) else both
