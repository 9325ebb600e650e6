"""A table whose rows are put into words only when they are seen."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from explorer.ui import theme
from explorer.ui.widgets.plain import plain_tooltip

Item = TypeVar("Item")
_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_MEASURED_ROWS = 40
_WIDEST_COLUMN = 60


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


class _Model(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column], cells: Callable[[int], Cells]) -> None:
        super().__init__()
        self.columns = columns
        self.count = 0
        self.cells = lru_cache(256)(lambda row: [as_text(cell) for cell in cells(row)])
        self.code_font = theme.monospace_font()

    def rowCount(self, parent: _Index | None = None) -> int:
        return self.count

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if orientation is Qt.Orientation.Vertical:
            return None
        if role == _Role.TextAlignmentRole:
            return _alignment(self.columns[section])
        return self.columns[section].title if role == _Role.DisplayRole else None

    def data(self, index: _Index, role: int = 0) -> object:
        if role not in _ROLES:
            return None
        column, cell = self.columns[index.column()], self.cells(index.row())[index.column()]
        match role:
            case _Role.DisplayRole:
                return cell.text
            case _Role.FontRole if column.code:
                return self.code_font
            case _Role.ForegroundRole if cell.colour:
                return QColor(getattr(theme.current(), cell.colour))
            case _Role.TextAlignmentRole if column.right:
                return _alignment(column)
            case _Role.ToolTipRole:
                return plain_tooltip(cell.tip or cell.text)
        return None


_ROLES = frozenset(
    map(
        int,
        (
            _Role.DisplayRole,
            _Role.FontRole,
            _Role.ForegroundRole,
            _Role.TextAlignmentRole,
            _Role.ToolTipRole,
        ),
    )
)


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
        self.message = ""
        self._chosen = chosen
        self._padding = padding
        self._model = _Model(columns, lambda row: describe(self.items[row]))
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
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
        self.clicked.connect(lambda index: self.choose(index.row()))

    def show_items(self, items: Sequence[Item], message: str = "") -> None:
        """`message` is shown when there are none. The scroll position is kept."""
        scroll = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self.items, self.message, self._model.count = items, message, len(items)
        self._model.cells.cache_clear()
        self._model.endResetModel()
        self._fit_columns()
        self.updateGeometries()
        self.verticalScrollBar().setValue(scroll)

    def mark(self, row: int | None, scroll: bool = True) -> None:
        """Show a row as the current one, without calling `chosen`."""
        if row is None:
            self.clearSelection()
        else:
            self.setAutoScroll(scroll)
            self.setCurrentIndex(self._model.index(row, 0))
            self.setAutoScroll(True)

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
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        row = self.currentIndex().row()
        if row >= 0 and (row != before or event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            self.choose(row)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.items:
            paint_message(self, self.message)


def paint_message(view: QAbstractItemView, message: str) -> None:
    with QPainter(view.viewport()) as painter:
        painter.setPen(QColor(theme.current().muted))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(view.viewport().rect().adjusted(12, 0, -12, 0), flags, message)
