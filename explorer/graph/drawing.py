"""What a graph looks like. The window and every picture format draw through this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import dist
from typing import NamedTuple, Protocol

from explorer.graph import metrics
from explorer.graph.geometry import Point, Rect
from explorer.graph.model import Edge, EdgeKind, Focus, Line, Mark
from explorer.graph.scene import Scene, Spot
from explorer.syntax.palette import LIGHT, Palette

CORNER_RADIUS = 4
BEND_RADIUS = 6
ARROW_LENGTH = 8
LOOP_OPACITY = 0.06
LINE_SIGNS = {Mark.ADDED: "+", Mark.CHANGED: "~"}


class Stroke(NamedTuple):
    colour: str
    width: float = 1
    dashed: bool = False


class Canvas(Protocol):
    """Text is monospaced, and placed by the top left corner of its line."""

    def box(
        self,
        rect: Rect,
        fill: str | None,
        stroke: Stroke | None = None,
        radius: float = 0,
        opacity: float = 1,
    ) -> None:
        """`opacity` is that of the fill."""

    def path(self, points: tuple[Point, ...], stroke: Stroke) -> None: ...

    def polygon(self, points: Sequence[Point], fill: str) -> None: ...

    def text(self, at: Point, text: str, colour: str, bold: bool = False) -> None: ...

    def code(self, at: Point, text: str, language: str) -> None: ...


class Look(NamedTuple):
    """The colours, and what stands out."""

    palette: Palette = LIGHT
    selected: Spot | None = None
    chosen: Focus = Focus()
    """Lines that count as selected too, such as the others of one guest instruction."""
    lit: Focus = Focus()
    kept: Focus = Focus()
    """When it holds anything, every other line is dimmed."""


def edge_stroke(edge: Edge, palette: Palette) -> Stroke:
    if edge.back:
        return Stroke(palette.back_edge, 2, edge.kind is EdgeKind.GUESSED)
    return Stroke(_kind_colour(edge.kind, palette), 1.25, edge.kind is EdgeKind.GUESSED)


def _kind_colour(kind: EdgeKind, palette: Palette) -> str:
    return {
        EdgeKind.PLAIN: palette.edge,
        EdgeKind.TRUE: palette.added,
        EdgeKind.FALSE: palette.removed,
        EdgeKind.GUESSED: palette.changed,
    }[kind]


def mark_colours(mark: Mark, palette: Palette) -> tuple[str, str]:
    """The ink and the fill."""
    if mark is Mark.ADDED:
        return palette.added, palette.added_fill
    if mark is Mark.CHANGED:
        return palette.changed, palette.changed_fill
    return palette.muted, palette.header


def rounded_bends(points: Sequence[Point]) -> Iterator[tuple[Point, Point, Point]]:
    """For each inner point: where its curve starts, the point itself, and where the curve ends."""
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        radius = min(BEND_RADIUS, dist(before, corner) / 2, dist(corner, after) / 2)
        yield _towards(corner, before, radius), corner, _towards(corner, after, radius)


def shaft(route: Sequence[Point]) -> tuple[Point, ...]:
    """A route up to the base of its arrow."""
    return *route[:-1], _towards(route[-1], route[-2], ARROW_LENGTH)


def _towards(start: Point, end: Point, length: float) -> Point:
    share = length / (dist(start, end) or 1)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


@dataclass(frozen=True)
class Drawing:
    canvas: Canvas
    scene: Scene
    look: Look
    with_text: bool = True

    def draw(self, area: Rect) -> None:
        for region in self.scene.regions.touching(area):
            self._region(region)
        edges = sorted(self.scene.edges.touching(area), key=self._is_selected_edge)
        for edge in edges:
            self._edge(edge)
        reach = area.grown(metrics.BADGE_HEIGHT)
        for edge in edges if self.with_text else ():
            if reach.top < self.scene.layout.badges[edge][1] < reach.bottom:
                self._badge(edge)
        for block in self.scene.blocks.touching(area.grown(2)):
            self._block(block, area)

    def _region(self, index: int) -> None:
        palette, rect = self.look.palette, self.scene.layout.regions[index]
        region = self.scene.graph.regions[index]
        tint = palette.back_edge if region.is_loop else None
        self.canvas.box(rect, tint, Stroke(palette.border), 2 * CORNER_RADIUS, LOOP_OPACITY)
        if self.with_text:
            self.canvas.text((rect.left + 8, rect.top + 1), region.title, tint or palette.muted)

    def _is_selected_edge(self, index: int) -> bool:
        edge, selected = self.scene.graph.edges[index], self.look.selected
        return selected is not None and selected.block in (edge.source, edge.target)

    def _edge(self, index: int) -> None:
        stroke = edge_stroke(self.scene.graph.edges[index], self.look.palette)
        if self._is_selected_edge(index):
            stroke = stroke._replace(width=stroke.width + 1.25)
        route = self.scene.layout.routes[index]
        points = shaft(route)
        self.canvas.path(points, stroke)
        if self.with_text:
            tip, (x, y) = route[-1], points[-1]
            across, down = (tip[1] - y) / 2, (x - tip[0]) / 2
            corners = (tip, (x + across, y + down), (x - across, y - down))
            self.canvas.polygon(corners, stroke.colour)

    def _badge(self, index: int) -> None:
        palette, edge = self.look.palette, self.scene.graph.edges[index]
        if text := metrics.badge_text(edge):
            rect = self.scene.badge_rect(index)
            colour = edge_stroke(edge, palette).colour
            ink = colour if edge.kind is EdgeKind.PLAIN else _kind_colour(edge.kind, palette)
            self.canvas.box(rect, palette.surface, Stroke(colour), CORNER_RADIUS)
            left = rect.centre[0] - len(text) * metrics.CHAR_WIDTH / 2
            self.canvas.text((left, rect.top), text, ink)

    def _block(self, index: int, area: Rect) -> None:
        palette, selected = self.look.palette, self.look.selected
        block, rect = self.scene.graph.blocks[index], self.scene.layout.blocks[index]
        ink, fill = mark_colours(block.mark, palette)
        title = self.scene.spot_rect(Spot(index))
        self.canvas.box(rect, palette.surface, None, CORNER_RADIUS)
        self.canvas.box(title, fill, None, CORNER_RADIUS)
        if self.with_text:
            top = rect.top + (metrics.TITLE_HEIGHT - metrics.LINE_HEIGHT) / 2
            self.canvas.text((rect.left + 8, top), metrics.elided(block.title), palette.text, True)
            if note := block.aside:
                self.canvas.text((rect.right - 8 - len(note) * metrics.CHAR_WIDTH, top), note, ink)
        for number in self.scene.lines_within(index, area):
            self._line(Spot(index, number), block.lines[number], block.mark is Mark.UNREACHED)
        if selected and selected.block == index:
            outline = Stroke(palette.accent, 2)
        else:
            colour = ink if block.mark in LINE_SIGNS else palette.border
            outline = Stroke(colour, 1, block.mark is Mark.UNREACHED)
        self.canvas.box(rect, None, outline, CORNER_RADIUS)

    def _line(self, spot: Spot, line: Line, unreached: bool) -> None:
        look, palette = self.look, self.look.palette
        rect = self.scene.spot_rect(spot)
        if fill := self._line_fill(spot, line):
            self.canvas.box(rect, fill)
        left = rect.left + metrics.GUTTER
        for _ in range(line.exec_depth):
            self.canvas.box(Rect(left, rect.top, left + 2, rect.bottom), palette.exec_mask)
            left += metrics.EXEC_INDENT
        if not self.with_text:
            return
        if sign := LINE_SIGNS.get(line.mark):
            self.canvas.text((rect.left + 5, rect.top), sign, mark_colours(line.mark, palette)[0])
        text = metrics.elided(line.text)
        if look.kept and not look.kept.holds(line):
            self.canvas.text((left, rect.top), text, palette.faint)
        elif unreached:
            self.canvas.text((left, rect.top), text, palette.muted)
        else:
            self.canvas.code((left, rect.top), text, self.scene.graph.language)

    def _line_fill(self, spot: Spot, line: Line) -> str | None:
        if spot == self.look.selected or self.look.chosen.holds(line):
            return self.look.palette.selection
        if self.look.lit.holds(line):
            return self.look.palette.lit
        return mark_colours(line.mark, self.look.palette)[1] if line.mark else None
