import pytest

from explorer.graph.geometry import LayoutError
from explorer.graph.graphviz import graphviz_layout
from explorer.graph.loops import with_loops
from explorer.graph.scene import arrange
from tests.graph.shapes import crosses, graph_of, sample


def test_graphviz_places_blocks_downwards_and_joins_them():
    graph = with_loops(graph_of([(0, 1), (1, 2), (1, 3), (2, 1), (2, 2), (0, 1)]))
    layout = arrange(graph, graphviz_layout).layout
    assert layout.blocks[0].bottom < layout.blocks[1].top < layout.blocks[2].top
    assert crosses(layout.regions[1], layout.blocks[2])
    for edge, route in zip(graph.edges, layout.routes, strict=True):
        assert crosses((*route[0], *route[0]), layout.blocks[edge.source].grown(3))
        assert crosses((*route[-1], *route[-1]), layout.blocks[edge.target].grown(3))


def test_graphviz_is_stopped_when_late_or_cancelled():
    graph, sizes = sample("nested_3933")
    with pytest.raises(LayoutError, match=r"did not finish in 0\.2 s"):
        graphviz_layout(graph, sizes, timeout=0.2)
    answers = iter([False, True])
    with pytest.raises(LayoutError, match="cancelled"):
        graphviz_layout(graph, sizes, cancelled=lambda: next(answers))
