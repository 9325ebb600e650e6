import shutil

import pytest

from explorer.resources import SAMPLES
from tests.loaders import builders
from tests.loaders.builders import words, write


def add_note(user, text="a note"):
    user.click_line(user.bench.ir, "= sample")
    user.do("Note…")
    user.answer(text)


def notes(user):
    return [row[4] for row in user.rows(user.bench.bookmarks)]


def restarted(new_user):
    user = new_user()
    user.window.workspaces.offer_recovery()
    return user


def is_offered_recovery(user):
    return user.bench.recovery_banner.isVisible()


@pytest.fixture(autouse=True)
def prompt_autosave(monkeypatch):
    monkeypatch.setattr("explorer.ui.commands.workspaces.AUTOSAVE_DELAY_MS", 0)


def test_a_workspace_brings_everything_back_even_without_the_shaders_file(
    user, new_user, shader, tmp_path
):
    user.go("perspective")
    user.do("Switch Pass On or Off")
    user.go("textures")
    user.do("Save Workspace As…", tmp_path / "bug")
    add_note(user)
    user.do("Breakpoint on Value")
    user.do("Save Workspace")
    user.window.close()
    shader.unlink()
    (tmp_path / "state.json").unlink()
    other = restarted(new_user)
    assert not is_offered_recovery(other)
    other.do("Open Workspace…", tmp_path / "bug.sxw")
    assert (other.shader, other.step, other.selected) == ("material.dksh", "textures", "%19")
    assert other.steps["perspective"] == "⊘"
    assert notes(other) == ["a note", "Stop when it changes"]
    assert other.rows(other.bench.descriptors)[0][4] == "0x10000"


def test_a_workspace_brings_back_the_fetch_shader(new_user, tmp_path):
    fetch = write(tmp_path, "dumps/a.fetch.bin", words(0xBE802000))
    user = new_user()
    user.open(write(tmp_path, "dumps/a.bin", builders.GCN))
    user.do("Save Workspace", tmp_path / "bug.sxw")
    shutil.rmtree(fetch.parent)
    other = new_user()
    other.do("Open…", tmp_path / "bug.sxw")
    assert other.document.shown.translation.shader.companions == {"fetch": words(0xBE802000)}


def test_unsaved_notes_are_offered_when_a_workspace_of_the_same_shader_replaces_them(
    user, tmp_path
):
    user.do("Save Workspace", tmp_path / "bug.sxw")
    add_note(user)
    user.open(tmp_path / "bug.sxw")
    assert notes(user) == []
    user.take("Restore", user.bench.recovery_banner)
    assert notes(user) == ["a note"] and not is_offered_recovery(user)


def test_a_bad_workspace_leaves_the_shader_open(user, tmp_path):
    (tmp_path / "new.sxw").write_text('{"version": 99, "shader": "a.dksh"}')
    user.open(tmp_path / "new.sxw")
    assert "new.sxw" in user.banner and "version 99" in user.banner
    assert user.shader == "material.dksh"


def test_a_workspaces_plugins_run_only_when_allowed(user, new_user, tmp_path):
    plugin, ran = tmp_path / "mine.py", tmp_path / "ran"
    plugin.write_text(f"def register(registry): open({str(ran)!r}, 'w').close()")
    user.do("Load Plugin…", plugin)
    user.do("Save Workspace", tmp_path / "bug.sxw")
    user.window.close()
    ran.unlink()
    other = new_user()
    other.open(tmp_path / "bug.sxw")
    other.take("Open without")
    assert other.shader == "material.dksh" and not ran.exists()
    other.do("Save Workspace", tmp_path / "bare.sxw")
    assert "mine.py" in (tmp_path / "bug.sxw").read_text()
    other.open(tmp_path / "bug.sxw")
    other.take("Run the Plugins")
    assert ran.exists()


def test_work_is_offered_after_a_crash_but_not_while_its_window_runs(user, new_user, tmp_path):
    folder = tmp_path / "home" / "recovery"
    add_note(user)
    user.wait(lambda: any("a note" in path.read_text() for path in folder.glob("*.sxw")))
    assert not is_offered_recovery(restarted(new_user))
    # A crash leaves the file as it is now, and no live process behind its lock.
    (kept,) = folder.glob("*.sxw")
    orphan = shutil.copy(kept, kept.with_name(f"dead{kept.name}"))
    other = restarted(new_user)
    assert "material.dksh" in other.bench.recovery_banner.label.text()
    other.take("Restore", other.bench.recovery_banner)
    assert (other.step, notes(other)) == ("textures", ["a note"]) and not orphan.exists()


def test_unsaved_notes_outlive_another_shader_and_quitting(user, new_user):
    add_note(user)
    user.do("Open…", SAMPLES / "nested_loop_exits.dksh")
    user.do("Quit")
    assert not user.window.isVisible()
    other = restarted(new_user)
    assert "material.dksh" in other.bench.recovery_banner.label.text()
    other.take("Discard", other.bench.recovery_banner)
    assert not is_offered_recovery(other) and not is_offered_recovery(restarted(new_user))
