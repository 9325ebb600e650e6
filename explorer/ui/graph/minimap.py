"""The whole graph in a corner of the view, with the part in view marked."""

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QTransform
from PySide6.QtWidgets import QWidget

from explorer.graph.drawing import Look
from explorer.graph.geometry import Rect
from explorer.graph.qt_canvas import qt_rect
from explorer.ui.graph.overview import Overview

MARGIN = 6
MIN_SIDE = 28
MAX_WIDTH = 84
SHARE_OF_VIEW = 0.1
MIN_MARKER_HEIGHT = 4


def room_taken(view_width: float) -> float:
    return min(MAX_WIDTH, view_width * SHARE_OF_VIEW)


class Minimap(QWidget):
    """A tall graph is stretched sideways, or it would be a line."""

    dragged = Signal(QPointF)

    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._shown: tuple[Overview, Look, Rect] | None = None
        self._picture = QPixmap()
        self._stale = True
        self._area = Rect(0, 0, 1, 1)
        self._to_map = QTransform()
        # It shows every block, so it is drawn apart from the view's own paint, and after it.
        self._redrawing = QTimer(self, singleShot=True, interval=1)
        self._redrawing.timeout.connect(self._redraw)

    @property
    def busy(self) -> bool:
        return self._redrawing.isActive()

    def follow(
        self, overview: Overview, look: Look, bounds: Rect, area: Rect, room: QRectF
    ) -> None:
        tallest = max(MIN_SIDE, room.height() - 2 * MARGIN)
        scale = min(room_taken(room.width()) / bounds.width, tallest / bounds.height)
        width = round(max(MIN_SIDE, bounds.width * scale))
        height = round(max(MIN_SIDE, bounds.height * scale))
        self.setGeometry(round(room.right()) - width - MARGIN, MARGIN, width, height)
        self._to_map = QTransform.fromScale(width / bounds.width, height / bounds.height)
        self._to_map.translate(-bounds.left, -bounds.top)
        shown = (overview, Look(look.palette, lit=look.lit, kept=look.kept), bounds)
        if shown != self._shown:
            self._shown, self._stale = shown, True
        self._area = area
        self.update()

    def _redraw(self) -> None:
        assert self._shown is not None
        overview, look, bounds = self._shown
        ratio = self.devicePixelRatioF()
        self._picture = QPixmap(self.size() * ratio)
        self._picture.setDevicePixelRatio(ratio)
        self._picture.fill(look.palette.surface)
        with QPainter(self._picture) as painter:
            painter.setTransform(self._to_map)
            painter.setOpacity(0.6)
            overview.paint(painter, look, bounds, outlined=False, most_edges=self.height())
        self._stale = False
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._shown is None:
            return
        _, look, _ = self._shown
        if self._stale or self._picture.size() != self.size() * self.devicePixelRatioF():
            self._redrawing.start()
        frame = QRectF(self.rect()).adjusted(0, 0, -1, -1)
        marker = self._to_map.mapRect(qt_rect(self._area))
        marker.setHeight(max(marker.height(), MIN_MARKER_HEIGHT))
        tint = QColor(look.palette.accent)
        tint.setAlphaF(0.2)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(look.palette.surface))
            painter.drawPixmap(self.rect(), self._picture)
            painter.setPen(QColor(look.palette.border))
            painter.drawRect(frame)
            painter.setPen(QColor(look.palette.accent))
            painter.setBrush(tint)
            painter.drawRect(marker.intersected(frame))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.dragged.emit(self._to_map.inverted()[0].map(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Handled here, or the view would take it for a click."""
        event.accept()
