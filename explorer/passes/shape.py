"""Loops, liveness and control dependence of a flow graph."""

from functools import cached_property

from explorer.ir.flow import Flow
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Program

EXIT = -1
"""Stands for a block that follows every end of the program."""


class Shape:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.flow = flow = program.flow
        self.latches: dict[int, list[int]] = {}
        """For each loop's header, the blocks that go back to it."""
        for block in flow.order:
            for target in flow.successors[block]:
                if flow.rank[target] <= flow.rank[block] and flow.dominates(target, block):
                    self.latches.setdefault(target, []).append(block)
        self.outer = self._find_loops()
        """The header of the innermost loop around a block, other than one that it heads."""
        self.order = self._nested_order()
        """Forward edges go forward in this order, and each loop's blocks stand together."""
        self.position = {block: index for index, block in enumerate(self.order)}
        self.last: dict[int, int] = {}
        """The last block of each loop."""
        for block in reversed(self.order):
            if block in self.latches:
                self.last.setdefault(block, block)
            if block in self.outer:
                self.last.setdefault(self.outer[block], self.last.get(block, block))
        self.ending: dict[int, list[int]] = {}
        """The loops that end with a block, innermost first."""
        for header in sorted(self.latches, key=self.position.__getitem__, reverse=True):
            self.ending.setdefault(self.last[header], []).append(header)

    def goes_back(self, source: int, target: int) -> bool:
        return self.position[target] <= self.position[source]

    def loop_of(self, block: int) -> int | None:
        """The header of the innermost loop that a block is in."""
        return block if block in self.latches else self.outer.get(block)

    def is_inside(self, block: int, header: int) -> bool:
        position = self.position
        return (
            header in self.last
            and position[header] <= position[block] <= position[self.last[header]]
        )

    def only_skips(self, block: int, taken: int, other: int) -> bool:
        """Whether every loop still ends if a block's branch always goes the one way."""
        if (header := self.loop_of(block)) is None:
            return True
        stays = self.is_inside(other, header) and not self.goes_back(block, taken)
        return stays and other in self.flow.frontiers[taken]

    def _find_loops(self) -> dict[int, int]:
        """Inner loops come first, and from then on their headers stand for them."""
        flow = self.flow
        outer: dict[int, int] = {}
        absorbed: dict[int, int] = {}
        for header in sorted(self.latches, key=flow.rank.__getitem__, reverse=True):
            pending = list(self.latches[header])
            while pending:
                block, passed = pending.pop(), []
                while block in absorbed:
                    passed.append(block)
                    block = absorbed[block]
                absorbed.update(dict.fromkeys(passed, block))
                if block != header and block in flow.rank:
                    outer[block] = absorbed[block] = header
                    pending += flow.predecessors[block]
        return outer

    def _nested_order(self) -> list[int]:
        members: dict[int | None, list[int]] = {}
        for block in reversed(self.flow.order):
            members.setdefault(self.outer.get(block), []).append(block)
        order, pending = [], members[None]
        while pending:
            order.append(pending.pop())
            pending += members.get(order[-1], ())
        return order

    @cached_property
    def live(self) -> dict[int, set[Operand]]:
        """The operands that may still be read once a block's phis have their values."""
        live: dict[int, set[Operand]] = {}
        defined: dict[int, set[Operand]] = {}
        merged: dict[int, set[Operand]] = {}
        handed_on: dict[int, set[Operand]] = {block: set() for block in self.program.blocks}
        for id in self.order:
            block = self.program.blocks[id]
            phis = block.phis
            rest = block.insts[len(phis) :]
            merged[id], defined[id] = {phi.id for phi in phis}, {inst.id for inst in rest}
            live[id] = {operand for inst in rest for operand in inst.args} - defined[id]
            for phi in phis:
                for source, operand in zip(phi.targets, phi.args, strict=True):
                    handed_on[source].add(operand)
        for id in self.order:
            read = live[id] | handed_on[id] - defined[id]
            live[id] = {operand for operand in read if type(operand) is Value}
        pending = dict.fromkeys(self.order)
        while pending:
            id, _ = pending.popitem()
            entering = live[id] - merged[id]
            for source in self.flow.predecessors[id]:
                if source in live and (gained := entering - live[source] - defined[source]):
                    live[source] |= gained
                    pending[source] = None
        return live

    @cached_property
    def deciders(self) -> dict[int, set[int]]:
        """For each block, those whose branch decides whether it runs."""
        flow = self.flow
        ends = [block for block in self.order if not flow.successors[block]]
        reverse = {b: [p for p in flow.predecessors[b] if p in flow.rank] for b in self.order}
        backward = Flow({EXIT: ends, **reverse})
        if endless := [block for block in self.order if block not in backward.rank]:
            backward = Flow({EXIT: ends + endless, **reverse})
        return backward.frontiers
