"""Translating every listed shader, in other processes."""

from contextlib import closing
from functools import partial

from PySide6.QtCore import QTimer

from explorer.engine.batch.results import Result, read_results, save_results
from explorer.ui.commands.opening import Opening
from explorer.ui.jobs import Job
from explorer.ui.views.batch import Finding, Findings, findings
from explorer.ui.widgets.plain import counted
from explorer.ui.workbench import Workbench

_REDRAW_MS = 500


class Batches:
    """A cancelled run keeps its results, and the next one with the same settings resumes it."""

    def __init__(self, bench: Workbench, opening: Opening) -> None:
        self._bench = bench
        self._document = bench.document
        self._opening = opening
        self._unfinished: object = None
        """The settings of a run that was cancelled."""
        self._redraw = QTimer(bench.document, singleShot=True, interval=_REDRAW_MS)
        self._redraw.timeout.connect(bench.shaders.show_rows)
        bench.batch.chosen.connect(self._filter)

    def run(self) -> None:
        shaders, frame = self._bench.shaders, self._document.frame
        if not shaders.rows:
            self._bench.say("Open a folder or a cache first.")
            return
        experiment = self._opening.listed_experiment("")
        slots = frame.experiment.slots if frame else experiment.slots
        experiment = experiment._replace(slots=slots)
        earlier = [] if experiment == self._unfinished else list(shaders.results.values())
        if experiment != self._unfinished:
            shaders.results = {}
        self._unfinished = experiment
        results, total = list(shaders.results.values()), len(shaders.rows)
        rows = [row for row in shaders.rows if row.location not in shaders.results]

        def work(job: Job) -> Findings:
            from explorer.engine.batch.runner import run_batch

            settings = experiment.current().effective_settings
            with closing(run_batch(rows, settings, cancelled=lambda: job.cancelled)) as run:
                for result in run:
                    results.append(result)
                    job.post(partial(self._add, result))
                    job.progress(len(results), total, f"{len(results):,} of {total:,}")
            return findings(results, earlier)

        self._document.jobs.start("batch", "Batch", work, self._finish)

    def save(self) -> None:
        results, frame = list(self._bench.shaders.results.values()), self._document.frame
        if not results:
            self._bench.say("Run a batch first.")
        elif path := self._bench.ask_new_file("Save Batch", {".jsonl": "Batch results"}):

            def work(job: Job) -> None:
                if frame:
                    frame.refuse_overwriting(path)
                save_results(path, results)

            self._document.jobs.start(
                "save batch",
                f"Saving {path.name}",
                work,
                lambda _: self._bench.say(f"Saved {path}"),
            )

    def ask_earlier_run(self) -> None:
        results = list(self._bench.shaders.results.values())
        if not results:
            self._bench.say("Run a batch first.")
        elif path := self._bench.ask_file("Compare with Saved Batch"):
            self._document.jobs.start(
                "batch",
                "Comparing",
                lambda _: findings(results, read_results(path)),
                self._show_changes,
            )

    def _show_changes(self, found: Findings) -> None:
        self._bench.batch.show_findings(found)
        self._bench.batch.choices.choose(len(found) - 1)

    def _add(self, result: Result) -> None:
        self._bench.shaders.results[result.name] = result
        if not self._redraw.isActive():
            self._redraw.start()

    def _finish(self, found: Findings) -> None:
        self._unfinished = None
        self._redraw.stop()
        self._bench.shaders.show_rows()
        results = self._bench.shaders.results.values()
        failed = sum(result.status != "ok" for result in results)
        self._bench.batch.show_findings(found)
        self._bench.say(f"{counted(len(results), 'shader')}, {failed:,} failed.")

    def _filter(self, finding: Finding) -> None:
        shaders = self._bench.shaders
        if finding.locations is None:
            shaders.filter.setText(finding.query)
            shaders.wanted.emit()
        else:
            shaders.show_group(finding.query, finding.locations)
