import json
import re
from pathlib import Path

import pytest

from explorer.engine.plugins import load_plugins
from tests.corpus import case

SHADER = case("mesh_transform").binary
GUIDE = Path(__file__).parents[2] / "docs" / "plugins.md"
ADDS_PASS = "def register(registry):\n    registry.add_pass({!r}, lambda editor, context: None)\n"


def names(outcome):
    return [step["name"] for step in outcome.json]


def test_the_guides_first_plugin_works_and_is_short(command, tmp_path):
    source = re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1]
    assert len(source.splitlines()) <= 20
    (plugin := tmp_path / "first.py").write_text(source)
    (shader := tmp_path / "x.ir").write_text(
        "%a = load_shared 0\n%b = imul %a, 8\nstore_shared 0, %b\nreturn"
    )
    assert (
        "> %1 = shl.u32 %0, 3"
        in command("diff", shader, "--plugin", plugin, "--pass", "shifts").out
    )


def test_the_users_folder_is_loaded_without_being_named(command, user_plugins):
    user_plugins.mkdir()
    (user_plugins / "mine.py").write_text(ADDS_PASS.format("from-folder"))
    assert "from-folder" in names(command("passes", SHADER, "--json"))


def test_an_installed_package_registers_through_its_entry_point(command, tmp_path, monkeypatch):
    (tmp_path / "installed_plugin.py").write_text(ADDS_PASS.format("from-package"))
    (record := tmp_path / "installed_plugin-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: installed-plugin\nVersion: 1\n")
    (record / "entry_points.txt").write_text(
        "[shader_explorer.plugins]\nmine = installed_plugin:register\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert "from-package" in names(command("passes", SHADER, "--json"))


def test_a_plugin_beside_the_shader_is_not_run(command, tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text(ADDS_PASS.format("uninvited"))
    (tmp_path / "x.dksh").write_bytes(SHADER.read_bytes())
    monkeypatch.chdir(tmp_path)
    assert "uninvited" not in names(command("passes", "x.dksh", "--json"))


def test_a_saved_plugin_is_read_afresh(tmp_path):
    plugin = tmp_path / "p.py"
    for name in ("one", "two"):
        plugin.write_text(ADDS_PASS.format(name))
        assert load_plugins([plugin]).passes("maxwell")[-1].name == name


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def register(:", "SyntaxError"),
        ("x = 1", "no function register"),
        (ADDS_PASS.format("half") + "    1 / 0", "ZeroDivisionError"),
        (ADDS_PASS.format("ssa"), "already a pass called ssa"),
        (ADDS_PASS.format("Simplify-2"), "already a pass called Simplify-2"),
        (ADDS_PASS.format("lift"), "already a pass called lift"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_broken_plugin_is_an_error_that_takes_nothing_else_down(command, tmp_path, source, cause):
    (plugin := tmp_path / "broken.py").write_text(source)
    outcome = command("passes", SHADER, "--json", "--plugin", plugin)
    assert outcome.status == 1
    assert names(outcome) == names(command("passes", SHADER, "--json"))
    assert "broken.py" in outcome.err
    assert cause in outcome.err


def test_unfused_fma_is_blamed_where_the_fusion_matters(command, tmp_path):
    (shader := tmp_path / "residue.ir").write_text(
        """%a = load_constant 2, 0
        %square = fmul %a, %a
        %minus = fneg %square
        %residue = ffma %a, %a, %minus @0x20
        %low = load_constant 0, 0x310
        %high = load_constant 0, 0x314
        %at = pack64 %low, %high
        store_global %at, %residue
        return"""
    )
    difference = command("check", shader, "--plugin", "unfused_fma", "--json").json[
        "first_difference"
    ]
    assert (difference["pass"], difference["address"]) == ("unfused-fma", 0x20)


def test_hex_words_opens_pasted_code(command, tmp_path):
    (pasted := tmp_path / "log.hex").write_bytes(b"\xef\xbb\xbf0x7E000280,\r\nbf810000\r\n")
    lines = command("disasm", pasted, "--plugin", "hex_words", "--json").json
    assert [line["text"].split()[0][:9] for line in lines] == ["v_mov_b32", "s_endpgm"]
    pasted.write_text("7e000280 zz")
    assert "log.hex: 'zz' is not a word" in command("disasm", pasted, "--plugin", "hex_words").err


def test_address_map_lists_the_ir_of_each_guest_address(command, tmp_path):
    decals, out = case("sampler_array_decals").binary, tmp_path / "map.json"
    assert command("emit", decals, "-o", out, "--plugin", "address_map").status == 0
    by_address = {row["address"]: row["ir"] for row in json.loads(out.read_text())}
    assert any(" = sample " in line for line in by_address[0xF0])


def test_a_pass_with_capitals_can_be_chosen_and_resumed_after(command, tmp_path):
    (plugin := tmp_path / "p.py").write_text(ADDS_PASS.format("MyPass"))
    chosen = command("passes", SHADER, "--json", "--plugin", plugin, "--pipeline", "SSA,MyPass")
    assert names(chosen) == ["lift", "ssa", "MyPass"]
    (saved := tmp_path / "x.ir").write_text(
        command("ir", SHADER, "--plugin", plugin, "--after", "mypass").out
    )
    assert names(command("passes", saved, "--json", "--plugin", plugin))[1] == "perspective"


def test_an_exporter_that_raises_is_blamed_by_file_and_line(command, tmp_path, monkeypatch):
    monkeypatch.delenv("SHADER_EXPLORER_DEBUG", raising=False)
    (plugin := tmp_path / "p.py").write_text(
        "def register(registry):\n    registry.add_exporter('.x', lambda step: {}['key'])"
    )
    outcome = command("emit", SHADER, "-o", tmp_path / "out.x", "--plugin", plugin)
    assert outcome.status == 2
    assert "p.py:2: KeyError('key')" in outcome.err
