from explorer.graph import walking
from explorer.graph.fold import folded
from explorer.graph.loops import with_loops
from explorer.graph.model import EdgeKind
from explorer.graph.scene import Spot, arrange
from tests.graph.shapes import graph_of

LOOP_WITH_ARMS = with_loops(graph_of([(0, 1), (1, 2), (1, 3), (2, 4), (3, 4), (4, 1), (4, 5)]))
SCENE = arrange(LOOP_WITH_ARMS)


def test_walking_down_by_lines_leaves_a_loop_and_walking_up_retraces_it():
    path = [Spot(block, line) for block in (0, 1, 2, 4, 5) for line in (None, 0, 1)]
    assert [walking.next_line(SCENE, spot) for spot in path[:-1]] == path[1:]
    assert [walking.previous_line(SCENE, spot) for spot in path[1:]] == path[:-1]


def test_a_step_with_nowhere_to_go_stays():
    assert walking.previous_line(SCENE, Spot(0)) == Spot(0)
    assert walking.next_line(SCENE, Spot(5, 1)) == Spot(5, 1)
    assert walking.block_beside(SCENE, Spot(2), rightwards=False) == Spot(2)
    assert walking.along_edge(SCENE, Spot(0), EdgeKind.TRUE) == Spot(0)


def test_arms_are_beside_each_other_and_an_edge_can_be_followed_back():
    assert walking.block_beside(SCENE, Spot(2, 1), rightwards=True) == Spot(3)
    assert walking.along_edge(SCENE, Spot(4, 0), EdgeKind.TRUE) == Spot(1)


def test_a_place_is_found_again_after_an_edit_a_merge_and_a_fold():
    def with_blocks(*blocks):
        return arrange(LOOP_WITH_ARMS._replace(blocks=blocks, edges=(), regions=()))

    first, *_, last = LOOP_WITH_ARMS.blocks
    renumbered = first._replace(lines=(last.lines[0], first.lines[1]._replace(value=999)))
    assert walking.counterpart(SCENE, Spot(0, 1), with_blocks(renumbered)) == Spot(0, 1)
    assert walking.counterpart(SCENE, Spot(0, 0), with_blocks(renumbered)) == Spot(0)
    assert walking.counterpart(SCENE, Spot(5, 0), with_blocks(renumbered)) == Spot(0, 0)
    assert walking.counterpart(SCENE, Spot(5, 1), with_blocks(renumbered)) is None
    shut = arrange(folded(LOOP_WITH_ARMS, {"loop b1"}))
    assert walking.counterpart(SCENE, Spot(3, 1), shut) == Spot(1)
    assert walking.counterpart(shut, Spot(1), SCENE) == Spot(1)
