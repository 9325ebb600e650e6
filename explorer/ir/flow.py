"""Order, dominance and loops of a flow graph, each computed when first asked for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

Node = TypeVar("Node")


def closure(seeds: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The seeds and all that they lead to, the nearest first."""
    found = list(dict.fromkeys(seeds))
    known = set(found)
    for node in found:
        for neighbour in neighbours(node):
            if neighbour not in known:
                known.add(neighbour)
                found.append(neighbour)
    return found


class Flow:
    """The first key of `targets` is the entry. Analyses cover the blocks that it reaches."""

    def __init__(self, targets: Mapping[int, Sequence[int]]) -> None:
        self.entry = next(iter(targets))
        self.successors = {block: tuple(dict.fromkeys(to)) for block, to in targets.items()}

    @cached_property
    def predecessors(self) -> dict[int, list[int]]:
        """Each once, unreachable ones included."""
        predecessors: dict[int, list[int]] = {block: [] for block in self.successors}
        for block, successors in self.successors.items():
            for successor in successors:
                predecessors[successor].append(block)
        return predecessors

    @cached_property
    def order(self) -> list[int]:
        """Reverse postorder: a block comes after everything that dominates it."""
        postorder = []
        seen = {self.entry}
        stack = [(self.entry, reversed(self.successors[self.entry]))]
        while stack:
            block, pending = stack[-1]
            for successor in pending:
                if successor not in seen:
                    seen.add(successor)
                    stack.append((successor, reversed(self.successors[successor])))
                    break
            else:
                postorder.append(block)
                stack.pop()
        return postorder[::-1]

    @cached_property
    def rank(self) -> dict[int, int]:
        return {block: index for index, block in enumerate(self.order)}

    @cached_property
    def immediate_dominator(self) -> dict[int, int]:
        """By Cooper, Harvey and Kennedy's iteration. The entry is its own."""
        rank = self.rank
        parents = {self.entry: self.entry}
        changed = True
        while changed:
            changed = False
            for block in self.order[1:]:
                known = [each for each in self.predecessors[block] if each in parents]
                # Deepest first, so that a join of many blocks climbs the tree only once.
                known.sort(key=rank.__getitem__, reverse=True)
                common = known[0]
                for other in known[1:]:
                    while common != other:
                        if rank[common] > rank[other]:
                            common = parents[common]
                        else:
                            other = parents[other]
                if parents.get(block) != common:
                    parents[block] = common
                    changed = True
        return parents

    @cached_property
    def dominator_children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {block: [] for block in self.order}
        for block in self.order[1:]:
            children[self.immediate_dominator[block]].append(block)
        return children

    @cached_property
    def dominator_order(self) -> list[int]:
        """The dominator tree in preorder."""
        order, stack = [], [self.entry]
        while stack:
            block = stack.pop()
            order.append(block)
            stack.extend(reversed(self.dominator_children[block]))
        return order

    @cached_property
    def _subtrees(self) -> dict[int, range]:
        sizes = dict.fromkeys(self.order, 1)
        for block in reversed(self.order[1:]):
            sizes[self.immediate_dominator[block]] += sizes[block]
        return {
            block: range(index, index + sizes[block])
            for index, block in enumerate(self.dominator_order)
        }

    def dominates(self, first: int, second: int) -> bool:
        return self._subtrees[second].start in self._subtrees[first]

    @cached_property
    def frontiers(self) -> dict[int, set[int]]:
        """For each block, the joins where its dominance ends."""
        parents = self.immediate_dominator
        frontiers: dict[int, set[int]] = {block: set() for block in self.order}
        for join in self.order:
            for block in self.predecessors[join]:
                while block in parents and block != parents[join] and join not in frontiers[block]:
                    frontiers[block].add(join)
                    block = parents[block]
        return frontiers
