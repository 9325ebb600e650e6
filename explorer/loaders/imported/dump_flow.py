"""How the blocks of an emulator's IR text end. The text itself prints no branches."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from explorer.loaders.binary import Malformed
from explorer.loaders.imported.dump_syntax import DumpBlock

_NODE = re.compile(r"(\w+):?(.*)")
_NUMBER = re.compile(r"[$%](\d{1,9})", re.ASCII)
_NUMBER_COUNTS = {
    "Block": 1, "If": 3, "EndIf": 1, "Loop": 3, "Repeat": 3, "Break": 3, "Return": 0,
    "Unreachable": 0,
}  # fmt: skip


class Ending(NamedTuple):
    targets: tuple[int, ...] = ()
    condition: int | None = None
    """The value that chooses the first of two targets; None if that is not known."""
    returns: bool = True


def from_syntax_list(text: str) -> dict[int, Ending]:
    """Each node ends the block that was named before it."""
    endings = {}
    for (kind, block), (following, numbers) in pairwise([*_nodes(text), ("Return", [])]):
        if kind != "Block":
            continue
        if following in ("If", "Repeat", "Break"):
            endings[block[0]] = Ending(tuple(numbers[1:]), numbers[0])
        else:
            endings[block[0]] = Ending(tuple(numbers[:1]), returns=following != "Unreachable")
    return endings


def from_predecessors(blocks: Mapping[int, DumpBlock]) -> dict[int, Ending]:
    return _endings(blocks, [(p, id) for id, b in blocks.items() for p in b.predecessors or ()])


def from_order(blocks: Mapping[int, DumpBlock]) -> dict[int, Ending]:
    """Blocks are printed in the order of structured code, so each reaches the next unless it
    returns. Phis tell of more edges. Any other condition is taken for the shortest `if`."""
    edges = [(source, id) for id, b in blocks.items() for ln in b.lines for source in ln.sources]
    jumping = {source for source, target in edges if target != source + 1}
    joins = {target for _, target in edges}
    loops = {target: source for source, target in edges if target <= source}
    headers, latches = loops.keys(), set(loops.values())
    open_conditions: list[list[int]] = [[]]
    for id, following in pairwise(blocks):
        opcodes = {line.opcode for line in blocks[id].lines}
        if id in headers:
            open_conditions.append([])
        if id in latches and len(open_conditions) > 1:
            open_conditions.pop()
        if "ConditionRef" in opcodes:
            open_conditions[-1] += [] if id in jumping else [id]
        elif following not in joins and open_conditions[-1]:
            edges.append((open_conditions[-1].pop(), following))
        if following not in joins and "Epilogue" not in opcodes:
            edges.append((id, following))
    return _endings(blocks, edges)


def _endings(blocks: Mapping[int, DumpBlock], edges: list[tuple[int, int]]) -> dict[int, Ending]:
    targets: dict[int, list[int]] = {id: [] for id in blocks}
    for source, target in sorted(set(edges)):
        if source not in blocks:
            raise Malformed(f"block {target} refers to block {source}, which is not there")
        targets[source].append(target)
    return {id: Ending(tuple(each)) for id, each in targets.items()}


def _nodes(text: str) -> Iterator[tuple[str, list[int]]]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        node = _NODE.fullmatch(line)
        numbers = list(map(int, _NUMBER.findall(line)))
        if node and _NUMBER_COUNTS.get(node[1]) == len(numbers):
            yield node[1], numbers
        elif line:
            raise Malformed(f"line {number} of the syntax list is not a node: {line[:40]!r}")
