"""Hangs every block under another, and gives it a row."""

from itertools import groupby

from explorer.graph.loops import Loops, with_regions
from explorer.graph.model import NO_REGION, Graph

ROOT = -1
"""Stands above the entry and above each group of blocks that the entry does not reach."""


class _Nesting:
    def __init__(self, graph: Graph, order: list[int]) -> None:
        self._innermost = [block.region for block in graph.blocks]
        self._outer = [region.parent for region in graph.regions]
        self._depth = {NO_REGION: 0}
        for region, outer in enumerate(self._outer):
            self._depth[region] = self._depth[outer] + 1
        self._header = {NO_REGION: ROOT}
        for block in order:
            region = self._innermost[block]
            while region not in self._header:
                self._header[region], region = block, self._outer[region]

    def left_between(self, source: int, target: int) -> list[int]:
        """The first block of each region that holds `source` but not `target`, inner ones first."""
        headers = []
        inside, other = self._innermost[source], self._innermost[target]
        while inside != other:
            if self._depth[inside] >= self._depth[other]:
                headers.append(self._header[inside])
                inside = self._outer[inside]
            else:
                other = self._outer[other]
        return headers


class Outline:
    """The dominator tree, except that what follows a loop or region hangs under its first block.

    A block's children form tiers. Those of one tier stand side by side, below everything in the
    tiers before: first the arms of a branch, then where they meet, and last a loop's exits.
    Lists have one entry more than there are blocks, so that `ROOT` indexes the last.
    """

    def __init__(self, graph: Graph) -> None:
        loops = Loops(graph)
        slots = len(graph.blocks) + 1
        self.order = [ROOT, *loops.order]
        self.parent = [ROOT] * slots
        self.tiers: list[list[list[int]]] = [[] for _ in range(slots)]
        self.weight = [1] * slots
        """The number of blocks in each subtree."""
        self.row = [-1] * slots
        self._depth = [0] * slots
        self._skip = [ROOT] * slots
        self._tier_rank = [0] * slots
        self._nesting = _Nesting(with_regions(graph, loops), loops.order)
        for position, block in enumerate(loops.order):
            self._hang(block, loops.predecessors[block], position)
        self._group_tiers(graph)
        self._assign_rows()

    def common_ancestor(self, one: int, other: int) -> int:
        if self._depth[one] > self._depth[other]:
            one, other = other, one
        other = self._ancestor_at(other, self._depth[one])
        while one != other:
            step = self.parent if self._skip[one] == self._skip[other] else self._skip
            one, other = step[one], step[other]
        return one

    def _ancestor_at(self, block: int, wanted: int) -> int:
        depth, skip = self._depth, self._skip
        while depth[block] > wanted:
            block = skip[block] if depth[skip[block]] >= wanted else self.parent[block]
        return block

    def _hang(self, block: int, sources: list[int], position: int) -> None:
        if not sources:
            self._link(block, ROOT)
            self._tier_rank[block] = position
            return
        parent = sources[0]
        for source in sources:
            if source != parent:
                parent = self.common_ancestor(parent, source)
            if left := self._nesting.left_between(source, block):
                parent = self.common_ancestor(parent, left[-1])
        self._link(block, parent)
        rank = len(self.order) * len(self._nesting.left_between(parent, block))
        for source in sources:
            if source != parent:
                sibling = self._ancestor_at(source, self._depth[block])
                rank = max(rank, self._tier_rank[sibling] + 1)
        self._tier_rank[block] = rank

    def _link(self, block: int, parent: int) -> None:
        """Skips double in length, so any ancestor is a logarithmic number of steps away."""
        depth, skip = self._depth, self._skip
        self.parent[block] = parent
        depth[block] = depth[parent] + 1
        above = skip[parent]
        doubles = depth[parent] - depth[above] == depth[above] - depth[skip[above]]
        skip[block] = skip[above] if doubles else parent

    def _group_tiers(self, graph: Graph) -> None:
        by_first_edge = dict.fromkeys([edge.target for edge in graph.edges] + self.order[1:])
        rank = self._tier_rank.__getitem__
        for _, blocks in groupby(sorted(by_first_edge, key=rank), key=rank):
            tiers: dict[int, list[int]] = {}
            for block in blocks:
                tiers.setdefault(self.parent[block], []).append(block)
            for parent, tier in tiers.items():
                self.tiers[parent].append(tier)

    def _assign_rows(self) -> None:
        height = [1] * len(self.order)
        below_parent = [0] * len(self.order)
        for block in reversed(self.order):
            for tier in self.tiers[block]:
                top = height[block]
                for child in tier:
                    below_parent[child] = top
                    height[block] = max(height[block], top + height[child])
                    self.weight[block] += self.weight[child]
        for block in self.order[1:]:
            self.row[block] = self.row[self.parent[block]] + below_parent[block]
