"""Keeps the last frame, so that panning paints only the strip that comes into view."""

from math import ceil

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QColor, QPainter, QPixmap

from explorer.graph.drawing import Drawing, Look
from explorer.graph.geometry import Rect
from explorer.graph.qt_canvas import QtCanvas
from explorer.syntax.palette import LIGHT
from explorer.ui.graph.camera import Camera
from explorer.ui.graph.overview import Overview

TEXT_ZOOM = 0.45
"""Below this, code is too small to read and is dropped."""
TITLE_ZOOM = 0.1
OUTLINE_ZOOM = 0.02
TITLE_PIXELS = 10


class Film:
    def __init__(self) -> None:
        self._picture = QPixmap()
        self._canvas = QtCanvas(LIGHT)
        self._content: tuple[object, ...] = ()
        self._origin = (0, 0)

    def expose(self, overview: Overview, look: Look, camera: Camera, ratio: float) -> QPixmap:
        """`ratio` is the number of device pixels to one of the view's."""
        size = QSize(ceil(camera.width * ratio), ceil(camera.height * ratio))
        x, y = (round(offset * ratio) for offset in camera.to_view((0, 0)))
        content = (overview, look, camera.zoom, size, ratio)
        stale = [QRect(0, 0, size.width(), size.height())]
        if content == self._content:
            shift = x - self._origin[0], y - self._origin[1]
            self._picture.scroll(*shift, self._picture.rect())
            stale = _uncovered(stale[0], *shift)
        elif size != self._picture.size():
            self._picture = QPixmap(size)
        if look.palette is not self._canvas.palette:
            self._canvas = QtCanvas(look.palette)
        self._content, self._origin = content, (x, y)
        self._picture.setDevicePixelRatio(1)
        for strip in stale:
            self._paint(strip, overview, look, camera.zoom, ratio)
        self._picture.setDevicePixelRatio(ratio)
        return self._picture

    def _paint(
        self, strip: QRect, overview: Overview, look: Look, zoom: float, ratio: float
    ) -> None:
        with QPainter(self._picture) as painter:
            painter.setClipRect(strip)
            painter.fillRect(strip, QColor(look.palette.canvas))
            # A stroke is centred on its coordinates, and is sharp when it covers whole pixels.
            nudge = round(zoom * ratio) % 2 / 2
            painter.translate(self._origin[0] + nudge, self._origin[1] + nudge)
            painter.scale(zoom * ratio, zoom * ratio)
            seen = painter.transform().inverted()[0].mapRect(strip.adjusted(-2, -2, 2, 2).toRectF())
            area = Rect(seen.left(), seen.top(), seen.right(), seen.bottom())
            if zoom >= TEXT_ZOOM:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._canvas.painter = painter
                Drawing(self._canvas, overview.scene, look).draw(area)
                return
            overview.paint(painter, look, area, outlined=zoom > OUTLINE_ZOOM)
            if zoom >= TITLE_ZOOM:
                font = painter.font()
                font.setPixelSize(round(TITLE_PIXELS * ratio))
                painter.setFont(font)
                overview.paint_titles(painter, look, area)


def _uncovered(whole: QRect, across: int, down: int) -> list[QRect]:
    """What scrolling leaves to be painted."""
    width, height = whole.width(), whole.height()
    strips = (
        QRect(0 if across > 0 else width + across, 0, abs(across), height),
        QRect(0, 0 if down > 0 else height + down, width, abs(down)),
    )
    return [strip & whole for strip in strips if not strip.isEmpty()]
