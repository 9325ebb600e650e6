"""The diagnostics of the selected step and of those before it."""

from collections import Counter

from explorer.engine.selection import of_record
from explorer.engine.timeline import Position
from explorer.ir.diagnostics import Diagnostic
from explorer.ui.document import Document, Frame
from explorer.ui.views.panel import TablePanel
from explorer.ui.widgets.plain import hex_address
from explorer.ui.widgets.table import Cells, Column, Table, Text

SEVERITIES = {"error": ("✖", "removed"), "warning": ("▲", "changed"), "note": ("•", "muted")}
"""The sign and the colour of each, worst first."""

_Reported = tuple[Diagnostic, int]
_COLUMNS = (
    Column("Severity"),
    Column("Address", code=True),
    Column("Message", stretch=True),
    Column("Step"),
    Column("Code"),
)


def severity_text(diagnostic: Diagnostic) -> Text:
    sign, colour = SEVERITIES[diagnostic.severity]
    return Text(f"{sign} {diagnostic.severity}", colour)


class DiagnosticsPanel(TablePanel[_Reported]):
    title = "Diagnostics"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.set_table(Table(self.title, _COLUMNS, self._describe, self._choose))
        self._names: list[str] = []
        document.moved.connect(self._count)

    def _count(self) -> None:
        found = Counter[str](each.severity for each in self.document.shown.step.diagnostics)
        counts = [
            f"{sign} {found[name]:,}" for name, (sign, _) in SEVERITIES.items() if name in found
        ]
        self.retitled.emit(f"{self.title} ({' '.join(counts)})" if counts else self.title)

    def refresh(self, frame: Frame) -> None:
        self._names = frame.timeline.names
        first_steps: dict[Diagnostic, int] = {}
        for index, step in enumerate(frame.timeline.steps[: max(frame.position.step, 0) + 1]):
            for diagnostic in step.journal.diagnostics:
                first_steps.setdefault(diagnostic, index)
        order = list(SEVERITIES)
        rows = sorted(first_steps.items(), key=lambda row: order.index(row[0].severity))
        self.table.show_items(rows, f"Nothing to report up to {frame.step.name}.")

    def _describe(self, row: _Reported) -> Cells:
        diagnostic, step = row
        place = hex_address(diagnostic.address)
        code = Text(diagnostic.code, "muted")
        return severity_text(diagnostic), place, diagnostic.message, self._names[step], code

    def _choose(self, row: _Reported) -> None:
        """That of a failed pass leads to the pass."""
        diagnostic, step = row
        selection = of_record(diagnostic)
        failed = self.document.shown.timeline.summaries[step].step.failure
        self.document.jump(selection, Position(step) if failed else None)
