import pytest

from explorer.frontends.interface import GuestEdge, GuestFlow
from explorer.frontends.listing import Line, Listing
from explorer.graph.build.data_flow import MOST_NODES
from explorer.graph.build.guest import guest_graph
from explorer.graph.metrics import edge_text
from explorer.graph.model import Mark
from explorer.graph.subjects import GraphKind, Graphs, Subject
from explorer.ir.diagnostics import InputError
from tests.graph.programs import translation
from tests.ir_text import translation_of


def built(kind, step="lift", source=None, **subject):
    source = source or translation()
    return Graphs(source).build(Subject(kind, source.step(step), **subject))


def edges_of(graph):
    keys = [block.key for block in graph.blocks]
    return {(keys[edge.source], keys[edge.target]): edge_text(edge) for edge in graph.edges}


def marks_of(graph):
    return {block.key: block.note or block.mark for block in graph.blocks if block.mark}


def test_ir_edges_say_why_they_are_taken():
    assert edges_of(built(GraphKind.IR)) == {
        ("b0", "b1"): "",
        ("b1", "b3"): "T",
        ("b1", "b2"): "F",
        ("b2", "b1"): "↑",
        ("b3", "b4"): "1, 2",
        ("b3", "b5"): "default",
        ("b4", "b5"): "",
        ("b6", "b5"): "",
    }


def test_a_line_knows_its_instruction_and_its_guest_address():
    line = built(GraphKind.IR).blocks[2].lines[0]
    assert line[:3] == ("%7 = iadd.u32 %4, 1", 7, (0x38,))


def test_only_what_the_step_changed_is_marked():
    graph = built(GraphKind.IR, "tamper")
    assert marks_of(graph) == {"b0": "-1", "b2": "+1 ~1", "b6": "unreached"}
    assert [line.mark for line in graph.blocks[2].lines] == [Mark.ADDED, Mark.CHANGED, Mark.NONE]
    assert marks_of(built(GraphKind.IR, "idle")) == {"b6": "unreached"}


@pytest.mark.parametrize(("rewrites", "marks"), [(0, {}), (1, {"b0": "-1"}), (2, {"b2": "+1 ~1"})])
def test_inside_a_pass_the_last_rewrite_is_marked(rewrites, marks):
    assert marks_of(built(GraphKind.IR, "tamper", rewrites=rewrites)) == marks | {"b6": "unreached"}


def test_the_dominator_tree_skips_the_arms_of_a_switch():
    pairs = {("b0", "b1"), ("b1", "b2"), ("b1", "b3"), ("b3", "b4"), ("b3", "b5")}
    assert edges_of(built(GraphKind.DOMINATORS)).keys() == pairs


def test_sources_go_round_the_loop_and_name_each_phi_input():
    assert edges_of(built(GraphKind.SOURCES, value=5)) == {
        ("%5", "%4"): "",
        ("%4", "%1"): "b0",
        ("%4", "%7"): "b2",
        ("%7", "%4"): "↑",
    }


def test_uses_reach_the_branches():
    keys = {block.key for block in built(GraphKind.USES, value=7).blocks}
    assert keys == {"%7", "%4", "%5", "%6", "%9"}


def test_sources_follow_registers_before_ssa():
    text = "b0:\n %1 = copy 1 -> R0\n %2 = copy 2 -> R0\n %3 = iadd R0, 1\n return"
    graph = built(GraphKind.SOURCES, source=translation_of(text), value=3)
    assert edges_of(graph) == {("%3", "%2"): "R0"}


def test_a_long_slice_is_cut_and_says_where():
    chain = "".join(f" %{n + 1} = iadd %{n}, 1\n" for n in range(1, 400))
    source = translation_of(f"b0:\n %1 = copy 1\n{chain} return")
    graph = built(GraphKind.SOURCES, source=source, value=400)
    assert len(graph.blocks) == MOST_NODES
    assert marks_of(graph) == {f"%{401 - MOST_NODES}": "1 more"}


def test_a_subject_without_a_graph_gives_the_reason():
    with pytest.raises(InputError, match="no instruction %2 after tamper"):
        built(GraphKind.USES, "tamper", value=2)
    with pytest.raises(InputError, match="no guest code"):
        built(GraphKind.GUEST)


def test_the_guest_graph_shows_stacks_guesses_unreached_code_and_exec_depth():
    lines = tuple(Line(address, b"", "NOP", "NOP") for address in range(0, 0x30, 8))
    listing = Listing(lines, "", frozenset({0x18, 0x20}), {0x8: 2})
    flow = GuestFlow(
        [[0x0], [0x8], [0x10], [0x28]],
        [
            GuestEdge(0x0, 0x8, "false", "!P0", "PBK 0x28, SSY 0x10"),
            GuestEdge(0x0, 0x10, "true", "P0", "PBK 0x28"),
            GuestEdge(0x8, 0x10, "plain", "", "PBK 0x28"),
            GuestEdge(0x10, 0x28, "case", "3", "PBK 0x28", guessed=True),
        ],
    )
    graph = guest_graph(listing, flow, "maxwell")
    assert edges_of(graph) == {
        ("0x0", "0x10"): "T P0 [PBK 0x28]",
        ("0x0", "0x8"): "F !P0 […, SSY 0x10]",
        ("0x8", "0x10"): "[PBK 0x28]",
        ("0x10", "0x28"): "? 3",
    }
    assert graph.edges[1].detail == "!P0\nstack: PBK 0x28, SSY 0x10"
    assert marks_of(graph) == {"0x18": "unreached"}
    assert [line.text for line in graph.blocks[-1].lines] == ["0018  NOP", "0020  NOP"]
    assert graph.blocks[1].lines[0].exec_depth == 2


def test_two_calls_of_one_function_are_not_a_loop():
    lines = tuple(Line(address, b"", "NOP", "NOP") for address in range(0, 0x28, 8))
    edges = [
        GuestEdge(0x0, 0x20, "call"),
        GuestEdge(0x20, 0x8, "return"),
        GuestEdge(0x8, 0x20, "call"),
        GuestEdge(0x20, 0x10, "return"),
        GuestEdge(0x10, 0x8, "true"),
        GuestEdge(0x10, 0x18, "false"),
    ]
    flow = GuestFlow([[line.address] for line in lines], edges)
    graph = guest_graph(Listing(lines, "", frozenset(), {}), flow, "maxwell")
    assert edges_of(graph) == {
        ("0x0", "0x8"): "call 0x20",
        ("0x8", "0x10"): "call 0x20",
        ("0x10", "0x8"): "T↑",
        ("0x10", "0x18"): "F",
    }
    assert graph.blocks[-1].note == "function"
    assert [block.key for block in graph.blocks if block.region == 0] == ["0x8", "0x10"]
    assert len(graph.regions) == 1
