"""Where values are live, as spans of instruction positions in each block."""

from collections.abc import Container
from typing import TypeAlias

from explorer.ir import opcodes as ops
from explorer.ir.operands import Value
from explorer.ir.program import Program

Span: TypeAlias = tuple[int, int]
"""From the position that writes the value up to, and without, the last one that reads it."""
LiveRange: TypeAlias = dict[int, list[Span]]

_START, _END = -1, 1 << 30


def live_ranges(program: Program, wanted: Container[Value]) -> dict[int, LiveRange]:
    """A phi is written at the start of its block, and reads at the ends of the predecessors."""
    written: dict[Value, tuple[int, int]] = {}
    read: dict[Value, dict[int, int]] = {}
    for block in program.blocks.values():
        for position, inst in enumerate(block.insts):
            is_phi = inst.op.base is ops.PHI
            if inst.id in wanted:
                written[inst.id] = block.id, _START if is_phi else position
            for index, operand in enumerate(inst.args):
                if type(operand) is Value and operand in wanted:
                    at, last = (inst.targets[index], _END) if is_phi else (block.id, position)
                    ends = read.setdefault(operand, {})
                    ends[at] = max(last, ends.get(at, last))
    predecessors = program.flow.predecessors
    ranges: dict[int, LiveRange] = {}
    for value, (home, start) in written.items():
        ends = read.get(value, {})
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
    return any(
        start < other_end and other_start < end
        for block in first.keys() & second.keys()
        for start, end in first[block]
        for other_start, other_end in second[block]
    )


def united(first: LiveRange, second: LiveRange) -> LiveRange:
    """Both ranges as one, made out of the larger."""
    smaller, larger = (first, second) if len(first) < len(second) else (second, first)
    for block, spans in smaller.items():
        larger.setdefault(block, []).extend(spans)
    return larger
