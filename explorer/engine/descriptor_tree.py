"""The descriptor table as a tree: from user data, through each table in memory, to the rows."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from explorer.engine.descriptors import DescriptorView

_TRANSLATORS_KINDS = ("flat_buffer", "page_table", "fault_buffer")


class Branch(NamedTuple):
    lines: str
    """What is drawn in front of the label to join it to its parent."""
    label: str
    view: DescriptorView | None
    """None for a table that only leads to others."""
    rows: tuple[int, ...]
    """The descriptor rows at and below it."""


def descriptor_tree(views: Iterable[DescriptorView]) -> list[Branch]:
    """In depth-first order."""
    roots = _Node()
    for view in views:
        node = roots
        for label in view.path[:-1]:
            node = node.children.setdefault((label, -1), _Node())
            node.rows.append(view.row)
        node.children[view.path[-1], view.row] = _Node(view)
    branches = []
    pending = roots.entries("", top=True)
    while pending:
        label, node, lines, indent = pending.pop()
        branches.append(Branch(lines, label, node.view, tuple(node.rows)))
        pending += node.entries(indent)
    return branches


class _Node:
    def __init__(self, view: DescriptorView | None = None) -> None:
        self.view = view
        self.rows = [view.row] if view else []
        self.children: dict[tuple[str, int], _Node] = {}

    def entries(self, indent: str, top: bool = False) -> list[tuple[str, "_Node", str, str]]:
        """The children, last first, each with its own lines and the indent of its children."""
        ordered = sorted(self.children, key=self._order, reverse=True)
        entries = []
        for place, key in enumerate(ordered):
            own, below = ("", "") if top else ("├ ", "│ ") if place else ("└ ", "  ")
            entries.append((key[0], self.children[key], indent + own, indent + below))
        return entries

    def _order(self, key: tuple[str, int]) -> tuple[bool, str, int]:
        """The translator's own rows come after the guest's."""
        view = self.children[key].view
        is_own = view is not None and view.descriptor.kind in _TRANSLATORS_KINDS
        return is_own, "" if is_own else _by_number(key[0]), key[1]


def _by_number(label: str) -> str:
    """Sorts +0x20 before +0x100."""
    return re.sub(r"0x[\da-f]+|\d+", lambda number: number[0].removeprefix("0x").zfill(16), label)
