"""What a batch found: failures by cause, opcodes, features, and changes since the run before."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal

from explorer.engine.batch.results import Result
from explorer.engine.batch.summary import census, compare_runs, group_by_cause
from explorer.ui.document import Document
from explorer.ui.views.diagnostics import SEVERITIES
from explorer.ui.views.panel import TablePanel
from explorer.ui.widgets.choices import Choices
from explorer.ui.widgets.table import Cells, Column, Table, Text

_COLUMNS = (Column("Shaders", right=True), Column("Name"), Column("Detail", stretch=True))
_LISTS = ("Causes", "Opcodes", "Features", "Changes")
_EMPTY = (
    "No shader has a diagnostic.",
    "No shader could be read.",
    "No shader uses a special feature.",
    "Nothing differs from the run before, or there was none.",
)
_HINT = "Ctrl+B translates every listed shader and groups the failures by cause."


class Finding(NamedTuple):
    shaders: int
    name: Text
    detail: str
    query: str
    """For the shader list's filter."""
    locations: Sequence[str] | None = None
    """The shaders, where no query can tell them."""


Findings = tuple[list[Finding], ...]


def findings(results: Sequence[Result], earlier: Sequence[Result]) -> Findings:
    causes = []
    for cause, shaders in group_by_cause(results):
        sign, colour = SEVERITIES[cause.severity]
        name, locations = Text(f"{sign} {cause.code}", colour), [each.name for each in shaders]
        causes.append(
            Finding(len(shaders), name, cause.message, f"diagnostic:{cause.code}", locations)
        )
    _, opcodes, features = census(results)
    differences = compare_runs(earlier, results) if earlier else []
    return (
        causes,
        [Finding(n, Text(name), f"{uses:,} in all", f"opcode:{name}") for name, n, uses in opcodes],
        [Finding(n, Text(name), "", f"feature:{name}") for name, n, _ in features],
        [
            Finding(1, Text(Path(name).name, tip=name), "; ".join(changes), Path(name).name, [name])
            for name, _, _, changes in differences
        ],
    )


class BatchPanel(TablePanel[Finding]):
    title = "Batch"
    chosen = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._findings: Findings = ()
        self.choices = Choices(_LISTS, self._show)
        self.set_table(
            Table(self.title, _COLUMNS, _describe, self.chosen.emit), self.choices, message=_HINT
        )

    def show_findings(self, found: Findings) -> None:
        self._findings = found
        self.choices.show_counts(map(len, found))
        self._show()
        self.wanted.emit()

    def _show(self) -> None:
        if self._findings:
            self.table.show_items(self._findings[self.choices.chosen], _EMPTY[self.choices.chosen])


def _describe(finding: Finding) -> Cells:
    return f"{finding.shaders:,}", finding.name, finding.detail
