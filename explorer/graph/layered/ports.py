"""Where each edge leaves its source and reaches its target: an x on the block's border."""

from collections import Counter
from collections.abc import Sequence

from explorer.graph.geometry import Size
from explorer.graph.layered.columns import Columns
from explorer.graph.metrics import BADGE_SPACING
from explorer.graph.model import Graph

EXIT_INSET = 16
ENTRY_INSET = 22
ARROW_PITCH = 12
SIDESTEP = 5

_Wish = tuple[int, int, int]
"""A block, the x that a port of it would best have, and the width that the port takes."""


def exit_ports(
    graph: Graph, sizes: Sequence[Size], columns: Columns, badges: list[int]
) -> list[int]:
    """Each edge leaves as near as it can to where it is heading."""
    out_degree = Counter(edge.source for edge in graph.edges)
    unlabelled = [width for width, _ in sizes]
    for edge, badge in zip(graph.edges, badges, strict=True):
        unlabelled[edge.source] -= badge
    wishes = []
    for edge, lane, badge in zip(graph.edges, columns.of_edge, badges, strict=True):
        # Edges stand well apart, as far as that takes no room from their labels.
        least = min(2 * EXIT_INSET, unlabelled[edge.source] // out_degree[edge.source])
        heading = lane or columns.of_block[edge.target]
        wishes.append((edge.source, heading.x, max(badge + BADGE_SPACING, least)))
    return _spread(wishes, columns, [width // 2 for width, _ in sizes])


def entry_ports(
    graph: Graph, sizes: Sequence[Size], rows: list[int], columns: Columns, exits: list[int]
) -> list[int]:
    """Edges that approach a block along the same line, in the same direction, share an arrow."""
    approaches = [
        (edge.target, lane.x if lane else x, rows[edge.target] <= rows[edge.source])
        for edge, lane, x in zip(graph.edges, columns.of_edge, exits, strict=True)
    ]
    arrows = sorted(set(approaches))
    reaches = [max(width // 2 - ENTRY_INSET, width // 4) for width, _ in sizes]
    places = _spread([(block, x, ARROW_PITCH) for block, x, _ in arrows], columns, reaches)
    # Two edges that swap places in a channel would share a stretch, whichever turned first.
    taken = {(rows[edge.source] + 1, x) for edge, x in zip(graph.edges, exits, strict=True)}
    place_of = {
        (block, x, rises): place + SIDESTEP * (place != x and (rows[block], place) in taken)
        for (block, x, rises), place in zip(arrows, places, strict=True)
    }
    return [place_of[approach] for approach in approaches]


def _spread(wishes: list[_Wish], columns: Columns, reaches: list[int]) -> list[int]:
    """Move each block's ports until they are apart and within its reach of its axis.

    They are placed from left to right. One may start no earlier than where the one before ended,
    and no later than leaves room for the rest.
    """
    needed = [0] * len(reaches)
    for block, _, width in wishes:
        needed[block] += width
    squeeze: list[float] = []
    earliest: list[float] = []
    latest: list[float] = []
    for column, reach, total in zip(columns.of_block, reaches, needed, strict=False):
        squeeze.append(2 * reach / total if total > 2 * reach else 1)
        earliest.append(column.x - reach)
        latest.append(column.x + reach - total * squeeze[-1])
    places = [x for _, x, _ in wishes]
    for index in sorted(range(len(wishes)), key=places.__getitem__):
        block, x, width = wishes[index]
        room = width * squeeze[block]
        start = min(max(x - room / 2, earliest[block]), latest[block])
        places[index] = round(start + room / 2)
        earliest[block] = start + room
        latest[block] += room
    return places
