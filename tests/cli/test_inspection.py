"""disasm, passes, ir, diff, info and why, and what all commands share."""

import subprocess
import sys

import pytest

from explorer.cli.main import COMMANDS, main
from tests.corpus import case

DECALS = case("sampler_array_decals")
UNTRACED = """shader stage=fragment
%h = load_shared 0 @0x8
%t = texture_handle %h
%s = sample %t, x=0 {dim=1d} @0x10
%x = extract %s {component=0}
store_output %x {attribute=0}
return
"""


@pytest.fixture
def untraced(tmp_path):
    path = tmp_path / "untraced.ir"
    path.write_text(UNTRACED)
    return path


def test_disasm_gives_addresses_and_text(command):
    first = command("disasm", DECALS.binary, "--json").json[0]
    assert (first["address"], first["text"]) == (8, "IPA.PASS R0, a[0x7c], RZ")
    assert "00f0:  TEX.B R4, R4, R8, 0x0, 2D, 0xf" in command("disasm", DECALS.binary).out


def test_passes_have_unique_names_and_counts_that_add_up(command):
    steps = command("passes", DECALS.binary, "--json").json
    names = [step["name"] for step in steps]
    assert names[0] == "lift"
    assert len(set(names)) == len(names)
    text = command("ir", DECALS.binary).out
    instructions = [line for line in text.splitlines() if line.startswith("  ")]
    assert sum(step["added"] - step["removed"] for step in steps) == len(instructions)


@pytest.mark.parametrize("step", ["lift", "ssa", "textures", "structure"])
def test_saved_ir_goes_on_to_the_same_result(command, tmp_path, step):
    saved = tmp_path / "saved.ir"
    saved.write_text(command("ir", DECALS.binary, "--after", step).out)
    assert command("ir", saved, "--after", step).out == saved.read_text()
    ours, theirs = (command("info", path, "--json").json for path in (saved, DECALS.binary))
    assert ours == theirs


def test_diff_gives_both_forms_and_the_reason(command):
    changes = command("diff", DECALS.binary, "--pass", "textures", "--json").json["changes"]
    (sample,) = [each for each in changes if each["change"] == "changed"]
    assert (sample["address"], sample["reasons"]) == (0xF0, ["the handle is c[0][0x694] + 4 * n"])
    text = command("diff", DECALS.binary, "--pass", "Textures").out
    assert f"~ {sample['before']}" in text
    assert f"> {sample['after']}" in text


def test_diff_compares_two_shaders_whatever_their_numbering(command, tmp_path):
    text = "%{0} = load_shared 0\n%{1} = iadd %{0}, {2}\nstore_shared 4, %{1}\nreturn"
    for name, parts in {"a": (1, 2, 5), "b": (9, 7, 5), "c": (9, 7, 6)}.items():
        (tmp_path / f"{name}.ir").write_text(text.format(*parts))
    same, other = (
        command("diff", tmp_path / "a.ir", "--against", tmp_path / name, "--json")
        for name in ("b.ir", "c.ir")
    )
    assert (same.status, same.json["changes"], other.status) == (0, [], 1)
    assert [each["after"] for each in other.json["changes"]] == ["%2 = iadd.u32 %1, 6"]


def test_diff_shows_what_was_declined(command, untraced):
    assert (
        "at 0x10: it is loaded from shared" in command("diff", untraced, "--pass", "textures").out
    )


def test_info_has_the_tables_as_they_stand_at_a_step(command):
    info = command("info", DECALS.binary, "--json").json
    texture = info["descriptors"][0]
    assert (info["isa"], info["stage"], info["diagnostics"]) == ("maxwell", "fragment", [])
    assert (texture["kind"], texture["count"], texture["status"]) == ("texture", 8, "resolved")
    assert texture["source"] == {
        "cbuf": 0,
        "offset": 0x694,
        "stride": 4,
        "size_shift": 2,
        "secondary": None,
    }
    assert command("info", DECALS.binary, "--json", "--after", "ssa").json["descriptors"] == []


def test_info_shows_values_only_with_a_state(command):
    handle = hex(DECALS.state_json["textures"][1]["handle"])
    assert handle not in command("info", DECALS.binary).out
    assert handle in command("info", DECALS.binary, "--state", DECALS.state_path).out


def test_why_leads_from_the_use_to_the_read(command):
    answer = command("why", DECALS.binary, "--descriptor", 0, "--json").json
    assert (answer["status"], [step["address"] for step in answer["steps"]]) == (
        "resolved",
        [0xF0, 0xE8],
    )


def test_why_marks_where_a_trace_stopped_and_exits_with_1(command, untraced):
    status, out, err = command("why", untraced, "--descriptor", 0)
    assert status == 1
    assert out.startswith("failed")
    assert "0008  STOP" in out
    assert "untraced-handle" in err


def test_why_follows_a_value_that_a_later_pass_removed(command, tmp_path):
    path = tmp_path / "dead.ir"
    path.write_text("%1 = load_constant 2, 4 @0x8\n%2 = not %1 @0x10\nreturn")
    steps = command("why", path, "--value", "%2", "--json").json["steps"]
    assert [(each["address"], each["verdict"]) for each in steps] == [(16, "path"), (8, "source")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ir", "--after", "nothing"), "there is no step called nothing; there are lift, "),
        (("why", "--descriptor", 9), "there is no descriptor 9"),
        (("why", "--value", 99999), "there is no value %99999"),
        (("info", "--state", "missing.json"), "missing.json: No such file"),
        (("info", "--plugin", "missing.py"), "missing.py: no such plugin file"),
        (("info", "--pipeline", "ssa,nothing"), "there is no pass called nothing"),
    ],
)
def test_unusable_arguments_exit_with_2_and_a_cause(command, arguments, message):
    status, out, err = command(*arguments, DECALS.binary)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    "content", [b"", DECALS.binary.read_bytes()[:100], b"\x89PNG\r\n\x1a\n" * 9]
)
def test_an_unusable_file_is_named(command, tmp_path, content):
    path = tmp_path / "bad.dksh"
    path.write_bytes(content)
    status, _, err = command("info", path)
    assert status == 2
    assert "bad.dksh: " in err
    assert "internal error" not in err


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_with_examples(capsys, name):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert f"\n  shader-explorer {name} " in capsys.readouterr().out


@pytest.mark.parametrize("binary", ["maxwell.dksh", "gcn.bin"])
def test_emit_imports_no_heavy_library(tmp_path, binary):
    one = case("mesh_transform", binary)
    arguments = ["emit", str(one.binary), "--state", str(one.state_path), "-o", "out.spv"]
    script = (
        f"from explorer.cli.main import main; import sys; main({arguments}); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (tmp_path / "out.spv").exists()
    assert not {"numpy", "PySide6", "networkx", "pygments"} & set(done.stdout.split())


def test_why_does_not_take_a_register_for_a_source(command, tmp_path):
    (shader := tmp_path / "x.ir").write_text("%1 = not R0\nstore_shared 0, %1\nreturn")
    (line,) = command("why", shader, "--value", 1, "--after", "lift", "--json").json["steps"]
    assert (line["verdict"], line["note"]) == ("stopped", "registers are followed only in SSA form")
