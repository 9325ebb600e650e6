"""Hides the code of blocks and the blocks of regions."""

from collections import defaultdict
from collections.abc import Set

from explorer.graph.model import NO_REGION, Block, Edge, Graph, Line, Mark, Region


def folded(graph: Graph, keys: Set[str]) -> Graph:
    """A folded block keeps its title. A folded region becomes one block, with the region's key."""
    if not keys:
        return graph
    hidden_in, renumbered, regions = _fold_regions(graph, keys)
    members: defaultdict[int, list[Block]] = defaultdict(list)
    for block in graph.blocks:
        members[hidden_in[block.region]].append(block)
    blocks: list[Block] = []
    stand_ins: dict[int, int] = {}
    moved_to = []
    for block in graph.blocks:
        hider = hidden_in[block.region]
        if hider == NO_REGION:
            moved_to.append(len(blocks))
            shown = _without_code(block) if block.key in keys else block
            blocks.append(shown._replace(region=renumbered[block.region]))
            continue
        if hider not in stand_ins:
            stand_ins[hider] = len(blocks)
            region = graph.regions[hider]
            blocks.append(_stand_in(region, members[hider], renumbered[region.parent]))
        moved_to.append(stand_ins[hider])
    edges = _moved_edges(graph, moved_to, set(stand_ins.values()))
    return graph._replace(blocks=tuple(blocks), edges=edges, regions=regions)


def keys_hiding(graph: Graph, block: Block) -> set[str]:
    """The keys that must all be unfolded for a block's code to show."""
    keys = {block.key}
    region = block.region
    while region != NO_REGION:
        keys.add(graph.regions[region].key)
        region = graph.regions[region].parent
    return keys


def _fold_regions(
    graph: Graph, keys: Set[str]
) -> tuple[dict[int, int], dict[int, int], tuple[Region, ...]]:
    """The outermost folded region around each one, new indices of the open ones, and those."""
    hidden_in, renumbered = {NO_REGION: NO_REGION}, {NO_REGION: NO_REGION}
    regions: list[Region] = []
    for index, region in enumerate(graph.regions):
        hidden_in[index] = hidden_in[region.parent]
        if hidden_in[index] != NO_REGION:
            continue
        if region.key in keys:
            hidden_in[index] = index
        else:
            renumbered[index] = len(regions)
            regions.append(region._replace(parent=renumbered[region.parent]))
    return hidden_in, renumbered, tuple(regions)


def _moved_edges(graph: Graph, moved_to: list[int], stand_ins: set[int]) -> tuple[Edge, ...]:
    edges = []
    exits = set()
    for edge in graph.edges:
        source, target = moved_to[edge.source], moved_to[edge.target]
        if source not in stand_ins:
            edges.append(edge._replace(source=source, target=target))
        elif source != target and (source, target) not in exits:
            exits.add((source, target))
            edges.append(Edge(source, target, back=edge.back))
    return tuple(edges)


def _stand_in(region: Region, members: list[Block], parent: int) -> Block:
    changed = sum(block.mark in (Mark.ADDED, Mark.CHANGED) for block in members)
    return Block(
        region.key,
        f"{region.title} {members[0].title}",
        (Line(_counted(len(members), "block")),),
        Mark.CHANGED if changed else Mark.FOLDED,
        parent,
        f"{changed} changed" if changed else "",
        tuple(block.key for block in members),
    )


def _without_code(block: Block) -> Block:
    title = f"{block.title} ({_counted(len(block.lines), 'line')})"
    return block._replace(title=title, lines=(), mark=block.mark or Mark.FOLDED)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
