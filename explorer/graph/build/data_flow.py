"""A slice as a graph with one instruction in each node."""

from collections.abc import Iterator

from explorer.engine.slices import DataFlow
from explorer.graph.build.program import Lines, block_title
from explorer.graph.loops import with_loops
from explorer.graph.model import Block, Edge, Graph, Mark
from explorer.ir import opcodes as ops
from explorer.ir.operands import Register
from explorer.ir.program import Inst, Program

MOST_NODES = 300


def data_flow_graph(program: Program, root: Inst, lines: Lines, forward: bool) -> Graph:
    """The instructions nearest to the root, which is on top. Edges lead away from it."""
    flow = DataFlow(program)
    neighbours = _readers if forward else _sources
    nodes, place = [root], {root: 0}
    blocks, edges = [], []
    for inst in nodes:
        left_out = set()
        for other, label in dict.fromkeys(neighbours(flow, inst)):
            if other not in place and len(nodes) < MOST_NODES:
                place[other] = len(nodes)
                nodes.append(other)
            if other in place:
                edges.append(Edge(place[inst], place[other], label=label))
            else:
                left_out.add(other)
        block = Block(repr(inst.id), block_title(inst.block, inst.address), (lines[inst],))
        blocks.append(
            block._replace(mark=Mark.FOLDED, note=f"{len(left_out)} more") if left_out else block
        )
    return with_loops(Graph(tuple(blocks), tuple(edges), language="ir"))


def _sources(flow: DataFlow, inst: Inst) -> Iterator[tuple[Inst, str]]:
    for position, operand in enumerate(inst.args):
        label = operand.name if isinstance(operand, Register) else ""
        if inst.op.base is ops.PHI:
            label = f"b{inst.targets[position]}"
        yield from ((source, label) for source in flow.definitions(inst, operand))


def _readers(flow: DataFlow, inst: Inst) -> Iterator[tuple[Inst, str]]:
    for reader in flow.uses(inst):
        yield reader, inst.dest.name if inst.dest and inst.dest in reader.args else ""
