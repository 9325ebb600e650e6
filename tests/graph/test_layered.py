import sys
from collections import defaultdict
from itertools import combinations, pairwise

import pytest

from explorer.engine.settings import Settings
from explorer.graph.layered import layered_layout
from explorer.graph.loops import with_loops
from explorer.graph.metrics import block_sizes
from explorer.graph.model import NO_REGION, Graph
from explorer.graph.scene import arrange
from explorer.graph.subjects import GraphKind, Graphs, Subject
from tests.corpus import case
from tests.graph.shapes import crosses, graph_of, random_pairs, sample, segments

BAND = 256
DIAMOND = [(0, 1), (0, 2), (1, 3), (2, 3)]
WHILE_LOOP = [(0, 1), (1, 5), (1, 2), (2, 3), (3, 4), (4, 1)]


def bands(rect):
    return range(int(rect[1] // BAND), int(rect[3] // BAND) + 1)


def assert_sound(graph, sizes, layout):
    in_band = defaultdict(list)
    for rect, size in zip(layout.blocks, sizes, strict=True):
        assert (rect.width, rect.height) == size
        for band in bands(rect):
            assert not any(crosses(rect, other) for other in in_band[band])
            in_band[band].append(rect)
    for edge, route in zip(graph.edges, layout.routes, strict=True):
        source, target = layout.blocks[edge.source], layout.blocks[edge.target]
        assert route[0][1] == source.bottom and source.left < route[0][0] < source.right
        assert route[-1][1] == target.top and target.left < route[-1][0] < target.right
        for segment in segments(route):
            assert (segment[0] == segment[2]) != (segment[1] == segment[3])
            assert not any(crosses(segment, r) for band in bands(segment) for r in in_band[band])
            assert inside(segment, layout.bounds)
    assert all(inside(rect, layout.bounds) for rect in (*layout.blocks, *layout.regions))
    for block, rect in zip(graph.blocks, layout.blocks, strict=True):
        assert block.region == NO_REGION or inside(rect, layout.regions[block.region])
    for region, rect in zip(graph.regions, layout.regions, strict=True):
        assert region.parent == NO_REGION or inside(rect, layout.regions[region.parent])


def inside(inner, outer):
    return (
        outer[0] < inner[0] and outer[1] < inner[1] and inner[2] < outer[2] and inner[3] < outer[3]
    )


def rects(pairs):
    return arrange(with_loops(graph_of(pairs))).layout.blocks


@pytest.mark.parametrize("name", ["nested_816", "nested_3933"])
def test_nothing_overlaps_in_deeply_nested_graphs(name):
    graph, sizes = sample(name)
    graph = with_loops(graph)
    assert_sound(graph, sizes, layered_layout(graph, sizes))


def test_nothing_overlaps_in_random_graphs():
    for seed in range(400):
        graph = with_loops(graph_of(*random_pairs(seed)))
        sizes = [
            (width + (index * seed) % 7 * 31, height + (index + seed) % 5 * 40)
            for index, (width, height) in enumerate(block_sizes(graph))
        ]
        assert_sound(graph, sizes, layered_layout(graph, sizes))


def test_a_loops_frame_holds_only_its_own_blocks_however_it_is_entered():
    graphs = [sample("nested_816")[0], *(graph_of(*random_pairs(seed)) for seed in range(200))]
    for graph in map(with_loops, graphs):
        assert_frames_hold_only_their_own(graph, arrange(graph).layout)


def assert_frames_hold_only_their_own(graph, layout):
    for block, rect in zip(graph.blocks, layout.blocks, strict=True):
        around, region = set(), block.region
        while region != NO_REGION:
            around.add(region)
            region = graph.regions[region].parent
        assert around == {n for n, frame in enumerate(layout.regions) if crosses(rect, frame)}


def labelled(pairs, labels):
    graph = graph_of(pairs)
    edges = (edge._replace(label=label) for edge, label in zip(graph.edges, labels, strict=True))
    return arrange(graph._replace(edges=tuple(edges)))


def test_the_labels_of_a_wide_switch_stand_clear_of_each_other():
    cases = [*"0123456789" * 6, "0xa, 0xb, 0xc, 0xd", "0xe, 0xf, default"]
    scene = labelled([(0, 1 + n) for n in range(len(cases))], cases)
    badges = map(scene.badge_rect, range(len(cases)))
    assert not any(crosses(*pair) for pair in combinations([*badges, *scene.layout.blocks], 2))


def test_edges_to_different_blocks_never_share_a_stretch():
    graph, sizes = sample("nested_816")
    assert_edges_apart(graph, layered_layout(graph, sizes))


@pytest.mark.parametrize("label", ["P0", "!P0", "scc1"])
def test_an_edge_that_takes_over_a_lane_stays_clear_of_the_one_that_leaves_it(label):
    scene = labelled([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)], ["", "", "", label, ""])
    assert_edges_apart(scene.graph, scene.layout)


def assert_edges_apart(graph, layout):
    on_line = defaultdict(list)
    for edge, route in zip(graph.edges, layout.routes, strict=True):
        for left, top, right, bottom in segments(route):
            line, span = (
                (("x", left), (top, bottom)) if left == right else (("y", top), (left, right))
            )
            on_line[line].append((edge.target, *span))
    for stretches in on_line.values():
        for one, other in combinations(stretches, 2):
            assert one[0] == other[0] or one[2] < other[1] or other[2] < one[1]


def test_an_empty_graph_has_a_layout():
    layout = layered_layout(Graph(), [])
    assert not layout.blocks and layout.bounds.width > 0 and layout.bounds.height > 0


def test_the_arms_of_a_branch_stand_either_side_of_where_they_meet():
    head, true, false, join = rects(DIAMOND)
    assert head.centre[0] == join.centre[0]
    assert true.right < head.centre[0] < false.left
    assert head.bottom < true.top == false.top and true.bottom < join.top


def test_a_straight_run_has_straight_edges():
    layout = arrange(graph_of([(0, 1), (1, 2), (1, 3), (2, 3)])).layout
    assert len({rect.centre[0] for rect in layout.blocks}) == 1
    assert [len(route) for route in layout.routes] == [2, 2, 6, 2]


def test_what_follows_a_loop_is_under_all_of_it():
    *others, after = rects(WHILE_LOOP)
    assert all(rect.bottom < after.top for rect in others)


def test_a_ladder_of_branches_does_not_drift_sideways():
    def width(rungs):
        join = 2 * rungs + 1
        steps = [(2 * n, 2 * n + step) for n in range(rungs) for step in (1, 2)]
        ends = [(block, join) for block in (*range(1, join, 2), join - 1)]
        return arrange(graph_of(steps + ends)).layout.bounds.width

    assert width(100) <= width(5) + 64


def test_editing_the_code_leaves_the_arrangement_as_it_was():
    graph, sizes = sample("nested_816")

    def arrangement(sizes):
        blocks = layered_layout(graph, sizes).blocks
        order = sorted(range(len(blocks)), key=lambda n: (blocks[n].top, blocks[n].left))
        return order, [blocks[a].top == blocks[b].top for a, b in pairwise(order)]

    assert arrangement(sizes) == arrangement(sizes[::-1])


def test_removing_an_unreachable_block_moves_nothing():
    assert rects([*DIAMOND, (4, 2)])[:4] == [pytest.approx(rect, abs=16) for rect in rects(DIAMOND)]


def nest_of_ifs(depth):
    return [pair for n in range(depth) for pair in ((n, n + 1), (n, 2 * depth - n))] + [
        (n, n + 1) for n in range(depth, 2 * depth)
    ]


def nest_of_loops(depth):
    chain = [(n, n + 1) for n in range(2 * depth + 1)]
    return chain + [(2 * depth - n, n + 1) for n in range(depth)]


def early_exits(count):
    return [pair for n in range(count) for pair in ((n, n + 1), (n, count + 1))]


@pytest.mark.parametrize("shape", [nest_of_ifs, nest_of_loops, early_exits])
def test_work_grows_in_proportion_and_nothing_recurses(shape):
    def lines_run(size):
        graph = with_loops(graph_of(shape(size), lines=0))
        sizes = block_sizes(graph)
        count = 0

        def trace(frame, event, argument):
            nonlocal count
            count += 1
            return trace

        previous = sys.gettrace()
        sys.settrace(trace)
        try:
            layered_layout(graph, sizes)
        finally:
            sys.settrace(previous)
        return count

    assert lines_run(1500) < 12 * lines_run(150)


@pytest.mark.parametrize("name", ["nested_loop_exits", "switch_bytecode", "raymarch_sdf"])
def test_structured_programs_are_drawn_inside_their_regions(name):
    translation = Settings().open(str(case(name).binary))
    graph = Graphs(translation).build(Subject(GraphKind.IR, translation.step()))
    assert {"loop", "if"} <= {region.title for region in graph.regions}
    layout = layered_layout(graph, block_sizes(graph))
    assert_sound(graph, block_sizes(graph), layout)
    assert_frames_hold_only_their_own(graph, layout)
