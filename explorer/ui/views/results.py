"""The matches of a search, or the uses of a value."""

from collections.abc import Sequence

from PySide6.QtCore import Signal

from explorer.engine.search import Match
from explorer.engine.selection import marks_of
from explorer.ui.document import Document
from explorer.ui.views.panel import TablePanel
from explorer.ui.widgets.plain import hex_address
from explorer.ui.widgets.table import Cells, Column, Table, Text

_COLUMNS = (Column("In"), Column("Address", code=True), Column("Line", code=True, stretch=True))
_HINT = "Search with / or list the uses of a value with X."


class ResultsPanel(TablePanel[Match]):
    title = "Results"
    chosen = Signal(str)
    """The title of the panel that shows the chosen match."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.set_table(Table(self.title, _COLUMNS, _describe, self._choose), message=_HINT)
        document.opened.connect(self.clear)

    def clear(self) -> None:
        self.table.show_items((), _HINT)
        self.show_count(0)

    def show_matches(self, matches: Sequence[Match], otherwise: str) -> None:
        self.table.show_items(matches, otherwise)
        self.table.scrollToTop()
        self.show_count(len(matches))
        self.document.light(marks_of(match.selection for match in matches))
        self.wanted.emit()

    def move_on(self, by: int) -> None:
        if count := len(self.table.items):
            row = self.table.currentIndex().row()
            self.table.choose((max(row, 0) + by if by < 0 else row + by) % count)
        else:
            self.document.said.emit(_HINT)

    def _choose(self, match: Match) -> None:
        self.chosen.emit(match.view)
        self.document.jump(match.selection)


def _describe(match: Match) -> Cells:
    return Text(match.view, "muted"), hex_address(match.selection.address), match.text.strip()
