"""The listing of a shader: what is reached, what lies between, and why the code ends."""

from collections.abc import Iterator

from explorer.frontends.gcn.decoder import Instruction, decode
from explorer.frontends.gcn.exec_regions import exec_depths
from explorer.frontends.gcn.flow import Block, Exit, Flow
from explorer.frontends.gcn.text import instruction_text
from explorer.frontends.interface import GuestEdge, GuestFlow
from explorer.frontends.listing import Line, Listing


def make_listing(flow: Flow) -> Listing:
    reached = sorted(flow.code.decoded.values(), key=lambda instruction: instruction.address)
    unreached = list(_between(flow, reached))
    instructions = sorted(reached + unreached, key=lambda instruction: instruction.address)
    return Listing(
        tuple(map(_line, instructions)),
        _end_reason(flow, reached),
        frozenset(instruction.address for instruction in unreached),
        exec_depths(flow),
    )


def list_words(raw: bytes) -> Listing:
    return Listing(tuple(map(_line, _end_to_end(raw, 0))), "the words end here", frozenset(), {})


def guest_flow(flow: Flow) -> GuestFlow:
    """A routine that is called from several places appears once, with an edge back to each."""
    blocks = {block.site.address: block for block in flow.blocks if block.instructions}
    edges = [
        _edge(block, index)
        for block in flow.blocks
        for index, site in enumerate(block.successors)
        if site.address in blocks
    ]
    addresses = [[it.address for it in block.instructions] for block in blocks.values()]
    return GuestFlow(addresses, list(dict.fromkeys(edges)))


def _edge(block: Block, index: int) -> GuestEdge:
    source, target = block.site, block.successors[index]
    edge = GuestEdge(source.address, target.address, "plain")
    if block.exit is Exit.BRANCH:
        condition = block.instructions[-1].opcode.name.removeprefix("s_cbranch_")
        return edge._replace(kind="false" if index else "true", condition=condition)
    if block.exit in (Exit.SWITCH, Exit.GUESSED_SWITCH):
        return edge._replace(kind="case", guessed=block.exit is Exit.GUESSED_SWITCH)
    if len(target.returns) != len(source.returns):
        return edge._replace(kind="call" if len(target.returns) > len(source.returns) else "return")
    return edge


def _line(instruction: Instruction) -> Line:
    text = instruction_text(instruction)
    return Line(instruction.address, instruction.raw, instruction.opcode.name, text)


def _end_to_end(code: bytes, base: int) -> Iterator[Instruction]:
    offset = 0
    while offset < len(code):
        instruction = decode(code, offset, base)
        yield instruction
        offset += instruction.size


def _between(flow: Flow, reached: list[Instruction]) -> Iterator[Instruction]:
    """Decode each gap apart, so that data in it cannot run into the code that follows."""
    for base, segment in flow.code.segments.items():
        position = base
        for instruction in reached:
            if base <= instruction.address < base + len(segment):
                yield from _end_to_end(
                    segment[position - base : instruction.address - base], position
                )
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
