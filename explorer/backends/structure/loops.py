"""The loops of a reducible graph."""

from collections.abc import Iterator

from explorer.backends.structure.partition import Partition
from explorer.ir.flow import Flow


class Loops:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self.ways_in = {
            block: [p for p in flow.predecessors[block] if flow.rank.get(p, rank) < rank]
            for block, rank in flow.rank.items()
        }
        """The predecessors of each block, without those that go back to it."""
        self.headers: set[int] = set()
        self.around: dict[int, int] = {}
        """The header of the innermost loop around a block, a header's own loop apart."""
        collapsed = Partition()
        for header in reversed(flow.order):
            rank = flow.rank[header]
            pending = [p for p in flow.predecessors[header] if flow.rank.get(p, -1) >= rank]
            if pending:
                self.headers.add(header)
            while pending:
                block = collapsed.find(pending.pop())
                if block != header:
                    collapsed.join(header, block)
                    self.around[block] = header
                    pending += self.ways_in[block]

    def innermost(self, block: int) -> int | None:
        return block if block in self.headers else self.around.get(block)

    def in_order(self) -> Iterator[int]:
        """The blocks in reverse postorder with each loop in one piece, which `~header` ends."""
        members: dict[int | None, list[int]] = {header: [~header] for header in self.headers}
        for block in reversed(self._flow.order):
            members.setdefault(self.around.get(block), []).append(block)
        pending = members[None]
        while pending:
            yield (block := pending.pop())
            pending += members.get(block, ())
