"""What the engine asks of the Maxwell front end."""

import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache

from explorer.frontends.interface import GuestEdge, GuestFlow, Lifted
from explorer.frontends.listing import Field, Line, Listing
from explorer.frontends.maxwell.code import ENTRY, Code
from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.encoding import GUARD
from explorer.frontends.maxwell.extent import CALLS
from explorer.frontends.maxwell.fields import PT
from explorer.frontends.maxwell.flow import Block, FlowGraph
from explorer.frontends.maxwell.lift.program import lift_program
from explorer.frontends.maxwell.settings import Settings, Survey
from explorer.frontends.maxwell.topology import with_topology
from explorer.guest.shader import Shader
from explorer.ir.diagnostics import InputError

_decoded = lru_cache(maxsize=1)(Code)
"""The listing, the graph and the lifter of one shader share its decoded instructions."""


def _graph(shader: Shader) -> FlowGraph:
    if len(shader.code) < ENTRY + 8:
        raise InputError(f"{shader.name}: {len(shader.code)} bytes of code hold no instruction")
    return FlowGraph(_decoded(shader.code), shader.state.constant_word)


def _line(instruction: Instruction) -> Line:
    raw = instruction.word.to_bytes(8, "little")
    return Line(instruction.address, raw, instruction.mnemonic, instruction.text)


def listing(shader: Shader) -> Listing:
    graph = _graph(shader)
    lines = tuple(map(_line, graph.code.between(ENTRY, graph.extent.end)))
    unreached = frozenset(line.address for line in lines) - graph.reached
    return Listing(lines, graph.extent.end_reason, unreached, {})


def flow_graph(shader: Shader) -> GuestFlow:
    """A function is shown once, with a return edge to each of its callers."""
    graph = _graph(shader)
    blocks = {
        block.address: [each.address for each in graph.code.between(block.address, block.end)]
        for block in graph.blocks
        if block.end
    }
    edges = {
        (edge.source, edge.target, edge.kind): edge
        for block in reversed(graph.blocks)
        for edge in _edges(graph, block)
        if edge.target in blocks
    }
    return GuestFlow([blocks[address] for address in sorted(blocks)], sorted(edges.values()))


def _edges(graph: FlowGraph, block: Block) -> Iterator[GuestEdge]:
    def edge(index: int) -> GuestEdge:
        target = graph.blocks[index]
        stack = ", ".join(
            f"{graph.code[entry.pushed_at].mnemonic} {entry.target:#x}"
            for entry in target.stack
            if entry.target is not None
        )
        return GuestEdge(block.address, target.address, "plain", stack=stack)

    branch = block.branch
    condition = _condition(branch) if branch else ""
    for index in dict.fromkeys((block.cases or {}).values()):
        guessed = branch is not None and branch.address in graph.extent.tableless
        yield edge(index)._replace(kind="case", condition=condition, guessed=guessed)
    if branch and block.taken is not None and block.taken >= 0:
        taken = edge(block.taken)._replace(condition=condition)
        if branch.mnemonic in CALLS:
            yield taken._replace(kind="call")
        elif condition:
            yield taken._replace(kind="true")
        else:
            yield taken._replace(kind="return") if branch.mnemonic == "RET" else taken
    if block.next is not None and block.next >= 0:
        yield edge(block.next)._replace(kind="false" if condition else "plain", condition=condition)


def _condition(branch: Instruction) -> str:
    guard = [GUARD.show(branch.word)] * (branch.guard != PT)
    test = branch.choice("test")
    return " and ".join(guard + [f"CC.{test}"] * bool(test))


def lift(shader: Shader) -> Lifted:
    graph = _graph(shader)
    survey = Survey(map(graph.code.__getitem__, graph.reached))
    settings = Settings(shader, survey)
    program, diagnostics = with_topology(lift_program(graph, survey, settings), shader.state)
    return Lifted(program, (*settings.diagnostics, *graph.diagnostics, *diagnostics))


def fields(raw: bytes) -> Sequence[Field]:
    return Instruction(int.from_bytes(raw[:8], "little")).bit_fields()


def decode_words(raw: bytes) -> Listing:
    if len(raw) % 8:
        raise InputError(f"a Maxwell instruction has 8 bytes, and {len(raw)} were given")
    words = enumerate(struct.iter_unpack("<Q", raw))
    lines = tuple(_line(Instruction(word, 8 * index)) for index, (word,) in words)
    return Listing(lines, "the data ends", frozenset(), {})
