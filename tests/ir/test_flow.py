import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from explorer.ir.flow import Flow

graphs = st.integers(2, 14).flatmap(
    lambda size: st.lists(
        st.lists(st.integers(1, size - 1), max_size=3), min_size=size, max_size=size
    )
)


@given(graphs)
def test_dominance_agrees_with_networkx(successors):
    flow = Flow(dict(enumerate(successors)))
    graph = nx.DiGraph(dict(enumerate(successors)))
    parents = {**nx.immediate_dominators(graph, 0), 0: 0}
    assert flow.immediate_dominator == parents
    assert flow.frontiers == nx.dominance_frontiers(graph, 0)
    for first in set(flow.order) - {0}:
        avoiding = nx.descendants(nx.restricted_view(graph, [first], []), 0) | {0}
        assert {b for b in flow.order if flow.dominates(first, b)} == set(flow.order) - avoiding


def test_a_long_chain_needs_no_recursion():
    flow = Flow({block: [block + 1] for block in range(20_000)} | {20_000: []})
    assert flow.dominates(1, 20_000)
    assert not flow.dominates(20_000, 1)
