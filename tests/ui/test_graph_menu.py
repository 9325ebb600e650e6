"""The graph in the window. tests/ui/graph has the panel on its own."""

from threading import Event
from xml.etree import ElementTree

import pytest
from PySide6.QtGui import QImage

from explorer.frontends.maxwell import frontend


@pytest.fixture
def view(user):
    user.click_line(user.bench.ir, "%6 = load_constant")
    user.do("Graph Panel")
    return user.bench.flow.graph.view


def keys(view):
    return [block.key for block in view.scene.graph.blocks]


def test_the_kinds_of_graph(user, view):
    user.do("Sources of selection")
    assert keys(view) == ["%6"]
    user.do("Uses of selection")
    assert keys(view) == ["%6", "%7", "%8"]
    user.do("Guest flow")
    assert keys(view) == ["0x8", "0x58", "0x78"]
    user.do("Dominators")
    assert [edge.source for edge in view.scene.graph.edges] == [0, 0]
    user.do("IR flow")
    assert len(view.scene.graph.edges) == 3
    ours = view.scene.layout.routes
    user.do("Graphviz Layout")
    assert user.is_ticked("Graphviz Layout") and view.scene.layout.routes != ours


def test_walking_moves_the_shared_selection(user, view):
    user.do("Next Line")
    assert user.selected == "%7"
    user.do("Previous Line")
    assert user.selected == "%6"
    user.do("False Edge")
    assert user.selected == "%9"
    user.do("Block Below")
    assert user.selected == "%30"
    user.do("Block Above")
    assert user.selected == "%9"
    user.do("Entry")
    assert user.selected == "%0"
    user.do("True Edge")
    assert user.selected == "%30"
    user.do("Dominators")
    user.do("Block to the Left")
    assert user.selected == "%9"
    user.do("Block to the Right")
    assert user.selected == "%30"


def test_zoom_and_minimap(user, view):
    user.do("Actual Size")
    user.do("Zoom In")
    assert view.camera.zoom == pytest.approx(1.2)
    user.do("Zoom Out")
    assert view.camera.zoom == pytest.approx(1)
    user.do("Centre on Selection")
    assert view.camera.area.centre == pytest.approx(view.scene.spot_rect(view.look.selected).centre)
    assert view.minimap.isVisible()
    user.do("Minimap")
    assert not view.minimap.isVisible()
    user.do("Fit Whole Graph")
    assert view.camera.area.height == pytest.approx(view.scene.layout.bounds.height)


def test_folding(user, view, tmp_path):
    def open_blocks():
        return [block.key for block in view.scene.graph.blocks if block.lines]

    loop = tmp_path / "loop.ir"
    loop.write_text(
        "b0:\njump b1\nb1:\n%1 = load_shared.u32 0\n%2 = ieq %1, 0\nbranch %2, b1, b2\nb2:\nreturn"
    )
    user.open(loop, step="lift")
    user.click_line(user.bench.ir, "= ieq")
    user.do("Graph Panel")
    user.do("Fold or Unfold Block")
    assert open_blocks() == ["b0", "b2"]
    user.do("Fold All Blocks")
    assert open_blocks() == []
    user.do("Unfold All")
    assert open_blocks() == ["b0", "b1", "b2"]
    user.do("Fold All Loops")
    assert keys(view) == ["b0", "loop b1", "b2"]
    user.do("Fold or Unfold Loop or Region")
    assert keys(view) == ["b0", "b1", "b2"]


def test_the_graph_exports_in_every_format(user, tmp_path):
    def exported(suffix):
        path = tmp_path / f"flow.{suffix}"
        user.do("Export Graph…", path)
        user.wait(lambda: user.status == f"Saved {path}")
        return path

    assert "phi" in "".join(ElementTree.parse(exported("svg")).getroot().itertext())
    assert len(ElementTree.parse(exported("graphml")).findall(".//{*}node")) == 3
    assert exported("dot").read_text().count("->") == 3
    assert exported("pdf").read_bytes().startswith(b"%PDF")
    assert QImage(str(exported("png"))).height() > 500
    user.do("Export Graph…", tmp_path / "flow.bmp")
    user.wait(lambda: ".graphml" in user.banner)


def test_the_first_shaders_guest_graph_is_shown_while_it_is_still_being_lifted(
    new_user, shader, monkeypatch
):
    gate, lift = Event(), frontend.lift
    monkeypatch.setattr(frontend, "lift", lambda each: gate.wait() and lift(each))
    user = new_user()
    user.window.open([str(shader)])
    user.wait(lambda: user.graph_lines)
    gate.set()
    assert user.document.frame is None and "0070  LDG.E R8, [R2]" in user.graph_lines
    user.settle()
    assert user.bench.flow.graph.view.camera.area.top <= 0
