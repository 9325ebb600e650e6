"""The shaders of the opened files, folders and caches, with what a batch found for each."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit

from explorer.engine.batch.results import Result
from explorer.engine.shader_query import KEYS, matching
from explorer.loaders.listing import Listed
from explorer.ui.document import Document
from explorer.ui.views.panel import TablePanel
from explorer.ui.widgets.table import Cells, Column, Table, Text

_COLUMNS = (Column(""), Column("Shader", stretch=True), Column("Stage"))
_STAGES = {"tess_control": "tesc", "tess_eval": "tese"}
_EMPTY = "Open or drop a shader, a folder or a cache."


class ShadersPanel(TablePanel[Listed]):
    title = "Shaders"
    chosen = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.rows: list[Listed] = []
        self.results: dict[str, Result] = {}
        self._group: Sequence[str] | None = None
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter shaders")
        keys = ", ".join(f"{key}:" for key in KEYS)
        self.filter.setToolTip(f"Part of a name, or {keys}\nAll but stage: need a batch (Ctrl+B).")
        self.filter.textChanged.connect(self._filter_changed)
        self.set_table(
            Table(self.title, _COLUMNS, self._describe, self._choose, padding=8), self.filter
        )
        self.table.horizontalHeader().hide()
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.show_rows()
        document.opened.connect(self._include_open_shader)

    def replace(self, rows: Iterable[Listed]) -> None:
        self.rows, self.results, self._group = list(rows), {}, None
        self.filter.clear()
        self.show_rows()

    def extend(self, rows: Iterable[Listed]) -> None:
        self.rows += rows
        self.show_rows()

    def show_group(self, label: str, locations: Sequence[str]) -> None:
        """Narrow the list to some shaders, in their order, until the filter is next changed."""
        self.filter.setText(label)
        self._group = locations
        self.show_rows()
        self.wanted.emit()

    def show_rows(self) -> None:
        if self._group is None:
            shown = matching(self.rows, self.results, self.filter.text())
        else:
            known = {row.location: row for row in self.rows}
            shown = [known[location] for location in self._group if location in known]
        hint = "" if self.results or ":" not in self.filter.text() else " Ctrl+B runs a batch."
        self.table.show_items(shown, f"No shader matches.{hint}" if self.rows else _EMPTY)
        self.show_count(len(shown))
        self.table.mark(self._open_row(shown), scroll=False)

    def move_on(self, by: int) -> None:
        shown = self.table.items
        if shown:
            here = self._open_row(shown)
            self.table.choose(0 if here is None else (here + by) % len(shown))

    def _open_row(self, rows: Sequence[Listed]) -> int | None:
        location = self.document.frame and self.document.frame.experiment.location
        return next((n for n, row in enumerate(rows) if row.location == location), None)

    def _filter_changed(self) -> None:
        self._group = None
        self.show_rows()

    def _include_open_shader(self) -> None:
        frame = self.document.shown
        location, header = frame.experiment.location, frame.translation.header
        index = self._open_row(self.rows)
        if index is None:
            self.rows.append(Listed(location, Path(location).name, header.guest_isa, header.stage))
        else:
            self.rows[index] = self.rows[index]._replace(stage=header.stage, problem=None)
        self.show_rows()
        self.table.mark(self._open_row(self.table.items))

    def _choose(self, row: Listed) -> None:
        self.chosen.emit(row.location)

    def _describe(self, row: Listed) -> Cells:
        result = self.results.get(row.location)
        problems = (
            [each.message for each in result.diagnostics if each.severity == "error"]
            if result
            else []
        )
        problem = row.problem or next(iter(problems), "")
        sign = Text("✖", "removed", problem) if problem else Text("✓" if result else "", "added")
        stage = row.stage or (result and result.stage) or ""
        short = Text(_STAGES.get(stage, stage[:4]), "muted", f"{row.isa or ''} {stage}".strip())
        return sign, Text(row.name, tip=f"{row.location}\n{problem}".strip()), short
