"""What the panels share: they follow the document, and do no work while they are hidden."""

from typing import Generic

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from explorer.engine.watch import Reading
from explorer.ui.document import Document, Frame
from explorer.ui.widgets.code_painter import CodeRow
from explorer.ui.widgets.code_view import CodeView
from explorer.ui.widgets.table import Item, Table

NOTHING_OPEN = "No shader is open."


class Panel(QWidget):
    title = ""
    retitled = Signal(str)
    """The title, with a count that is worth seeing while the panel is hidden."""
    wanted = Signal()
    """The panel has something that the user asked for."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.on_screen = False
        self._stale = True
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(0)
        document.moved.connect(self.invalidate)
        document.selected.connect(self._selected)

    def refresh(self, frame: Frame) -> None:
        """Show the frame."""

    def follow_selection(self, frame: Frame) -> None:
        """Bring the selection into view."""

    def chosen_text(self) -> str:
        """What Copy copies."""
        return ""

    def fill(self, content: QWidget, *above: QWidget) -> None:
        for widget in above:
            self._column.addWidget(widget)
        self._column.addWidget(content, 1)
        self.setFocusProxy(content)

    def invalidate(self) -> None:
        self._stale = True
        self._catch_up()

    def set_on_screen(self, on_screen: bool) -> None:
        appears, self.on_screen = on_screen and not self.on_screen, on_screen
        if appears:
            self._catch_up()
            self._selected()

    def show_count(self, count: int) -> None:
        self.retitled.emit(f"{self.title} ({count:,})" if count else self.title)

    def _catch_up(self) -> None:
        if self._stale and self.on_screen and self.document.frame:
            self._stale = False
            self.refresh(self.document.frame)

    def _selected(self) -> None:
        if self.on_screen and self.document.frame:
            self.follow_selection(self.document.frame)


class TablePanel(Panel, Generic[Item]):
    table: Table[Item]

    def set_table(self, table: Table[Item], *above: QWidget, message: str = NOTHING_OPEN) -> None:
        self.table, table.message = table, message
        self.fill(table, *above)

    def chosen_text(self) -> str:
        return self.table.chosen_text()


class CodePanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.view = CodeView(self.title, self.row)
        self.view.message = NOTHING_OPEN
        self.view.picked.connect(self._pick)
        self.fill(self.view)
        self._picking = False
        for signal in (document.selected, document.marked, document.annotated, document.watched):
            signal.connect(self.view.viewport().update)
        document.marked.connect(self.invalidate)

    def row(self, index: int) -> CodeRow:
        raise NotImplementedError

    def pick(self, index: int, column: int) -> None:
        """Select what a row shows."""

    def find_selection(self, frame: Frame) -> int | None:
        """The first row that shows the selection."""

    def follow_selection(self, frame: Frame) -> None:
        if not self._picking:
            self.view.word = ""
            self.view.cursor_row = index = self.find_selection(frame)
            if index is not None:
                self.view.reveal(index)

    def _pick(self, index: int, column: int) -> None:
        self._picking = True
        self.pick(index, column)
        self._picking = False


def watched_note(reading: Reading | None) -> tuple[str, str]:
    """A note for the end of a line, and its colour."""
    return reading.text if reading else "", "removed" if reading and reading.alarming else "muted"
