"""Loops, liveness and control dependence: what the mask passes need to know of a flow graph."""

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
        self.loops: dict[int, tuple[int, ...]] = dict.fromkeys(flow.order, ())
        """The headers of the loops that each block is in, outermost first."""
        for header in sorted(self.latches, key=flow.rank.__getitem__):
            for block in self._body(header):
                self.loops[block] += (header,)
        self.order = sorted(flow.order, key=self._nesting)
        """Forward edges go forward in this order, and each loop's blocks stand together."""
        self.position = {block: index for index, block in enumerate(self.order)}
        self.last = {header: block for block in self.order for header in self.loops[block]}
        """The last block of each loop."""

    def goes_back(self, source: int, target: int) -> bool:
        return self.position[target] <= self.position[source]

    def only_skips(self, block: int, taken: int, other: int) -> bool:
        """Whether every loop still ends if a block's branch always goes the one way."""
        if not self.loops[block]:
            return True
        stays = self.loops[block][-1] in self.loops[other] and not self.goes_back(block, taken)
        return stays and other in self.flow.frontiers[taken]

    def _body(self, header: int) -> set[int]:
        body, pending = {header}, list(self.latches[header])
        while pending:
            if (block := pending.pop()) not in body and block in self.flow.rank:
                body.add(block)
                pending += self.flow.predecessors[block]
        return body

    def _nesting(self, block: int) -> list[int]:
        return [self.flow.rank[each] for each in (*self.loops[block], block)]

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
