import csv

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel

from explorer.ui.commands import copying

MARKUP = "<b>x&amp;<img src=a>"


def copied():
    return QApplication.clipboard().text()


def test_exported_ir_opens_again(user, tmp_path):
    lines = user.graph_lines
    user.do("Export IR…", tmp_path / "step")
    user.open(tmp_path / "step.ir", step="textures")
    assert (user.shader, user.graph_lines) == ("step.ir", lines)


def test_host_code_and_the_report_are_of_the_last_step(user, tmp_path):
    user.do("Export Host Code…", tmp_path / "out.glsl")
    assert (tmp_path / "out.glsl").read_text().startswith("#version")
    user.do("Export Host Code…", tmp_path / "out.spv")
    assert (tmp_path / "out.spv").read_bytes()[:4] == (0x07230203).to_bytes(4, "little")
    user.do("Export Host Code…", tmp_path / "out.hlsl")
    assert ".glsl" in user.banner and not (tmp_path / "out.hlsl").exists()
    user.do("Export Report…", tmp_path / "bug.html")
    assert "leave-ssa" in (tmp_path / "bug.html").read_text(encoding="utf-8")
    assert user.step == "textures"


@pytest.mark.parametrize("command", ["Export IR…", "Export Report…", "Save Workspace As…"])
def test_inputs_are_not_written_to_and_a_failure_is_shown(user, shader, tmp_path, command):
    for path in (shader, tmp_path / "state.json"):
        before = path.read_bytes()
        user.do(command, path)
        assert f"{path}: this is an input" in user.banner and path.read_bytes() == before
    user.do(command, tmp_path / "no folder" / "out")
    assert "cannot write" in user.banner


def test_a_name_that_exists_once_it_has_its_suffix_is_asked_about(user, tmp_path, monkeypatch):
    old = tmp_path / "step.ir"
    old.write_text("before")
    suggested, answers = [], iter([str(tmp_path / "step"), ""])
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *ask: (suggested.append(ask[2]) or next(answers), "")
    )
    user.window.commands["Export IR…"].trigger()
    user.settle()
    assert suggested == [str(tmp_path / "game" / "material.ir"), str(old)]
    assert old.read_text() == "before"


def test_lines_and_tables_are_copied(user):
    user.click_line(user.bench.guest, "MOV R5, R4")
    QTest.keyClick(user.bench.guest.view, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    user.do("Copy")
    assert [line[25:] for line in copied().splitlines()] == ["MOV R5, R4", "MOV R8, c[0x0][0x690]"]
    user.do("Copy Table as Markdown")
    assert copied().splitlines()[2].startswith(r"| 0 | c\[0\]\[0x140\] | storage buffer |")
    user.do("Passes Panel")
    user.do("Copy Table as CSV")
    assert list(csv.reader(copied().splitlines()))[2][1:3] == ["lift", "30"]


def test_a_copy_in_stages_is_whole_or_is_not_made(user, monkeypatch):
    monkeypatch.setattr(copying, "LINES_AT_ONCE", 2)
    rows = user.rows(user.bench.passes)
    user.do("Passes Panel")
    user.do("Copy Table as CSV")
    assert [record[1] for record in csv.reader(copied().splitlines())][1:] == [r[1] for r in rows]

    user.do("IR Panel")
    before = copied()
    user.window.copying.copy()
    user.window.commands["Fold Unchanged Lines"].trigger()
    user.settle()
    assert copied() == before and "Nothing was copied" in user.window.status.currentMessage()
    user.do("Copy")
    assert len(copied().splitlines()) == len(user.lines(user.bench.ir)) > 20


def test_a_users_text_stays_text(user, tmp_path):
    plugin = tmp_path / "markup.py"
    plugin.write_text(
        f"def run(editor, context): raise ValueError({MARKUP!r})\n"
        f"def register(registry): registry.add_pass({MARKUP!r}, run)"
    )
    user.click_line(user.bench.ir, "= sample")
    user.do("Note…")
    user.answer(MARKUP)
    assert f"◆ {MARKUP}" in user.inspector
    user.do("Load Plugin…", plugin)
    user.take("Show the Cause")
    assert user.inspector.startswith(MARKUP) and f"ValueError: {MARKUP}" in user.inspector
    labels = [label for label in user.window.findChildren(QLabel) if MARKUP in label.text()]
    assert [label.textFormat() for label in labels] == [Qt.TextFormat.PlainText] * 2
    user.show(user.bench.bookmarks)
    tooltip = QTextDocument()
    tooltip.setHtml(
        user.bench.bookmarks.table.model().index(0, 4).data(Qt.ItemDataRole.ToolTipRole)
    )
    assert tooltip.toPlainText() == MARKUP
