"""Draws the edges with right angles, and so learns how far apart the rows must be."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter

from explorer.graph.geometry import Layout, Point, Rect, Size
from explorer.graph.layered.channels import Channels, Run, Stage
from explorer.graph.layered.columns import Columns
from explorer.graph.layered.ports import EXIT_INSET, entry_ports, exit_ports
from explorer.graph.metrics import BADGE_HEIGHT, REGION_TITLE_HEIGHT, badge_width
from explorer.graph.model import Graph

MARGIN = 16
STUB = 12
BADGE_GAP = 4

_Bend = tuple[Run | None, int, int]
"""The run that takes an edge sideways in a channel, and the x that it goes from and to."""


def route(graph: Graph, sizes: Sequence[Size], rows: list[int], columns: Columns) -> Layout:
    badges = [badge_width(edge) for edge in graph.edges]
    channels = Channels()
    bends = _plan_bends(graph, sizes, rows, columns, badges, channels)
    frames = []
    for frame in columns.frames:
        sides = frame.column.x - frame.left, frame.column.x + frame.right
        opening = channels.add(frame.top, Stage.OPEN_REGION, *sides, REGION_TITLE_HEIGHT + 4)
        frames.append((sides, opening, channels.add(frame.bottom + 1, Stage.CLOSE_REGION, *sides)))

    heights = [height for _, height in sizes]
    for edge, badge in zip(graph.edges, badges, strict=True):
        if badge:
            heights[edge.source] = sizes[edge.source][1] + BADGE_HEIGHT
    tops, bottom = _stack_rows(rows, heights, channels)

    blocks = []
    for (width, height), row, column in zip(sizes, rows, columns.of_block, strict=False):
        left = column.x - width // 2
        blocks.append(Rect(left, tops[row], left + width, tops[row] + height))
    routes = [
        _points(path, blocks[edge.source].bottom, blocks[edge.target].top)
        for edge, path in zip(graph.edges, bends, strict=True)
    ]
    left, right = columns.reach
    return Layout(
        blocks,
        routes,
        [(x, y + BADGE_GAP + BADGE_HEIGHT / 2) for x, y in map(itemgetter(0), routes)],
        [Rect(sides[0], opening.y, sides[1], closing.y) for sides, opening, closing in frames],
        Rect(-left - MARGIN, 0, right + MARGIN, bottom + MARGIN),
    )


def _plan_bends(
    graph: Graph,
    sizes: Sequence[Size],
    rows: list[int],
    columns: Columns,
    badges: list[int],
    channels: Channels,
) -> list[tuple[_Bend, ...]]:
    exits = exit_ports(graph, sizes, columns, badges)
    entries = entry_ports(graph, sizes, rows, columns, exits)

    def bend(channel: int, stage: Stage, start: int, end: int) -> _Bend:
        return channels.add_edge(channel, stage, start, end), start, end

    bends: list[tuple[_Bend, ...]] = []
    out_degree = Counter(edge.source for edge in graph.edges)
    for edge, lane, badge, start, end in zip(
        graph.edges, columns.of_edge, badges, exits, entries, strict=True
    ):
        below, above = rows[edge.source] + 1, rows[edge.target]
        if lane is None:
            if out_degree[edge.source] == 1 and not badge and abs(end - start) < EXIT_INSET:
                start = end
            bends.append((bend(below, Stage.DESCEND, start, end),))
            continue
        rises = above < below
        onto, off = (Stage.TURN_UP, Stage.TURN_DOWN) if rises else (Stage.DESCEND, Stage.DESCEND)
        bends.append((bend(below, onto, start, lane.x), bend(above, off, lane.x, end)))
    return bends


def _stack_rows(rows: list[int], heights: list[int], channels: Channels) -> tuple[list[int], int]:
    """The top of each row, and the bottom of the channel below the last."""
    row_heights = [0] * (max(rows) + 1)
    for row, height in zip(rows, heights, strict=False):
        row_heights[row] = max(row_heights[row], height)
    tops = []
    y = 0
    for row, height in enumerate(row_heights):
        tops.append(channels.settle(row, y + STUB) + STUB)
        y = tops[-1] + height
    return tops, channels.settle(len(tops), y + STUB)


def _points(bends: tuple[_Bend, ...], first_y: float, last_y: float) -> tuple[Point, ...]:
    _, first_x, _ = bends[0]
    points: list[Point] = [(first_x, first_y)]
    for run, start, end in bends:
        if run:
            points += (start, run.y), (end, run.y)
    return *points, (end, last_y)
