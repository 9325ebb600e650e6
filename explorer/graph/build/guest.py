"""The guest's own flow graph, with its conditions, branch stacks and unreached code."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from explorer.frontends.interface import GuestEdge, GuestFlow
from explorer.frontends.listing import Listing
from explorer.graph.loops import with_loops
from explorer.graph.model import Block, Edge, EdgeKind, Graph, Line, Mark

_KINDS = {"true": EdgeKind.TRUE, "false": EdgeKind.FALSE}


def guest_graph(listing: Listing, flow: GuestFlow, language: str) -> Graph:
    lines = {
        line.address: Line(
            f"{line.address:04x}  {line.text}",
            addresses=(line.address,),
            exec_depth=listing.exec_depth.get(line.address, 0),
        )
        for line in listing.lines
    }

    def block(addresses: Sequence[int], mark: Mark = Mark.NONE, note: str = "") -> Block:
        shown = tuple(lines[address] for address in addresses if address in lines)
        return Block(hex(addresses[0]), hex(addresses[0]), shown, mark, note=note)

    functions = {edge.target for edge in flow.edges if edge.kind == "call"}
    blocks = [block(each, note="function" * (each[0] in functions)) for each in flow.blocks]
    blocks += [
        block(list(run), Mark.UNREACHED)
        for is_unreached, run in groupby(lines, listing.unreached.__contains__)
        if is_unreached
    ]
    place = {addresses[0]: index for index, addresses in enumerate(flow.blocks)}
    stacks_on_entry: dict[int, set[str]] = {}
    for edge in flow.edges:
        stacks_on_entry.setdefault(edge.target, set()).add(edge.stack)
    edges = tuple(
        _edge(edge, place, edge.stack not in stacks_on_entry.get(edge.source, {""}))
        for edge in sorted(_over_calls(flow), key=lambda edge: edge.kind != "true")
        if edge.source in place and edge.target in place
    )
    return with_loops(Graph(tuple(blocks), edges, language=language))


def _over_calls(flow: GuestFlow) -> Iterator[GuestEdge]:
    """Join each call to where it returns, or two calls of one function look like a loop."""
    following = dict(pairwise(sorted(addresses[0] for addresses in flow.blocks)))
    returns = {edge.target: edge for edge in flow.edges if edge.kind == "return"}
    resumed = {following.get(edge.source) for edge in flow.edges if edge.kind == "call"}
    for edge in flow.edges:
        if edge.kind == "call" and (back := returns.get(following.get(edge.source, -1))):
            text = f"{edge.condition} call {edge.target:#x}".strip()
            yield edge._replace(target=back.target, condition=text, stack=back.stack)
        elif edge.kind != "return" or edge.target not in resumed:
            yield edge


def _edge(edge: GuestEdge, place: dict[int, int], stack_changed: bool) -> Edge:
    label = edge.condition
    if stack_changed:
        below, _, top = edge.stack.rpartition(", ")
        label = f"{label} [{'…, ' if below else ''}{top}]".strip()
    detail = "\n".join(filter(None, (edge.condition, edge.stack and f"stack: {edge.stack}")))
    kind = EdgeKind.GUESSED if edge.guessed else _KINDS.get(edge.kind, EdgeKind.PLAIN)
    return Edge(place[edge.source], place[edge.target], kind, label, detail=detail)
