import threading
from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from explorer.graph.drawing import Drawing
from explorer.graph.geometry import LayoutError
from explorer.graph.loops import with_loops
from explorer.graph.model import Focus
from explorer.graph.scene import Spot, arrange
from explorer.graph.subjects import GraphKind
from explorer.syntax.palette import DARK, LIGHT
from explorer.ui import theme
from explorer.ui.graph import worker
from explorer.ui.graph.panel import GraphPanel
from tests.graph.programs import TEXT, translation
from tests.graph.shapes import sample

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, qtbot, panel):
        self.qtbot, self.panel, self.view = qtbot, panel, panel.view
        self.translation = translation()

    def settle(self):
        self.qtbot.waitUntil(lambda: not self.panel.busy, timeout=60_000)

    def go(self, step):
        self.panel.show_step(self.translation, self.translation.step(step))
        self.settle()

    def press(self, *keys):
        for key in keys:
            shifted = isinstance(key, str) and key.isupper()
            self.qtbot.keyClick(
                self.view, key, Qt.KeyboardModifier.ShiftModifier if shifted else PLAIN
            )
            self.settle()

    def pixel(self, key, line=None):
        scene = self.view.scene
        centre = scene.spot_rect(Spot(scene.index_of[key], line)).centre
        return QPointF(*self.view.camera.to_view(centre)).toPoint()

    def click(self, key, line=None):
        self.qtbot.mouseClick(self.view, LEFT, pos=self.pixel(key, line))

    def wheel(self, at, notches, modifiers=PLAIN):
        turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(
            at, at, QPoint(), turn, Qt.MouseButton.NoButton, modifiers, phase, False
        )
        QApplication.sendEvent(self.view, event)

    def fill(self, key, line):
        scene = self.view.scene
        rect = scene.spot_rect(Spot(scene.index_of[key], line))
        x, y = self.view.camera.to_view((rect.right - 4, rect.centre[1]))
        return self.view.grab().toImage().pixelColor(int(x), int(y)).name()

    @property
    def selected(self):
        spot = self.view.look.selected
        return self.view.scene.graph.blocks[spot.block].key, spot.line

    @property
    def keys(self):
        return [block.key for block in self.view.scene.graph.blocks]


@pytest.fixture
def user(qtbot):
    theme.apply(LIGHT)
    panel = GraphPanel()
    qtbot.addWidget(panel, before_close_func=GraphPanel.shutdown)
    panel.resize(800, 520)
    panel.show()
    panel.activateWindow()
    panel.setFocus()
    qtbot.waitUntil(panel.view.hasFocus)
    driver = Driver(qtbot, panel)
    driver.go("lift")
    return driver


def test_a_click_reports_the_instruction(user, qtbot):
    with qtbot.waitSignal(user.panel.picked) as signal:
        user.click("b1", 1)
    assert (signal.args[0].value, signal.args[0].addresses) == (5, (0x28,))
    assert user.fill("b1", 1) == LIGHT.selection
    with qtbot.waitSignal(user.panel.activated) as signal:
        qtbot.mouseDClick(user.view, LEFT, pos=user.pixel("b1", 0))
    assert signal.args[0].value == 4


def test_a_selection_from_outside_is_brought_into_view_and_not_reported(user, qtbot):
    assert not user.view.rect().contains(user.pixel("b6", 0))
    with qtbot.assertNotEmitted(user.panel.picked):
        user.panel.set_selection(Focus(addresses=frozenset({0x60})))
    assert user.selected == ("b6", 0)
    assert user.view.rect().contains(user.pixel("b6", 0))


def test_hearing_its_own_selection_again_moves_nothing(user):
    user.click("b1")
    user.wheel(QPoint(), -5)
    before = user.pixel("b1")
    user.panel.set_selection(Focus(frozenset({4}), frozenset({0x20})))
    assert user.selected == ("b1", None) and user.pixel("b1") == before


def test_lit_lines_are_filled_and_lines_outside_a_slice_are_faint(user):
    def darkest(line):
        image, middle = user.view.grab().toImage(), user.pixel("b1", line)
        return min(image.pixelColor(middle + QPoint(x, 0)).lightness() for x in range(-100, 0))

    user.panel.set_lit(Focus(frozenset({4})))
    assert (user.fill("b1", 0), user.fill("b1", 1)) == (LIGHT.lit, LIGHT.surface)
    user.panel.set_slice(Focus(frozenset({4})))
    assert darkest(0) < 150 < darkest(1)


def test_the_selected_line_holds_still_across_steps(user):
    user.click("b2", 0)
    before = user.pixel("b2", 0)
    user.go("tamper")
    assert user.selected == ("b2", 1)
    assert user.pixel("b2", 1) == before
    assert user.fill("b2", 0) == LIGHT.added_fill


def test_with_no_selection_the_middle_of_the_view_holds_still(user):
    user.view.camera.centre_on(user.view.scene.spot_rect(Spot(3)).centre)
    user.view.zoom_by(1.5)
    before = user.pixel("b3")
    user.go("tamper")
    assert user.pixel("b3") == before and user.view.camera.zoom == 1.5


def test_a_view_that_was_never_moved_holds_still_too(user):
    user.panel.resize(380, 520)
    before = user.pixel("b1"), user.view.camera.zoom
    wider = TEXT.replace("%7 = iadd %4, 1 ", f"%7 = iadd %4, 1 -> {'R' * 50}")
    user.translation = translation(wider)
    user.go("lift")
    assert (user.pixel("b1"), user.view.camera.zoom) == before


def test_keys_walk_lines_and_edges(user):
    key = Qt.Key
    for keys, expected in [
        ([key.Key_Home, "j"], ("b0", 0)),
        ([key.Key_Down] * 3, ("b1", None)),
        (["k"], ("b0", 2)),
        ([key.Key_PageDown, "f"], ("b2", None)),
        ([key.Key_PageDown, "t"], ("b3", None)),
        ([key.Key_PageUp], ("b1", None)),
    ]:
        user.press(*keys)
        assert user.selected == expected
    user.press("D")
    user.click("b2")
    user.press(key.Key_Left)
    assert user.selected == ("b3", None)
    user.press(key.Key_Right)
    assert user.selected == ("b2", None)


def test_zooming_keeps_the_point_under_the_pointer(user):
    at = user.pixel("b1", 1)
    user.wheel(at, 3, Qt.KeyboardModifier.ControlModifier)
    assert user.view.camera.zoom > 1.5 and user.pixel("b1", 1) == at
    user.press("1", "-", "+", "+")
    assert user.view.camera.zoom == pytest.approx(1.2)
    user.click("b1", 1)
    user.press("c")
    assert (user.pixel("b1", 1) - user.view.rect().center()).manhattanLength() <= 2


def test_dragging_pans_and_selects_nothing(user, qtbot):
    start = user.pixel("b1")
    qtbot.mousePress(user.view, LEFT, pos=start)
    qtbot.mouseMove(user.view, start + QPoint(40, -30))
    qtbot.mouseRelease(user.view, LEFT, pos=start + QPoint(40, -30))
    assert user.pixel("b1") == start + QPoint(40, -30)
    assert user.view.look.selected is None


def test_a_panned_frame_is_what_a_fresh_one_would_be(user):
    user.view.grab()
    user.wheel(QPoint(), -1)
    user.wheel(QPoint(), 1, Qt.KeyboardModifier.ShiftModifier)
    panned = user.view.grab().toImage()
    user.panel.set_lit(Focus(frozenset({999})))
    fresh = user.view.grab().toImage()
    differences = (abs(a - b) for a, b in zip(panned.constBits(), fresh.constBits(), strict=True))
    assert max(differences) < 32


def test_the_minimap_shows_what_is_lit(user, qtbot):
    def picture():
        user.view.minimap.repaint()
        qtbot.waitUntil(lambda: not user.view.minimap.busy)
        return user.view.minimap.grab().toImage()

    plain, lines = picture(), user.view.scene.graph.blocks[0].lines
    user.panel.set_lit(Focus(frozenset(line.value for line in lines)))
    assert picture() != plain
    user.panel.set_lit(Focus())
    assert picture() == plain


def test_the_minimap_moves_the_view_and_hides_when_all_is_shown(user, qtbot):
    minimap = user.view.minimap
    qtbot.mouseClick(minimap, LEFT, pos=QPoint(minimap.width() // 2, minimap.height() - 4))
    assert user.view.rect().contains(user.pixel("b6"))
    user.press("m")
    assert not minimap.isVisible()
    user.press("m")
    assert minimap.isVisible()
    user.press("0")
    assert all(user.view.rect().contains(user.pixel(key)) for key in user.keys)
    assert not minimap.isVisible()


def test_folds_last_across_steps_and_open_for_a_selection(user):
    user.click("b2")
    user.press("Z")
    user.go("tamper")
    assert user.keys == ["b0", "loop b1", "b3", "b4", "b5", "b6"]
    user.panel.set_selection(Focus(frozenset({7})))
    user.settle()
    assert user.selected == ("b2", 1)


def test_blocks_and_loops_fold_and_unfold(user, qtbot):
    def with_code():
        return [block.key for block in user.view.scene.graph.blocks if block.lines]

    qtbot.mouseDClick(user.view, LEFT, pos=user.pixel("b0"))
    user.settle()
    user.click("b1")
    user.press("z")
    assert with_code() == ["b2", "b3", "b4", "b5", "b6"]
    user.press("B", "L")
    assert with_code() == ["loop b1"] and user.selected == ("loop b1", None)
    user.press("Z")
    assert "b2" in user.keys
    user.press("U")
    assert len(with_code()) == 7


def test_data_flow_starts_at_the_selection_and_double_click_moves_it(user, qtbot):
    user.click("b1", 1)
    user.press("S")
    assert user.keys == ["%5", "%4", "%1", "%7"]
    user.click("%1", 0)
    assert user.keys[0] == "%5"
    qtbot.mouseDClick(user.view, LEFT, pos=user.pixel("%1", 0))
    user.settle()
    assert user.keys == ["%1"]
    user.press("X")
    assert user.keys[:3] == ["%1", "%2", "%4"]
    user.press("I")
    assert user.selected == ("b0", 0)


def test_a_graph_that_cannot_be_shown_says_why(user):
    user.press("G")
    assert user.panel.kind is GraphKind.GUEST
    assert user.view.message == "No graph: test.ir holds no guest code."


def test_graphviz_is_a_switch_and_its_failure_falls_back(user, qtbot, monkeypatch):
    def right_angled():
        route = max(user.view.scene.layout.routes, key=len)
        return all(a[0] == b[0] or a[1] == b[1] for a, b in pairwise(route))

    def fail(graph, sizes, cancelled):
        raise LayoutError("too slow")

    assert right_angled()
    user.press("V")
    assert not right_angled()
    monkeypatch.setattr(worker, "graphviz_layout", fail)
    with qtbot.waitSignal(user.panel.reported) as signal:
        user.go("tamper")
    assert signal.args == ["too slow"]
    assert right_angled() and not user.panel.controls.graphviz.isChecked()


def test_layout_is_off_the_ui_thread_and_the_last_request_wins(user, monkeypatch):
    threads, gate = set(), threading.Event()

    def held(graph, like):
        threads.add(threading.current_thread())
        gate.wait(30)
        return arrange(graph)

    monkeypatch.setattr(worker, "rearrange", held)
    user.panel.set_kind(GraphKind.DOMINATORS)
    user.panel.show_step(user.translation, user.translation.step("tamper"))
    assert user.panel.busy
    gate.set()
    user.settle()
    assert threads and threading.main_thread() not in threads
    assert user.view.scene.graph.title == "test.ir after tamper"


def test_export_saves_the_graph_as_folded(user, qtbot, tmp_path, monkeypatch):
    chosen = (str(tmp_path / "flow"), "DOT (*.dot)")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: chosen)
    user.press("L")
    with qtbot.waitSignal(user.panel.reported, timeout=60_000):
        qtbot.keyClick(user.view, "e", Qt.KeyboardModifier.ControlModifier)
    text = (tmp_path / "flow.dot").read_text()
    assert "2 blocks" in text and "phi" not in text


def test_a_failed_export_leaves_the_file_as_it_was(user, qtbot, tmp_path, monkeypatch):
    path = tmp_path / "flow.svg"
    path.write_text("before")
    monkeypatch.setattr(Drawing, "draw", lambda *_: 1 // 0)
    with qtbot.waitSignal(user.panel.failed, timeout=60_000) as signal:
        user.panel.export(path)
    assert "ZeroDivisionError" in signal.args[0]
    assert [each.read_text() for each in tmp_path.iterdir()] == ["before"]


def test_the_view_follows_the_theme(user, qtbot):
    theme.apply(DARK)
    qtbot.waitUntil(lambda: user.fill("b0", 0) == DARK.surface)
    theme.apply(LIGHT)
    qtbot.waitUntil(lambda: user.fill("b0", 0) == LIGHT.surface)


def test_only_what_is_in_view_is_drawn_and_no_text_when_far_out(user, monkeypatch):
    drawn = []
    monkeypatch.setattr(Drawing, "_line", lambda self, spot, *_: drawn.append(spot))
    user.view.show_scene(arrange(with_loops(sample("nested_3933")[0])), hold_still=False)
    user.view.grab()
    assert 0 < len(drawn) < 40
    drawn.clear()
    user.view.zoom_by(0.2)
    user.view.grab()
    assert not drawn


def test_an_edge_tells_its_ends_and_leads_to_the_far_one(user, qtbot):
    scene = user.view.scene
    index = next(n for n, edge in enumerate(scene.graph.edges) if edge[:2] == (1, 3))
    badge = scene.layout.badges[index]
    assert user.view.describe(badge) == "b1  0x20 → b3  0x48\nT"
    qtbot.mouseDClick(user.view, LEFT, pos=QPointF(*user.view.camera.to_view(badge)).toPoint())
    assert user.selected == ("b3", None)
