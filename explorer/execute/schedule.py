"""The order in which diverged lanes run, which decides where they meet again.

The waiting lanes that are earliest in the order run next. Loops are contiguous in it and a loop's
next iteration comes after all of its body, so lanes meet at every join and after every loop.
"""

from typing import TypeAlias

from explorer.backends.structure.partition import Partition
from explorer.ir.flow import Flow
from explorer.ir.opcodes import BRANCH
from explorer.ir.operands import Const
from explorer.ir.program import Inst, Program

Turn: TypeAlias = tuple[int, ...]


def target_of(end: Inst, selector: int) -> int:
    """Where a branch or a switch goes."""
    if end.op is BRANCH:
        return end.targets[0 if selector else 1]
    cases = dict(zip(end.args[1:], end.targets[1:], strict=True))
    return cases.get(Const(selector), end.targets[0])


class Schedule:
    """Where the graph leaves a choice, the lower guest address goes first.

    `backwards` gives another order that is as right: the higher address goes first, and an edge
    that a constant branch never takes makes no loop.
    """

    def __init__(self, program: Program, backwards: bool = False) -> None:
        blocks = program.blocks

        def place(block: int) -> tuple[int, int]:
            return blocks[block].address or 0, block

        def successors(end: Inst) -> list[int]:
            if backwards and end.args and isinstance(end.args[0], Const):
                return [target_of(end, end.args[0].bits)]
            return sorted(end.targets, key=place, reverse=backwards)

        flow = Flow({id: successors(block.terminator) for id, block in blocks.items()})
        self._rank = flow.rank
        self._headers = {
            to for at in flow.order for to in flow.successors[at] if self.repeats(at, to)
        }
        enclosing = _enclosing_loops(flow)
        self._turns: dict[int, Turn] = {}
        for block in flow.order:
            outer = self._turns[enclosing[block]] if block in enclosing else ()
            self._turns[block] = (*outer, self._rank[block])

    def in_loop(self, block: int) -> bool:
        return len(self._turns.get(block, ())) > 1 or block in self._headers

    def repeats(self, source: int, target: int) -> bool:
        return self._rank[target] <= self._rank[source]

    def turn(self, source: int | None, target: int) -> Turn:
        if source is not None and self.repeats(source, target):
            return *self._turns[target], len(self._rank)
        return self._turns[target]


def _enclosing_loops(flow: Flow) -> dict[int, int]:
    """The header of the innermost loop around each block; for a header, of the next loop out."""
    rank, predecessors = flow.rank, flow.predecessors
    enclosing: dict[int, int] = {}
    collapsed = Partition()
    entries = {block: [p for p in predecessors[block] if p in rank] for block in flow.order}
    for header in reversed(flow.order):
        pending, entries[header] = entries[header], []
        while pending:
            block = pending.pop()
            if rank[block] < rank[header]:
                entries[header].append(block)
            elif (block := collapsed.find(block)) != header:
                enclosing[block] = header
                collapsed.join(header, block)
                pending += entries[block]
    return enclosing
