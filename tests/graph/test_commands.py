import shutil

import networkx
import pytest

from explorer.cli.main import main
from tests.corpus import case
from tests.graph.programs import TEXT

SHADER = str(case("cull_with_atomics").binary)


def graph_from(tmp_path, *arguments):
    output = tmp_path / "graph.graphml"
    assert main(["graph", *arguments, "-o", str(output)]) == 0
    return networkx.read_graphml(output)


@pytest.fixture
def ir_file(tmp_path):
    path = tmp_path / "loop.ir"
    path.write_text(TEXT)
    return str(path)


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("svg", b"<svg "), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph ")],
)
@pytest.mark.parametrize("layout", ["layered", "graphviz"])
def test_the_suffix_chooses_the_format(qapp, tmp_path, suffix, start, layout):
    output = tmp_path / f"graph.{suffix}"
    assert main(["graph", SHADER, "-o", str(output), "--layout", layout]) == 0
    assert output.read_bytes().startswith(start)


def test_the_guest_graph_follows_the_branch_stack(tmp_path):
    """The listing has PRET 0x160 and PBK 0x170, then BRK at 0x98, RET at 0x148, BRA 0x90."""
    graph = graph_from(tmp_path, SHADER, "--show", "guest")
    graph = networkx.relabel_nodes(graph, dict(graph.nodes(data="label")))
    assert graph.edges["0x90", "0x170"]["kind"] == "true"
    assert graph.edges["0xa8", "0x168"]["kind"] == "true"
    assert graph.edges["0x150", "0x90"]["back"]
    assert "PBK 0x170" in graph.edges["0x8", "0x90"]["label"]


def test_the_guest_graph_shows_exec_regions(tmp_path):
    shader, output = case("ps4_exec_flow", "gcn.bin"), tmp_path / "graph.dot"
    arguments = ["--state", str(shader.state_path), "--show", "guest", "-o", str(output)]
    assert main(["graph", str(shader.binary), *arguments]) == 0
    lines = output.read_text().splitlines()
    outside, masked, nested = (
        next(line for line in lines if address in line).count("| ")
        for address in ("0008  s_lshl", "0018  buffer_load", "0060  v_mad")
    )
    assert 0 == outside < masked < nested


def test_after_chooses_the_step(tmp_path, ir_file):
    assert len(graph_from(tmp_path, ir_file, "--after", "lift")) == 7
    assert len(graph_from(tmp_path, ir_file, "--after", "unreachable-blocks")) < 7


def test_a_slice_starts_at_the_value(tmp_path, ir_file):
    graph = graph_from(tmp_path, ir_file, "--after", "lift", "--show", "sources", "--value", "%2")
    assert [code[:2] for _, code in graph.nodes(data="code")] == ["%2", "%1"]


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("kept.bmp", [], "must end in one of .svg"),
        ("kept.svg", ["--after", "nothing"], "no step called nothing"),
        ("kept.svg", ["--show", "uses"], "--value"),
        ("kept.svg", ["--show", "uses", "--value", "99999"], "no instruction %99999"),
    ],
)
def test_bad_arguments_leave_the_output_as_it_was(tmp_path, capsys, name, arguments, cause):
    output = tmp_path / name
    output.write_text("before")
    assert main(["graph", SHADER, "-o", str(output), *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert output.read_text() == "before"


def test_report_writes_one_page_and_never_over_its_input(tmp_path):
    shader, page = shutil.copy(SHADER, tmp_path / "shader.dksh"), tmp_path / "report.html"
    assert main(["report", str(shader), "-o", str(page)]) == 0
    assert "<b>storage-buffers</b>" in page.read_text("utf-8")
    assert main(["report", str(shader), "-o", str(shader)]) == 2
    assert shader.read_bytes() == case("cull_with_atomics").binary.read_bytes()
