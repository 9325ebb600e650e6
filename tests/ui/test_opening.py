import shutil

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from explorer.resources import SAMPLES
from tests.frontends.maxwell.assembler import assemble
from tests.loaders import builders
from tests.loaders.builders import dksh, words, write

DUMP = "fs_0x00000000deadbeef"


def drop(user, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *plain))
    user.settle()


def test_a_file_opens_at_its_last_step_with_every_view_filled(new_user, shader):
    user = new_user()
    user.do("Open…", shader)
    bench = user.bench
    assert (user.shader, user.step) == ("material.dksh", "structure")
    assert "%5 = load_constant 0, 0x690" in "\n".join(user.graph_lines)
    assert [row[1:4] for row in user.rows(bench.descriptors)[:3]] == [
        ["c[0][0x140]", "storage buffer", "✓ resolved"],
        ["c[0][0x150]", "storage buffer", "✓ resolved"],
        ["not traced", "texture", "✖ failed"],
    ]
    assert user.rows(bench.diagnostics)[0][:2] == ["✖ error", "0x78"]
    assert user.window.docks.docks[bench.diagnostics].windowTitle() == "Diagnostics (✖ 1)"
    assert ["stage", "compute", ""] in user.rows(bench.info)
    for panel, text in (
        (bench.guest, "LDG.E R8, [R2]"),
        (bench.structured, "if "),
        (bench.glsl, "void main()"),
        (bench.spirv, "OpEntryPoint"),
    ):
        user.show(panel)
        assert text in "\n".join(user.lines(panel))


def test_the_samples_open_with_their_states_and_are_walked_by_key(new_user):
    user = new_user()
    user.do("Open the Samples")
    assert (user.shader, user.step) == ("sampler_array_decals.dksh", "textures")
    assert user.rows(user.bench.descriptors)[0][4].startswith("0x400022")
    user.do("Next Shader")
    assert user.shader == "bindless_material.dksh"
    user.do("Previous Shader")
    assert user.shader == "sampler_array_decals.dksh"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (dksh((5, builders.COMPUTE))[:300], "bad.dksh"),
        (b"%PDF-1.7\n" * 9, "bad.dksh"),
    ],
    ids=["empty", "truncated", "foreign"],
)
def test_a_bad_file_is_named_and_leaves_the_open_shader_open(user, tmp_path, content, cause):
    user.click_line(user.bench.ir, "= sample")
    lines = user.graph_lines
    user.do("Open…", write(tmp_path, "bad.dksh", content))
    assert user.banner.startswith("✖") and "bad.dksh" in user.banner and cause in user.banner
    assert (user.shader, user.step, user.selected) == ("material.dksh", "textures", "%19")
    assert user.graph_lines == lines


def test_a_dropped_shader_opens_and_a_dropped_json_file_is_its_state(new_user, shader, tmp_path):
    user = new_user()
    drop(user, shader)
    assert user.rows(user.bench.descriptors)[0][4] == ""
    drop(user, tmp_path / "state.json")
    assert user.rows(user.bench.descriptors)[0][4] == "0x10000"


def test_a_file_with_two_readings_offers_both(new_user, tmp_path):
    user = new_user()
    user.open(write(tmp_path, "a.bin", builders.COMPUTE + words(0xBF810000)))
    assert user.document.frame is None
    assert sum(text.startswith("Read as") for text in user.bench.banner.buttons) == 2
    user.take("GCN")
    assert user.document.shown.translation.header.isa == "gcn"


@pytest.mark.parametrize("suffix", [".json", ".state.json"])
def test_a_state_beside_the_shader_is_offered_and_not_taken(new_user, shader, tmp_path, suffix):
    shutil.copy(tmp_path / "state.json", shader.with_suffix(suffix))
    user = new_user()
    user.open(shader)
    assert user.rows(user.bench.descriptors)[0][4] == ""
    user.take(f"Use material{suffix}")
    assert user.rows(user.bench.descriptors)[0][4] == "0x10000"


def test_a_shadps4_dump_offers_its_siblings_side_by_side(new_user, tmp_path):
    write(tmp_path, f"{DUMP}.irprogram.txt", builders.SHADPS4_IR)
    write(tmp_path, f"{DUMP}.asl.txt", builders.SHADPS4_SYNTAX_LIST)
    user = new_user()
    user.open(write(tmp_path, f"{DUMP}_0.bin", builders.GCN))
    user.take("Compare with shadPS4 IR")
    assert user.bench.ir.view.columns.titles[0].startswith(f"{DUMP}.irprogram.txt")
    user.do("Files Beside the Shader")
    user.take("Show syntax list")
    assert user.form.editor.toPlainText() == builders.SHADPS4_SYNTAX_LIST


def test_a_folder_of_dumps_steps_like_a_pipeline(new_user, tmp_path):
    for name, value in (("1.first.ir", "iadd %1, 1"), ("2.second.ir", "iadd %1, 2")):
        text = f"b0:\n%1 = load_constant 0, 0\n%2 = {value}\nreturn\n"
        write(tmp_path, f"dumps/{name}", text)
    user = new_user()
    user.do("Open Folder…", tmp_path / "dumps")
    user.take("Step Through")
    assert list(user.steps) == ["1.first", "2.second"]
    assert [cell.text for cell in user.cells(user.bench.ir) if cell.mark == "~"] == [
        "%2 = iadd.u32 %1, 2"
    ]


def test_a_file_that_changes_reloads_at_the_same_step_and_a_broken_one_does_not(user, shader):
    def replace(content):
        write(shader.parent, "saving", content).replace(shader)

    replace(dksh((5, assemble("MOV R0, c[0x2][0x44]; STS [RZ], R0; EXIT"))))
    user.wait(lambda: "load_constant 2, 0x44" in "\n".join(user.graph_lines))
    assert user.step == "textures"
    replace(b"")
    user.wait(lambda: user.banner)
    assert "load_constant 2, 0x44" in "\n".join(user.graph_lines)
    replace((SAMPLES / "bindless_material.dksh").read_bytes())
    user.wait(lambda: "0x690" in "\n".join(user.graph_lines))
    assert not user.banner


def test_a_large_shader_shows_its_lifted_graph_first(new_user, shader, monkeypatch):
    monkeypatch.setattr("explorer.ui.document.QUICK_SIZE", 0)
    user, titles = new_user(), []
    graph = user.bench.flow.graph
    graph.settled.connect(lambda: titles.append(graph.view.scene.graph.title))
    user.open(shader)
    assert titles == ["material.dksh after lift", "material.dksh after structure"]


def test_reload_translates_anew(user):
    before = user.document.shown.translation
    user.do("Reload")
    assert user.document.shown.translation is not before and user.step == "textures"


def test_an_unknown_step_is_reported_with_the_known_ones(new_user, shader):
    user = new_user()
    user.open(shader, step="texures")
    assert "no step called texures" in user.banner and "textures" in user.banner
    assert user.step == "structure"


def test_marks_and_changes_are_there_on_returning_to_a_shader(user, shader):
    user.click_line(user.bench.ir, "= sample")
    user.do("Bookmark")
    user.do("Open…", SAMPLES / "nested_loop_exits.dksh")
    assert user.rows(user.bench.bookmarks) == []
    user.click_row(user.bench.shaders, "material.dksh")
    assert [row[1] for row in user.rows(user.bench.bookmarks)] == ["%19"]
    assert user.step == "textures"


def test_the_list_scrolls_to_the_shader_that_is_opened(new_user):
    user = new_user()
    user.open()
    table = user.bench.shaders.table
    assert table.current.name == user.shader and table.verticalScrollBar().maximum() > 0
    assert table.viewport().rect().contains(table.visualRect(table.currentIndex()).center())


def test_a_long_name_does_not_widen_the_window(new_user, shader, tmp_path):
    state = tmp_path / f"{'w' * 200}.json"
    state.write_text("{}")
    user = new_user()
    user.open(shader)
    user.do("Load State…", state)
    assert state.name in user.window.status.about.text() and user.window.width() == 1366
