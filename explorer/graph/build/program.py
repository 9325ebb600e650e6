"""The flow graph and the dominator tree of a program, marked with what a step changed."""

from collections import Counter
from collections.abc import Iterator

from explorer.backends.regions import NestingError, regions
from explorer.engine.diff import MARKS, BlockPair, Change, rows
from explorer.graph.loops import with_loops
from explorer.graph.model import NO_REGION, Block, Edge, EdgeKind, Graph, Line, Mark, Region
from explorer.ir import opcodes as ops
from explorer.ir.program import Inst, Program
from explorer.ir.text.printer import format_inst, format_operand

_LINE_MARKS: dict[Change, Mark] = {"added": Mark.ADDED, "changed": Mark.CHANGED}
_COUNTED: tuple[Change, ...] = ("added", "removed", "changed")


class Lines(dict[Inst, Line]):
    """Steps share most of their instructions, and each is printed once."""

    def __missing__(self, inst: Inst) -> Line:
        line = self[inst] = Line(format_inst(inst), inst.id, inst.origin.addresses)
        return line


def flow_graph(program: Program, before: Program | None, lines: Lines) -> Graph:
    place = {id: index for index, id in enumerate(program.blocks)}
    blocks = tuple(_block(id, program, before, lines) for id in place)
    edges = tuple(
        Edge(place[id], place[target], kind, label)
        for id, block in program.blocks.items()
        for target, kind, label in _exits(block.terminator)
    )
    graph = Graph(blocks, edges, language="ir")
    return with_loops(_with_nesting(graph, program) if program.header.structured else graph)


def dominator_tree(program: Program, before: Program | None, lines: Lines) -> Graph:
    flow = program.flow
    blocks = tuple(_block(id, program, before, lines) for id in flow.order)
    edges = tuple(
        Edge(flow.rank[flow.immediate_dominator[id]], flow.rank[id]) for id in flow.order[1:]
    )
    return Graph(blocks, edges, language="ir")


def block_title(id: int, address: int | None) -> str:
    return f"b{id}" if address is None else f"b{id}  {address:#x}"


def _block(id: int, program: Program, before: Program | None, lines: Lines) -> Block:
    block = program.blocks[id]
    key, title = f"b{id}", block_title(id, block.address)
    old = before.blocks.get(id) if before else block
    if old is block:
        shown = Block(key, title, tuple(map(lines.__getitem__, block.insts)))
    else:
        aligned = rows(BlockPair(old, block), before, program)
        marked = tuple(_marked(lines[inst], change) for change, _, inst in aligned if inst)
        tally = Counter(row.change for row in aligned)
        note = " ".join(f"{MARKS[change]}{tally[change]}" for change in _COUNTED if tally[change])
        if old is None:
            shown = Block(key, title, marked, Mark.ADDED)
        else:
            shown = Block(key, title, marked, Mark.CHANGED if note else Mark.NONE, note=note)
    return shown if id in program.flow.rank else shown._replace(mark=Mark.UNREACHED, note="")


def _marked(line: Line, change: Change) -> Line:
    if change == "same":
        return line
    return Line(line.text, line.value, line.addresses, _LINE_MARKS[change])


def _exits(end: Inst) -> Iterator[tuple[int, EdgeKind, str]]:
    if end.op is ops.BRANCH:
        yield end.targets[0], EdgeKind.TRUE, ""
        yield end.targets[1], EdgeKind.FALSE, ""
    elif end.op is ops.SWITCH:
        cases: dict[int, list[str]] = {}
        for constant, target in zip(end.args[1:], end.targets[1:], strict=True):
            cases.setdefault(target, []).append(format_operand(constant, end.operand_type(0)))
        cases.setdefault(end.targets[0], []).append("default")
        yield from ((target, EdgeKind.PLAIN, ", ".join(names)) for target, names in cases.items())
    else:
        yield from ((target, EdgeKind.PLAIN, "") for target in end.targets)


def _with_nesting(graph: Graph, program: Program) -> Graph:
    try:
        nesting = regions(program)
    except NestingError:
        # Inside the structuring pass the markers are not all there yet.
        return graph
    outer = {region.parent for region in nesting}
    frames: list[Region] = []
    place: dict[int | None, int] = {None: NO_REGION}
    innermost: dict[int, int] = {}
    for index, (kind, header, _, parent, inside) in enumerate(nesting):
        # An `if` around a bare break or continue has nothing to frame.
        if inside or index in outer:
            place[index] = len(frames)
            innermost |= dict.fromkeys(inside, len(frames))
            frames.append(Region(f"{kind} b{header}", kind, place[parent], kind == "loop"))
    blocks = tuple(
        block._replace(region=innermost.get(id, NO_REGION))
        for id, block in zip(program.blocks, graph.blocks, strict=True)
    )
    return graph._replace(blocks=blocks, regions=tuple(frames))
