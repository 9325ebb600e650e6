"""Judges two programs on one set of inputs."""

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from explorer.engine.check.report import Symptom, Verdict
from explorer.engine.translation import Step
from explorer.execute.comparison import Words, among, differing, has_results, mismatches, without
from explorer.execute.interpreter import STEP_LIMIT, Options, interpret
from explorer.execute.machine import Handler
from explorer.execute.memo import Memo
from explorer.execute.operations.table import HANDLERS
from explorer.execute.perturbation import INEXACT_HANDLERS, perturbed_handlers
from explorer.execute.world import World
from explorer.guest.state import State
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.program import Program

APPROXIMATION = 1e-4
"""How far a float may move, relatively and absolutely, in a step that approximates."""
_SLOWDOWN = 20
"""How many times the instructions a pass may make a run take before it counts as endless."""
_LEAST_LIMIT = 20_000
_BRIEF_LIMIT = 2_000
"""Stands in for the least limit once an endless run has been seen, since more will follow."""
_ILL_CONDITIONED = "only results that rounding errors can move this far differ"
_RESULTS = (
    ops.STORE_OUTPUT, ops.STORE_GLOBAL, ops.STORE_BUFFER, ops.STORE_FORMATTED, ops.IMAGE_WRITE,
    ops.RAW_WRITE, ops.ATOMIC_GLOBAL, ops.ATOMIC_BUFFER, ops.IMAGE_ATOMIC, ops.RAW_ATOMIC,
    ops.PLACEHOLDER, ops.OPAQUE,
)  # fmt: skip


def tolerance_of(step: Step) -> float:
    return APPROXIMATION if step.definition and step.definition.approximate else 0.0


class Finding(NamedTuple):
    verdict: Verdict
    reason: str = ""
    symptom: Symptom | None = None
    words: Words | None = None
    """The results that differ beyond doubt."""
    void: bool = False
    """The inputs showed nothing either way, so other inputs may still decide."""


class Trial:
    """`flaw` says why a difference on these inputs would prove nothing."""

    def __init__(
        self, state: State, code: bytes = b"", limit: int = STEP_LIMIT, flaw: str | None = None
    ) -> None:
        self.state, self.code, self.limit, self.flaw = state, code, limit, flaw
        self.poll: Callable[[], object] = lambda: None
        """Called after each block of a run, which it may hold up or end by raising."""
        self._memo: Memo = {}
        self._inexact: dict[World, Words] = {}

    def run(self, program: Program, like: World | None = None) -> World:
        """`like` is a run of an equivalent program, which tells how long this one may take."""
        return self._interpret(program, Options(self._limit(like), memo=self._memo))

    def rerun(
        self, world: World, handlers: Mapping[Op, Handler] = HANDLERS, backwards: bool = False
    ) -> World:
        """The same program in another way, to see which of its results hold."""
        return self._interpret(world.program, Options(self._limit(world), backwards, handlers))

    def _interpret(self, program: Program, options: Options) -> World:
        options = options._replace(observer=lambda *_: self.poll())
        return interpret(program, self.state, self.code, options)

    def _limit(self, like: World | None) -> int:
        if like is None:
            return self.limit
        if like.stopped:
            return min(self.limit, _BRIEF_LIMIT)
        return _SLOWDOWN * like.executed + _LEAST_LIMIT

    def judge(self, before: World, after: World, tolerance: float = 0.0) -> Finding:
        if before.stopped:
            reason = f"the step before it does not finish: {before.stopped.message}"
            return Finding("unknown", reason, void=True)
        words = self._differing(before, after, tolerance)
        if not words and not after.stopped:
            if has_results(before) or not any(inst.op.base in _RESULTS for inst in before.program):
                return Finding("same")
            return Finding("unknown", "these inputs lead to no defined result", void=True)
        if self.flaw:
            return Finding("unknown", f"results differ, but {self.flaw}")
        if before.erratic:
            return Finding("unknown", f"results differ, but before it {before.erratic.message}")
        if after.stopped:
            symptom = Symptom(f"it no longer finishes: {after.stopped.message}")
            return Finding("different", str(symptom), symptom._replace(writer=after.stopped.value))
        for reason, excused in self._excuses(before, tolerance):
            if not (words := without(words, excused)):
                return Finding("unknown", reason, void=reason == _ILL_CONDITIONED)
        symptom = symptom_of(before, after, words)
        return Finding("different", str(symptom), symptom, words)

    def _differing(self, before: World, after: World, tolerance: float) -> Words:
        """Two integers may look like near floats, so the slack is for what came from floats."""
        words = differing(before, after)
        near = without(words, differing(before, after, tolerance)) if tolerance else {}
        if not near:
            return words
        if before not in self._inexact:
            self._inexact[before] = differing(before, self.rerun(before, INEXACT_HANDLERS))
        return without(words, among(near, self._inexact[before]))

    def _excuses(self, before: World, tolerance: float) -> Iterator[tuple[str, Words]]:
        """The words that the earlier program does not pin down, cheapest test first."""
        backwards = self.rerun(before, backwards=True)
        yield "only results that depend on the order of lanes differ", differing(before, backwards)
        for seed, sign in product((0, 1), (1, -1)) if tolerance else ():
            other = self.rerun(before, perturbed_handlers(seed, sign))
            yield _ILL_CONDITIONED, differing(before, other, tolerance / 4)

    def shows(
        self, before: World, finding: Finding, program: Program, tolerance: float
    ) -> Symptom | None:
        """How a program that is part of the way to a faulty one has that fault already."""
        limit = self._limit(before) if finding.words else 3 * before.executed + _BRIEF_LIMIT
        after = self._interpret(program, Options(limit, memo=self._memo))
        if after.stopped:
            return Symptom(f"it no longer finishes: {after.stopped.message}")
        words = self._differing(before, after, tolerance)
        words = among(words, finding.words) if finding.words else words
        return symptom_of(before, after, words) if words else None


def symptom_of(before: World, after: World, words: Words) -> Symptom:
    location, old, new, writer = next(mismatches(before, after, words))
    value, lane = writer or (None, None)
    return Symptom(location, lane, old, new, value)
