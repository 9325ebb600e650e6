"""How rows of code look."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QTextCharFormat, QTextLayout

from explorer.syntax.palette import PALETTES
from explorer.syntax.rules import spans
from explorer.ui import theme

_FILLS = {"+": "added", "-": "removed", "~": "changed"}
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
_TOKEN = re.compile(r"[%\w.]+")
_LONGEST_LINE = 1000


class Cell(NamedTuple):
    text: str
    language: str = ""
    mark: str = " "
    """+, - or ~ for a change."""
    fill: str = ""
    """The name of a palette colour, which overrides that of the mark."""
    dim: bool = False
    note: str = ""
    note_colour: str = "muted"
    unlike: str = ""
    """The line's other version. Tokens that it lacks are emphasised."""


class CodeRow(NamedTuple):
    cells: Sequence[Cell | None] = ()
    gutter: str = ""
    flag: str = ""
    """One character in the margin."""
    flag_colour: str = "accent"
    depth: int = 0
    """How many EXEC regions enclose the row."""
    banner: str = ""
    """Stands across the row in place of cells."""

    def plain_text(self) -> str:
        cells = {cell.text: cell for cell in self.cells if cell}.values()
        lines = (f"{self.gutter} {c.mark} {c.text}" if self.gutter else c.text for c in cells)
        return self.banner or "\n".join(lines)


class Columns(NamedTuple):
    titles: tuple[str, ...]
    gutter: int = 0
    """In characters."""
    depth: int = 0
    """The deepest nesting of EXEC regions."""


class CodePainter:
    def __init__(self) -> None:
        self._font = theme.monospace_font()
        metrics = QFontMetricsF(self._font)
        self.advance = metrics.horizontalAdvance("0" * 100) / 100
        self.row_height = round(metrics.height()) + 3
        self.header_height = self.row_height + 5
        self._laid_out = lru_cache(1024)(self._lay_out)

    def cell_left(self, columns: Columns, width: int, column: int) -> int:
        margin = round((columns.gutter + 2.5) * self.advance) + 4 * columns.depth
        return margin + (width - margin) * column // len(columns.titles)

    def text_left(self, columns: Columns, width: int, column: int) -> int:
        return self.cell_left(columns, width, max(column, 0)) + round(2 * self.advance)

    def text_width(self, columns: Columns, width: int) -> int:
        return self.cell_left(columns, width, 1) - self.text_left(columns, width, 0)

    def begin(self, painter: QPainter, area: QRect, columns: Columns) -> None:
        self._painter, self._area, self._columns = painter, area, columns
        self._palette = theme.current()
        self._colours = _colours(self._palette.name)
        painter.fillRect(area, self._colours["surface"])

    def message(self, text: str) -> None:
        self._painter.setPen(self._colours["muted"])
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        self._painter.drawText(self._area.adjusted(24, 0, -24, 0), flags, text)

    def header(self) -> None:
        painter, width = self._painter, self._area.width()
        painter.fillRect(0, 0, width, self.header_height, self._colours["header"])
        painter.setFont(self._ui_font)
        painter.setPen(self._colours["text"])
        for column, title in enumerate(self._columns.titles):
            left = self.cell_left(self._columns, width, column)
            if column:
                painter.fillRect(left - 1, 0, 1, self._area.height(), self._colours["border"])
            elif len(self._columns.titles) == 1:
                left = 4
            room = self.cell_left(self._columns, width, column + 1) - left - 8
            title = painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, room)
            painter.drawText(QRect(left + 4, 0, room, self.header_height), _LEFT, title)

    def cursor(self, place: int) -> None:
        self._painter.fillRect(0, self._top(place), 2, self.row_height, self._colours["accent"])

    def rows(self, rows: Sequence[CodeRow], shift: int, word: str, chosen: Collection[int]) -> None:
        """`shift` is the sideways scroll; `chosen` are the places of the rows to be copied."""
        painter, width = self._painter, self._area.width()
        self._ui_font = painter.font()
        painter.setFont(self._font)
        for place, row in enumerate(rows):
            self._margin(row, self._top(place))
        for column in range(len(self._columns.titles)):
            left, right = (self.cell_left(self._columns, width, column + n) for n in (0, 1))
            for place, row in enumerate(rows):
                if not row.banner:
                    box = QRect(left, self._top(place), right - left, self.row_height)
                    self._background(row.cells[column], box, place in chosen)
            start = self.text_left(self._columns, width, column)
            painter.setClipRect(start - 2, 0, right - start, self._area.height())
            for place, row in enumerate(rows):
                if not row.banner and (cell := row.cells[column]):
                    self._text(cell, start - shift, right, self._top(place), word)
            painter.setClipping(False)

    def _top(self, place: int) -> int:
        return self.header_height + place * self.row_height

    def _margin(self, row: CodeRow, top: int) -> None:
        painter, colours, height = self._painter, self._colours, self.row_height
        edge = round((self._columns.gutter + 2) * self.advance)
        if row.banner:
            painter.fillRect(0, top, self._area.width(), height, colours["canvas"])
            painter.setPen(colours["muted"])
            room = self._area.width() - len(row.banner) * self.advance
            left = max(8, min(self.text_left(self._columns, self._area.width(), 0), int(room) - 8))
            painter.drawText(QRect(left, top, self._area.width(), height), _LEFT, row.banner)
        if row.gutter:
            painter.setPen(colours["muted"])
            painter.drawText(QRect(0, top, edge, height), _RIGHT, row.gutter)
        if row.flag:
            painter.setPen(colours[row.flag_colour])
            painter.drawText(QRect(4, top, edge, height), _LEFT, row.flag)
        for level in range(row.depth):
            painter.fillRect(edge + 4 + 4 * level, top, 2, height, colours["exec_mask"])

    def _background(self, cell: Cell | None, box: QRect, chosen: bool) -> None:
        painter, colours = self._painter, self._colours
        if cell is None:
            painter.fillRect(box, colours["canvas"])
            return
        change = _FILLS.get(cell.mark)
        if fill := "selection" if chosen else cell.fill or (change and f"{change}_fill"):
            painter.fillRect(box, colours[fill])
        if change:
            painter.setPen(colours[change])
            painter.drawText(box.adjusted(4, 0, 0, 0), _LEFT, cell.mark)

    def _text(self, cell: Cell, left: int, right: int, top: int, word: str) -> None:
        painter, colours, text = self._painter, self._colours, cell.text[:_LONGEST_LINE]

        def box_of(token: re.Match[str]) -> QRectF:
            x, width = token.start() * self.advance, len(token[0]) * self.advance
            return QRectF(left + x - 1, top + 1, width + 2, self.row_height - 2)

        if cell.unlike and not cell.dim:
            common = set(_TOKEN.findall(cell.unlike))
            for token in _TOKEN.finditer(text):
                if token[0] not in common:
                    painter.fillRect(box_of(token), colours["emphasis"])
        if word and word in text:
            painter.setPen(colours["accent"])
            for token in re.finditer(rf"(?<![%\w]){re.escape(word)}\b", text):
                painter.drawRect(box_of(token).toRect().adjusted(0, 0, -1, -1))
        painter.setPen(colours["faint" if cell.dim else "plain"])
        language = "" if cell.dim else cell.language
        self._laid_out(text, language, self._palette.name).draw(painter, QPointF(left, top + 1))
        if cell.note:
            self._note(cell, left + len(text) * self.advance, right, top)

    def _note(self, cell: Cell, text_end: float, right: int, top: int) -> None:
        """At the right edge. Where there is no room it covers the end of the line."""
        most = max((right - text_end) / self.advance - 3, 14)
        note = cell.note if len(cell.note) <= most else cell.note[: int(most) - 1] + "…"
        width = round((len(note) + 1) * self.advance)
        box = QRect(right - width - 3, top + 1, width, self.row_height - 2)
        self._painter.fillRect(box, self._colours["header"])
        self._painter.setPen(self._colours[cell.note_colour])
        self._painter.drawText(box, Qt.AlignmentFlag.AlignCenter, note)

    def _lay_out(self, text: str, language: str, palette: str) -> QTextLayout:
        layout = QTextLayout(text, self._font)
        ranges, start = [], 0
        for piece, style in spans(language, text) if language else ():
            if style != "plain":
                styled = QTextLayout.FormatRange()
                styled.start, styled.length = start, len(piece)
                styled.format = _format(palette, style)
                ranges.append(styled)
            start += len(piece)
        layout.setFormats(ranges)
        layout.setCacheEnabled(True)
        layout.beginLayout()
        layout.createLine()
        layout.endLayout()
        return layout


@lru_cache
def _colours(palette: str) -> dict[str, QColor]:
    colours = {name: QColor(value) for name, value in PALETTES[palette].colours().items()}
    for name, base, alpha in (("emphasis", "changed", 60), ("related", "selection", 130)):
        colours[name] = QColor(colours[base])
        colours[name].setAlpha(alpha)
    return colours


@lru_cache
def _format(palette: str, style: str) -> QTextCharFormat:
    character_format = QTextCharFormat()
    character_format.setForeground(_colours(palette)[style])
    return character_format
