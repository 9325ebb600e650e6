"""Check, and the values of one lane. NumPy is imported by the first job that needs it."""

from typing import TYPE_CHECKING

from explorer.engine.watch import LaneValues, Watch
from explorer.guest.state import State
from explorer.ui.jobs import Job, explanation
from explorer.ui.views.run import NOTATIONS
from explorer.ui.workbench import Workbench

if TYPE_CHECKING:
    from explorer.engine.check.report import Report
    from explorer.engine.lane_values import LaneRun
    from explorer.engine.observations import Observation


class Running:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._document = document = bench.document
        self._panel = panel = bench.run
        self.watching = False
        self._inputs: State | None = None
        """Those of the last run or of the check's difference, kept so that steps compare."""
        self._checked: list[Observation] = []
        panel.lane.valueChanged.connect(lambda _: self._run())
        panel.notation.currentIndexChanged.connect(lambda _: self._run())
        document.opened.connect(self._forget)
        document.moved.connect(self._run)
        document.leaving.connect(self._leave)

    def set_watching(self, watching: bool) -> None:
        self.watching = watching
        if watching:
            self._panel.wanted.emit()
            self._run()
        else:
            self._document.jobs.cancel("run")
            self._panel.show_rows(self._checked)
            self._show_watch(Watch())

    def move_lane(self, by: int) -> None:
        self._panel.lane.setValue(self._panel.lane.value() + by)

    def next_notation(self) -> None:
        box = self._panel.notation
        box.setCurrentIndex((box.currentIndex() + 1) % box.count())

    def check(self) -> None:
        document, timeline = self._document, self._document.shown.timeline

        def work(job: Job) -> tuple["Report", list["Observation"]]:
            from explorer.engine.check.passes import check
            from explorer.engine.observations import of_check

            document.reach(timeline, job, timeline.last)
            report = check(timeline.translation, job.progress)
            return report, of_check(report)

        document.jobs.start("check", "Checking", work, lambda found: self._show_check(*found))

    def _show_check(self, report: "Report", rows: list["Observation"]) -> None:
        document, panel = self._document, self._panel
        document.verdicts = {name: (verdict, reason) for name, verdict, reason in report.passes}
        self._checked = rows
        panel.show_rows(rows)
        panel.wanted.emit()
        document.watched.emit()
        self._bench.say(f"{rows[0].subject}: {rows[0].text}")
        if found := report.first_difference:
            self._inputs, self.watching, lane = found.state, False, found.symptom.lane or 0
            panel.lane.setMaximum(max(panel.lane.maximum(), lane))
            panel.lane.setValue(lane)
            self.watching = True
            self._bench.ir.wanted.emit()
            panel.table.choose(0)
            self._run()

    def _leave(self) -> None:
        """The next shader is not run until that is asked for, so this panel will be empty."""
        self.set_watching(False)
        self._panel.lane.setMaximum(0)
        if self._panel.on_screen:
            self._bench.descriptors.wanted.emit()

    def _forget(self) -> None:
        self._inputs, self._checked = None, []
        self._panel.show_rows([])

    def _run(self) -> None:
        if not self.watching:
            return
        frame, inputs, lane = self._document.shown, self._inputs, self._panel.lane.value()
        notation = NOTATIONS[self._panel.notation.currentIndex()]

        def work(job: Job) -> tuple[Watch, "LaneRun", list["Observation"]]:
            from explorer.engine.lane_values import run_lane
            from explorer.engine.observations import of_run

            before, after = frame.alignment.before, frame.program
            run = run_lane(frame.translation, after, lane, inputs)
            job.progress()
            watch = Watch(None, after, {}, _defined(run), lane, notation)
            ours = frame.baseline is None or frame.baseline.timeline is frame.timeline
            if before and ours and frame.alignment.differs:
                earlier = run_lane(frame.translation, before, lane, run.state)
                watch = watch._replace(before=before, before_values=_defined(earlier))
            return watch, run, of_run(run, lane, notation)

        def show(found: tuple[Watch, "LaneRun", list["Observation"]]) -> None:
            watch, run, rows = found
            self._inputs = run.state
            self._panel.lane.setMaximum(max(run.lanes - 1, 0))
            given = run.state == frame.translation.shader.state
            source = "the state" if given else "made-up inputs"
            note = f"{run.lanes:,} lanes at {frame.step.name}, on {source}"
            self._panel.show_rows([*self._checked, *rows], note)
            self._show_watch(watch)

        self._document.jobs.start("run", "Running", work, show, self._fail)

    def _fail(self, error: Exception) -> None:
        self._panel.show_rows(self._checked)
        self._panel.table.message = f"This step does not run: {explanation(error)}"
        self._bench.say(self._panel.table.message)
        self._show_watch(Watch())

    def _show_watch(self, watch: Watch) -> None:
        self._document.watch = watch
        self._document.watched.emit()


def _defined(run: "LaneRun") -> LaneValues:
    return {value: None if value in run.undefined else bits for value, bits in run.values.items()}
