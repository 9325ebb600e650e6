"""What is known of one lane in two runs at once, and how instructions and joins change that."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Final, NamedTuple, TypeAlias

from explorer.ir import opcodes as ops
from explorer.ir.operands import UNDEF, Operand, Register, Value
from explorer.ir.program import Inst
from explorer.ir.types import BOOL
from explorer.passes.gcn.masks.diagrams import ALWAYS, NEVER, Formula
from explorer.passes.gcn.masks.predicates import CONNECTIVES, Predicates
from explorer.passes.shape import EXIT


class Unknown:
    """A word that is like no other. It is marked under the condition that the runs may differ."""

    __slots__ = ("marked",)

    def __init__(self, marked: Formula = NEVER) -> None:
        self.marked = marked


Term: TypeAlias = Operand | Unknown | tuple[object, ...]
"""An operand stands for the value that it had before the runs parted."""

DIFFERS: Final = Unknown(ALWAYS)
EFFECTS, DISCARDED = Register("effects"), Register("discarded")
FIRST_RUN, SECOND_RUN = 1, 2


class Lane(NamedTuple):
    """What has changed since the runs parted, what is known, and which runs come this way."""

    words: dict[Operand, Term]
    bits: dict[Operand, Formula]
    known: Formula
    runs: int = FIRST_RUN | SECOND_RUN


class Lanes:
    """The operations on a `Lane`. A boolean is marked if its formula has a marked atom."""

    def __init__(self, predicates: Predicates) -> None:
        self.predicates = predicates
        self.logic = predicates.logic
        self._marked_atoms: set[int] = set()

    def bit(self, lane: Lane, operand: Operand) -> Formula:
        formula = lane.bits.get(operand)
        if formula is None:
            formula = self.predicates.of(operand)
        return self.logic.given(formula, lane.known)

    def marked(self, lane: Lane, operands: Iterable[Operand]) -> Formula:
        """The condition under which any of the operands may differ between the runs."""
        conditions = (self._marked(lane, operand) for operand in operands)
        return self.small(reduce(self.logic.either, conditions, NEVER))

    def has_marks(self, lane: Lane) -> bool:
        return any(self._marked(lane, each) for part in (lane.words, lane.bits) for each in part)

    def small(self, condition: Formula) -> Formula:
        """A condition that holds wherever this one does."""
        return ALWAYS if self.logic.is_large(condition) else condition

    def _marked(self, lane: Lane, operand: Operand) -> Formula:
        if operand in lane.bits:
            return int(self.logic.mentions(self.bit(lane, operand), self._marked_atoms))
        return self._term_marked(lane, lane.words.get(operand))

    def _term_marked(self, lane: Lane, term: Term | None) -> Formula:
        return self.logic.given(term.marked, lane.known) if type(term) is Unknown else NEVER

    # Instructions

    def set_unknown(self, lane: Lane, inst: Inst, marked: Formula) -> None:
        if inst.op.result is BOOL:
            either = (self._atom(marked=True), self._atom(marked=False))
            lane.bits[inst.id] = self.bounded(self.logic.choose(marked, *either))
        else:
            lane.words[inst.id] = DIFFERS if marked == ALWAYS else Unknown(marked)

    def compute(self, lane: Lane, inst: Inst) -> None:
        """Follow an instruction that depends on its operands alone."""
        op, args, words, bits = inst.op, inst.args, lane.words, lane.bits
        if connective := CONNECTIVES.get(op):
            formula = self.bounded(connective(self.logic, *[self.bit(lane, each) for each in args]))
            bits.pop(inst.id, None)
            if formula != self.bit(lane, inst.id):
                bits[inst.id] = formula
        elif op.base is ops.SELECT and (test := self.bit(lane, args[0])) <= ALWAYS:
            chosen = args[1 if test else 2]
            _set_word(words, inst.id, words.get(chosen, chosen))
        elif words.keys().isdisjoint(args) and bits.keys().isdisjoint(args):
            # From the operands that it had before, it has the value that it had before.
            (bits if op.result is BOOL else words).pop(inst.id, None)
        elif op.base is ops.SELECT and not self._marked(lane, args[0]):
            choices = (self._marked(lane, each) for each in args[1:])
            marked = self.logic.choose(self.bit(lane, args[0]), *choices)
            self.set_unknown(lane, inst, self.small(marked))
        else:
            self.set_unknown(lane, inst, self.marked(lane, args))

    def bounded(self, formula: Formula) -> Formula:
        if self.logic.is_large(formula):
            return self._atom(self.logic.mentions(formula, self._marked_atoms))
        return formula

    def _atom(self, marked: bool) -> Formula:
        atom = self.logic.new_atom()
        if marked:
            self._marked_atoms.add(atom)
        return atom

    # Edges and joins

    def cross(self, source: int, target: int, lane: Lane) -> Lane:
        """The lane after the target's phis, without what is dead there."""
        live = self.predicates.shape.live.get(target, ())
        words = {v: term for v, term in lane.words.items() if v in live or v is EFFECTS}
        bits = {v: formula for v, formula in lane.bits.items() if v in live or v is DISCARDED}
        for phi in self.predicates.program.blocks[target].phis if target != EXIT else ():
            if phi.id in live:
                operand = phi.args[phi.targets.index(source)]
                if phi.op.result is BOOL:
                    bits[phi.id] = self.bit(lane, operand)
                else:
                    _set_word(words, phi.id, lane.words.get(operand, operand))
        return Lane(words, bits, lane.known, lane.runs)

    def join(self, first: Lane, second: Lane, apart: bool) -> Lane:
        """Where the runs are apart, each may have come either way."""
        logic = self.logic
        known = logic.either(first.known, second.known)
        if apart or logic.both(first.known, second.known) != NEVER:
            came_first = self._atom(marked=apart)
        else:
            came_first = logic.given(first.known, known)
        words, bits = first.words | second.words, first.bits | second.bits
        for value, a, b in _unequal_words(first, second):
            if (chosen := self._chosen(first, a)) == self._chosen(second, b):
                words[value] = chosen
            elif a is UNDEF or b is UNDEF:
                words[value] = b if a is UNDEF else a
            elif apart:
                words[value] = DIFFERS
            else:
                marks = (self._term_marked(first, a), self._term_marked(second, b))
                words[value] = Unknown(self.small(logic.choose(came_first, *marks)))
        for value in bits:
            bits[value] = self._joined_bit(first, second, value, came_first)
        return Lane(words, bits, self.small(known), first.runs | second.runs)

    def _chosen(self, lane: Lane, term: Term) -> Term:
        """What a select from before the runs parted gave, as far as the lane's conditions tell.

        Sony's compiler puts masked instructions in front of the branch that skips the rest.
        """
        definitions = self.predicates.program.definitions
        while isinstance(term, Value) and (inst := definitions[term]).op.base is ops.SELECT:
            truth = self.logic.given(self.predicates.of(inst.args[0]), lane.known)
            if truth > ALWAYS:
                break
            term = inst.args[1 if truth else 2]
        return term

    def _joined_bit(self, first: Lane, second: Lane, value: Operand, way: Formula) -> Formula:
        logic = self.logic
        a, b = (lane.bits.get(value, self.predicates.of(value)) for lane in (first, second))
        if a == b or logic.given(logic.differ(a, b), first.known) == NEVER:
            return b
        if logic.given(logic.differ(a, b), second.known) == NEVER:
            return a
        return self.bounded(logic.choose(way, self.bit(first, value), self.bit(second, value)))

    def widen(self, old: Lane, new: Lane, widened: set[Operand], apart: bool) -> Lane | None:
        """A lane that stands for both at a loop's header, or None if the old one already does."""
        words: dict[Operand, Term] = {}
        bits: dict[Operand, Formula] = {}
        for value, a, b in _unequal_words(old, new):
            is_marked = bool(self._term_marked(old, a) or self._term_marked(new, b))
            if a is UNDEF:
                words[value] = b
            elif b is not UNDEF and a is not DIFFERS and (value not in widened or is_marked):
                words[value] = DIFFERS if apart or is_marked else Unknown()
                widened.add(value)
        for value in old.bits | new.bits:
            was_marked, is_marked = bool(self._marked(old, value)), bool(self._marked(new, value))
            if value in widened:
                grows = is_marked and not was_marked
            else:
                change = self.logic.differ(self.bit(old, value), self.bit(new, value))
                grows = self.logic.given(change, new.known) != NEVER
            if grows:
                bits[value] = self._atom(apart or was_marked or is_marked)
                widened.add(value)
        if not words and not bits:
            return None
        return Lane(old.words | words, old.bits | bits, old.known, old.runs | new.runs)


def _set_word(words: dict[Operand, Term], value: Operand, term: Term) -> None:
    if term == value:
        words.pop(value, None)
    else:
        words[value] = term


def _unequal_words(first: Lane, second: Lane) -> Iterator[tuple[Operand, Term, Term]]:
    for value in first.words | second.words:
        a, b = first.words.get(value, value), second.words.get(value, value)
        if a != b:
            yield value, a, b
