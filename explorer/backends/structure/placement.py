"""Decides where each block of a reducible graph stands in the nesting.

A block with one way in stands in that arm of its predecessor. A join follows the statement of its
immediate dominator. The code that a loop leaves for follows the loop, or ends in a break inside it.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from explorer.backends.structure.loops import Loops
from explorer.ir import opcodes as ops
from explorer.ir.op import OPCODES, Effect
from explorer.ir.program import Program

COOPERATIVE = {ops.BARRIER, *(op for op in OPCODES.values() if op.effect is Effect.LANES)}
_SHORT = 40
"""The instructions of an exit that may stay inside its loop when that saves a flag."""


class Placement:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._flow = flow = program.flow
        self._loops = loops = Loops(flow)
        self.headers, self._ways_in = loops.headers, loops.ways_in
        returns = {id for id in flow.order if program.blocks[id].insts[0].op is ops.RETURN}
        self._onward = {
            block: [each for each in flow.successors[block] if each not in returns]
            for block in flow.order
        }
        """The successors, without those that a `return` reaches from anywhere."""
        self._number = {block: index for index, block in enumerate(flow.dominator_order)}
        self.weight: dict[int, int] = {}
        """The instructions that a block dominates."""
        self._last: dict[int, int] = {}
        self._escapes: set[int] = set()
        self._measure_subtrees()

        self.after_loop: dict[int, list[int]] = {
            header: self._choose_followers(header, exits) for header, exits in self._exits().items()
        }
        outside = {block for blocks in self.after_loop.values() for block in blocks}
        self.joins: defaultdict[int, list[int]] = defaultdict(list)
        self.in_arm: set[int] = set()
        for block in flow.order[1:]:
            if block in outside:
                continue
            if len(self._ways_in[block]) == 1:
                self.in_arm.add(block)
            else:
                self.joins[flow.immediate_dominator[block]].append(block)

    def _measure_subtrees(self) -> None:
        flow, number = self._flow, self._number
        reach: dict[int, tuple[int, int]] = {}
        for block in reversed(flow.dominator_order):
            children = flow.dominator_children[block]
            self.weight[block] = len(self._program.blocks[block].insts)
            self.weight[block] += sum(self.weight[child] for child in children)
            self._last[block] = self._last[children[-1]] if children else number[block]
            reached = [number[each] for each in (block, *self._onward[block])]
            reached += [bound for child in children for bound in reach[child]]
            low, high = reach[block] = min(reached), max(reached)
            if low < number[block] or high > self._last[block]:
                self._escapes.add(block)

    def _exits(self) -> dict[int, list[int]]:
        """For each loop, the blocks that a block in it dominates and that lie just outside it."""
        flow = self._flow
        exits: dict[int, list[int]] = {}
        for block in flow.order[1:]:
            loop, left = self._loops.innermost(flow.immediate_dominator[block]), None
            while loop is not None and loop != self._loops.around.get(block):
                loop, left = self._loops.around.get(loop), loop
            if left is not None:
                exits.setdefault(left, []).append(block)
        own = {(header, block) for header, blocks in exits.items() for block in blocks}
        self._leaky = {
            loop
            for block in flow.order
            if (loop := self._loops.innermost(block)) is not None
            for target in self._onward[block]
            if loop not in (target, self._loops.around.get(target))
            and (loop, target) not in own
            and (target in self._escapes or len(self._ways_in[target]) > 1)
        }
        return exits

    def _choose_followers(self, header: int, exits: Sequence[int]) -> list[int]:
        feeders = self._feeders(exits)
        main = max(exits, key=lambda block: (len(feeders[block]), *self._claim(header, block)))
        others_escape = header in self._leaky or any(
            block in self._escapes for block in exits if block != main
        )
        followers = {
            block
            for block in exits
            if self._needs_company(block) or self._joins_deeper(header, block)
        }
        if feeders[main] or not others_escape or self.weight[main] > _SHORT:
            followers.add(main)
        for block in exits:
            if not followers.isdisjoint(feeders[block]):
                followers.add(block)
        return [block for block in exits if block in followers]

    def _claim(self, header: int, block: int) -> tuple[bool, bool, int]:
        """The code after a loop is the longest, or else that which the loop's own test leads to."""
        weight = self.weight[block]
        return weight > _SHORT, weight <= _SHORT and header in self._ways_in[block], weight

    def _joins_deeper(self, header: int, block: int) -> bool:
        """Such a join would stand in an inner loop, where the code after that cannot get to it."""
        dominator = self._flow.immediate_dominator[block]
        return len(self._ways_in[block]) > 1 and self._loops.innermost(dominator) != header

    def _feeders(self, exits: Sequence[int]) -> dict[int, set[int]]:
        """For each exit, the other exits that lead to it."""
        ordered = sorted(exits, key=self._number.__getitem__)
        starts = [self._number[block] for block in ordered]
        feeders: dict[int, set[int]] = {block: set() for block in exits}
        for block in exits:
            for source in map(self._number.__getitem__, self._ways_in[block]):
                index = bisect_right(starts, source) - 1
                if index >= 0 and source <= self._last[ordered[index]]:
                    feeders[block].add(ordered[index])
        return feeders

    def _needs_company(self, block: int) -> bool:
        """Whether the code from a block on must wait until every lane has left the loop."""
        later = bisect_right(self._cooperative, self._last[block])
        return later > bisect_right(self._cooperative, self._number[block] - 1)

    @cached_property
    def _cooperative(self) -> list[int]:
        """The numbers of the blocks whose lanes work together."""
        blocks = {inst.block for inst in self._program.having(COOPERATIVE)}
        return [number for block, number in self._number.items() if block in blocks]
