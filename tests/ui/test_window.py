import os
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from explorer.syntax.palette import DARK, LIGHT


def ground(user):
    image = user.bench.descriptors.table.viewport().grab().toImage()
    return image.pixelColor(image.rect().bottomRight()).name()


def shown(user):
    return [panel.title for panel in user.bench.panels if panel.on_screen]


def test_theme_and_layout_are_remembered_and_the_layout_can_be_reset(user, new_user):
    usual = ["Shaders", "Passes", "Graph", "Inspector", "IR", "Descriptors"]
    assert (ground(user), shown(user)) == (LIGHT.surface, usual)
    user.do("Dark Theme")
    title = user.window.docks.docks[user.bench.shaders].titleBarWidget()
    QTest.mouseClick(title, Qt.MouseButton.LeftButton, pos=title.close_button.center())
    user.window.close()
    other = new_user()
    other.settle()
    assert (ground(other), shown(other)) == (DARK.surface, usual[1:])
    other.do("Reset Layout")
    other.do("Dark Theme")
    assert (ground(other), shown(other)) == (LIGHT.surface, usual)


def test_a_changed_theme_looks_like_one_that_the_window_started_with(new_user):
    user = new_user()
    user.do("Dark Theme")
    changed = user.window.grab().toImage()
    other = new_user()
    assert ground(other) == DARK.surface
    other.wait(lambda: other.window.grab().toImage() == changed)


def test_a_panel_is_enlarged_until_another_is_wanted(user):
    usual, width = shown(user), user.bench.ir.width()
    user.do("Enlarge or Restore Panel")
    assert shown(user) == ["IR"] and user.bench.ir.width() > 1300
    user.do("Enlarge or Restore Panel")
    assert (shown(user), user.bench.ir.width()) == (usual, width)
    user.do("Enlarge or Restore Panel")
    user.do("Passes Panel")
    assert shown(user) == usual


def floating(user):
    return [panel.title for panel in user.bench.panels if panel.window() is not user.window]


def test_resetting_the_layout_takes_floating_panels_back(user):
    usual = shown(user)
    for panel in (user.bench.flow, user.bench.guest):
        user.window.docks.docks[panel].setFloating(True)
    assert floating(user) == ["Graph", "Guest"]
    user.do("Reset Layout")
    assert (floating(user), shown(user)) == ([], usual)


def test_a_floating_panel_is_enlarged_in_the_window_and_then_floats_again(user):
    user.window.docks.docks[user.bench.flow].setFloating(True)
    user.window.docks.enlarge(user.bench.flow)
    user.settle()
    assert (floating(user), shown(user)) == ([], ["Graph"]) and user.bench.flow.width() > 1300
    user.do("Enlarge or Restore Panel")
    assert floating(user) == ["Graph"] and "IR" in shown(user)


def test_only_a_floating_panel_has_an_outline(user):
    dock = user.window.docks.docks[user.bench.flow]
    corners = []
    for afloat in (True, False):
        dock.setFloating(afloat)
        user.settle()
        corners.append(dock.grab().toImage().pixelColor(0, 0).name())
    assert corners == [LIGHT.muted, LIGHT.window]


def test_it_fits_a_small_screen(user):
    assert user.window.size().toTuple() == (1366, 768)
    assert user.window.minimumSizeHint().width() < 1024
    assert user.bench.ir.view.page >= 18 and user.bench.flow.width() >= 380


def test_a_code_view_asks_only_for_the_rows_in_view(user):
    view, asked = user.bench.ir.view, []
    row = view.row
    view.row = lambda index: asked.append(index) or row(1)
    view.set_rows(1_000_000, view.columns)
    view.reveal(500_000)
    view.grab()
    assert 500_000 in asked and len(set(asked)) < 40


def explorer(*arguments, home):
    """In a process of its own, which has no display and its own folders."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {key: value for key, value in os.environ.items() if key not in hidden}
    environment |= {"HOME": str(home), "XDG_CONFIG_HOME": str(home)}
    command = [sys.executable, "-m", "explorer", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("step", "status"), [("ssa", 0), ("textures", 1)])
def test_a_screenshot_needs_no_display_and_keeps_no_settings(shader, tmp_path, step, status):
    picture = tmp_path / "window.png"
    done = explorer(shader, "--after", step, "--screenshot", picture, home=tmp_path / "home")
    image = QImage(str(picture))
    assert (done.returncode, image.size().toTuple()) == (status, (1600, 900))
    colours = {image.pixelColor(x, y).name() for x in range(0, 1600, 9) for y in range(0, 900, 9)}
    assert (LIGHT.added_fill in colours) == (step == "ssa")
    assert not (tmp_path / "home" / "shader-explorer").exists()


def test_a_screenshot_of_a_bad_file_fails_with_the_cause(tmp_path):
    (tmp_path / "empty.dksh").touch()
    picture = tmp_path / "window.png"
    done = explorer(tmp_path / "empty.dksh", "--screenshot", picture, home=tmp_path)
    assert done.returncode == 2 and "empty" in done.stderr and not picture.exists()


def test_with_no_display_it_points_to_the_commands(command, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(variable, raising=False)
    status, _, error = command()
    assert status == 2 and "shader-explorer passes FILE" in error


def test_the_down_key_enters_a_table_at_its_first_row(user):
    user.do("Descriptors Panel")
    QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_Down)
    user.settle()
    assert user.bench.inspector.browser.toPlainText().startswith("Descriptor 0:")
