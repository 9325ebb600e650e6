import io
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import networkx
import pygraphviz
import pytest
from PySide6.QtGui import QImage

from explorer.graph.drawing import Look
from explorer.graph.export import exporter_for
from explorer.graph.loops import with_loops
from explorer.graph.model import Block, Edge, EdgeKind, Graph, Line, Region
from explorer.graph.scene import arrange
from explorer.ir.diagnostics import InputError
from explorer.syntax.palette import DARK
from tests.graph.shapes import graph_of

LOOP = with_loops(graph_of([(0, 1), (1, 2), (1, 3), (2, 1)]))
HOSTILE = '</text><script>&amp; "] \\N \\'
ODD = Graph(
    (Block("a", HOSTILE, (Line(HOSTILE), Line("nul \0")), region=0), Block("b", "b")),
    (Edge(0, 1, EdgeKind.GUESSED, HOSTILE),),
    (Region("r", HOSTILE),),
    "ir",
    HOSTILE,
)


def exported(graph, suffix):
    return exporter_for(Path(f"graph{suffix}"))(arrange(graph), Look(DARK))


def svg_texts(content):
    root = ElementTree.fromstring(content)
    return ["".join(text.itertext()) for text in root.iter("{http://www.w3.org/2000/svg}text")]


def test_svg_has_the_code_and_marks_each_kind_of_edge():
    texts = svg_texts(exported(LOOP, ".svg"))
    assert {"b0", "b3", "IADD R1, R1, 0x2", "T", "F", "↑", "loop"} <= set(texts)


def test_dot_has_the_edges_and_a_cluster_for_each_loop():
    graph = pygraphviz.AGraph(string=exported(LOOP, ".dot").decode())
    labels = {tuple(edge): edge.attr["label"] for edge in graph.edges()}
    assert labels == {("n0", "n1"): "", ("n1", "n2"): "T", ("n1", "n3"): "F", ("n2", "n1"): "↑"}
    assert [sorted(cluster.nodes()) for cluster in graph.subgraphs()] == [["n1", "n2"]]


def test_dot_carries_the_places_of_blocks_and_the_routes_of_edges():
    def points(item):
        pairs = (each.split(",") for each in item.attr["pos"].removeprefix("e,").split())
        return [(float(x), -float(y)) for x, y in pairs]

    graph, layout = pygraphviz.AGraph(string=exported(LOOP, ".dot").decode()), arrange(LOOP).layout
    assert points(graph.get_node("n3")) == [layout.blocks[3].centre]
    tip, *curves = points(graph.get_edge("n2", "n1"))
    assert len(curves) % 3 == 1
    assert (*curves[:-1:3], tip) == layout.routes[3]


def test_graphml_has_code_and_edge_kinds():
    graph = networkx.read_graphml(io.BytesIO(exported(LOOP, ".GraphML")))
    assert graph.nodes["n2"]["code"] == "IADD R0, R1, 0x2\nIADD R1, R1, 0x2"
    assert graph.edges["n1", "n3"]["kind"] == "false" and graph.edges["n2", "n1"]["back"]


def test_text_stays_text_in_every_format():
    assert svg_texts(exported(ODD, ".svg")).count(HOSTILE) == 3
    drawn = pygraphviz.AGraph(string=exported(ODD, ".dot").decode()).draw(None, "svg", "dot")
    assert svg_texts(drawn).count(HOSTILE) == 3
    assert (
        networkx.read_graphml(io.BytesIO(exported(ODD, ".graphml"))).nodes["n0"]["label"] == HOSTILE
    )


def test_png_shows_each_block_where_the_layout_put_it(qapp):
    image, layout = QImage.fromData(exported(LOOP, ".png")), arrange(LOOP).layout
    assert (image.width(), image.height()) == (2 * layout.bounds.width, 2 * layout.bounds.height)
    assert image.pixelColor(0, 0).name() == DARK.canvas
    for rect in layout.blocks:
        x, y = int(rect.right - layout.bounds.left - 10), int(rect.top + 10)
        assert image.pixelColor(2 * x, 2 * y).name() == DARK.header


def test_a_very_tall_graph_is_scaled_to_fit_a_png(qapp):
    image = QImage.fromData(exported(graph_of([(0, 1)], lines=4000), ".png"))
    assert 30_000 < image.height() < 2**15
    assert image.pixelColor(image.width() // 2, image.height() - 40).name() == DARK.surface


def test_a_tall_pdf_has_the_largest_page_that_readers_accept(qapp):
    """At this height, the height times its scale comes out just over the limit."""
    graph = Graph((Block("a", "a", (Line(""),) * 1050),))
    assert re.search(rb"/MediaBox \[0 0 \S+ 14400\.0+\]", exported(graph, ".pdf"))


def test_pictures_need_no_display_and_other_formats_no_qt():
    script = (
        "import sys\n"
        "from tests.graph.shapes import graph_of\n"
        "from explorer.graph.drawing import Look\n"
        "from explorer.graph.export import EXPORTERS\n"
        "from explorer.graph.scene import arrange\n"
        "for suffix in '.svg', '.dot', '.graphml', '.pdf', '.png':\n"
        "    content = EXPORTERS[suffix](arrange(graph_of([(0, 1)])), Look())\n"
        "    print(content[1:4].decode(), 'PySide6' in sys.modules)\n"
    )
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    bare = {name: value for name, value in os.environ.items() if name not in hidden}
    root = Path(__file__).parents[2]
    output = subprocess.check_output([sys.executable, "-c", script], env=bare, cwd=root, text=True)
    assert output.splitlines() == ["svg False", "igr False", "?xm False", "PDF True", "PNG True"]


def test_an_unknown_suffix_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match=r"graph\.bmp.*\.svg, \.png, \.pdf, \.dot, \.graphml"):
        exporter_for(Path("graph.bmp"))
