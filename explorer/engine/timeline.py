"""A translation's steps as a debugger walks them: counted, aligned, and run on demand."""

from collections.abc import Callable, Iterable
from threading import Lock
from typing import NamedTuple, TypeAlias

from explorer.engine.alignment import Alignment
from explorer.engine.diff import Counts, counts
from explorer.engine.history import removed_effects
from explorer.engine.translation import Step, Translation
from explorer.ir.program import Inst

Progress: TypeAlias = Callable[[int, int, str], None]
"""Told how much is done, out of how much, and what comes next. It may raise to stop the work."""

GUEST = -1
"""The index of the decoded guest code, which comes before the first step."""


class Position(NamedTuple):
    step: int
    rewrite: int | None = None
    """Inside the step, just after the rewrite with this index."""

    def precedes(self, other: "Position") -> bool:
        """A step as a whole comes after its rewrites."""
        mine, theirs = ((p.step, p.rewrite is None, p.rewrite or 0) for p in (self, other))
        return mine < theirs


class Summary(NamedTuple):
    step: Step
    counts: Counts
    removed_effects: list[Inst]

    @property
    def eventful(self) -> bool:
        step = self.step
        if step.before is None or step.failure or step.journal.diagnostics or any(self.counts):
            return True
        before, after = step.before, step.program
        return (before.descriptors, before.facts, before.header) != (
            after.descriptors, after.facts, after.header,
        )  # fmt: skip


class Timeline:
    """Any thread may read what is in `summaries` while another one runs further passes."""

    def __init__(self, translation: Translation) -> None:
        self.translation = translation
        self.first = GUEST if translation.shader.code else 0
        self.names = translation.names
        self.last = len(self.names) - 1
        self.summaries: list[Summary] = []
        self._alignments: dict[int, Alignment] = {}
        self._running = Lock()
        self.reach(len(translation.steps) - 1, lambda done, total, name: None)

    @property
    def steps(self) -> list[Step]:
        return [summary.step for summary in self.summaries]

    @property
    def parts(self) -> tuple[Iterable[object], ...]:
        """Live views of what takes up its memory. They do not keep the translation alive."""
        return self.summaries, self._alignments.values()

    def name_of(self, index: int) -> str:
        return "guest" if index == GUEST else self.names[index]

    def index_of(self, name: str) -> int | None:
        indices = range(self.first, self.last + 1)
        return next((n for n in indices if self.name_of(n).lower() == name.lower()), None)

    def is_pass(self, index: int) -> bool:
        """As opposed to the guest code, the lifted IR, a stored program or an edit."""
        if index >= len(self.summaries):
            return True
        return index != GUEST and self.summaries[index].step.definition is not None

    def reach(self, index: int, progress: Progress) -> Summary:
        """Run the passes up to a step."""
        index = max(index, 0)
        while (done := len(self.summaries)) <= index:
            progress(done, len(self.names), self.names[done])
            with self._running:
                if len(self.summaries) == done:
                    self.summaries.append(_summary(self.translation.step(self.names[done])))
        return self.summaries[index]

    def is_aligned(self, position: Position) -> bool:
        return position.rewrite is None and max(position.step, 0) in self._alignments

    def alignment(self, position: Position) -> Alignment:
        """What a step, or one rewrite in it, changed."""
        index, rewrite = max(position.step, 0), position.rewrite
        step = self.summaries[index].step
        if rewrite is not None:
            return Alignment(step.after_rewrites(rewrite), step.after_rewrites(rewrite + 1))
        if index not in self._alignments:
            self._alignments[index] = Alignment(step.before, step.program)
        return self._alignments[index]


def _summary(step: Step) -> Summary:
    before, after = step.before, step.program
    return Summary(step, counts(before, after), removed_effects(before, after) if before else [])
