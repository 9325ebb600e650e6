from explorer.graph.model import Mark
from explorer.graph.scene import arrange, rearrange
from tests.graph.shapes import graph_of

DIAMOND = [(0, 1), (0, 2), (1, 3), (2, 3)]


def test_a_layout_serves_again_only_while_sizes_and_edges_stay():
    graph = graph_of(DIAMOND)
    scene = arrange(graph)
    entry = graph.blocks[0]
    lines = tuple(line._replace(mark=Mark.CHANGED) for line in entry.lines)
    marked = graph._replace(blocks=(entry._replace(lines=lines), *graph.blocks[1:]))
    again = rearrange(marked, scene)
    assert again.layout is scene.layout and (again.graph, scene.graph) == (marked, graph)
    for other in (graph_of(DIAMOND, lines=3), graph_of([*DIAMOND, (3, 1)])):
        assert rearrange(other, scene).layout == arrange(other).layout != scene.layout
