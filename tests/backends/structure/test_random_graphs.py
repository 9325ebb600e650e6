import pytest

from explorer.backends.regions import events
from explorer.backends.structure.reducible import is_reducible
from explorer.engine.running import DRIVER_LANGUAGES, run_step
from tests.backends.graphs import Graph, words
from tests.backends.validators import assert_valid


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_any_graph_is_nested_and_computes_the_same(first):
    irreducible = 0
    for seed in range(first, first + 30):
        graph = Graph(seed)
        translation = graph.translation()
        last = translation.step()
        assert [step.failure for step in translation.steps if step.failure] == [], seed
        nested = [event.block.id for event in events(last.program) if event.word == "code"]
        assert sorted(nested) == sorted(last.program.flow.order), seed
        assert words(run_step(translation, last)) == graph.expected(), seed
        irreducible += not is_reducible(translation.steps[0].program.flow)
    assert irreducible > 3


def test_any_graph_is_emitted_and_computes_the_same(tmp_path):
    graphs = [Graph(seed) for seed in range(18)]
    translations = [graph.translation() for graph in graphs]
    assert_valid([each.step().program for each in translations], tmp_path)
    for graph, translation in zip(graphs, translations, strict=True):
        for on in DRIVER_LANGUAGES:
            assert words(run_step(translation, translation.step(), on)) == graph.expected()
