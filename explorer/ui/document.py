"""The open shader and the place in it that all views show."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple
from weakref import finalize

from PySide6.QtCore import QObject, Signal

from explorer.engine.alignment import Alignment
from explorer.engine.breakpoints import Breakpoints
from explorer.engine.experiment import Experiment
from explorer.engine.selection import NOTHING, Marks, Selection, Trail, Visit
from explorer.engine.timeline import GUEST, Position, Summary, Timeline
from explorer.engine.translation import Step, Translation
from explorer.engine.watch import Watch
from explorer.engine.workspace import Bookmark, Workspace
from explorer.frontends.listing import Listing
from explorer.guest.shader import Shader
from explorer.ir.diagnostics import InputError
from explorer.ir.program import Program
from explorer.loaders.matching import renumber
from explorer.ui.collector import let_go
from explorer.ui.jobs import Job, Jobs
from explorer.ui.turns import Urgency

QUICK_SIZE = 1500
"""A program with fewer instructions is aligned in less than a frame, so without a job."""


class Baseline(NamedTuple):
    """What the IR is compared with, in place of the step before."""

    title: str
    program: Program
    timeline: Timeline


class Frame(NamedTuple):
    """One consistent moment of a translation."""

    experiment: Experiment
    timeline: Timeline
    position: Position
    alignment: Alignment
    baseline: Baseline | None = None

    @property
    def translation(self) -> Translation:
        return self.timeline.translation

    @property
    def summary(self) -> Summary:
        return self.timeline.summaries[max(self.position.step, 0)]

    @property
    def step(self) -> Step:
        return self.summary.step

    @property
    def name(self) -> str:
        return self.timeline.name_of(self.position.step)

    @property
    def program(self) -> Program:
        return self.alignment.after

    def refuse_overwriting(self, output: Path) -> None:
        if output.exists() and any(map(output.samefile, self.experiment.inputs(self.translation))):
            raise InputError(f"{output}: this is an input, and inputs are never written to")


class Document(QObject):
    opened = Signal()
    """There is a new translation, of this shader or another. `moved` follows."""
    moved = Signal()
    advanced = Signal()
    """More passes have run."""
    selected = Signal()
    marked = Signal()
    """What is lit or dimmed has changed."""
    annotated = Signal()
    """Bookmarks or breakpoints have changed."""
    watched = Signal()
    """There are new lane values or verdicts."""
    leaving = Signal()
    """Another shader is about to take this one's place."""
    said = Signal(str)
    refused = Signal(Experiment, Exception)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.frame: Frame | None = None
        self.target = Position(GUEST)
        """Where the frame will be when the work under way is done."""
        self.selection = NOTHING
        self.trail = Trail()
        self.lit = Marks()
        self.slice = Marks()
        self.bookmarks: tuple[Bookmark, ...] = ()
        self.breakpoints = Breakpoints()
        self.baseline: Baseline | None = None
        self._left: dict[str, Workspace | None] = {}
        self._coming: Experiment | None = None
        self.preview: Callable[[Job, Shader, Listing], None] = lambda job, shader, listing: None
        """Called off the UI thread for the window's first shader, before it is lifted."""
        self.watch = Watch()
        self.verdicts: Mapping[str, tuple[str, str]] = {}
        """What the last check said of each step, and why."""

    @property
    def shown(self) -> Frame:
        """For commands, which are offered only while a shader is open."""
        assert self.frame is not None
        return self.frame

    @property
    def workspace(self) -> Workspace:
        frame = self.shown
        marks = self.selection, self.bookmarks, self.breakpoints
        return Workspace(frame.experiment, frame.name, *marks, frame.translation.shader.files)

    @property
    def experiment(self) -> Experiment:
        """The shown one, with the changes that are still being translated."""
        return (
            self._coming if self._coming and "open" in self.jobs.running else self.shown.experiment
        )

    @property
    def is_opening(self) -> bool:
        """Whether a shader is on its way to replace the shown one."""
        return self._coming is None and "open" in self.jobs.running

    # Opening

    def open(self, workspace: Workspace, then: Callable[[], object] = lambda: None) -> None:
        """Shows the shader as soon as it is lifted, and goes on to the workspace's step.

        If the shader cannot be opened, what was open stays open.
        """

        def show(frame: Frame) -> None:
            self._leave()
            timeline = frame.timeline
            index = timeline.last if workspace.step is None else timeline.index_of(workspace.step)
            self.selection, self.bookmarks = workspace.selection, workspace.bookmarks
            self.breakpoints = workspace.breakpoints
            self.trail, self.lit, self.slice = Trail(), Marks(), Marks()
            self._replace(frame)
            self.go_to(Position(timeline.last if index is None else index))
            then()
            if index is None:
                known = f"there are {', '.join(timeline.names)}"
                problem = InputError(f"there is no step called {workspace.step}; {known}")
                self.jobs.failed.emit(problem)

        def choose(timeline: Timeline) -> int:
            """Passes over a large shader take long enough for its lifted IR to be looked at."""
            return timeline.first if timeline.steps[0].program.size < QUICK_SIZE else 0

        self._coming = None
        self._translate(workspace.experiment, choose, show)

    def work_on(self, location: str) -> Workspace | None:
        """Of a shader that is or was open, if the user has marked or changed anything."""
        is_open = self.frame is not None and self.frame.experiment.location == location
        found = self.workspace if is_open else self._left.get(location)
        changed = found and any((*found.typed, *found.breakpoints, found.experiment.slots))
        return found if changed else None

    def _leave(self) -> None:
        if self.frame is not None:
            location = self.frame.experiment.location
            self._left[location] = self.work_on(location)
            self.leaving.emit()

    def retranslate(
        self, experiment: Experiment, step: str | None = None, go_on: bool = True
    ) -> None:
        """Translate the same shader anew, and stay at the same step unless another is named."""
        old = self.shown.timeline
        earlier = [*filter(None, [step]), *reversed(old.names[: self.target.step + 1])]
        finished = len(old.summaries) > old.last

        def choose(timeline: Timeline) -> int:
            known = (timeline.index_of(name) for name in earlier)
            return next((index for index in known if index is not None), timeline.first)

        def show(frame: Frame) -> None:
            self._replace(frame)
            if finished and go_on:
                self.run_ahead()

        self._coming = experiment
        self._translate(experiment, choose, show, old.translation)

    def _translate(
        self,
        experiment: Experiment,
        choose: Callable[[Timeline], int],
        show: Callable[[Frame], None],
        replaced: Translation | None = None,
    ) -> None:
        baseline, is_first = self.baseline, self.frame is None

        def work(job: Job) -> Frame:
            current = experiment.current()
            if replaced:
                current = current.rebased(replaced)
            preview = partial(self.preview, job) if is_first else None
            timeline = timeline_of(current.translate(preview))
            _ = timeline.translation.listing
            index = choose(timeline)
            timeline.reach(index, job.progress)
            return _frame(current, timeline, Position(index), baseline)

        title = f"Opening {Path(experiment.location).name}"
        self.jobs.start("open", title, work, show, partial(self.refused.emit, experiment))

    def _replace(self, frame: Frame) -> None:
        self.jobs.cancel("move", "ahead", "align", "check", "run", "reduce", "search", "edit")
        self.watch, self.verdicts = Watch(), {}
        self.frame, self.target = frame, frame.position
        for signal in (self.opened, self.moved, self.advanced, self.annotated, self.selected):
            signal.emit()

    # Moving

    def go_to(self, position: Position, selection: Selection | None = None) -> None:
        frame = self.shown
        timeline = frame.timeline
        ready = position.step < len(timeline.summaries) and self.baseline is None
        self.target = position
        if ready and (timeline.is_aligned(position) or frame.program.size < QUICK_SIZE):
            self.jobs.cancel("move")
            self._arrive((_frame(frame.experiment, timeline, position, None), selection))
        else:
            self.seek(lambda reach: (position, selection))

    def seek(
        self,
        find: Callable[[Callable[[int], Summary]], tuple[Position, Selection | None]],
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Go where `find` says. It runs off the UI thread, and may ask for any step."""
        experiment, timeline, baseline = self.shown.experiment, self.shown.timeline, self.baseline

        def work(job: Job) -> tuple[Frame, Selection | None]:
            reach = partial(self.reach, timeline, job)
            position, selection = find(reach)
            reach(position.step)
            return _frame(experiment, timeline, position, baseline), selection

        def arrive(arrival: tuple[Frame, Selection | None]) -> None:
            self._arrive(arrival)
            then()

        self.jobs.start("move", "Translating", work, arrive)

    def reach(self, timeline: Timeline, job: Job, index: int) -> Summary:
        """Run passes from within a job, and tell the views as each one ends."""

        def progress(done: int, total: int, name: str) -> None:
            job.post(self.advanced.emit)
            job.progress(done, total, name)

        known = len(timeline.summaries)
        summary = timeline.reach(index, progress)
        if len(timeline.summaries) > known:
            job.post(self.advanced.emit)
        return summary

    def run_ahead(self) -> None:
        """Run the remaining passes and stay where we are."""
        timeline = self.shown.timeline
        work = partial(self.reach, timeline, index=timeline.last)
        self.jobs.start("ahead", "Translating", work, lambda _: self._align_ahead())

    def cancel(self) -> None:
        self.jobs.cancel_shown()
        if self.frame:
            self.target = self.frame.position
            self.advanced.emit()

    def compare_with(self, baseline: Baseline | None) -> None:
        self.baseline = baseline
        self.go_to(self.target)

    def _arrive(self, arrival: tuple[Frame, Selection | None]) -> None:
        self.frame, selection = arrival
        self.target = self.frame.position
        self.moved.emit()
        if selection is not None:
            self.select(selection)
        self._align_ahead()

    def _align_ahead(self) -> None:
        timeline, here = self.shown.timeline, self.target.step
        nearest = sorted(range(len(timeline.summaries)), key=lambda index: abs(index - here))
        missing = [Position(n) for n in nearest if not timeline.is_aligned(Position(n))]

        def work(job: Job) -> None:
            for position in missing:
                job.progress()
                timeline.alignment(position)

        if missing and self.shown.program.size >= QUICK_SIZE and "align" not in self.jobs.running:
            self.jobs.start("align", "", work, lambda _: None, urgency=Urgency.AHEAD)

    # Selecting

    def select(self, selection: Selection) -> None:
        self.selection = selection
        self.selected.emit()

    def jump(self, selection: Selection, position: Position | None = None) -> None:
        """Select, at another step if one is given, so that Back returns here."""
        self.trail.leave(self.here)
        if position is None:
            self.select(selection)
        else:
            self.go_to(position, selection)

    @property
    def here(self) -> Visit:
        return Visit(self.shown.name, self.shown.position.rewrite, self.selection)

    def light(self, lit: Marks) -> None:
        if lit != self.lit:
            self.lit = lit
            self.marked.emit()

    def keep_only(self, kept: Marks) -> None:
        if kept != self.slice:
            self.slice = kept
            self.marked.emit()

    def set_bookmarks(self, bookmarks: tuple[Bookmark, ...]) -> None:
        self.bookmarks = bookmarks
        self.annotated.emit()

    def set_breakpoints(self, breakpoints: Breakpoints) -> None:
        self.breakpoints = breakpoints
        self.annotated.emit()


def timeline_of(translation: Translation) -> Timeline:
    """One that is freed in parts, once nothing shows it."""
    timeline = Timeline(translation)
    finalize(translation, let_go, *timeline.parts)
    return timeline


def _frame(
    experiment: Experiment, timeline: Timeline, position: Position, baseline: Baseline | None
) -> Frame:
    # A place that was remembered from an earlier translation may lie past the step's rewrites.
    rewrites = timeline.summaries[max(position.step, 0)].step.journal.rewrites
    if (position.rewrite or 0) >= len(rewrites):
        position = Position(position.step)
    alignment = timeline.alignment(position)
    if baseline:
        after = alignment.after
        same_ids = baseline.timeline is timeline
        before = baseline.program if same_ids else renumber(baseline.program, after)
        alignment = Alignment(before, after)
    # A rewrite is selected on arrival, and the views should not have to build these indexes.
    if position.rewrite is not None:
        _ = [each.definitions for each in (alignment.before, alignment.after) if each]
    return Frame(experiment, timeline, position, alignment, baseline)
