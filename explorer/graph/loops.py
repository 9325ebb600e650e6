"""Finds the loops of any directed graph, reducible or not."""

from explorer.graph.model import NO_REGION, Graph, Region

NO_LOOP = -1


class Loops:
    """A loop is a block with an edge back to it, and its descendants that reach that edge.

    Descendants are those of a depth-first walk, so a cycle with several entries belongs to the
    entry found first. Blocks that the entry does not reach are walked afterwards.
    """

    def __init__(self, graph: Graph) -> None:
        count = len(graph.blocks)
        self.order: list[int] = []
        """Every block after its `predecessors`."""
        self.predecessors: list[list[int]] = [[] for _ in range(count)]
        """Without back edges, and without edges from a later walk into an earlier one.

        An edge into the middle of a loop counts as one to its header, so each loop has one entry.
        """
        self.latches: dict[int, list[int]] = {}
        """For each loop's header, the sources of its back edges."""
        self.innermost = [NO_LOOP] * count
        self.outer: dict[int, int] = {}
        self._entered = [0] * count
        self._left = [0] * count
        self._walk_all(graph)
        self._gather_bodies()

    def _walk_all(self, graph: Graph) -> None:
        successors: list[list[int]] = [[] for _ in graph.blocks]
        for edge in graph.edges:
            successors[edge.source].append(edge.target)
        targets = {edge.target for edge in graph.edges} - {0}
        for root in sorted(range(len(successors)), key=targets.__contains__):
            if not self._entered[root]:
                self._walk(root, successors)

    def _walk(self, root: int, successors: list[list[int]]) -> None:
        entered, left = self._entered, self._left
        clock = entered[root] = len(self.order) + 1
        finished = []
        stack = [root]
        while stack:
            block = stack[-1]
            if not successors[block]:
                left[block] = clock
                finished.append(stack.pop())
                continue
            target = successors[block].pop()
            if not entered[target]:
                clock = entered[target] = clock + 1
                stack.append(target)
                self.predecessors[target].append(block)
            elif not left[target]:
                self.latches.setdefault(target, []).append(block)
            elif entered[target] >= entered[root]:
                self.predecessors[target].append(block)
        self.order.extend(reversed(finished))

    def _gather_bodies(self) -> None:
        """Inner loops first, each collapsed into its header once it is known."""
        collapsed = list(range(len(self.order)))
        entered, predecessors = self._entered, self.predecessors
        for header in sorted(self.latches, key=entered.__getitem__, reverse=True):
            self.innermost[header] = header
            self.outer[header] = NO_LOOP
            descendants = range(entered[header], self._left[header] + 1)
            pending = list(self.latches[header])
            while pending:
                block = _representative(collapsed, pending.pop())
                if block == header:
                    continue
                collapsed[block] = header
                if block in self.latches:
                    self.outer[block] = header
                else:
                    self.innermost[block] = header
                sources, predecessors[block] = predecessors[block], []
                for source in sources:
                    predecessors[block if entered[source] in descendants else header].append(source)
                pending += predecessors[block]


def _representative(collapsed: list[int], block: int) -> int:
    while collapsed[block] != block:
        collapsed[block] = collapsed[collapsed[block]]
        block = collapsed[block]
    return block


def with_loops(graph: Graph) -> Graph:
    """Mark the back edges, and give a graph that has no regions one for each loop."""
    loops = Loops(graph)
    back = {(latch, header) for header, latches in loops.latches.items() for latch in latches}
    edges = tuple(
        edge._replace(back=True) if (edge.source, edge.target) in back else edge
        for edge in graph.edges
    )
    return with_regions(graph, loops)._replace(edges=edges)


def with_regions(graph: Graph, loops: Loops) -> Graph:
    if graph.regions or not loops.latches:
        return graph
    region_of = {NO_LOOP: NO_REGION}
    regions: list[Region] = []
    for header in loops.order:
        if header in loops.latches:
            region_of[header] = len(regions)
            key = graph.blocks[header].key
            regions.append(Region(f"loop {key}", "loop", region_of[loops.outer[header]]))
    blocks = tuple(
        block if header == NO_LOOP else block._replace(region=region_of[header])
        for block, header in zip(graph.blocks, loops.innermost, strict=True)
    )
    return graph._replace(blocks=blocks, regions=tuple(regions))
