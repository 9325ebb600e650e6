"""Gives every block, long edge and region its horizontal place.

Blocks that follow each other share a column. Whatever else hangs from them (another column, the
lane of a long edge, the frame of a region) is packed against that column's side, innermost first.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

from explorer.graph.geometry import Size
from explorer.graph.layered.outline import ROOT, Outline
from explorer.graph.layered.skyline import Skyline
from explorer.graph.model import NO_REGION, Edge, Graph

LEFT, RIGHT = -1, 1
BLOCK_CLEARANCE = 12
LANE_CLEARANCE = 8
FRAME_CLEARANCE = 4


@dataclass(slots=True, eq=False)
class Frame:
    """The sides of a region, measured from the column that it encloses."""

    column: "Column"
    top: int
    bottom: int
    left: int = 0
    right: int = 0


@dataclass(slots=True, eq=False)
class Column:
    """A vertical axis from row `top` to row `bottom`. One without blocks is a lane."""

    host: "Column | None"
    owner: int
    """The block of the host that it hangs from."""
    side: int
    top: int
    bottom: int
    x: int = 0
    blocks: list[int] = field(default_factory=list)
    guests: list[tuple[tuple[float, ...], "Column | Frame"]] = field(default_factory=list)
    """What is packed against it, each with its place in the packing order."""


class _LaneKey(NamedTuple):
    """Edges that reach one block from one side merge."""

    target: int
    owner: int
    side: int
    rises: bool


class Columns:
    def __init__(self, graph: Graph, sizes: Sequence[Size], outline: Outline) -> None:
        self._outline = outline
        self._row = outline.row
        self._trunk = Column(None, ROOT, RIGHT, 0, 0)
        self._all = [self._trunk]
        self._lanes: dict[_LaneKey, Column] = {}
        self.of_block = [self._trunk] * len(outline.order)
        self._stack_blocks()
        self._next_row = self._find_next_rows()
        self.of_edge = self._assign_lanes(graph.edges)
        """The axis on which each edge passes rows; None for an edge into the next row."""
        self.frames = self._frame_regions(graph)
        self.reach = self._pack(sizes)
        """How far the whole graph extends to the left and to the right of x = 0."""

    def _stack_blocks(self) -> None:
        outline = self._outline
        for owner in outline.order:
            host = self.of_block[owner]
            for tier in outline.tiers[owner]:
                middle = _middle([outline.weight[block] for block in tier]) if tier[1:] else 0
                row = self._row[tier[0]]
                for place, block in enumerate(tier):
                    column = host
                    if place != middle:
                        column = Column(host, owner, LEFT if place < middle else RIGHT, row, row)
                        self._attach(column, row, abs(place - middle))
                    column.blocks.append(block)
                    self.of_block[block] = column

    def _attach(self, column: Column, row: float, distance: float = 0) -> None:
        self.of_block[column.owner].guests.append(
            ((-self._row[column.owner], row, distance), column)
        )
        self._all.append(column)

    def _find_next_rows(self) -> dict[int, int]:
        """The row of the block below each one in its column."""
        next_row: dict[int, int] = {}
        for column in self._all:
            column.blocks.sort(key=self._row.__getitem__)
            rows = [self._row[block] for block in column.blocks]
            next_row.update(zip(column.blocks, rows[1:], strict=False))
            column.bottom = max(rows, default=0)
        return next_row

    def _assign_lanes(self, edges: Sequence[Edge]) -> list[Column | None]:
        lanes: list[Column | None] = [None] * len(edges)
        dropping = []
        for index, edge in enumerate(edges):
            source, target = edge.source, edge.target
            start, end = self._row[source], self._row[target]
            if end <= start:
                owner = self._outline.common_ancestor(source, target)
                lanes[index] = self._shared_lane(_LaneKey(target, owner, LEFT, True), end, start)
            elif end > start + 1:
                way = self._way_down(source, target)
                if self._may_drop(source, way.owner, end):
                    dropping.append((index, source, way))
                else:
                    lanes[index] = self._shared_lane(way, start + 1, end - 1)
        dropped_to: dict[int, int] = {}
        for index, source, way in dropping:
            column, target = self.of_block[source], way.target
            joins_others = way in self._lanes and column is not self.of_block[way.owner]
            if joins_others or dropped_to.setdefault(source, target) != target:
                lanes[index] = self._shared_lane(way, self._row[source] + 1, self._row[target] - 1)
            else:
                column.bottom = max(column.bottom, self._row[target] - 1)
                lanes[index] = column
        for lane in self._lanes.values():
            self._attach(lane, lane.bottom + 0.5)
        return lanes

    def _way_down(self, source: int, target: int) -> _LaneKey:
        """Beside the column of the block above both ends, on the side where the source is."""
        owner = self._outline.common_ancestor(source, target)
        side, column = RIGHT, self.of_block[source]
        while column is not self.of_block[owner] and column.host:
            side, column = column.side, column.host
        return _LaneKey(target, owner, side, False)

    def _may_drop(self, source: int, owner: int, end: int) -> bool:
        """Whether an edge can go straight down its source's column without widening others."""
        if source in self._next_row:
            return self._next_row[source] >= end
        column = self.of_block[source]
        while column.host and column is not self.of_block[owner] and column.owner != owner:
            if column.owner in self._next_row:
                return False
            column = column.host
        return True

    def _shared_lane(self, key: _LaneKey, top: int, bottom: int) -> Column:
        lane = self._lanes.get(key)
        if lane is None:
            host = self.of_block[key.owner]
            lane = self._lanes[key] = Column(host, key.owner, key.side, top, bottom)
        lane.top, lane.bottom = min(lane.top, top), max(lane.bottom, bottom)
        return lane

    def _frame_regions(self, graph: Graph) -> list[Frame]:
        """Every region must hold a block, itself or through the regions inside it."""
        spans: dict[int, tuple[int, int, int]] = {}

        def include(region: int, owner: int, top: int, bottom: int) -> None:
            if region in spans:
                known, known_top, known_bottom = spans[region]
                owner = self._outline.common_ancestor(known, owner)
                top, bottom = min(top, known_top), max(bottom, known_bottom)
            spans[region] = owner, top, bottom

        for index, block in enumerate(graph.blocks):
            if block.region != NO_REGION:
                include(block.region, index, self._row[index], self._row[index])
        frames = []
        for region in reversed(range(len(graph.regions))):
            owner, top, bottom = spans[region]
            if graph.regions[region].parent != NO_REGION:
                include(graph.regions[region].parent, owner, top, bottom)
            frame = Frame(self.of_block[owner], top, bottom)
            frame.column.guests.append(((-self._row[owner], bottom + 0.75, 0), frame))
            frames.append(frame)
        return frames[::-1]

    def _pack(self, sizes: Sequence[Size]) -> tuple[int, int]:
        outlines: dict[Column, dict[int, Skyline]] = {}
        for column in reversed(self._all):
            if not column.blocks and column.host:
                continue
            own = Skyline(LANE_CLEARANCE)
            for block in column.blocks:
                row = self._row[block]
                own.level(row, row + 1, (sizes[block][0] + 1) // 2 + BLOCK_CLEARANCE)
            sides = outlines[column] = {LEFT: own, RIGHT: own.copy()}
            for _, guest in sorted(column.guests, key=itemgetter(0)):
                if isinstance(guest, Frame):
                    _pack_frame(guest, sides)
                elif guest.blocks:
                    _pack_column(guest, outlines.pop(guest), sides[guest.side])
                else:
                    _pack_lane(guest, sides[guest.side])
                column.bottom = max(column.bottom, guest.bottom)
        for column in self._all:
            column.x += column.host.x if column.host else 0
        rows = (0, self._trunk.bottom + 1)
        trunk = outlines[self._trunk]
        return trunk[LEFT].highest(*rows), trunk[RIGHT].highest(*rows)


def _middle(weights: list[int]) -> float:
    """The place in a tier that stays on the axis; between two places if none does.

    An arm that holds most of the blocks stays, so that a ladder of branches does not drift
    sideways and columns nest only logarithmically deep.
    """
    heaviest = max(weights)
    if 3 * heaviest > 2 * sum(weights):
        return weights.index(heaviest)
    return (len(weights) - 1) / 2


def _pack_lane(lane: Column, against: Skyline) -> None:
    distance = against.highest(lane.top, lane.bottom + 1) + LANE_CLEARANCE
    against.level(lane.top, lane.bottom + 1, distance + LANE_CLEARANCE)
    lane.x = distance * lane.side


def _pack_column(column: Column, sides: dict[int, Skyline], against: Skyline) -> None:
    rows = (column.top, column.bottom + 1)
    distance = max(
        against.highest(start, end) + reach
        for start, end, reach in sides[-column.side].steps(*rows)
    )
    for start, end, reach in sides[column.side].steps(*rows):
        against.level(start, end, distance + reach)
    column.x = distance * column.side


def _pack_frame(frame: Frame, sides: dict[int, Skyline]) -> None:
    rows = (frame.top, frame.bottom + 1)
    frame.left = sides[LEFT].highest(*rows) + FRAME_CLEARANCE
    frame.right = sides[RIGHT].highest(*rows) + FRAME_CLEARANCE
    sides[LEFT].level(*rows, frame.left + FRAME_CLEARANCE)
    sides[RIGHT].level(*rows, frame.right + FRAME_CLEARANCE)
