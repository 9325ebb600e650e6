"""Monospaced rows in one or two columns. Only the visible rows are ever asked for."""

import re
from collections.abc import Callable, Iterator

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from explorer.ui.widgets.code_painter import CodePainter, CodeRow, Columns
from explorer.ui.widgets.plain import plain_tooltip
from explorer.ui.widgets.ruler import Ruler

WORD = re.compile(r"%?\w+")
_MARGIN_ROWS = 2


class CodeView(QAbstractScrollArea):
    picked = Signal(int, int)
    """The user put the cursor on this row and column; by key, the column is -1."""
    activated = Signal(int)
    """The user double-clicked a row, or pressed Enter on it."""

    def __init__(self, name: str, row: Callable[[int], CodeRow]) -> None:
        super().__init__()
        self.row = row
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 80)
        self.ruler = Ruler()
        self.setVerticalScrollBar(self.ruler)
        self.code = CodePainter()
        self.columns = Columns(("",))
        self.count = 0
        self.fillings = 0
        """How often the rows have been replaced."""
        self.message = ""
        self.cursor_row: int | None = None
        self.word = ""
        """The token that was clicked. Its other occurrences are outlined."""
        self._range_from: int | None = None
        self._widest = 0

    def set_rows(self, count: int, columns: Columns, message: str = "") -> None:
        """`message` is shown when there are no rows."""
        self.count, self.columns, self.message = count, columns, message
        self.fillings += 1
        self.cursor_row = self._range_from = None
        self._widest = 0
        self._set_ranges()
        self.viewport().update()

    @property
    def top(self) -> int:
        return self.verticalScrollBar().value()

    @property
    def page(self) -> int:
        return max(1, (self.viewport().height() - self.code.header_height) // self.code.row_height)

    @property
    def visible_rows(self) -> range:
        return range(self.top, min(self.count, self.top + self.page + 1))

    def reveal(self, index: int) -> None:
        if not self.top <= index < self.top + self.page:
            self.verticalScrollBar().setValue(index - self.page // 3)

    def point_of(self, index: int, column: int = 0, character: int = 0) -> QPoint:
        left = self.code.text_left(self.columns, self.viewport().width(), column)
        x = left + (character + 0.5) * self.code.advance - self.horizontalScrollBar().value()
        y = self.code.header_height + (index - self.top + 0.5) * self.code.row_height
        return QPoint(round(x), round(y))

    def chosen_lines(self) -> Iterator[str]:
        """All of them, if none is chosen."""
        for index in self._chosen_rows() or range(self.count):
            yield f"{self.row(index).plain_text()}\n"

    def _chosen_rows(self) -> range:
        if self.cursor_row is None:
            return range(0)
        other = self.cursor_row if self._range_from is None else self._range_from
        return range(min(self.cursor_row, other), max(self.cursor_row, other) + 1)

    def _set_ranges(self) -> None:
        vertical, horizontal = self.verticalScrollBar(), self.horizontalScrollBar()
        vertical.setRange(0, max(0, self.count - self.page))
        vertical.setPageStep(self.page)
        room = self.code.text_width(self.columns, self.viewport().width())
        horizontal.setRange(0, max(0, round((self._widest + 1) * self.code.advance) - room))
        horizontal.setPageStep(room)
        horizontal.setSingleStep(round(4 * self.code.advance))

    def _move_cursor(self, index: int, column: int, extend: bool) -> None:
        start = self.cursor_row if self._range_from is None else self._range_from
        self.cursor_row = index
        self.picked.emit(index, column)
        self._range_from = start if extend else None
        self.viewport().update()

    def _hit(self, point: QPoint) -> tuple[int, int, str] | None:
        """The row, the column and the word at a point."""
        index = self.top + (point.y() - self.code.header_height) // self.code.row_height
        if index not in self.visible_rows:
            return None
        cells, width = self.row(index).cells, self.viewport().width()
        column = len(cells) - 1
        if column > 0 and point.x() < self.code.cell_left(self.columns, width, column):
            column -= 1
        offset = point.x() - self.code.text_left(self.columns, width, column)
        character = (offset + self.horizontalScrollBar().value()) // self.code.advance
        cell = cells[column] if cells else None
        words = WORD.finditer(cell.text if cell else "")
        return index, column, next((w[0] for w in words if w.start() <= character < w.end()), "")

    def paintEvent(self, event: QPaintEvent) -> None:
        rows = [self.row(index) for index in self.visible_rows]
        with QPainter(self.viewport()) as painter:
            self.code.begin(painter, self.viewport().rect(), self.columns)
            if not self.count:
                self.code.message(self.message)
                return
            chosen = self._chosen_rows() if self._range_from is not None else range(0)
            shift = self.horizontalScrollBar().value()
            self.code.rows(
                rows, shift, self.word, [n - self.top for n in self.visible_rows if n in chosen]
            )
            if self.hasFocus() and self.cursor_row is not None:
                self.code.cursor(self.cursor_row - self.top)
            self.code.header()
        widest = max((len(cell.text) for row in rows for cell in row.cells if cell), default=0)
        if widest > self._widest:
            self._widest = widest
            self._set_ranges()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_ranges()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if hit := self._hit(event.position().toPoint()):
            index, column, self.word = hit
            self._move_cursor(index, column, _shifted(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit = self._hit(event.position().toPoint())
        if hit and hit[0] == self.cursor_row:
            self.activated.emit(hit[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        moves = {
            key.Key_Down: 1, key.Key_J: 1, key.Key_PageDown: self.page, key.Key_End: self.count,
            key.Key_Up: -1, key.Key_K: -1, key.Key_PageUp: -self.page, key.Key_Home: -self.count,
        }  # fmt: skip
        move = next((move for each, move in moves.items() if each == event.key()), None)
        if move is not None and self.count:
            here = self.top - 1 if self.cursor_row is None else self.cursor_row
            index = min(max(here + move, 0), self.count - 1)
            lowest = index + _MARGIN_ROWS + 1 - self.page
            self.verticalScrollBar().setValue(min(max(self.top, lowest), index - _MARGIN_ROWS))
            self.word = ""
            self._move_cursor(index, -1, _shifted(event))
        elif event.key() in (key.Key_Return, key.Key_Enter) and self.cursor_row is not None:
            self.activated.emit(self.cursor_row)
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), plain_tooltip(self.hidden_at(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def hidden_at(self, point: QPoint) -> str:
        """The whole of a line that its column cuts off."""
        hit = self._hit(point)
        cells = self.row(hit[0]).cells if hit else ()
        if not (hit and cells and (cell := cells[hit[1]])):
            return ""
        text = f"{cell.text}   {cell.note}".rstrip()
        room = self.code.text_width(self.columns, self.viewport().width())
        return text if len(text) * self.code.advance > room else ""


def _shifted(event: QKeyEvent | QMouseEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
