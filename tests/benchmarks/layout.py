"""`python -m tests.benchmarks.layout SAMPLE` prints the seconds that each layout takes."""

import json
import sys
import timeit

import pygraphviz

from explorer.graph.layered import layered_layout
from explorer.graph.loops import with_loops
from tests.graph.shapes import sample

if __name__ == "__main__":
    graph, sizes = sample(sys.argv[1])
    ours = timeit.repeat(lambda: layered_layout(with_loops(graph), sizes), number=1, repeat=9)
    # Bare boxes and edges in this process: dot is not charged for labels, clusters or starting up.
    theirs = pygraphviz.AGraph(directed=True, strict=False)
    for block, (width, height) in enumerate(sizes):
        theirs.add_node(block, shape="box", fixedsize=True, width=width / 72, height=height / 72)
    theirs.add_edges_from(edge[:2] for edge in graph.edges)
    graphviz = timeit.timeit(lambda: theirs.layout("dot"), number=1)
    print(json.dumps({"layered": sorted(ours)[len(ours) // 2], "graphviz": graphviz}))
