"""Where a layout puts the parts of a graph, in pixels at 100% zoom."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from explorer.ir.diagnostics import InputError

Point = tuple[float, float]
Size = tuple[int, int]


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def grown(self, margin: float) -> "Rect":
        return Rect(
            self.left - margin, self.top - margin, self.right + margin, self.bottom + margin
        )


class Layout(NamedTuple):
    """Each sequence runs parallel to the graph's own."""

    blocks: Sequence[Rect]
    routes: Sequence[tuple[Point, ...]]
    """From the source's border to the tip of the arrow."""
    badges: Sequence[Point]
    """The centre of each edge's label."""
    regions: Sequence[Rect]
    bounds: Rect


class LayoutError(InputError):
    """The chosen layout gave no result."""


def bounding(points: Sequence[Point], margin: float = 0) -> Rect:
    xs, ys = zip(*points, strict=True)
    return Rect(min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin)


class RectIndex:
    """Finds the rectangles that touch an area.

    Flow graphs are tall, so the search is by height. Rectangles are grouped by the power of two
    that bounds their own height, which says how far above the area each group can start.
    """

    def __init__(self, rects: Sequence[Rect]) -> None:
        self._rects = rects
        tops = [rect.top for rect in rects]
        groups: defaultdict[int, list[int]] = defaultdict(list)
        for index in sorted(range(len(rects)), key=tops.__getitem__):
            groups[1 << int(rects[index].height).bit_length()].append(index)
        self._groups = [
            (reach, [tops[index] for index in members], members)
            for reach, members in groups.items()
        ]

    def touching(self, area: Rect) -> list[int]:
        left, top, right, bottom = area
        found = []
        for reach, tops, members in self._groups:
            for index in members[bisect_left(tops, top - reach) : bisect_right(tops, bottom)]:
                rect = self._rects[index]
                if rect.bottom >= top and rect.left <= right and rect.right >= left:
                    found.append(index)
        return sorted(found)
