"""Paints a scene that is too small to read, in a few calls however many blocks it has."""

from collections import defaultdict
from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from explorer.graph.drawing import LINE_SIGNS, LOOP_OPACITY, Look, edge_stroke, mark_colours
from explorer.graph.geometry import Rect
from explorer.graph.metrics import line_top
from explorer.graph.model import Edge, Focus, Mark
from explorer.graph.qt_canvas import qt_rect
from explorer.graph.scene import Scene

MAX_EDGES = 1500
"""With more in view, an edge is shorter than a pixel or lost among the others."""
MAX_EXACT = 100
"""With more blocks lit, the lines within one are too small to tell apart."""


class Overview:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._blocks = [
            QRectF(x, y, right - x, foot - y) for x, y, right, foot in scene.layout.blocks
        ]
        self._segments: dict[int, list[QLineF]] = {}
        self._holding: dict[Focus, dict[int, range]] = {}

    def paint(
        self, painter: QPainter, look: Look, area: Rect, outlined: bool, most_edges: int = MAX_EDGES
    ) -> None:
        """Blocks too small for an outline are filled with its colour."""
        if outlined:
            self._paint_loops(painter, look, area)
        if (
            len(self.scene.graph.edges) * area.height
            <= most_edges * self.scene.layout.bounds.height
        ):
            self._paint_edges(painter, look, area)
        self._holding = {focus: self._lines_holding(focus) for focus in (look.lit, look.kept)}
        groups: defaultdict[tuple[Mark, bool], list[QRectF]] = defaultdict(list)
        lit, kept = self._holding[look.lit], self._holding[look.kept]
        lit_lines: list[QRectF] = []
        for block in self.scene.blocks.touching(area):
            dimmed = bool(kept) and block not in kept
            groups[self.scene.graph.blocks[block].mark, dimmed].append(self._blocks[block])
            if block in lit and len(lit) < MAX_EXACT:
                lines = look.lit.among(self.scene.graph.blocks[block].lines)
                lit_lines += (self._span(block, range(line, line + 1)) for line in lines)
            elif block in lit:
                lit_lines.append(self._span(block, lit[block]))
        for key in sorted(groups, key=lambda key: key[0] in LINE_SIGNS):
            ink, fill = _block_colours(look, *key)
            _paint_rects(painter, groups[key], ink, fill if outlined else ink)
        if lit_lines:
            _paint_rects(painter, lit_lines, look.palette.exec_mask, look.palette.exec_mask)
        if look.selected:
            fill = look.palette.selection if outlined else look.palette.accent
            _paint_rects(painter, [self._blocks[look.selected.block]], look.palette.accent, fill)

    def paint_titles(self, painter: QPainter, look: Look, area: Rect) -> None:
        """At the screen's own scale, in the blocks that have room for one."""
        to_view = painter.transform()
        painter.resetTransform()
        painter.setPen(QColor(look.palette.muted))
        room = painter.fontMetrics()
        for block in self.scene.blocks.touching(area):
            rect = to_view.mapRect(self._blocks[block]).adjusted(3, 0, -2, 0)
            title = self.scene.graph.blocks[block].title.partition(" ")[0]
            if rect.height() >= room.height() and rect.width() >= room.horizontalAdvance(title):
                painter.drawText(QPointF(rect.left(), rect.top() + room.ascent()), title)

    def _lines_holding(self, focus: Focus) -> dict[int, range]:
        """By block, from the first such line to the last."""
        if focus in self._holding:
            return self._holding[focus]
        found = {}
        for index, block in enumerate(self.scene.graph.blocks if focus else ()):
            if (first := focus.first_among(block.lines)) is not None:
                after_last = focus.first_among(reversed(block.lines)) or 0
                found[index] = range(first, len(block.lines) - after_last)
        return found

    def _span(self, block: int, lines: range) -> QRectF:
        left, top, right, _ = self.scene.layout.blocks[block]
        start, end = line_top(lines.start), line_top(lines.stop)
        return QRectF(left, top + start, right - left, end - start)

    def _paint_loops(self, painter: QPainter, look: Look, area: Rect) -> None:
        tint = QColor(look.palette.back_edge)
        tint.setAlphaF(LOOP_OPACITY)
        for region in self.scene.regions.touching(area):
            if self.scene.graph.regions[region].is_loop:
                painter.fillRect(qt_rect(self.scene.layout.regions[region]), tint)

    def _paint_edges(self, painter: QPainter, look: Look, area: Rect) -> None:
        scene = self.scene
        groups: defaultdict[Edge, list[QLineF]] = defaultdict(list)
        for index in scene.edges.touching(area):
            if index not in self._segments:
                route = scene.layout.routes[index]
                self._segments[index] = [QLineF(*start, *end) for start, end in pairwise(route)]
            edge = scene.graph.edges[index]
            groups[Edge(0, 0, edge.kind, "", edge.back)] += self._segments[index]
        for edge, segments in groups.items():
            painter.setPen(QPen(QColor(edge_stroke(edge, look.palette).colour), 0))
            painter.drawLines(segments)


def _block_colours(look: Look, mark: Mark, dimmed: bool) -> tuple[str, str]:
    palette = look.palette
    if dimmed or mark is Mark.UNREACHED:
        return palette.faint, palette.canvas
    return mark_colours(mark, palette) if mark in LINE_SIGNS else (palette.region, palette.surface)


def _paint_rects(painter: QPainter, rects: list[QRectF], ink: str, fill: str) -> None:
    painter.setPen(QPen(QColor(ink), 0, Qt.PenStyle.SolidLine))
    painter.setBrush(QColor(fill))
    painter.drawRects(rects)
