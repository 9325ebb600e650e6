"""The listing of a shader: what is reached, what lies between, and why the code ends."""

from collections.abc import Iterator

from explorer.frontends.gcn.decoder import Instruction, decode
from explorer.frontends.gcn.exec_regions import exec_depths
from explorer.frontends.gcn.flow import Exit, Flow
from explorer.frontends.gcn.text import instruction_text
from explorer.frontends.listing import Line, Listing


def make_listing(flow: Flow) -> Listing:
    reached = sorted(flow.code.decoded.values(), key=lambda instruction: instruction.address)
    unreached = list(_between(flow, reached))
    instructions = sorted(reached + unreached, key=lambda instruction: instruction.address)
    return Listing(
        tuple(
            Line(it.address, it.raw, it.opcode.name, instruction_text(it)) for it in instructions
        ),
        _end_reason(flow, reached),
        frozenset(instruction.address for instruction in unreached),
        exec_depths(flow),
    )


def _between(flow: Flow, reached: list[Instruction]) -> Iterator[Instruction]:
    """Decode each gap apart, so that data in it cannot run into the code that follows."""
    for base, segment in flow.code.segments.items():
        position = base
        for instruction in reached:
            if base <= instruction.address < base + len(segment):
                gap, offset = segment[position - base : instruction.address - base], 0
                while offset < len(gap):
                    skipped = decode(gap, offset, position)
                    yield skipped
                    offset += skipped.size
                position = max(position, instruction.end)


def _end_reason(flow: Flow, reached: list[Instruction]) -> str:
    size = len(flow.code.segments[0])
    own = [instruction for instruction in reached if instruction.address < size]
    if not own:
        return "there is no code"
    last = own[-1]
    if any(block.exit is Exit.OUTSIDE and block.site.address == size for block in flow.blocks):
        return f"the code runs off the end of the file at {size:#x}"
    reason = f"no path goes past the {last.opcode.name} at {last.address:#x}"
    return reason + (f"; {size - last.end} bytes of data follow" if size > last.end else "")
