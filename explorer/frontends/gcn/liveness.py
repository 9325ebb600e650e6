"""Which registers are still to be read, and for scalar pairs in which view.

With this the lifter keeps lane masks and pointers whole, and leaves out flags that nothing reads.
"""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush

from explorer.frontends.gcn.accesses import PAIRS, Accesses, pair_bit
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.flow import Block, Flow, Site
from explorer.frontends.gcn.operands import EXEC

_EVEN = int("01" * (PAIRS // 2), 2)
_EXEC_PAIR = pair_bit(EXEC)

Step = Callable[[int, Accesses], int]
"""What is live before an instruction, given what is live after it."""


def scalar_step(live: int, accesses: Accesses) -> int:
    reads, writes = accesses
    if writes:
        touched = (writes | writes >> 1) & _EVEN
        # Writing one word of a live pair rebuilds the pair, which reads the other word.
        live = (live | (live >> PAIRS & touched) * 3) & ~(writes | touched << PAIRS)
    return live | reads | _EXEC_PAIR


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
        self._solve(flow.blocks)

    def along(self, block: Block) -> list[int]:
        """What is live before each instruction of a block, and at last after it."""
        live = 0
        for successor in block.successors:
            live |= self.at_start[successor]
        masks = [live]
        for accesses in reversed(self.accesses[block.site]):
            masks.append(live := self._step(live, accesses))
        return masks[::-1]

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
            site, live = blocks[index].site, self.along(blocks[index])[0]
            if live != self.at_start[site]:
                self.at_start[site] = live
                for earlier in set(predecessors[site]) - queued:
                    queued.add(earlier)
                    heappush(pending, -earlier)
