"""A step function over the integers, for packing things against each other."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from math import inf


class Skyline:
    """Ranges include their start and exclude their end."""

    __slots__ = ("_heights", "_starts")

    def __init__(self, ground: int) -> None:
        self._starts: list[float] = [-inf]
        self._heights = [ground]

    def highest(self, start: float, end: float) -> int:
        starts = self._starts
        return max(self._heights[bisect_right(starts, start) - 1 : bisect_left(starts, end)])

    def level(self, start: float, end: float, height: int) -> None:
        first, after = bisect_left(self._starts, start), bisect_right(self._starts, end)
        self._heights[first:after] = height, self._heights[after - 1]
        self._starts[first:after] = start, end

    def steps(self, start: float, end: float) -> Iterator[tuple[float, float, int]]:
        first, after = bisect_right(self._starts, start), bisect_left(self._starts, end)
        inner = self._starts[first:after]
        return zip([start, *inner], [*inner, end], self._heights[first - 1 : after], strict=True)

    def copy(self) -> "Skyline":
        other = Skyline(0)
        other._starts, other._heights = self._starts.copy(), self._heights.copy()
        return other
