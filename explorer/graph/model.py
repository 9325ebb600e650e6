"""What a graph shows, apart from where it is placed and how it is painted."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

NO_REGION = -1


class Mark(StrEnum):
    NONE = ""
    ADDED = "added"
    CHANGED = "changed"
    UNREACHED = "unreached"
    FOLDED = "folded"


class EdgeKind(StrEnum):
    PLAIN = "plain"
    TRUE = "true"
    FALSE = "false"
    GUESSED = "guessed"


class Line(NamedTuple):
    text: str
    value: int | None = None
    """The id of the IR instruction on this line."""
    addresses: tuple[int, ...] = ()
    """The guest instructions that it is, or came from."""
    mark: Mark = Mark.NONE
    exec_depth: int = 0


class Block(NamedTuple):
    key: str
    """Names the same block in the graphs of other steps."""
    title: str
    lines: tuple[Line, ...] = ()
    mark: Mark = Mark.NONE
    region: int = NO_REGION
    """The innermost region around it, as an index into `Graph.regions`."""
    note: str = ""
    stands_for: tuple[str, ...] = ()
    """For a folded region: the keys of its blocks."""

    @property
    def aside(self) -> str:
        """What stands beside the title."""
        return self.note or self.mark


class Edge(NamedTuple):
    """Joins two indices into `Graph.blocks`."""

    source: int
    target: int
    kind: EdgeKind = EdgeKind.PLAIN
    label: str = ""
    back: bool = False
    """Closes a loop, whatever its kind."""
    detail: str = ""
    """What there is no room for in the label."""


class Region(NamedTuple):
    key: str
    title: str
    parent: int = NO_REGION
    is_loop: bool = True


class Graph(NamedTuple):
    """The first block is the entry, and a region comes after the one around it.

    The successors of a block are drawn from left to right in the order of its edges.
    """

    blocks: tuple[Block, ...] = ()
    edges: tuple[Edge, ...] = ()
    regions: tuple[Region, ...] = ()
    language: str = ""
    """The key of the lines' syntax in `explorer.syntax.rules.RULES`."""
    title: str = ""


class Focus(NamedTuple):
    """A set of instructions, named by IR id or by guest address."""

    values: frozenset[int] = frozenset()
    addresses: frozenset[int] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.values or self.addresses)

    def holds(self, line: Line) -> bool:
        return self.first_among([line]) is not None

    def first_among(self, lines: Iterable[Line]) -> int | None:
        return next(self.among(lines), None)

    def among(self, lines: Iterable[Line]) -> Iterator[int]:
        """Ids are exact, so addresses count only where either side has no id."""
        ids, apart = self.values, self.addresses.isdisjoint
        return (
            index
            for index, line in enumerate(lines)
            if (line.value in ids if ids and line.value is not None else not apart(line.addresses))
        )
