import json
import shutil
from pathlib import Path

import pytest

from explorer.engine.breakpoints import Breakpoints
from explorer.engine.experiment import Experiment, IrEdit, Slot
from explorer.engine.plugins import bundled_plugins
from explorer.engine.selection import Selection, at
from explorer.engine.settings import Settings
from explorer.engine.workspace import Bookmark, Workspace, load_workspace, save_workspace
from explorer.guest.profiles import Host
from explorer.guest.state_file import read_state
from explorer.ir.diagnostics import InputError
from explorer.ir.operands import Value
from explorer.resources import SAMPLES
from tests.loaders.builders import write


def workspace_in(folder):
    state = read_state(SAMPLES / "ps4_nested_tables.json")
    host, plugins = Host(64, int64=False), (folder / "mine.py",)
    settings = Settings(state, "gcn", "compute", "ps4", "gcn", host, plugins, verify=True)
    slots, edits = (Slot("ssa"), Slot("copies", False)), (IrEdit("ssa", "b0:\r\n  return"),)
    return Workspace(
        Experiment(f"{folder / 'é cache.bin'}#3", settings, slots=slots, edits=edits),
        "ssa",
        Selection(Value(4), (8, 16), 1, 2),
        (Bookmark(at(Value(0), 0), "lift", 'a "note" ✓'),),
        Breakpoints(frozenset({Value(0), Value(7)}), True),
    )


@pytest.fixture
def saved(tmp_path):
    folder = tmp_path.resolve() / "bug"
    write(folder, "é cache.bin", b"code")
    save_workspace(workspace_in(folder), folder / "bug.sxw")
    return folder / "bug.sxw"


def test_everything_comes_back_also_when_the_folder_has_moved(saved, tmp_path):
    assert load_workspace(saved, tmp_path) == workspace_in(saved.parent)
    moved = saved.parent.rename(saved.parent.with_name("moved"))
    assert load_workspace(moved / saved.name, tmp_path) == workspace_in(moved)


def test_a_workspace_sent_alone_unpacks_its_shader_inside_the_spare_folder(saved, tmp_path):
    content = json.loads(saved.read_text()) | {"shader": "../../elsewhere/a.bin"}
    shutil.rmtree(saved.parent)
    alone = write(tmp_path, "alone.sxw", "\ufeff".encode() + json.dumps(content).encode())
    shader = load_workspace(alone, tmp_path / "spare").experiment.path
    assert shader.is_relative_to(tmp_path / "spare") and shader.read_bytes() == b"code"


@pytest.mark.parametrize("lost", ["Code/a.bin", "Full/a.bin"])
def test_all_of_a_shaders_files_come_back_in_their_places_if_one_is_lost(tmp_path, lost):
    code, full = (write(tmp_path, f"d/{name}/a.bin", name) for name in ("Code", "Full"))
    assert save_workspace(Workspace(Experiment(str(code)), files={full}), tmp_path / "w.sxw")
    assert load_workspace(tmp_path / "w.sxw", tmp_path / "spare").experiment.path.samefile(code)
    (tmp_path / "d" / lost).unlink()
    shader = load_workspace(tmp_path / "w.sxw", tmp_path / "spare").experiment.path
    assert (shader.read_text(), (shader.parents[1] / "Full/a.bin").read_text()) == ("Code", "Full")


def test_large_files_are_only_named(tmp_path):
    cache = write(tmp_path, "cache.bin", bytes(5 << 20))
    assert not save_workspace(Workspace(Experiment(f"{cache}#1")), tmp_path / "w.sxw")
    assert load_workspace(tmp_path / "w.sxw", tmp_path).experiment.path.samefile(cache)


@pytest.mark.parametrize("plugin", [Path("faulty-shift"), bundled_plugins()["faulty_shift"]])
def test_a_bundled_plugin_is_found_by_its_name(tmp_path, plugin):
    path = tmp_path / "w.sxw"
    save_workspace(Workspace(Experiment("a.bin", Settings(plugins=(plugin,)))), path)
    assert json.loads(path.read_text())["plugins"] == ["faulty_shift"]
    (found,) = load_workspace(path, tmp_path).experiment.settings.plugins
    assert found.name == "faulty_shift.py" and found.is_file()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2, "unheard_of": 1}, "version 2"),
        ({"stage": "mesh"}, "stage"),
        ({"copies": {"shader": "a", "files": [{"name": "a", "data": "?"}]}}, "base64"),
        *(
            ({"copies": {"shader": "a", "files": [{"name": name, "data": ""}]}}, "inside")
            for name in ("../a", "b/../../a", "/a", "..\\a", "C:a", "")
        ),
        ({"bookmarks": [{"note": 3}]}, "bookmarks"),
        ({"state": {"user_data": "x"}}, "user_data"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_key(saved, tmp_path, change, cause):
    saved.write_text(json.dumps(json.loads(saved.read_text()) | change))
    with pytest.raises(InputError, match=rf"bug\.sxw.*{cause}"):
        load_workspace(saved, tmp_path)


def test_a_save_that_fails_half_way_leaves_the_old_file_and_no_other(saved, monkeypatch):
    def fill_the_disk(path, content):
        with path.open("wb") as stream:
            stream.write(content[:10])
        raise OSError(28, "No space left on device")

    before = {path: path.read_bytes() for path in saved.parent.iterdir()}
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        save_workspace(workspace_in(saved.parent)._replace(step="lift"), saved)
    assert {path: path.read_bytes() for path in saved.parent.iterdir()} == before
