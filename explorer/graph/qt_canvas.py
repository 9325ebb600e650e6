"""Draws with a QPainter, for the window and for PNG and PDF files."""

from collections.abc import Sequence
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPainterPath,
    QPen,
    QTextCharFormat,
    QTextLayout,
)

from explorer.graph import metrics
from explorer.graph.drawing import Stroke, rounded_bends
from explorer.graph.geometry import Point, Rect
from explorer.syntax.palette import MONOSPACE_FAMILIES, Palette
from explorer.syntax.rules import Style, spans


def qt_rect(rect: Rect) -> QRectF:
    left, top, right, bottom = rect
    return QRectF(left, top, right - left, bottom - top)


class QtCanvas:
    """It remembers the lines that it has shaped, so keep it between frames, on one thread."""

    def __init__(self, palette: Palette) -> None:
        self.painter = QPainter()
        self.palette = palette
        self._shaped = lru_cache(maxsize=4096)(self._shape)
        self._paths = lru_cache(maxsize=2048)(_rounded_path)
        self._fonts = {bold: _font(bold) for bold in (False, True)}
        self._formats = {style: QTextCharFormat() for style in Style}
        for style, text_format in self._formats.items():
            text_format.setForeground(QColor(palette.tokens[style]))

    def box(
        self,
        rect: Rect,
        fill: str | None,
        stroke: Stroke | None = None,
        radius: float = 0,
        opacity: float = 1,
    ) -> None:
        painter = self.painter
        if fill and not radius and not stroke:
            # Smoothed edges would leave a seam between the fills of two lines.
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.fillRect(qt_rect(rect), _colour(fill, opacity))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            return
        painter.setPen(_pen(stroke))
        painter.setBrush(_colour(fill, opacity) if fill else Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(qt_rect(rect), radius, radius)

    def path(self, points: tuple[Point, ...], stroke: Stroke) -> None:
        self.painter.strokePath(self._paths(points), _pen(stroke))

    def polygon(self, points: Sequence[Point], fill: str) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(_colour(fill))
        self.painter.drawConvexPolygon([QPointF(*point) for point in points])

    def text(self, at: Point, text: str, colour: str, bold: bool = False) -> None:
        self.painter.setPen(_colour(colour))
        self._shaped(text, None, bold).draw(self.painter, QPointF(*at))

    def code(self, at: Point, text: str, language: str) -> None:
        self.painter.setPen(_colour(self.palette.tokens[Style.PLAIN]))
        self._shaped(text, language, False).draw(self.painter, QPointF(*at))

    def _shape(self, text: str, language: str | None, bold: bool) -> QTextLayout:
        shaped = QTextLayout(text, self._fonts[bold])
        shaped.setCacheEnabled(True)
        if language:
            shaped.setFormats(self._format_ranges(text, language))
        shaped.beginLayout()
        line = shaped.createLine()
        shaped.endLayout()
        line.setPosition(QPointF(0, metrics.BASELINE - line.ascent()))
        return shaped

    def _format_ranges(self, text: str, language: str) -> list[QTextLayout.FormatRange]:
        ranges = []
        start = 0
        for piece, style in spans(language, text):
            if style is not Style.PLAIN:
                span = QTextLayout.FormatRange()
                span.start, span.length, span.format = start, len(piece), self._formats[style]
                ranges.append(span)
            start += len(piece)
        return ranges


def _font(bold: bool) -> QFont:
    """Unhinted and spaced to the layout's character width, so text fits at every zoom."""
    font = QFont(list(MONOSPACE_FAMILIES))
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPixelSize(metrics.FONT_SIZE)
    font.setBold(bold)
    font.setKerning(False)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    spare = metrics.CHAR_WIDTH - QFontMetricsF(font).horizontalAdvance("0")
    font.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, spare)
    return font


@cache
def _colour(name: str, opacity: float = 1) -> QColor:
    colour = QColor(name)
    colour.setAlphaF(opacity)
    return colour


@cache
def _pen(stroke: Stroke | None) -> QPen:
    if stroke is None:
        return QPen(Qt.PenStyle.NoPen)
    pen = QPen(_colour(stroke.colour), stroke.width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    if stroke.dashed:
        pen.setDashPattern([4, 3])
    return pen


def _rounded_path(points: tuple[Point, ...]) -> QPainterPath:
    path = QPainterPath(QPointF(*points[0]))
    for start, corner, end in rounded_bends(points):
        path.lineTo(*start)
        path.quadTo(*corner, *end)
    path.lineTo(*points[-1])
    return path
