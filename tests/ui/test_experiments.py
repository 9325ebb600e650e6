import json
import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from explorer.guest.state_file import read_state
from explorer.resources import SAMPLES

PLUGIN = """
from explorer.plugin import Const, ops

def mine(editor, context):
    for inst in editor.walk(ops.SHL):
        {}

def register(registry):
    registry.add_pass("mine", mine)
"""
SHIFT_BY = "editor.rewrite(inst, 'further', inst.op, inst.args[0], {})"


def code(user):
    return "\n".join(user.graph_lines)


def addresses(user):
    return [row[4] for row in user.rows(user.bench.descriptors)[:2]]


def save(path, body):
    path.write_text(PLUGIN.format(body))
    return path


def test_a_pass_is_switched_off_and_the_same_key_switches_it_on(user):
    user.go("storage-buffers")
    user.do("Switch Pass On or Off")
    assert user.steps["storage-buffers"] == "⊘" and "load_global" in code(user)
    user.do("Switch Pass On or Off")
    assert user.step == "storage-buffers" and "⊘" not in user.steps.values()
    assert "load_global" not in code(user)


def test_passes_are_reordered_and_repeated_and_compared_with_the_usual_ones(user):
    user.do("Edit Pipeline…")
    form = user.form
    names = [slot.name for slot in form.slots]
    form.list.setCurrentRow(names.index("dead-code"))
    form.repeat()
    form.move_by(names.index("textures") - names.index("dead-code") - 1)
    user.answer()
    steps = list(user.steps)
    assert steps[steps.index("textures") - 1] == "dead-code-2" and "dead-code-3" in steps
    user.do("Compare with the Usual Pipeline")
    gone = [cell.text for cell in user.cells(user.bench.ir, 0) if cell.mark == "-"]
    assert len(gone) == 8 and sum("pack64" in text for text in gone) == 4
    user.do("Drop Pipeline and IR Edits")
    assert "dead-code-3" not in user.steps and "the same as" in user.bench.ir.view.columns.titles[0]


def test_any_two_steps_and_any_two_shaders_are_compared(user):
    ir = user.bench.ir
    user.do("Compare with Step…")
    user.answer(step="lift")
    assert ir.view.columns.titles == ("After lift", "After textures")
    assert "%16 = load_global.u32 %15 -> R8" in user.lines(ir, 0)
    user.do("Pin This Step")
    user.go("ssa")
    assert "%16 = load_buffer.u32 %37, %36" in user.lines(ir, 0)
    user.do("Compare with Shader…", SAMPLES / "nested_loop_exits.dksh")
    assert ir.view.columns.titles[0] == "nested_loop_exits.dksh after ssa"
    user.do("End Comparison")
    assert ir.view.columns.titles == ("Before ssa", "After ssa") and not user.banner


def test_edited_ir_becomes_a_step_and_a_mistake_is_shown_at_its_line(user):
    user.go("global-lowering")
    user.do("Edit IR at This Step…")
    text = user.form.editor.toPlainText()
    user.answer(text.replace("texture_handle %30", "texture_handel %5"))
    assert "texture_handel" in user.form.problem.text()
    assert "texture_handel" in user.form.editor.textCursor().block().text()
    user.answer(text.replace("texture_handle %30", "texture_handle %5"))
    assert (user.step, user.form) == ("edit", None)
    assert [c.text for c in user.cells(user.bench.ir) if c.mark != " "] == [
        "%18 = texture_handle %5"
    ]
    user.do("Run")
    assert ["c[0][0x690]", "texture"] in [row[1:3] for row in user.rows(user.bench.descriptors)]


def test_a_long_text_is_edited_whole_and_opens_at_the_selection(user, monkeypatch):
    monkeypatch.setattr("explorer.ui.dialogs.text.PIECE", 50)
    user.click_line(user.bench.ir, "= sample")
    user.do("Edit IR at This Step…")
    editor = user.form.editor
    user.wait(lambda: not editor.isReadOnly())
    assert "= sample" in editor.textCursor().block().text()
    user.answer()
    assert user.step == "edit" and not user.document.shown.alignment.differs


def test_escape_closes_an_editor_only_while_nothing_is_typed(user):
    user.do("Edit State…")
    QTest.keyClick(user.form.editor, Qt.Key.Key_Escape)
    assert user.form is None
    user.do("Edit State…")
    QTest.keyClicks(user.form.editor, " ")
    QTest.keyClick(user.form.editor, Qt.Key.Key_Escape)
    assert "Press Cancel" in user.form.problem.text()


def test_changes_are_undone_one_at_a_time(user):
    user.go("storage-buffers")
    user.do("Switch Pass On or Off")
    user.do("Drop Pipeline and IR Edits")
    user.do("Load State…", "no such file.json")
    user.do("Undo Change")
    assert user.steps["storage-buffers"] == "⊘"
    user.do("Undo Change")
    assert "⊘" not in user.steps.values()
    user.do("Undo Change")
    assert "no change" in user.status


def test_a_change_survives_another_and_a_reload_that_come_before_it_is_translated(user):
    user.go("perspective")
    for command in ("Switch Pass On or Off", "Drop State", "Reload"):
        user.window.commands[command].trigger()
    user.settle()
    assert user.steps["perspective"] == "⊘" and "no state" in user.window.status.about.text()


def test_the_state_is_edited_dropped_and_loaded_and_its_file_is_not_written(user, tmp_path):
    path = tmp_path / "state.json"
    original = path.read_bytes()
    user.do("Edit State…")
    state = json.loads(user.form.editor.toPlainText())
    user.answer('{"constant_bufers": {}}')
    assert "constant_bufers" in user.form.problem.text()
    state["constant_buffers"]["0"] = (bytes(0x140) + (0x5000).to_bytes(32, "little")).hex()
    user.answer(json.dumps(state))
    assert addresses(user)[0] == "0x5000" and path.read_bytes() == original
    user.do("Drop State")
    assert addresses(user) == ["", ""]
    user.do("Load State…", path)
    assert addresses(user) == ["0x10000", "0x20000"]


@pytest.mark.parametrize("name", ["ps4_nested_tables.bin", "parallax_grad.dksh"])
def test_the_editor_shows_a_state_readably_and_gives_it_back_unchanged(new_user, name):
    user = new_user()
    user.open(SAMPLES / name, step="lift")
    user.do("Edit State…")
    assert re.search(r'"(address|handle)": "0x', user.form.editor.toPlainText())
    user.answer()
    experiment = user.document.shown.experiment
    assert experiment.state_file is None
    assert experiment.settings.state == read_state((SAMPLES / name).with_suffix(".json"))


def test_profiles_change_the_translation(user, tmp_path):
    assert "and.u32 %9, 0xf" in code(user)
    user.do("Host Profile…")
    user.answer(storage_alignment="256")
    assert "and.u32 %9, 0xff" in code(user)
    (tmp_path / "host.json").write_text('{"storage_alignment": 64}')
    user.do("Load Host Profile…", tmp_path / "host.json")
    assert "and.u32 %9, 0x3f" in code(user)
    user.do("Guest Profile…")
    user.answer(driver="nvn")
    assert "nvn" in user.window.status.about.text()


def test_saving_a_plugin_runs_it_again(user, tmp_path):
    plugin = save(tmp_path / "mine.py", SHIFT_BY.format(5))
    user.do("Load Plugin…", plugin)
    assert "shl.u32 %0, 5" in code(user)
    save(plugin, SHIFT_BY.format(6))
    user.wait(lambda: "shl.u32 %0, 6" in code(user))
    assert user.step == "textures"


@pytest.mark.parametrize(
    ("body", "step", "cause"),
    [
        ("1 // 0", "mine", "ZeroDivisionError"),
        ("raise SystemExit(3)", "mine", "SystemExit"),
        ("editor.remove(inst, 'it has users')", "mine", "%1"),
        ("not python", "mine", "NameError"),
        ("(", "lift", "SyntaxError"),
    ],
)
def test_a_failing_plugin_is_shown_with_its_cause_and_takes_nothing_down(
    user, tmp_path, body, step, cause
):
    plugin = save(tmp_path / "mine.py", body)
    user.do("Load Plugin…", plugin)
    assert cause in user.banner and "shl.u32 %0, 2" in code(user)
    user.take("Show the Cause")
    assert (user.step, user.steps[step]) == (step, "✖") and cause in user.inspector
    save(plugin, "pass")
    user.wait(lambda: user.steps[step] != "✖")


def test_going_back_to_a_rewrite_that_a_plugin_no_longer_makes_shows_its_step(user, tmp_path):
    plugin = save(tmp_path / "mine.py", SHIFT_BY.format(5))
    user.do("Load Plugin…", plugin)
    user.go("mine")
    user.do("Next Rewrite")
    user.do("Go to Definition")
    save(plugin, "pass")
    user.wait(lambda: "shl.u32 %0, 2" in code(user))
    user.do("Back")
    assert (user.step, user.document.shown.position.rewrite, user.selected) == ("mine", None, "%1")


def test_a_plugins_pass_joins_and_leaves_a_changed_pipeline(user):
    user.go("perspective")
    user.do("Switch Pass On or Off")
    user.do("Plugins…")
    user.answer(faulty_shift=True)
    steps = list(user.steps)
    assert steps[steps.index("dead-code") + 1] == "faulty-shift"
    user.do("Plugins…")
    user.answer(faulty_shift=False)
    assert "faulty-shift" not in user.steps and user.steps["perspective"] == "⊘"


def test_a_removed_side_effect_is_flagged(user, tmp_path):
    body = "for store in editor.walk(ops.STORE_GLOBAL): editor.remove(store, 'looks dead')"
    user.do("Load Plugin…", save(tmp_path / "mine.py", body))
    assert user.steps["mine"] == "!"
    user.go("mine")
    assert [c.text[:12] for c in user.cells(user.bench.ir, 0) if c.note] == ["store_global"]
    user.follow_link("Removed 1 side effect")
    assert user.rows(user.bench.rewrites)[0][1::2] == ["0x98", "looks dead"]


def test_a_pass_that_never_ends_is_cancelled(user, tmp_path, monkeypatch):
    monkeypatch.setattr("explorer.ui.jobs.GRACE_MS", 1)
    started = tmp_path / "started"
    body = f"open({str(started)!r}, 'w').close()\n        while True: pass"
    user.do("Load Plugin…", save(tmp_path / "mine.py", body), wait=False)
    user.wait(lambda: started.exists() and user.window.status.progress.isVisible())
    thread = user.document.jobs.running["open"].thread
    user.do("Cancel")
    user.wait(lambda: not thread.is_alive())
    assert "mine" not in user.steps and not user.window.status.progress.isVisible()


def test_pasted_words_are_decoded_with_their_fields(new_user):
    user = new_user()
    QApplication.clipboard().setText("0x5c98078000270001")
    user.do("Decode Hex…")
    form = user.form
    assert list(form.lines.records())[1] == ["5c98078000270001", "MOV R1, R2"]
    assert ["7:0", "d", "0x1", "R1"] in list(form.fields.records())
    form.isa.setCurrentText("gcn")
    form.editor.setPlainText("00 00 81 bf")
    assert list(form.lines.records())[1] == ["bf810000", "s_endpgm"]
    form.editor.setPlainText("00 00 81")
    assert "3 bytes" in form.problem.text()
