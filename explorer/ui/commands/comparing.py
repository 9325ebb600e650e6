"""Putting another step, pipeline or shader on the left of the IR view."""

from pathlib import Path

from explorer.engine.experiment import Experiment
from explorer.ui.dialogs.choices import Setting, ask_settings
from explorer.ui.document import Baseline, timeline_of
from explorer.ui.jobs import Job
from explorer.ui.workbench import Workbench

_END = "End Comparison"


class Comparing:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._document = bench.document

    def pin(self) -> None:
        """What is pinned stays on the left through steps, edits and other shaders."""
        frame = self._document.shown
        title = f"Pinned: {Path(frame.experiment.location).name} after {frame.step.name}"
        self._show(Baseline(title, frame.program, frame.timeline))

    def ask_step(self) -> None:
        document, timeline = self._document, self._document.shown.timeline

        def compare(name: str) -> None:
            def work(job: Job) -> Baseline:
                step = document.reach(timeline, job, timeline.names.index(name)).step
                return Baseline(f"After {name}", step.program, timeline)

            document.jobs.start("compare", "Translating", work, self._show)

        settings = {"step": Setting("On the left", timeline.names, timeline.names[0])}
        ask_settings(
            self._bench.window,
            "Compare with Step",
            "",
            settings,
            lambda chosen: compare(chosen["step"]),
        )

    def with_usual_pipeline(self) -> None:
        experiment = self._document.shown.experiment
        self._translate(experiment._replace(slots=None, edits=()), "Usual pipeline")

    def ask_shader(self) -> None:
        if path := self._bench.ask_file("Compare with Shader"):
            self.with_shader(str(path))

    def with_shader(self, location: str) -> None:
        other = self._document.shown.experiment.for_shader(location)
        self._translate(other, Path(location).name)

    def end(self) -> None:
        self._document.jobs.cancel("compare")
        self._document.compare_with(None)
        if _END in self._bench.banner.buttons:
            self._bench.banner.hide()

    def _translate(self, experiment: Experiment, title: str) -> None:
        """To the step of the same name as the shown one, or else to the last."""
        name = self._document.shown.step.name

        def work(job: Job) -> Baseline:
            timeline = timeline_of(experiment.current().translate())
            index = timeline.index_of(name)
            step = timeline.reach(timeline.last if index is None else index, job.progress).step
            return Baseline(f"{title} after {step.name}", step.program, timeline)

        self._document.jobs.start("compare", f"Translating {title}", work, self._show)

    def _show(self, baseline: Baseline) -> None:
        self._document.compare_with(baseline)
        self._bench.ir.wanted.emit()
        self._bench.banner.offer(
            f"The left side of the IR shows: {baseline.title}.", {_END: self.end}
        )
