"""A table whose rows are put into words only when they are seen."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QStandardItemModel
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from explorer.ui import theme
from explorer.ui.widgets.plain import plain_tooltip

Item = TypeVar("Item")
_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_MEASURED_ROWS = 40
_WIDEST_COLUMN = 60
_INSET = 3


class Column(NamedTuple):
    title: str
    code: bool = False
    right: bool = False
    stretch: bool = False


class Text(NamedTuple):
    text: str
    colour: str = ""
    """The name of a palette colour."""
    tip: str = ""


Cells = Sequence[str | Text]


def as_text(cell: str | Text) -> Text:
    return Text(cell) if isinstance(cell, str) else cell


class _Model(QStandardItemModel):
    """Qt keeps the shape, which it asks for thousands of times, and no items."""

    def __init__(self, columns: Sequence[Column], cells: Callable[[int], Cells]) -> None:
        super().__init__()
        self.columns = columns
        self.cells = lru_cache(256)(lambda row: [as_text(cell) for cell in cells(row)])
        self.code_font = theme.monospace_font()
        self.setHorizontalHeaderLabels([column.title for column in columns])
        for index, side in enumerate(map(_alignment, columns)):
            self.setHeaderData(index, Qt.Orientation.Horizontal, side, _Role.TextAlignmentRole)

    def data(self, index: _Index, role: int = 0) -> object:
        """For tooltips and screen readers. The table paints its rows without it."""
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        cell = self.cells(index.row())[index.column()]
        return cell.text if role == _Role.DisplayRole else plain_tooltip(cell.tip or cell.text)


def _alignment(column: Column) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column.right else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


class Table(QTableView, Generic[Item]):
    """`chosen` is called when the user, by mouse or by key, moves to a row."""

    def __init__(
        self,
        name: str,
        columns: Sequence[Column],
        describe: Callable[[Item], Cells],
        chosen: Callable[[Item], object],
        padding: int = 14,
    ) -> None:
        super().__init__()
        self.items: Sequence[Item] = ()
        self.fillings = 0
        """How often the items have been replaced."""
        self.message = ""
        self._chosen = chosen
        self._padding = padding
        self._model = _Model(columns, lambda row: describe(self.items[row]))
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setMinimumSize(120, 60)
        rows, header = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 6)
        header.setHighlightSections(False)
        header.setMinimumSectionSize(8)
        for index, column in enumerate(columns):
            if column.stretch:
                header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
        self._fit_columns()
        self.pressed.connect(lambda index: self.choose(index.row()))

    def show_items(self, items: Sequence[Item], message: str = "") -> None:
        """`message` is shown when there are none. The scroll position is kept."""
        self.mark(None)
        self.items, self.message = items, message
        self.fillings += 1
        self._model.cells.cache_clear()
        self._model.setRowCount(len(items))
        self.updateGeometries()
        self._fit_columns()
        self.viewport().update()

    def mark(self, row: int | None, scroll: bool = True) -> None:
        """Show a row as the current one, without calling `chosen`."""
        if row is None:
            self.selectionModel().clear()
        else:
            self.setAutoScroll(False)
            self.setCurrentIndex(self._model.index(row, 0))
            self.setAutoScroll(True)
            if scroll:
                self.scrollTo(self.currentIndex())

    def choose(self, row: int) -> None:
        self.mark(row)
        self._chosen(self.items[row])

    @property
    def current(self) -> Item | None:
        row = self.currentIndex().row()
        return self.items[row] if row >= 0 else None

    def chosen_text(self) -> str:
        row = self.currentIndex().row()
        return "\t".join(cell.text for cell in self._model.cells(row)) if row >= 0 else ""

    def records(self) -> Iterator[list[str]]:
        """The titles, then every row."""
        yield [column.title for column in self._model.columns]
        for row in range(len(self.items)):
            yield [cell.text for cell in self._model.cells(row)]

    def _fit_columns(self) -> None:
        count = len(self.items)
        sample = {*range(min(count, _MEASURED_ROWS)), *range(max(count - 3, 0), count)}
        rows = [self._model.cells(row) for row in sample]
        plain = self.fontMetrics()
        code = type(plain)(self._model.code_font)
        for index, column in enumerate(self._model.columns):
            if not column.stretch:
                metrics = code if column.code else plain
                texts = {row[index].text[:_WIDEST_COLUMN] for row in rows}
                widths = (
                    *map(metrics.horizontalAdvance, texts),
                    plain.horizontalAdvance(column.title),
                )
                self.setColumnWidth(index, max(widths) + self._padding)

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here, and Qt's search would put every row into words."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # The focus makes the first row current without showing it, and Qt would go on from there.
        is_fresh = self.items and not self.selectionModel().hasSelection()
        if is_fresh and event.key() == Qt.Key.Key_Down:
            self.choose(0)
            return
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        row = self.currentIndex().row()
        if row >= 0 and (row != before or event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            self.choose(row)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would call into Python seven times a cell, and wait for a busy worker each time."""
        palette, area = theme.current(), self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            if not self.items:
                painter.setPen(QColor(palette.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area.adjusted(12, 0, -12, 0), flags, self.message)
                return
            first, height = max(self.rowAt(0), 0), self.verticalHeader().defaultSectionSize()
            rows = range(first, min(len(self.items), first + area.height() // height + 2))
            top = self.rowViewportPosition(first)
            if self.selectionModel().hasSelection():
                y = self.rowViewportPosition(self.currentIndex().row())
                painter.fillRect(0, y, area.width(), height, QColor(palette.selection))
                if self.hasFocus():
                    painter.fillRect(0, y, 2, height, QColor(palette.accent))
            for index in range(len(self._model.columns)):
                box = QRect(
                    self.columnViewportPosition(index), top, self.columnWidth(index), height
                )
                self._paint_column(painter, index, rows, box.adjusted(_INSET, 0, -_INSET, 0))

    def _paint_column(self, painter: QPainter, index: int, rows: range, box: QRect) -> None:
        column, palette = self._model.columns[index], theme.current()
        painter.setFont(self._model.code_font if column.code else self.font())
        metrics, elision = painter.fontMetrics(), self.textElideMode()
        flags = _alignment(column) | Qt.TextFlag.TextSingleLine
        for row in rows:
            text, colour, _ = self._model.cells(row)[index]
            if text:
                painter.setPen(QColor(getattr(palette, colour or "text")))
                painter.drawText(box, flags, metrics.elidedText(text, elision, box.width() + 1))
            box.translate(0, box.height())
