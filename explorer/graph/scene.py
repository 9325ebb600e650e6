"""A graph together with its layout, indexed so that drawing and pointing cost what is in view."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple

from explorer.graph import metrics
from explorer.graph.geometry import Layout, Point, Rect, RectIndex, Size, bounding
from explorer.graph.layered import layered_layout
from explorer.graph.model import Focus, Graph

LayoutMethod = Callable[[Graph, Sequence[Size]], Layout]


class Spot(NamedTuple):
    """A block, or one of its lines."""

    block: int
    line: int | None = None


class Scene:
    def __init__(self, graph: Graph, layout: Layout) -> None:
        self.graph = graph
        self.layout = layout
        self.index_of = {
            key: index
            for index, block in enumerate(graph.blocks)
            for key in (block.key, *block.stands_for)
        }
        self.blocks = RectIndex(layout.blocks)
        self.regions = RectIndex(layout.regions)
        self.edges = RectIndex([self._edge_bounds(edge) for edge in range(len(graph.edges))])

    def _edge_bounds(self, edge: int) -> Rect:
        """Of its route and its label, with room for the arrow and a thick stroke."""
        left, top, right, bottom = self.badge_rect(edge)
        return bounding((*self.layout.routes[edge], (left, top), (right, bottom)), margin=6)

    def badge_rect(self, edge: int) -> Rect:
        x, y = self.layout.badges[edge]
        across, down = metrics.badge_width(self.graph.edges[edge]) / 2, metrics.BADGE_HEIGHT / 2
        return Rect(x - across, y - down, x + across, y + down)

    def spot_rect(self, spot: Spot) -> Rect:
        """The line, or the title of the block."""
        left, top, right, _ = self.layout.blocks[spot.block]
        if spot.line is None:
            return Rect(left, top, right, top + metrics.TITLE_HEIGHT)
        top += metrics.line_top(spot.line)
        return Rect(left, top, right, top + metrics.LINE_HEIGHT)

    def lines_within(self, block: int, area: Rect) -> range:
        first = self.layout.blocks[block].top + metrics.line_top(0)
        return range(
            max(0, int((area.top - first) // metrics.LINE_HEIGHT)),
            min(
                len(self.graph.blocks[block].lines),
                int((area.bottom - first) // metrics.LINE_HEIGHT) + 1,
            ),
        )

    def spot_at(self, point: Point) -> Spot | None:
        area = Rect(*point, *point)
        for block in self.blocks.touching(area):
            return Spot(block, next(iter(self.lines_within(block, area)), None))
        return None

    def edge_at(self, point: Point, tolerance: float) -> int | None:
        """An edge whose label is at the point, or else one that passes near it."""
        area = Rect(*point, *point)
        near = self.edges.touching(area.grown(tolerance))
        for edge in near:
            if _contains(self.badge_rect(edge), point):
                return edge
        for edge in near:
            segments = pairwise(self.layout.routes[edge])
            if any(_contains(bounding(ends, tolerance), point) for ends in segments):
                return edge
        return None

    def region_title_at(self, point: Point) -> int | None:
        for region in reversed(self.regions.touching(Rect(*point, *point))):
            if point[1] <= self.layout.regions[region].top + metrics.REGION_TITLE_HEIGHT:
                return region
        return None

    def find(self, focus: Focus, within: Iterable[int] | None = None) -> Spot | None:
        """The first line that shows one of the instructions, in any block or in those given."""
        blocks = self.graph.blocks
        if focus:
            for index in range(len(blocks)) if within is None else within:
                if (line := focus.first_among(blocks[index].lines)) is not None:
                    return Spot(index, line)
        return None


def arrange(graph: Graph, method: LayoutMethod = layered_layout) -> Scene:
    return Scene(graph, method(graph, metrics.block_sizes(graph)))


def rearrange(graph: Graph, like: Scene | None) -> Scene:
    """Most passes leave every block its size, and then an earlier scene's layout serves again."""
    sizes = metrics.block_sizes(graph)
    if (
        like is None
        or _shape(graph) != _shape(like.graph)
        or sizes != [(rect.width, rect.height) for rect in like.layout.blocks]
    ):
        return Scene(graph, layered_layout(graph, sizes))
    scene = copy(like)
    scene.graph = graph
    return scene


def _shape(graph: Graph) -> tuple[object, ...]:
    places = [(block.key, block.stands_for, block.region) for block in graph.blocks]
    return graph.edges, graph.regions, places


def _contains(rect: Rect, point: Point) -> bool:
    return rect.left <= point[0] <= rect.right and rect.top <= point[1] <= rect.bottom
