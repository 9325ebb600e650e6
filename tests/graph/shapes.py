"""Graphs to test with, and a plain geometric check of a layout."""

import json
import random
from itertools import pairwise
from pathlib import Path

from explorer.graph.model import Block, Edge, EdgeKind, Graph, Line

SAMPLES = Path(__file__).parent / "samples"


def graph_of(pairs, count=None, lines=2):
    """Where a block has two edges, the first is true and the second false."""
    count = 1 + max(max(pair) for pair in pairs) if count is None else count
    leaving = [[] for _ in range(count)]
    for index, (source, _) in enumerate(pairs):
        leaving[source].append(index)
    kinds = {
        index: kind
        for indices in leaving
        if len(indices) == 2
        for index, kind in zip(indices, (EdgeKind.TRUE, EdgeKind.FALSE), strict=True)
    }
    blocks = tuple(
        Block(
            f"b{block}",
            f"b{block}",
            tuple(
                Line(f"IADD R{line}, R1, {block:#x}", block * 100 + line, (block * 800 + line * 8,))
                for line in range(lines)
            ),
        )
        for block in range(count)
    )
    edges = (Edge(*pair, kinds.get(index, EdgeKind.PLAIN)) for index, pair in enumerate(pairs))
    return Graph(blocks, tuple(edges), language="maxwell")


def sample(name):
    data = json.loads((SAMPLES / f"{name}.json").read_text())
    return graph_of(data["edges"], len(data["sizes"])), [tuple(size) for size in data["sizes"]]


def random_pairs(seed):
    """Mostly short forward edges, with switches, self-loops, jumps into loops and dead blocks."""
    rng = random.Random(seed)
    count = rng.randint(1, 40)
    wildness = rng.choice((0.0, 0.1, 0.5))
    pairs = []
    for source in range(count):
        for _ in range(rng.choice((0, 1, 1, 1, 2, 2, 2, 2, 2, 5))):
            near = min(count - 1, source + rng.choice((1, 1, 1, 2, 3, 6)))
            pairs.append((source, rng.randrange(count) if rng.random() < wildness else near))
    return pairs, count


def crosses(one, other):
    """Whether two rectangles (or segments, as flat rectangles) share more than a border."""
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def segments(route):
    for (x0, y0), (x1, y1) in pairwise(route):
        yield min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
