"""What is passed on to others: exports, the report and a reduced shader."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.engine.translation import Translation
from explorer.files import write_atomically
from explorer.guest.state_file import STATE_SUFFIX, state_to_json
from explorer.ir.text.printer import format_program
from explorer.ui.dialogs.text import TextForm
from explorer.ui.jobs import Job
from explorer.ui.workbench import Workbench

if TYPE_CHECKING:
    from explorer.engine.reduce import Reduction


class Sharing:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._document = bench.document

    def export_ir(self) -> None:
        step = self._document.shown.step
        if path := self._bench.ask_new_file(f"Export IR after {step.name}", {".ir": "IR text"}):
            self._write(path, lambda job: format_program(step.program, step.name).encode())

    def export_output(self) -> None:
        """GLSL, SPIR-V, or whatever a plugin exports, from the last step."""
        exporters = self._document.shown.translation.registry.exporters
        kinds = {suffix: each.summary or suffix for suffix, each in exporters.items()}
        path = self._bench.ask_new_file("Export Host Code", kinds)
        if path and (exporter := exporters.get(path.suffix.lower())):
            self._write_finished(path, lambda translation: exporter.write(translation.step()))
        elif path:
            self._bench.banner.fail(f"{path}: the name must end in one of {', '.join(exporters)}")

    def export_report(self) -> None:
        def report(translation: Translation) -> bytes:
            from explorer.report.page import html_report

            return html_report(translation).encode()

        if path := self._bench.ask_new_file("Export Report", {".html": "HTML report"}):
            self._write_finished(path, report)

    def reduce(self) -> None:
        document, timeline = self._document, self._document.shown.timeline

        def work(job: Job) -> "Reduction":
            from explorer.engine.reduce import reduce

            document.reach(timeline, job, timeline.last)
            return reduce(timeline.translation, job.progress)

        document.jobs.start("reduce", "Reducing", work, self._show_reduction)

    def _show_reduction(self, reduction: "Reduction") -> None:
        def save(text: str) -> None:
            if path := self._bench.ask_new_file("Save Reduced IR", {".ir": "IR text"}):
                self._write(path, lambda job: text.encode())
                if state := reduction.state:
                    beside = path.with_suffix(STATE_SUFFIX)
                    self._write(beside, lambda job: json.dumps(state_to_json(state)).encode())

        sizes = f"{reduction.size_after} of {reduction.size_before} instructions"
        hint = f"{sizes} still show that {reduction.step} {reduction.kept}."
        form = TextForm(self._bench.window, "Reduced Shader", hint, reduction.text, "ir", save)
        form.rename_ok("Save…")
        form.open()

    def _write_finished(self, path: Path, content: Callable[[Translation], bytes]) -> None:
        timeline = self._document.shown.timeline

        def finished(job: Job) -> bytes:
            self._document.reach(timeline, job, timeline.last)
            return content(timeline.translation)

        self._write(path, finished)

    def _write(self, path: Path, content: Callable[[Job], bytes]) -> None:
        frame = self._document.shown

        def work(job: Job) -> None:
            frame.refuse_overwriting(path)
            made = content(job)
            job.progress()
            write_atomically(path, made)

        self._document.jobs.start(
            f"write {path}",
            f"Writing {path.name}",
            work,
            lambda _: self._bench.say(f"Saved {path}"),
        )
