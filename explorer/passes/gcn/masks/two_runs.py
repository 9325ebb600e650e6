"""Proves that two runs of one lane, which differ in one way, have the same effects.

Both runs are followed at once, symbolically. While they are *apart*, on different paths, their
effects must turn out the same. Where they meet, each value that is not the same in both is marked.
They then go on *in step* until no marked value is live, and none may reach an effect.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Final, NamedTuple, TypeAlias

from explorer.ir import opcodes as ops
from explorer.ir.op import Effect
from explorer.ir.operands import UNDEF, Operand, Register, Value
from explorer.ir.program import Inst
from explorer.ir.types import BOOL, BUFFER
from explorer.passes.gcn.masks.diagrams import ALWAYS, NEVER, Formula
from explorer.passes.gcn.masks.lanes import Reach, Vote, reach
from explorer.passes.gcn.masks.predicates import CONNECTIVES, Predicates
from explorer.passes.gcn.masks.shape import EXIT
from explorer.passes.gcn.mention import mention

Term: TypeAlias = object
"""A word: the operand whose value from before the runs parted it has, or some new object."""

_DIFFERS: Final = object()
_EFFECTS, _DISCARDED = Register("effects"), Register("discarded")
_FIRST, _SECOND = 1, 2
_WORK_PER_INSTRUCTION = 60


class Obstacle(Exception):
    """Why the runs could not be shown to be the same."""

    def __init__(self, inst: Inst, what: str) -> None:
        super().__init__(f"{mention(inst)} {what}")


class _Lane(NamedTuple):
    """What has changed since the runs parted, what is known, and which runs come this way."""

    words: dict[Operand, Term]
    bits: dict[Operand, Formula]
    known: Formula
    runs: int = _FIRST | _SECOND


_Edge: TypeAlias = tuple[int, int, _Lane]


class _Frontier:
    """The blocks that lanes wait at, earliest first. A way back waits for the rest of its loop."""

    def __init__(self, runs: "TwoRuns", apart: bool) -> None:
        self.runs = runs
        self.apart = apart
        self.waiting: dict[tuple[float, int], _Lane] = {}
        self.at_headers: dict[int, _Lane] = {}
        self.widened: dict[int, set[Operand]] = {}

    def add(self, source: int, target: int, lane: _Lane) -> None:
        shape = self.runs.shape
        turn: float = shape.position.get(target, len(shape.order))
        if target in shape.loops[source] and target in shape.latches:
            turn = shape.position[shape.last[target]] + 1 / (1 + len(shape.loops[target]))
        self.wait((turn, target), self.runs.cross(source, target, lane))

    def wait(self, place: tuple[float, int], lane: _Lane) -> None:
        earlier = self.waiting.get(place)
        self.waiting[place] = self.runs.join(earlier, lane, self.apart) if earlier else lane

    def take(self) -> tuple[int, _Lane] | None:
        """None if the lane brings nothing new to a loop that was already gone through."""
        turn, block = place = min(self.waiting)
        lane = self.waiting.pop(place)
        if block not in self.runs.shape.latches:
            return block, lane
        earlier = self.at_headers.get(block) if turn % 1 else None
        if earlier is None:
            self.widened[block] = set()
        elif self.apart and lane.runs == _SECOND:
            raise Obstacle(self.runs.program.blocks[block].insts[0], "starts a loop with no end")
        elif wider := self.runs.widen(earlier, lane, self.widened[block], self.apart):
            lane = wider
        else:
            return None
        self.at_headers[block] = lane
        return block, lane._replace(words=dict(lane.words), bits=dict(lane.bits))


class TwoRuns:
    """Each proof raises an `Obstacle` if it fails.

    At the branches in `votes` a lane goes by its own condition. At those in `free` it has been
    shown that it may as well go with the lanes that have the condition.
    """

    def __init__(self, predicates: Predicates, votes: Mapping[int, Vote]) -> None:
        self.predicates = predicates
        self.program, self.shape = predicates.program, predicates.shape
        self.logic = predicates.logic
        self.votes = votes
        self.free: set[int] = set()
        self.passed: set[int] = set()
        """The votes that the last proof went through."""
        self._ballots = {vote.vote.id for vote in votes.values()}
        self._marked: set[int] = set()
        self._tolerated = Reach.LANE
        self._work = _WORK_PER_INSTRUCTION * len(self.program.definitions) + 20_000
        self._culprit: Inst = self.program.entry.terminator

    def either_way(self, vote: Vote) -> None:
        """A lane without the vote's condition may take either edge.

        What the lane does for others before the runs meet is left to the caller.
        """
        block = vote.branch.block
        condition = self.predicates.of(vote.condition)
        known = self.logic.both(
            self.logic.negate(condition), self.predicates.known(block, condition)
        )
        self.passed, self._tolerated = set(), Reach.WAVE
        if known != NEVER:
            lane = _Lane({}, {}, known)
            meeting = self._apart(
                [
                    (block, vote.some, lane._replace(runs=_FIRST)),
                    (block, vote.none, lane._replace(runs=_SECOND)),
                ]
            )
            self._tolerated = Reach.LANE
            self._in_step([], meeting)

    def any_value(self, inst: Inst, known: Formula, discarded: bool, tolerated: Reach) -> None:
        """Where `known` holds, the value of an instruction does not matter."""
        self._tolerated = tolerated
        lane = _Lane({}, {_DISCARDED: ALWAYS} if discarded else {}, known)
        self._set(lane, inst, marked=True)
        insts = self.program.blocks[inst.block].insts
        self._execute(lane, insts[insts.index(inst) + 1 : -1], apart=False)
        self._in_step([(inst.block, lane)], None)

    def no_effect(self, known: Formula) -> None:
        """A lane of which `known` holds does nothing, and nobody sees whether it runs."""
        self._tolerated = Reach.QUAD
        frontier = _Frontier(self, apart=True)
        frontier.wait((0, self.program.entry.id), _Lane({}, {}, known))
        while frontier.waiting:
            if (taken := frontier.take()) and taken[0] != EXIT:
                block, lane = taken
                self._execute(lane, self.program.blocks[block].insts[:-1], apart=True, idle=True)
                for edge in self._edges(block, lane, apart=True):
                    frontier.add(*edge)

    # Following the flow

    def _apart(self, edges: Sequence[_Edge]) -> tuple[tuple[float, int], _Lane]:
        frontier = _Frontier(self, apart=True)
        for edge in edges:
            frontier.add(*edge)
        while len(frontier.waiting) > 1:
            if taken := frontier.take():
                block, lane = taken
                self._execute(lane, self.program.blocks[block].insts[:-1], apart=True)
                for edge in self._edges(block, lane, apart=True):
                    frontier.add(*edge)
        if not frontier.waiting:
            raise Obstacle(self.program.blocks[edges[0][0]].terminator, "leads to no end")
        place, lane = frontier.waiting.popitem()
        if lane.words.pop(_EFFECTS, None) is _DIFFERS:
            raise Obstacle(self._culprit, "would happen on one way only")
        known = self.logic.either(edges[0][2].known, edges[-1][2].known)
        return place, lane._replace(known=known, runs=_FIRST | _SECOND)

    def _in_step(
        self,
        leaving: list[tuple[int, _Lane]],
        meeting: tuple[tuple[float, int], _Lane] | None,
    ) -> None:
        frontier = _Frontier(self, apart=False)
        if meeting:
            frontier.wait(*meeting)
        while leaving or frontier.waiting:
            if leaving:
                block, lane = leaving.pop()
                end, edges = self.program.blocks[block].terminator, self._edges(block, lane, False)
                vote = self.votes.get(block)
                if len(edges) > 1 and self._is_marked(
                    lane, vote.condition if vote else end.args[0]
                ):
                    frontier.wait(*self._apart(edges))
                else:
                    for edge in edges:
                        frontier.add(*edge)
            elif (taken := frontier.take()) and self._has_marks(taken[1]):
                block, lane = taken
                if block == EXIT:
                    raise Obstacle(self._culprit, "would drop the pixel on one way only")
                self._execute(lane, self.program.blocks[block].insts[:-1], apart=False)
                leaving.append(taken)

    def _edges(self, block: int, lane: _Lane, apart: bool) -> list[_Edge]:
        end = self.program.blocks[block].terminator
        if end.op is not ops.BRANCH:
            return [(block, to, lane) for to in self.shape.flow.successors[block] or (EXIT,)]
        test, targets = end.args[0], end.targets
        if vote := self.votes.get(block):
            self.passed.add(block)
            test, targets = vote.condition, (vote.some, vote.none)
        condition = self._bit(lane, test)
        if condition <= ALWAYS:
            return [(block, targets[0 if condition else 1], lane)]
        if apart and block in self.free:
            return [(block, targets[0], lane)]
        edges = []
        for target, holds in zip(targets, (condition, self.logic.negate(condition)), strict=True):
            known = self.logic.both(lane.known, holds)
            kept = lane if self.logic.is_large(known) else lane._replace(known=known)
            edges.append((block, target, kept))
        return edges

    def cross(self, source: int, target: int, lane: _Lane) -> _Lane:
        """The lane after the target's phis, without what is dead there."""
        live = self.shape.live.get(target, ())
        words = {v: t for v, t in lane.words.items() if v in live or v is _EFFECTS}
        bits = {v: f for v, f in lane.bits.items() if v in live or v is _DISCARDED}
        for phi in self.program.blocks[target].phis if target != EXIT else ():
            if phi.id in live:
                operand = phi.args[phi.targets.index(source)]
                if phi.op.result is BOOL:
                    bits[phi.id] = self._bit(lane, operand)
                else:
                    words[phi.id] = lane.words.get(operand, operand)
                    if words[phi.id] == phi.id:
                        del words[phi.id]
        return _Lane(words, bits, lane.known, lane.runs)

    def join(self, first: _Lane, second: _Lane, apart: bool) -> _Lane:
        words, bits = first.words | second.words, first.bits | second.bits
        for value, a, b in self._unequal_words(first, second):
            if a is UNDEF or b is UNDEF:
                words[value] = b if a is UNDEF else a
            else:
                words[value] = _DIFFERS if apart or _DIFFERS in (a, b) else object()
        way = self._atom(apart)
        for value in bits:
            bits[value] = self._joined_bit(first, second, value, way)
        known = self.logic.either(first.known, second.known)
        known = ALWAYS if self.logic.is_large(known) else known
        return _Lane(words, bits, known, first.runs | second.runs)

    def _joined_bit(self, first: _Lane, second: _Lane, value: Operand, way: Formula) -> Formula:
        logic = self.logic
        a, b = (lane.bits.get(value, self.predicates.of(value)) for lane in (first, second))
        if a == b or logic.given(logic.differ(a, b), first.known) == NEVER:
            return b
        if logic.given(logic.differ(a, b), second.known) == NEVER:
            return a
        return self._bounded(logic.choose(way, self._bit(first, value), self._bit(second, value)))

    def widen(self, old: _Lane, new: _Lane, widened: set[Operand], apart: bool) -> _Lane | None:
        """A lane that stands for both, or None if the old one already does."""
        logic, words, bits = self.logic, {}, {}
        for value, a, b in self._unequal_words(old, new):
            if a is UNDEF:
                words[value] = b
            elif b is not UNDEF and a is not _DIFFERS and (value not in widened or b is _DIFFERS):
                words[value] = _DIFFERS if apart or b is _DIFFERS else object()
                widened.add(value)
        for value in old.bits | new.bits:
            before, now = self._bit(old, value), self._bit(new, value)
            was_marked, is_marked = (logic.mentions(each, self._marked) for each in (before, now))
            if value in widened:
                grows = is_marked and not was_marked
            else:
                grows = logic.given(logic.differ(before, now), new.known) != NEVER
            if grows:
                bits[value] = self._atom(apart or was_marked or is_marked)
                widened.add(value)
        if not words and not bits:
            return None
        return _Lane(old.words | words, old.bits | bits, old.known, old.runs | new.runs)

    def _unequal_words(self, first: _Lane, second: _Lane) -> Iterator[tuple[Operand, Term, Term]]:
        for value in first.words | second.words:
            a, b = first.words.get(value, value), second.words.get(value, value)
            if a != b:
                yield value, a, b

    # Following the values

    def _execute(self, lane: _Lane, insts: Sequence[Inst], apart: bool, idle: bool = False) -> None:
        self._work -= len(insts) + len(lane.words) // 4 + 4
        if self._work < 0:
            raise Obstacle(self._culprit, "is as far as the proof got within its budget")
        words, bits = lane.words, lane.bits
        same_words, same_bits = words.keys().isdisjoint, bits.keys().isdisjoint
        for inst in insts:
            op, args = inst.op, inst.args
            if op.base is ops.PHI:
                continue
            if op.result is BOOL and (connective := CONNECTIVES.get(op)):
                formula = connective(self.logic, *(self._bit(lane, each) for each in args))
                self._set_bit(lane, inst.id, self._bounded(formula))
            elif op.base is ops.SELECT and (test := self._bit(lane, args[0])) <= ALWAYS:
                chosen = args[1 if test else 2]
                words[inst.id] = words.get(chosen, chosen)
                if words[inst.id] == inst.id:
                    del words[inst.id]
            elif not op.pure and not self._reads_constants(inst):
                self._impure(lane, inst, apart, idle)
            elif same_words(args) and same_bits(args):
                # From the operands that it had before, it has the value that it had before.
                (bits if op.result is BOOL else words).pop(inst.id, None)
            else:
                self._set(lane, inst, self._any_marked(lane, args))

    def _reads_constants(self, inst: Inst) -> bool:
        """A scalar load gives the same each time, unless the shader writes its buffer."""
        scalar = inst.op is ops.LOAD_BUFFER and not inst.attrs.roles
        return scalar and self._buffer(inst) not in self._written

    def _buffer(self, access: Inst) -> object:
        sharp = access.args[0]
        return self.program.definitions[sharp].args if isinstance(sharp, Value) else sharp

    @cached_property
    def _written(self) -> set[object]:
        writes = (inst for inst in self.program if inst.op.effect is Effect.WRITES)
        return {self._buffer(inst) for inst in writes if inst.op.operands[:1] == (BUFFER,)}

    def _impure(self, lane: _Lane, inst: Inst, apart: bool, idle: bool) -> None:
        marked = apart or self._any_marked(lane, inst.args)
        if inst.op is ops.DISCARD:
            self._culprit = inst
            dropped = self.logic.either(self._bit(lane, _DISCARDED), self._bit(lane, inst.args[0]))
            lane.bits[_DISCARDED] = self._bounded(dropped)
        elif (needs := reach(inst, self.program.header.stage)) and inst.id not in self._ballots:
            if marked and needs > self._tolerated and not (idle and self._abstains(lane, inst)):
                raise Obstacle(inst, "would show the difference to other lanes")
        elif inst.op.effect is Effect.WRITES and inst.op is not ops.MEMORY_BARRIER:
            if marked and self._bit(lane, _DISCARDED) != ALWAYS:
                self._effect(lane, inst, comparable=apart and not idle)
        self._set(lane, inst, marked)

    def _effect(self, lane: _Lane, inst: Inst, comparable: bool) -> None:
        """Apart, each run may have its own copy of an effect."""
        if not comparable or self._any_marked(lane, inst.args):
            raise Obstacle(inst, "would depend on it")
        self._culprit = inst
        so_far = lane.words.get(_EFFECTS, ())
        effect = (inst.op, inst.attrs, *(lane.words.get(each, each) for each in inst.args))
        lane.words[_EFFECTS] = (*so_far, effect) if isinstance(so_far, tuple) else _DIFFERS

    def _abstains(self, lane: _Lane, inst: Inst) -> bool:
        """Whether the other lanes get the same from an instruction without this one."""
        if inst.op.base in (ops.BALLOT, ops.VOTE_ANY):
            return self._bit(lane, inst.args[0]) == NEVER
        return inst.op is ops.BARRIER

    def _set(self, lane: _Lane, inst: Inst, marked: bool) -> None:
        if inst.op.result is BOOL:
            lane.bits[inst.id] = self._atom(marked)
        else:
            lane.words[inst.id] = _DIFFERS if marked else object()

    def _set_bit(self, lane: _Lane, value: Operand, formula: Formula) -> None:
        lane.bits.pop(value, None)
        if formula != self._bit(lane, value):
            lane.bits[value] = formula

    def _atom(self, marked: bool) -> Formula:
        atom = self.logic.new_atom()
        if marked:
            self._marked.add(atom)
        return atom

    def _bounded(self, formula: Formula) -> Formula:
        if self.logic.is_large(formula):
            return self._atom(self.logic.mentions(formula, self._marked))
        return formula

    def _bit(self, lane: _Lane, operand: Operand) -> Formula:
        formula = lane.bits.get(operand)
        return self.logic.given(
            self.predicates.of(operand) if formula is None else formula, lane.known
        )

    def _is_marked(self, lane: _Lane, operand: Operand) -> bool:
        if operand in lane.bits:
            return self.logic.mentions(self._bit(lane, operand), self._marked)
        return lane.words.get(operand) is _DIFFERS

    def _any_marked(self, lane: _Lane, operands: Iterable[Operand]) -> bool:
        return any(self._is_marked(lane, operand) for operand in operands)

    def _has_marks(self, lane: _Lane) -> bool:
        return _DIFFERS in lane.words.values() or self._any_marked(lane, lane.bits)
