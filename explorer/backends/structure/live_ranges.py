"""Where values are live, as spans of instruction positions in each block."""

from collections.abc import Iterable
from typing import TypeAlias

from explorer.ir.operands import Operand, Value
from explorer.ir.program import Inst, Program

Span: TypeAlias = tuple[int, int]
"""From the position that writes the value up to, and without, the last one that reads it."""
LiveRange: TypeAlias = dict[int, list[Span]]

_START, _END = -1, 1 << 30


def live_ranges(program: Program, wanted: Iterable[Value]) -> dict[int, LiveRange]:
    """A phi is written at the start of its block, and reads at the ends of the predecessors."""
    written: dict[Value, tuple[int, int]] = {}
    read: dict[Operand, dict[int, int]] = {value: {} for value in wanted}
    phis: list[Inst] = []
    for block in program.blocks.values():
        id, own_phis = block.id, block.phis
        phis += own_phis
        for position, inst in enumerate(block.insts[len(own_phis) :]):
            if inst.id in read:
                written[inst.id] = id, position
            for operand in inst.args:
                if operand in read:
                    read[operand][id] = position
    for phi in phis:
        if phi.id in read:
            written[phi.id] = phi.block, _START
        for source, operand in zip(phi.targets, phi.args, strict=True):
            if operand in read:
                read[operand][source] = _END
    predecessors = program.flow.predecessors
    ranges: dict[int, LiveRange] = {}
    for value, (home, start) in written.items():
        ends = read[value]
        live_in = [block for block in ends if block != home]
        while live_in:
            for predecessor in predecessors[live_in.pop()]:
                if predecessor not in ends and predecessor != home:
                    live_in.append(predecessor)
                ends[predecessor] = _END
        ranges[value] = {block: [(_START, end)] for block, end in ends.items()}
        ranges[value][home] = [(start, max(ends.get(home, start), start + 1))]
    return ranges


def overlap(first: LiveRange, second: LiveRange) -> bool:
    for block in first.keys() & second.keys():
        for start, end in first[block]:
            for other_start, other_end in second[block]:
                if start < other_end and other_start < end:
                    return True
    return False


def united(first: LiveRange, second: LiveRange) -> LiveRange:
    """Both ranges as one, made out of the larger."""
    smaller, larger = (first, second) if len(first) < len(second) else (second, first)
    for block, spans in smaller.items():
        larger.setdefault(block, []).extend(spans)
    return larger
