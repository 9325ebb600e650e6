"""What Check and Run found, and the choice of the lane whose values the IR shows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

from PySide6.QtWidgets import QComboBox, QSpinBox, QToolBar

from explorer.engine.timeline import Position
from explorer.engine.watch import Notation
from explorer.ui.document import Document
from explorer.ui.views.panel import TablePanel
from explorer.ui.widgets.plain import plain_label
from explorer.ui.widgets.table import Cells, Column, Table, Text

if TYPE_CHECKING:
    from explorer.engine.observations import Observation

NOTATIONS: tuple[Notation, ...] = get_args(Notation)

_COLUMNS = (Column("What"), Column("Result", stretch=True))
_TONES = {
    "": ("", ""),
    "good": ("✓ ", "added"),
    "doubtful": ("▲ ", "changed"),
    "bad": ("✖ ", "removed"),
}
_HINT = "F7 checks every pass against the one before it. F6 shows one lane's values in the IR."


class RunPanel(TablePanel["Observation"]):
    title = "Run"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.lane = QSpinBox(prefix="Lane ", maximum=0)
        self.lane.setKeyboardTracking(False)
        self.lane.setAccessibleName("Lane")
        self.lane.setMinimumWidth(self.fontMetrics().horizontalAdvance("Lane 00000000"))
        self.notation = QComboBox()
        self.notation.setAccessibleName("Show values as")
        self.notation.addItems(["by type", *NOTATIONS[1:]])
        self.note = plain_label()
        self.note.setIndent(8)
        self.bar = QToolBar()
        for widget in (self.lane, self.notation, self.note):
            self.bar.addWidget(widget)
        self.set_table(Table(self.title, _COLUMNS, _describe, self._choose), self.bar)
        self.table.horizontalHeader().hide()
        self.show_rows([])

    def show_rows(self, rows: Sequence["Observation"], note: str = "") -> None:
        self.table.show_items(
            rows, "The lane left no output and no memory changed." if note else _HINT
        )
        self.note.setText(note)

    def _choose(self, row: "Observation") -> None:
        step = self.document.shown.timeline.index_of(row.step) if row.step else None
        if step is not None or row.selection:
            self.document.jump(row.selection, None if step is None else Position(step, row.rewrite))


def _describe(row: "Observation") -> Cells:
    sign, colour = _TONES[row.tone]
    return Text(sign + row.subject, colour), row.text
