"""The toolbar's icons, as strokes on a 16 by 16 grid, drawn in the colours of the theme."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from explorer.ui import theme

SIZE = 16
_ICONS = {
    "open": ("text", "M1.5 13V3.5h4.5l1.5 1.5h5.5v2M1.5 13l2-6h11.5l-2 6z"),
    "first": ("text", "M3.5 3v10M12.5 3.5L6.5 8l6 4.5z"),
    "back": ("text", "M10.5 3L5.5 8l5 5"),
    "step": ("text", "M5.5 3l5 5-5 5"),
    "run": ("added", "M4.5 2.5L13 8l-8.5 5.5z"),
    "rewrite-back": ("text", "M8 10V2M5 5l3-3 3 3M6.5 13.5h3"),
    "rewrite": ("text", "M8 2v8M5 7l3 3 3-3M6.5 13.5h3"),
    "check": ("accent", "M2.5 8.5l3.5 3.5 7.5-8"),
    "execute": ("accent", "M9 1.5L3.5 9H8l-1 5.5L12.5 7H8z"),
}


def icon(name: str) -> QIcon:
    colour_name, path = _ICONS[name]
    picture = QIcon()
    for mode, shade in ((QIcon.Mode.Normal, colour_name), (QIcon.Mode.Disabled, "faint")):
        stroke = f"stroke='{getattr(theme.current(), shade)}' stroke-width='1.5' fill='none'"
        joins = "stroke-linecap='round' stroke-linejoin='round'"
        svg = f"<svg viewBox='0 0 {SIZE} {SIZE}'><path d='{path}' {stroke} {joins}/></svg>"
        renderer = QSvgRenderer(svg.encode())
        for scale in (1, 2, 3):
            pixmap = QPixmap(SIZE * scale, SIZE * scale)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            picture.addPixmap(pixmap, mode)
    return picture
