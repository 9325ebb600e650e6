"""Proves that two runs of one lane, which differ in one way, have the same effects.

Both runs are followed at once, symbolically. While they are *apart*, on different paths, their
effects must turn out the same. Where they meet, each value that is not the same in both is marked.
They then go on *in step* until no marked value is live, and none may reach an effect.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

from explorer.ir import opcodes as ops
from explorer.ir.op import Effect
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Inst
from explorer.passes.gcn.masks.diagrams import ALWAYS, NEVER, Formula
from explorer.passes.gcn.masks.lane_state import (
    DIFFERS,
    DISCARDED,
    EFFECTS,
    FIRST_RUN,
    SECOND_RUN,
    Lane,
    Lanes,
)
from explorer.passes.gcn.masks.lanes import Reach, Vote, first_lane_among, reach
from explorer.passes.gcn.masks.predicates import Predicates
from explorer.passes.gcn.mention import mention
from explorer.passes.shape import EXIT

_Edge: TypeAlias = tuple[int, int, Lane]
_Turn: TypeAlias = tuple[float, int]
"""When a block is due, and the block."""

_WORK_PER_INSTRUCTION = 30
_LEAST_WORK = 50_000
_BUFFER_WRITES = {*ops.STORE_BUFFER.variants, *ops.ATOMIC_BUFFER.variants, ops.STORE_FORMATTED}


class Obstacle(Exception):
    """Why the runs could not be shown to be the same."""

    def __init__(self, inst: Inst, what: str) -> None:
        super().__init__(f"{mention(inst)} {what}")


class Endless(Obstacle):
    """One of the runs does not come to an end by the lane's own conditions."""


def _is_seen(inst: Inst) -> bool:
    return inst.op.effect is Effect.WRITES and inst.op is not ops.MEMORY_BARRIER


class _Frontier:
    """The blocks that lanes wait at, earliest first. A way back waits for the rest of its loop."""

    def __init__(self, lanes: Lanes, apart: bool) -> None:
        self.lanes = lanes
        self.shape = lanes.predicates.shape
        self.apart = apart
        self.waiting: dict[_Turn, Lane] = {}
        self._at_headers: dict[int, Lane] = {}
        self._widened: dict[int, set[Operand]] = {}
        self._passed_exits: set[int] = set()
        self._unfinished: set[int] = set()

    def may_follow(self, vote: Vote) -> bool:
        """Whether a lane may be taken to go with the others. It passes a loop's exit only once."""
        block = vote.branch.block
        if self.shape.only_skips(block, vote.some, vote.none) or self._only_kills(vote.none):
            return True
        if block in self._passed_exits:
            return False
        self._passed_exits.add(block)
        header = self.shape.loop_of(block)
        while header is not None and header not in self._unfinished:
            self._unfinished.add(header)
            header = self.shape.outer.get(header)
        return True

    def _only_kills(self, block: int) -> bool:
        """A wave whose pixels are all killed ends early, which is no loop's way to end."""
        effects = [each.op for each in self.shape.program.blocks[block].insts if not each.op.pure]
        return effects == [ops.DISCARD, ops.RETURN]

    def add(self, edges: Sequence[_Edge]) -> None:
        shape = self.shape
        for source, target, lane in edges:
            due: float = shape.position.get(target, len(shape.order))
            if shape.is_inside(source, target):
                due = shape.position[shape.last[target]] + 1 / (2 + due)
            self.wait((due, target), self.lanes.cross(source, target, lane))

    def wait(self, turn: _Turn, lane: Lane) -> None:
        earlier = self.waiting.get(turn)
        self.waiting[turn] = self.lanes.join(earlier, lane, self.apart) if earlier else lane

    def take(self) -> tuple[int, Lane] | None:
        """None if the lane brings nothing new to a loop that was already gone through."""
        due, block = turn = min(self.waiting)
        lane = self.waiting.pop(turn)
        if block not in self.shape.latches:
            return block, lane
        earlier = self._at_headers.get(block) if due % 1 else None
        if earlier is None:
            self._widened[block] = set()
        elif self.apart and lane.runs == SECOND_RUN:
            first = self.shape.program.blocks[block].insts[0]
            raise Obstacle(first, "starts a loop that the lane might never leave")
        elif wider := self.lanes.widen(earlier, lane, self._widened[block], self.apart):
            lane = wider
        elif block in self._unfinished:
            lane = earlier
        else:
            return None
        self._unfinished.discard(block)
        self._at_headers[block] = lane
        return block, lane._replace(words=dict(lane.words), bits=dict(lane.bits))


class TwoRuns:
    """Each proof raises an `Obstacle` if it fails.

    At the branches in `votes` a lane goes by its own condition. At those in `free` it has been
    shown that it may as well go with the lanes that have the condition.
    """

    def __init__(self, predicates: Predicates, votes: Mapping[int, Vote]) -> None:
        self.predicates = predicates
        self.program, self.logic = predicates.program, predicates.logic
        self.lanes = Lanes(predicates)
        self.votes = votes
        self.free: set[int] = set()
        self.passed: set[int] = set()
        """The votes that the last proof went through."""
        self._dropped = {vote.vote.id for vote in votes.values()}
        self._tolerated = Reach.LANE
        self._idle = False
        self._staying = False
        self._work = _WORK_PER_INSTRUCTION * len(self.program.definitions) + _LEAST_WORK
        self._culprit: Inst = self.program.entry.terminator

    def either_way(self, vote: Vote, staying: bool = False) -> None:
        """A lane without the vote's condition may take either edge.

        If `staying`, a lane that went with the others goes on doing so until the runs meet.
        What the lane does for others before the runs meet is left to the caller.
        """
        logic, block = self.logic, vote.branch.block
        condition = self.predicates.of(vote.condition)
        known = logic.both(logic.negate(condition), self.predicates.known(block, condition))
        self.passed, self._tolerated, self._culprit = set(), Reach.WAVE, vote.branch
        self._staying = staying
        if known != NEVER:
            ways = ((vote.some, FIRST_RUN), (vote.none, SECOND_RUN))
            meeting = self._apart([(block, to, Lane({}, {}, known, run)) for to, run in ways])
            self._tolerated = Reach.LANE
            frontier = _Frontier(self.lanes, apart=False)
            frontier.wait(*meeting)
            self._in_step(frontier)

    def any_value(
        self,
        inst: Inst,
        known: Formula = ALWAYS,
        tolerated: Reach = Reach.LANE,
        discarded: bool = False,
    ) -> None:
        """Where `known` holds, the value of an instruction does not matter."""
        self._tolerated = tolerated
        lane = Lane({}, {DISCARDED: ALWAYS} if discarded else {}, known)
        self.lanes.set_unknown(lane, inst, ALWAYS)
        insts = self.program.blocks[inst.block].insts
        self._execute(lane, insts[insts.index(inst) + 1 : -1], apart=False)
        frontier = _Frontier(self.lanes, apart=False)
        self._leave(inst.block, lane, frontier)
        self._in_step(frontier)

    def no_effect(self, known: Formula) -> None:
        """A lane of which `known` holds does nothing, and nobody sees whether it runs."""
        self._tolerated, self._idle = Reach.QUAD, True
        frontier = _Frontier(self.lanes, apart=True)
        frontier.wait((0, self.program.entry.id), Lane({}, {}, known))
        while frontier.waiting:
            self._step_apart(frontier)

    # Following the flow

    def _apart(self, edges: Sequence[_Edge]) -> tuple[_Turn, Lane]:
        frontier = _Frontier(self.lanes, apart=True)
        frontier.add(edges)
        while len(frontier.waiting) > 1:
            self._step_apart(frontier)
        turn, lane = frontier.waiting.popitem()
        if lane.runs != FIRST_RUN | SECOND_RUN and len({edge[2].runs for edge in edges}) > 1:
            raise Endless(self._culprit, "is followed by a loop that the lane might never leave")
        if lane.words.pop(EFFECTS, None) is DIFFERS:
            raise Obstacle(self._culprit, "would happen on one way only")
        known = self.logic.either(edges[0][2].known, edges[-1][2].known)
        return turn, lane._replace(known=known, runs=FIRST_RUN | SECOND_RUN)

    def _step_apart(self, frontier: _Frontier) -> None:
        if (taken := frontier.take()) and taken[0] != EXIT:
            block, lane = taken
            self._execute(lane, self.program.blocks[block].insts[:-1], apart=True)
            frontier.add(self._edges(block, lane, frontier))

    def _in_step(self, frontier: _Frontier) -> None:
        while frontier.waiting:
            if (taken := frontier.take()) and self.lanes.has_marks(taken[1]):
                block, lane = taken
                if block == EXIT:
                    raise Obstacle(self._culprit, "would drop the pixel on one way only")
                self._execute(lane, self.program.blocks[block].insts[:-1], apart=False)
                self._leave(block, lane, frontier)

    def _leave(self, block: int, lane: Lane, frontier: _Frontier) -> None:
        edges, vote = self._edges(block, lane, frontier), self.votes.get(block)
        tests = vote.vote.args if vote else self.program.blocks[block].terminator.args
        if len(edges) > 1 and self.lanes.marked(lane, tests):
            frontier.wait(*self._apart(edges))
        else:
            frontier.add(edges)

    def _edges(self, block: int, lane: Lane, frontier: _Frontier) -> list[_Edge]:
        end = self.program.blocks[block].terminator
        if end.op is not ops.BRANCH:
            return [(block, to, lane) for to in self.program.flow.successors[block] or (EXIT,)]
        test, targets = end.args[0], end.targets
        if vote := self.votes.get(block):
            self.passed.add(block)
            test, targets = vote.condition, (vote.some, vote.none)
        condition = self.lanes.bit(lane, test)
        if vote and condition != ALWAYS and self._staying and lane.runs == FIRST_RUN:
            return [(block, target, lane) for target in targets]
        if condition <= ALWAYS:
            return [(block, targets[0 if condition else 1], lane)]
        if frontier.apart and block in self.free and frontier.may_follow(self.votes[block]):
            return [(block, targets[0], lane)]
        edges = []
        for target, holds in zip(targets, (condition, self.logic.negate(condition)), strict=True):
            known = self.logic.both(lane.known, holds)
            kept = lane if self.logic.is_large(known) else lane._replace(known=known)
            edges.append((block, target, kept))
        return edges

    # Following the instructions

    def _execute(self, lane: Lane, insts: Sequence[Inst], apart: bool) -> None:
        self._work -= len(insts) + len(lane.words) // 4 + 4
        if self._work < 0:
            raise Obstacle(self._culprit, "is as far as the proof got within its budget")
        compute = self.lanes.compute
        for inst in insts:
            if not inst.op.pure and not self._reads_constants(inst):
                self._impure(lane, inst, apart)
            elif inst.op.base is not ops.PHI:
                compute(lane, inst)

    def _reads_constants(self, inst: Inst) -> bool:
        """A scalar load gives the same each time, unless the shader writes its buffer."""
        scalar = inst.op is ops.LOAD_BUFFER and not inst.attrs.roles
        return scalar and self._buffer(inst) not in self._written

    def _buffer(self, access: Inst) -> object:
        sharp = access.args[0]
        return self.program.definitions[sharp].args if isinstance(sharp, Value) else sharp

    @cached_property
    def _written(self) -> set[object]:
        return {self._buffer(inst) for inst in self.program.having(_BUFFER_WRITES)}

    def _impure(self, lane: Lane, inst: Inst, apart: bool) -> None:
        lanes = self.lanes
        marked = ALWAYS if apart else lanes.marked(lane, inst.args)
        if inst.op is ops.DISCARD:
            self._culprit = inst
            dropped = self.logic.either(lanes.bit(lane, DISCARDED), lanes.bit(lane, inst.args[0]))
            lane.bits[DISCARDED] = lanes.bounded(dropped)
        elif (needs := reach(inst, self.program.header.stage)) and inst.id not in self._dropped:
            if marked and needs > self._tolerated and not self._abstains(lane, inst):
                raise Obstacle(inst, "would show the difference to other lanes")
        elif marked and _is_seen(inst) and lanes.bit(lane, DISCARDED) != ALWAYS:
            self._effect(lane, inst, comparable=apart and not self._idle)
        lanes.set_unknown(lane, inst, marked)

    def _effect(self, lane: Lane, inst: Inst, comparable: bool) -> None:
        """Apart, each run may have its own copy of an effect."""
        if not comparable or self.lanes.marked(lane, inst.args):
            raise Obstacle(inst, "would depend on it")
        self._culprit = inst
        so_far = lane.words.get(EFFECTS, ())
        effect = (inst.op, inst.attrs, *(lane.words.get(each, each) for each in inst.args))
        lane.words[EFFECTS] = (*so_far, effect) if isinstance(so_far, tuple) else DIFFERS

    def _abstains(self, lane: Lane, inst: Inst) -> bool:
        """Whether the other lanes get the same from an instruction without an idle lane."""
        if self._idle and inst.op.base in (ops.BALLOT, ops.VOTE_ANY):
            return self.lanes.bit(lane, inst.args[0]) == NEVER
        if self._idle and inst.op is ops.READ_LANE:
            among = first_lane_among(inst.args[1], self.program.definitions.get)
            return among is not None and self.lanes.bit(lane, among) == NEVER
        return self._idle and inst.op is ops.BARRIER
