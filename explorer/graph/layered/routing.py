"""Draws the edges with right angles, and so learns how far apart the rows must be."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from explorer.graph.geometry import Layout, Point, Rect, Size
from explorer.graph.layered.channels import Channels, Run, Stage
from explorer.graph.layered.columns import Columns
from explorer.graph.metrics import BADGE_HEIGHT, REGION_TITLE_HEIGHT, badge_width
from explorer.graph.model import Graph

MARGIN = 16
STUB = 12
BADGE_GAP = 4
EXIT_INSET = 16
ENTRY_INSET = 28
PORT_PITCH = 12


class _Bend(NamedTuple):
    run: Run | None
    start: int
    end: int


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
        [(x, y + BADGE_GAP + BADGE_HEIGHT / 2) for (x, y), *_ in routes],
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
    exits = _exit_ports(graph, sizes, columns, badges)
    approaches = [
        (lane.x if lane else x, rows[edge.target] <= rows[edge.source])
        for edge, lane, x in zip(graph.edges, columns.of_edge, exits, strict=True)
    ]
    entries = _entry_ports(graph, sizes, columns, approaches)

    def bend(channel: int, stage: Stage, start: int, end: int) -> _Bend:
        return _Bend(channels.add_edge(channel, stage, start, end), start, end)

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


def _exit_ports(
    graph: Graph, sizes: Sequence[Size], columns: Columns, badges: list[int]
) -> list[int]:
    """Each edge leaves as near as it can to where it is heading."""
    heading: list[list[tuple[int, int]]] = [[] for _ in graph.blocks]
    for index, (edge, lane) in enumerate(zip(graph.edges, columns.of_edge, strict=True)):
        heading[edge.source].append(((lane or columns.of_block[edge.target]).x, index))
    ports = [0] * len(graph.edges)
    for edges, (width, _), column in zip(heading, sizes, columns.of_block, strict=False):
        edges.sort()
        wanted = [(x, max(badges[index] + 8, 2 * EXIT_INSET)) for x, index in edges]
        for (_, index), x in zip(edges, _spread(wanted, column.x, width // 2), strict=True):
            ports[index] = x
    return ports


def _entry_ports(
    graph: Graph, sizes: Sequence[Size], columns: Columns, approaches: list[tuple[int, bool]]
) -> list[int]:
    """An approach is an x and whether the edge rises there. Edges with the same share an arrow."""
    arriving: list[dict[tuple[int, bool], int]] = [{} for _ in graph.blocks]
    for edge, key in zip(graph.edges, approaches, strict=True):
        arriving[edge.target][key] = 0
    for ports, (width, _), column in zip(arriving, sizes, columns.of_block, strict=False):
        ordered = sorted(ports)
        reach = max(width // 2 - ENTRY_INSET + PORT_PITCH // 2, width // 4)
        wanted = [(x, PORT_PITCH) for x, _ in ordered]
        ports.update(zip(ordered, _spread(wanted, column.x, reach), strict=True))
    return [arriving[edge.target][key] for edge, key in zip(graph.edges, approaches, strict=True)]


def _spread(wanted: list[tuple[int, int]], centre: int, reach: int) -> list[int]:
    """Move sorted (x, width) pairs until they are apart and within `reach` of `centre`."""
    if len(wanted) == 1 and wanted[0][0] == centre:
        return [centre]
    squeeze = min(1, 2 * reach / sum(width for _, width in wanted)) if wanted else 1
    halves = [width * squeeze / 2 for _, width in wanted]
    places = []
    limit: float = centre - reach
    for (x, _), half in zip(wanted, halves, strict=True):
        places.append(max(x, limit + half))
        limit = places[-1] + half
    limit = centre + reach
    for index in reversed(range(len(places))):
        places[index] = min(places[index], limit - halves[index])
        limit = places[index] - halves[index]
    return [round(x) for x in places]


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
    points: list[Point] = [(bends[0].start, first_y)]
    for run, start, end in bends:
        if run:
            points += (start, run.y), (end, run.y)
    points.append((bends[-1].end, last_y))
    return tuple(points)
