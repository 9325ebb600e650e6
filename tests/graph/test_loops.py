import networkx

from explorer.graph.fold import folded, keys_hiding
from explorer.graph.loops import with_loops
from explorer.graph.model import NO_REGION, Mark
from tests.graph.shapes import graph_of, random_pairs, sample

NESTED = [(0, 1), (1, 2), (2, 3), (3, 2), (3, 4), (4, 1), (4, 5), (1, 5)]


def bodies(graph):
    found = {region.key: set() for region in graph.regions}
    for index, block in enumerate(graph.blocks):
        for key in keys_hiding(graph, block) - {block.key}:
            found[key].add(index)
    return found


def pairs_of(graph):
    return [(graph.blocks[e.source].key, graph.blocks[e.target].key) for e in graph.edges]


def test_loops_of_reducible_flow_are_the_natural_loops():
    graph = with_loops(sample("nested_816")[0])
    flow = networkx.DiGraph([edge[:2] for edge in graph.edges])
    tree = networkx.DiGraph([p[::-1] for p in networkx.immediate_dominators(flow, 0).items()])
    expected = {}
    for source, target, _, _, back, _ in graph.edges:
        assert back == networkx.has_path(tree, target, source)
        if back:
            reaching = networkx.ancestors(networkx.restricted_view(flow, [target], []), source)
            expected.setdefault(f"loop b{target}", {target}).update(reaching, [source])
    assert len(expected) > 20
    assert bodies(graph) == expected


def test_outermost_loops_of_any_graph_are_its_cycles():
    for seed in range(200):
        pairs, count = random_pairs(seed)
        graph, flow = with_loops(graph_of(pairs, count)), networkx.DiGraph(pairs)
        cycles = [
            sorted(component)
            for component in networkx.strongly_connected_components(flow)
            if flow.subgraph(component).number_of_edges()
        ]
        found = bodies(graph)
        outermost = [sorted(found[r.key]) for r in graph.regions if r.parent == NO_REGION]
        assert sorted(outermost) == sorted(cycles)
        onward = networkx.DiGraph([edge[:2] for edge in graph.edges if not edge.back])
        assert networkx.is_directed_acyclic_graph(onward)


def test_a_folded_block_keeps_its_edges_and_hides_its_code():
    graph = with_loops(graph_of(NESTED))
    shown = folded(graph, {"b3"})
    assert shown.edges == graph.edges
    assert shown.blocks[3].lines == () and shown.blocks[3].title == "b3 (2 lines)"


def test_a_folded_loop_is_one_block_inside_the_loop_around_it():
    shown = folded(with_loops(graph_of(NESTED)), {"loop b2"})
    assert pairs_of(shown) == [
        ("b0", "b1"),
        ("b1", "loop b2"),
        ("loop b2", "b4"),
        ("b4", "b1"),
        ("b4", "b5"),
        ("b1", "b5"),
    ]
    assert bodies(shown) == {"loop b1": {1, 2, 3}}
    assert shown.blocks[2].mark is Mark.FOLDED and shown.blocks[2].lines[0].text == "2 blocks"


def test_the_outer_fold_wins_and_its_exits_merge():
    shown = folded(with_loops(graph_of(NESTED)), {"loop b1", "loop b2", "b3"})
    assert pairs_of(shown) == [("b0", "loop b1"), ("loop b1", "b5")]
    assert shown.regions == ()
