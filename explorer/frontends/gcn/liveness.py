"""Which registers are still to be read, and for scalar pairs in which view.

With this the lifter keeps lane masks and pointers whole, and leaves out flags that nothing reads.
"""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush

from explorer.frontends.gcn.accesses import NO_ACCESSES, PAIRS, Accesses, pair_bit
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.flow import Block, Flow, Site
from explorer.frontends.gcn.operands import EXEC

_EVEN = int("01" * (PAIRS // 2), 2)
_EXEC_PAIR = pair_bit(EXEC)

Step = Callable[[int, Accesses], int]
"""What is live before an instruction, given what is live after it."""


def scalar_step(live: int, accesses: Accesses) -> int:
    reads, writes = accesses
    live |= _EXEC_PAIR
    if writes:
        touched = (writes | writes >> 1) & _EVEN
        # Writing one word of a live pair rebuilds the pair, which reads the other word.
        live = (live | (live >> PAIRS & touched) * 3) & ~(writes | touched << PAIRS)
    return live | reads


def vector_step(live: int, accesses: Accesses) -> int:
    return live & ~accesses.writes | accesses.reads


class Liveness:
    def __init__(self, flow: Flow, accesses: Callable[[Instruction], Accesses], step: Step) -> None:
        self._step = step
        known: dict[int, Accesses] = {}
        self.accesses: dict[Site, list[Accesses]] = {
            block.site: [
                known.get(it.bits) or known.setdefault(it.bits, accesses(it))
                for it in block.instructions
            ]
            for block in flow.blocks
        }
        """For each block, those of each instruction."""
        self.at_start = dict.fromkeys(self.accesses, 0)
        self.after: dict[Site, list[int]] = {}
        """For each block, what is live after each instruction."""
        self._solve(flow.blocks)

    def _through(self, block: Block) -> int:
        """Work a block out from its successors, and give what is live at its start."""
        live, step, masks = 0, self._step, []
        for successor in block.successors:
            live |= self.at_start[successor]
        for accesses in reversed(self.accesses[block.site]):
            masks.append(live)
            if accesses is not NO_ACCESSES:
                live = step(live, accesses)
        self.after[block.site] = masks[::-1]
        return live

    def _solve(self, blocks: Sequence[Block]) -> None:
        predecessors: dict[Site, list[int]] = {block.site: [] for block in blocks}
        for index, block in enumerate(blocks):
            for successor in block.successors:
                predecessors[successor].append(index)
        # A heap of negated indices always takes the latest block first.
        pending = list(range(1 - len(blocks), 1))
        queued = set(range(len(blocks)))
        while pending:
            index = -heappop(pending)
            queued.remove(index)
            site, live = blocks[index].site, self._through(blocks[index])
            if live != self.at_start[site]:
                self.at_start[site] = live
                for earlier in set(predecessors[site]) - queued:
                    queued.add(earlier)
                    heappush(pending, -earlier)
