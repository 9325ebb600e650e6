"""PNG and PDF, painted by Qt, which needs no display for it."""

import sys
from math import sqrt

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QSize, QSizeF
from PySide6.QtGui import (
    QGuiApplication,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)

from explorer.graph.drawing import Drawing, Look
from explorer.graph.qt_canvas import QtCanvas
from explorer.graph.scene import Scene
from explorer.ir.diagnostics import InputError

PNG_SCALE = 2
MAX_PNG_SIDE = 32_000
"""Qt's raster engine clips at 32,767 pixels."""
MAX_PNG_PIXELS = 64_000_000
MAX_PDF_SIDE = 14_400
"""The largest page that PDF readers must accept, in points."""
LEGIBLE_SCALE = 0.3


def to_png(scene: Scene, look: Look) -> bytes:
    """At twice the size, or as large as a picture can be."""
    _start_qt()
    width, height = scene.layout.bounds.width, scene.layout.bounds.height
    scale = min(
        PNG_SCALE, MAX_PNG_SIDE / max(width, height), sqrt(MAX_PNG_PIXELS / (width * height))
    )
    image = QImage(_scaled_size(scene, scale), QImage.Format.Format_RGB32)
    image.fill(look.palette.canvas)
    _paint(image, scene, look, scale, with_text=scale >= LEGIBLE_SCALE)
    buffer = _buffer()
    writer = QImageWriter(buffer, b"png")
    if not writer.write(image):
        raise InputError(f"cannot make the PNG: {writer.errorString()}")
    return bytes(buffer.data().data())


def to_pdf(scene: Scene, look: Look) -> bytes:
    """One page, of vectors and text."""
    _start_qt()
    width, height = scene.layout.bounds.width, scene.layout.bounds.height
    scale = min(1, MAX_PDF_SIDE / max(width, height))
    buffer = _buffer()
    writer = QPdfWriter(buffer)
    writer.setTitle(scene.graph.title)
    writer.setResolution(72)
    size = QSizeF(_scaled_size(scene, scale))
    writer.setPageSize(
        QPageSize(size, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
    )
    writer.setPageMargins(QMarginsF())
    _paint(writer, scene, look, scale, with_text=True)
    return bytes(buffer.data().data())


def _scaled_size(scene: Scene, scale: float) -> QSize:
    bounds = scene.layout.bounds
    return (QSizeF(bounds.width, bounds.height) * scale).toSize().expandedTo(QSize(1, 1))


def _start_qt() -> None:
    """Fonts need an application object. Qt keeps the one made here alive."""
    if QGuiApplication.instance() is None:
        # Only X11 and Wayland need a display, and elsewhere the offscreen platform has no fonts.
        native = sys.platform in ("win32", "darwin")
        QGuiApplication(["shader-explorer", *([] if native else ["-platform", "offscreen"])])


def _buffer() -> QBuffer:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    return buffer


def _paint(device: QPaintDevice, scene: Scene, look: Look, scale: float, with_text: bool) -> None:
    bounds = scene.layout.bounds
    canvas = QtCanvas(look.palette)
    with QPainter(device) as canvas.painter:
        canvas.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        canvas.painter.scale(scale, scale)
        canvas.painter.translate(-bounds.left, -bounds.top)
        canvas.box(bounds, look.palette.canvas)
        Drawing(canvas, scene, look, with_text).draw(bounds)
