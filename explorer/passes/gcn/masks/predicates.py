"""Each boolean of a program as a formula over its comparisons, and what holds in each block.

A formula speaks of one lane, and an atom of the last time that lane computed it.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import FALSE, TRUE, Const, Operand, Value
from explorer.ir.program import Inst, Program
from explorer.ir.types import BOOL
from explorer.passes.gcn.masks.diagrams import ALWAYS, NEVER, Diagrams, Formula
from explorer.passes.gcn.masks.lanes import Vote
from explorer.passes.shape import Shape

CONNECTIVES: dict[Op, Callable[..., Formula]] = {
    ops.AND[BOOL]: Diagrams.both,
    ops.OR[BOOL]: Diagrams.either,
    ops.XOR[BOOL]: Diagrams.differ,
    ops.NOT[BOOL]: Diagrams.negate,
    ops.SELECT[BOOL]: Diagrams.choose,
    ops.COPY[BOOL]: lambda _, a: a,
}

# Each comparison as (a simpler one, whether its operands are swapped, whether it is negated).
_COMPARISONS = {
    ops.IEQ: (ops.IEQ, False, False),
    ops.INE: (ops.IEQ, False, True),
    ops.ILT: (ops.ILT, False, False),
    ops.IGT: (ops.ILT, True, False),
    ops.IGE: (ops.ILT, False, True),
    ops.ILE: (ops.ILT, True, True),
    ops.FEQ: (ops.FEQ, False, False),
    ops.FNE: (ops.FEQ, False, True),
    ops.FLT: (ops.FLT, False, False),
    ops.FGT: (ops.FLT, True, False),
    ops.FGE: (ops.FLT, False, True),
    ops.FLE: (ops.FLT, True, True),
}
_FACTS_PER_ATOM = 12
_SIBLINGS = 6


class _Bound(NamedTuple):
    """A guess about a loop's phi: it implies a limit, or for a `lower` one is implied by it."""

    lower: bool
    limit: Callable[[Diagrams, Formula, Formula, Formula], Formula]
    """Of the phi's first value, and of its sibling's first and present value."""
    sibling: int


# Masks in loops only lose or only gain lanes, stay inside one another, or share out those that
# entered the loop between them.
_OWN_BOUNDS = [_Bound(lower, lambda logic, first, _, __: first, 0) for lower in (False, True)]
_SIBLING_BOUNDS = [
    _Bound(False, lambda logic, first, its_first, it: it, 0),
    _Bound(False, lambda logic, first, its_first, it: logic.negate(it), 0),
    _Bound(False, lambda logic, first, its_first, it: its_first, 0),
    _Bound(True, lambda logic, first, its_first, it: it, 0),
    _Bound(True, lambda logic, first, its_first, it: logic.both(first, logic.negate(it)), 0),
    _Bound(True, lambda logic, first, its_first, it: logic.both(its_first, logic.negate(it)), 0),
]


class Predicates:
    """At the branches in `own`, the lane is taken to go by its own condition."""

    def __init__(self, program: Program, own: Mapping[int, Vote] = {}) -> None:
        self.program = program
        self._own = own
        self.shape = Shape(program)
        self.logic = Diagrams()
        self.formulas: dict[Operand, Formula] = {FALSE: NEVER, TRUE: ALWAYS}
        self.atom_blocks: dict[int, int] = {}
        """Where each atom is first computed."""
        self.loose_bits: set[int] = set()
        """The atoms that are bits of a number."""
        self.facts: dict[int, Formula] = {}
        """The condition of the only way into a block, which holds in all that it dominates."""
        self._arrivals: dict[int, dict[int, Formula]] = {}
        self.booleans = {
            id: [inst for inst in program.blocks[id].insts if inst.op.result is BOOL]
            for id in self.shape.order
        }
        self._atoms: dict[object, Formula] = {}
        self._blocks_with_fact: dict[int, list[int]] = {}
        self._known: dict[tuple[int, frozenset[int]], Formula] = {}
        self._guesses: dict[Operand, list[_Bound]] = {}
        self._firsts: dict[Operand, Formula] = {}
        self._solve()

    def of(self, operand: Operand) -> Formula:
        """An undefined boolean is taken as false."""
        return self.formulas.get(operand, NEVER)

    def at(self, block: int, formula: Formula) -> Formula:
        """The formula, simplified by the branches that lead to a block."""
        return (
            self.logic.given(formula, self.known(block, formula)) if formula > ALWAYS else formula
        )

    def on_edge(self, source: int, target: int, formula: Formula) -> Formula:
        taken = self.taken(source, target)
        known = self.logic.both(taken, self.known(source, self.logic.both(taken, formula)))
        return self.at(source, self.logic.given(formula, known))

    def holds(self, block: int, premise: Formula, conclusion: Formula) -> bool:
        return self.at(block, self.logic.choose(premise, conclusion, ALWAYS)) == ALWAYS

    def is_branched_on(self, atom: int) -> bool:
        return atom in self._blocks_with_fact

    def taken(self, source: int, target: int) -> Formula:
        """What must hold for a lane to go along an edge."""
        end = self.program.blocks[source].terminator
        if end.op is not ops.BRANCH or end.targets[0] == end.targets[1]:
            return ALWAYS
        vote = self._own.get(source)
        test, if_true = (vote.condition, vote.some) if vote else (end.args[0], end.targets[0])
        condition = self.of(test)
        return condition if target == if_true else self.logic.negate(condition)

    def known(self, block: int, about: Formula) -> Formula:
        """The nearest facts of a block that bear on a formula."""
        logic = self.logic
        if self._blocks_with_fact.keys().isdisjoint(logic.atoms[about]):
            return ALWAYS
        key = (block, logic.atoms[about])
        known = self._known.get(key)
        if known is None:
            known, dominates = ALWAYS, self.program.flow.dominates
            atoms = sorted(key[1])
            for atom in atoms:
                for holder in self._blocks_with_fact.get(atom, [])[: -_FACTS_PER_ATOM - 1 : -1]:
                    if dominates(holder, block):
                        more = logic.both(known, self.facts.get(holder, ALWAYS))
                        if not logic.is_large(more):
                            atoms += logic.atoms[more].difference(atoms)
                            known = more
            self._known[key] = known
        return known

    def _solve(self) -> None:
        """Each loop is gone through again until the guesses that remain about it are proved."""
        shape, position = self.shape, 0
        while position < len(shape.order):
            block = shape.order[position]
            self._visit(block)
            position += 1
            for header in shape.ending.get(block, ()):
                if self._refute(header):
                    position = shape.position[header]
                    self._known.clear()
                    break

    def _visit(self, block: int) -> None:
        shape, logic, formulas = self.shape, self.logic, self.formulas
        sources = [each for each in shape.flow.predecessors[block] if each in shape.position]
        entries = [each for each in sources if not shape.goes_back(each, block)]
        natural = len(entries) + len(shape.latches.get(block, ())) == len(sources)
        if len(entries) == 1 and natural:
            self._add_fact(block, self.at(entries[0], self.taken(entries[0], block)))
        self._arrivals.pop(block, None)
        phis = self._phis(block)
        if not natural:
            formulas.update((phi.id, self._atom(phi.id, block)) for phi in phis)
        elif phis:
            merged = [self._merge(phi, phi, self.of) for phi in phis]
            values = self._guess(phis, merged) if block in shape.latches else merged
            for phi, formula in zip(phis, values, strict=True):
                formulas[phi.id] = self._bounded(phi, formula)
        for inst in self.booleans[block][len(phis) :]:
            if connective := CONNECTIVES.get(inst.op):
                formula = connective(logic, *map(self.of, inst.args))
                formulas[inst.id] = self._bounded(inst, formula)
            elif (flag := self._test_of_flag(inst)) is not None:
                formulas[inst.id] = self._bounded(inst, flag)
            elif inst.id not in formulas:
                formulas[inst.id] = self._literal(inst)

    def _phis(self, block: int) -> list[Inst]:
        return [inst for inst in self.booleans[block] if inst.op.base is ops.PHI]

    def _add_fact(self, block: int, fact: Formula) -> None:
        self.facts[block] = fact
        for atom in self.logic.atoms[fact]:
            holders = self._blocks_with_fact.setdefault(atom, [])
            if block not in holders[-_FACTS_PER_ATOM:]:
                holders.append(block)

    def _atom(self, key: object, block: int) -> Formula:
        atom = self._atoms.get(key)
        if atom is None:
            atom = self._atoms[key] = self.logic.new_atom()
            self.atom_blocks[atom] = block
        return atom

    def _bounded(self, inst: Inst, formula: Formula) -> Formula:
        formula = self.at(inst.block, formula)
        return self._atom(inst.id, inst.block) if self.logic.is_large(formula) else formula

    def _test_of_flag(self, inst: Inst) -> Formula | None:
        """Compilers remember the way that they came in a word, and compare it later."""
        if inst.op.base not in (ops.IEQ, ops.INE) or not isinstance(inst.args[0], Value):
            return None
        phi, wanted = self.program.definitions[inst.args[0]], inst.args[1]
        if phi.op.base is not ops.PHI or any(type(a) is not Const for a in (*phi.args, wanted)):
            return None
        if len(self.arrivals(phi.block)) < len(phi.args):
            return None
        return self._merge(inst, phi, lambda a: int((a is wanted) == (inst.op.base is ops.IEQ)))

    def _literal(self, inst: Inst) -> Formula:
        """A comparison and its opposite share an atom."""
        if inst.op is ops.LANE_BIT:
            self.loose_bits.add(self._atom(inst.id, inst.block))
        if inst.op.base not in _COMPARISONS:
            return self._atom(inst.id, inst.block)
        family, swapped, negated = _COMPARISONS[inst.op.base]
        args = inst.args[::-1] if swapped else inst.args
        unordered = bool(inst.attrs.get("unordered")) != negated if inst.attrs else None
        key = (family, inst.op.variant, args, unordered, inst.attrs.get("ftz"))
        atom = self._atom(key, inst.block)
        return self.logic.negate(atom) if negated else atom

    def _merge(self, inst: Inst, phi: Inst, value: Callable[[Operand], Formula]) -> Formula:
        """A phi as a choice on the way that was taken, leaving out the ways back."""
        logic, incoming = self.logic, dict(zip(phi.targets, phi.args, strict=True))
        formula, possible = NEVER, NEVER
        for source, arrival in self.arrivals(phi.block).items():
            formula = logic.choose(arrival, value(incoming[source]), formula)
            possible = logic.either(possible, arrival)
            if logic.is_large(formula) or logic.is_large(possible):
                return self._atom((inst.id, "merged"), phi.block)
        return logic.given(formula, possible)

    def arrivals(self, block: int) -> dict[int, Formula]:
        """For each forward edge into a block, the condition under which it was the way in."""
        if block not in self._arrivals:
            shape, logic = self.shape, self.logic
            arrivals, earlier = {}, NEVER
            for source in shape.flow.predecessors[block]:
                if source in shape.position and not shape.goes_back(source, block):
                    arrivals[source] = self.way(source, block)
            for way in arrivals.values():
                if logic.both(way, earlier) != NEVER or logic.is_large(earlier):
                    arrivals = self._named_arrivals(block, list(arrivals))
                    break
                earlier = logic.either(earlier, way)
            self._arrivals[block] = arrivals
        return self._arrivals[block]

    def _named_arrivals(self, block: int, sources: list[int]) -> dict[int, Formula]:
        """Where the branches do not tell the ways apart, new atoms spell each one's number."""
        logic, arrivals = self.logic, {}
        digits = [
            self._atom((block, "way", n), block) for n in range((len(sources) - 1).bit_length())
        ]
        for number, source in enumerate(sources):
            spelt = (
                atom if number >> n & 1 else logic.negate(atom) for n, atom in enumerate(digits)
            )
            arrivals[source] = reduce(logic.both, spelt, ALWAYS)
        return arrivals

    def way(self, source: int, block: int) -> Formula:
        """What holds on an edge into a join, beyond what holds at the join's dominator."""
        parents = self.program.flow.immediate_dominator
        way = self.taken(source, block)
        for _ in range(_FACTS_PER_ATOM):
            if source == parents[block]:
                break
            more = self.logic.both(way, self.facts.get(source, ALWAYS))
            way, source = way if self.logic.is_large(more) else more, parents[source]
        return way

    def _guess(self, phis: list[Inst], firsts: list[Formula]) -> list[Formula]:
        logic = self.logic
        self._firsts.update((phi.id, first) for phi, first in zip(phis, firsts, strict=True))
        values: list[Formula] = []
        for index, phi in enumerate(phis):
            guesses = self._guesses.get(phi.id, _candidates(index))
            guesses = self._guesses[phi.id] = [
                each
                for each in guesses
                if self.at(phi.block, self._claim(each, index, firsts, firsts)) == ALWAYS
            ]
            limits: dict[bool, list[Formula]] = {False: [], True: []}
            for lower, limit, sibling in guesses:
                present = values[sibling] if sibling < index else NEVER
                limits[lower].append(limit(logic, firsts[index], firsts[sibling], present))
            at_least = reduce(logic.either, limits[True], self._atom(phi.id, phi.block))
            values.append(self._bounded(phi, reduce(logic.both, limits[False], at_least)))
        return values

    def _claim(
        self, bound: _Bound, index: int, firsts: Sequence[Formula], values: Sequence[Formula]
    ) -> Formula:
        logic, sibling = self.logic, bound.sibling
        limit = bound.limit(logic, firsts[index], firsts[sibling], values[sibling])
        premise, conclusion = (limit, values[index]) if bound.lower else (values[index], limit)
        return logic.choose(premise, conclusion, ALWAYS)

    def _refute(self, header: int) -> bool:
        """Drop the guesses that a way back to the header does not keep. Were there any?"""
        phis = [phi for phi in self._phis(header) if phi.id in self._guesses]
        firsts = [self._firsts[phi.id] for phi in phis]
        refuted = False
        for latch in self.shape.latches[header]:
            values = [self.of(phi.args[phi.targets.index(latch)]) for phi in phis]
            for index, phi in enumerate(phis):
                guesses = self._guesses[phi.id]
                kept = self._guesses[phi.id] = [
                    each
                    for each in guesses
                    if self.on_edge(latch, header, self._claim(each, index, firsts, values))
                    == ALWAYS
                ]
                refuted |= len(kept) < len(guesses)
        return refuted


@cache
def _candidates(index: int) -> tuple[_Bound, ...]:
    siblings = range(max(0, index - _SIBLINGS), index)
    return *_OWN_BOUNDS, *(each._replace(sibling=n) for n in siblings for each in _SIBLING_BOUNDS)
