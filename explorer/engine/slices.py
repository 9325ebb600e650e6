"""Definitions, uses and slices, in programs with registers as well as in SSA form."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property

from explorer.ir.flow import closure
from explorer.ir.operands import Operand, Register, Value
from explorer.ir.program import Inst, Program

_Point = tuple[int, int]
"""A block and a position in it."""
_Seen = set[tuple[Register, int, int]]


class DataFlow:
    """A register's read is joined to every write that can reach it."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def definitions(self, inst: Inst, operand: Operand) -> list[Inst]:
        return list(self._definitions(inst, operand, set()))

    def uses(self, inst: Inst) -> list[Inst]:
        return list(dict.fromkeys(self._uses(inst, set())))

    def backward(self, seeds: Iterable[Inst]) -> list[Inst]:
        """The seeds and everything whose value flows into them."""
        seen: _Seen = set()
        return closure(
            seeds, lambda inst: (d for arg in inst.args for d in self._definitions(inst, arg, seen))
        )

    def forward(self, seeds: Iterable[Inst]) -> list[Inst]:
        """The seeds and everything that their values flow into."""
        seen: _Seen = set()
        return closure(seeds, lambda inst: self._uses(inst, seen))

    @cached_property
    def _points(self) -> dict[Value, _Point]:
        blocks = self._program.blocks.values()
        return {inst.id: (block.id, n) for block in blocks for n, inst in enumerate(block.insts)}

    @cached_property
    def _mentions(self) -> dict[tuple[Register, int], list[Inst]]:
        """The instructions of each block that read or write each register."""
        mentions: dict[tuple[Register, int], list[Inst]] = {}
        for inst in self._program:
            for operand in {*inst.args, inst.dest}:
                if isinstance(operand, Register):
                    mentions.setdefault((operand, inst.block), []).append(inst)
        return mentions

    def _definitions(self, inst: Inst, operand: Operand, seen: _Seen) -> Iterator[Inst]:
        if isinstance(operand, Register):
            reached = self._walk(inst, operand, seen, forward=False)
            yield from (each for each in reached if each.dest is operand)
        elif isinstance(operand, Value) and operand in self._program.definitions:
            yield self._program.definitions[operand]

    def _uses(self, inst: Inst, seen: _Seen) -> Iterator[Inst]:
        yield from self._program.users(inst.id)
        if inst.dest:
            reached = self._walk(inst, inst.dest, seen, forward=True)
            yield from (each for each in reached if inst.dest in each.args)

    def _walk(self, start: Inst, register: Register, seen: _Seen, forward: bool) -> Iterator[Inst]:
        """The mentions of a register along every path from an instruction, up to a write.

        Nothing in `seen` is passed twice, which keeps a whole slice linear for each register.
        """
        flow, points = self._program.flow, self._points
        neighbours = flow.successors if forward else flow.predecessors
        pending: list[tuple[int, Inst | None]] = [(start.block, start)]
        while pending:
            block, origin = pending.pop()
            mentions = self._mentions.get((register, block), [])
            order = range(len(mentions))
            if origin:
                at = bisect_left(mentions, points[origin.id], key=lambda inst: points[inst.id])
                order = order[at + 1 :] if forward else order[:at]
            for index in order if forward else reversed(order):
                if (register, block, index) in seen:
                    break
                seen.add((register, block, index))
                yield mentions[index]
                if mentions[index].dest is register:
                    break
            else:
                fresh = [each for each in neighbours[block] if (register, each, -1) not in seen]
                seen.update((register, each, -1) for each in fresh)
                pending += ((each, None) for each in fresh)
