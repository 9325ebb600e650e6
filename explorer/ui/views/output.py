"""What the last step gives: structured IR, GLSL or SPIR-V, linked to the IR and guest code."""

from explorer.engine.output import Form, Output, OutputLine, output_of
from explorer.engine.timeline import Position, Timeline
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.operands import Value
from explorer.ui.collector import let_go
from explorer.ui.document import Document, Frame
from explorer.ui.jobs import Job, explanation
from explorer.ui.views.diagnostics import SEVERITIES
from explorer.ui.views.panel import CodePanel, watched_note
from explorer.ui.widgets.code_painter import Cell, CodeRow, Columns
from explorer.ui.widgets.plain import counted

_TITLES: dict[Form, str] = {"structured": "Structured", "glsl": "GLSL", "spirv": "SPIR-V"}


class OutputPanel(CodePanel):
    def __init__(self, document: Document, form: Form) -> None:
        self.title = _TITLES[form]
        super().__init__(document)
        self.output = Output([])
        self._form: Form = form
        self._timeline: Timeline | None = None
        self._chosen: frozenset[int] = frozenset()
        self._diagnostics: dict[Value | None, Diagnostic] = {}
        document.opened.connect(self._forget)

    def refresh(self, frame: Frame) -> None:
        document, timeline = self.document, frame.timeline
        if timeline is self._timeline and (
            self.output.lines or self._form in document.jobs.running
        ):
            self._mark_lit()
            return
        self._timeline = timeline

        def work(job: Job) -> Output:
            last = document.reach(timeline, job, timeline.last)
            job.progress()
            return output_of(last.step.program, self._form)

        self._say(f"Writing {self.title}…")
        document.jobs.start(self._form, f"Writing {self.title}", work, self._show, self._fail)

    def find_selection(self, frame: Frame) -> int | None:
        return min(self._chosen, default=None)

    def follow_selection(self, frame: Frame) -> None:
        self._chosen = frozenset(self.output.lines_of(self.document.selection))
        super().follow_selection(frame)

    def pick(self, index: int, column: int) -> None:
        self.document.select(self.output.lines[index].selection)

    def row(self, index: int) -> CodeRow:
        line, document = self.output.lines[index], self.document
        lit = not document.lit.values.isdisjoint(line.values)
        fill = "selection" if index in self._chosen else "lit" if lit else ""
        dim = bool(document.slice) and document.slice.addresses.isdisjoint(line.addresses)
        language = "ir" if self._form == "structured" else self._form
        reported = next(filter(None, map(self._diagnostics.get, line.values)), None)
        sign, colour = SEVERITIES[reported.severity] if reported else ("", "muted")
        note = (reported.message, colour) if reported else self._watched(line)
        return CodeRow(
            [Cell(line.text, language, " ", fill, dim, *note)], str(index + 1), sign, colour
        )

    def _watched(self, line: OutputLine) -> tuple[str, str]:
        """Lane values are those of the shown step, so they appear while that is the last."""
        frame = self.document.shown
        inst = line.selection.inst_in(frame.program)
        if inst and frame.position == Position(frame.timeline.last):
            return watched_note(self.document.watch.read(frame.program, inst))
        return "", "muted"

    def _mark_lit(self) -> None:
        lit, lines = self.document.lit.values, self.output.lines
        self.view.ruler.mark(
            len(lines) if lit else 0,
            lambda rows: not all(lit.isdisjoint(lines[row].values) for row in rows),
        )

    def _forget(self) -> None:
        self.document.jobs.cancel(self._form)
        self._timeline = None
        self._say("")

    def _say(self, message: str) -> None:
        let_go([self.output])
        self.output = Output([])
        self.view.set_rows(0, Columns(("",)), message)

    def _fail(self, error: Exception) -> None:
        self._say(f"No {self.title}: {explanation(error)}")

    def _show(self, output: Output) -> None:
        self.output, count = output, len(output.lines)
        self._diagnostics = {each.value: each for each in output.diagnostics}
        title = f"After the last step, {counted(count, 'line')}"
        if output.diagnostics:
            title += f"; {counted(len(output.diagnostics), 'diagnostic')}: {output.diagnostics[0]}"
        self.view.set_rows(count, Columns((title,), len(str(count))))
        self._mark_lit()
        self.follow_selection(self.document.shown)
