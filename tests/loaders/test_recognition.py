import os
import subprocess
import sys

import pytest

from explorer.engine.settings import Settings
from explorer.guest.state import State
from explorer.ir.diagnostics import InputError
from explorer.loaders import shadps4
from explorer.loaders.base import AmbiguousFormat
from tests.corpus import case, cases
from tests.loaders import builders
from tests.loaders.builders import (
    COMPUTE,
    FRAGMENT,
    GCN,
    RYUJINX,
    VERTEX,
    listed,
    load,
    words,
    write,
)

HASH = "0123456789abcdef"
BOTH = COMPUTE + words(0xBF810000)
IR = "shader stage=vertex after=ssa\nb0:\n  store_output 1.0 {attribute=position}\n  return\n"


@pytest.mark.parametrize("one", cases(), ids=str)
def test_bare_code_is_told_by_its_content_alone(tmp_path, one):
    whole = load(one.binary)
    for header in {b"", whole.header}:
        shader = load(write(tmp_path, "nameless", header + whole.code))
        assert (shader.isa, shader.header, shader.code) == (one.isa, header, whole.code)


@pytest.mark.parametrize(
    ("name", "stage"),
    [
        (f"{HASH}_VB_{HASH}.ash", "vertex"),
        (f"{HASH}_TC_{HASH}.ash", "tess_control"),
        (f"GS{HASH}.ash", "geometry"),
        (f"{HASH}_{HASH}_fs.ash", "fragment"),
        (f"{HASH}_{HASH}_te.ash", "tess_eval"),
        ("renamed.ash", None),
    ],
)
def test_a_dumps_name_gives_its_stage(tmp_path, name, stage):
    assert load(write(tmp_path, name, VERTEX[0x50:])).stage == stage


def test_a_dump_without_its_header_translates_with_guesses_marked(tmp_path):
    translation = Settings().open(str(write(tmp_path, "a.ash", FRAGMENT[0x50:])))
    diagnostics = translation.step().diagnostics
    assert translation.header.stage == "fragment"
    assert any("guess" in each.code and "fragment" in each.message for each in diagnostics)
    assert not [each for each in diagnostics if each.severity == "error"]


def test_ryujinx_code_takes_the_header_from_its_full_dump():
    shader = load(RYUJINX / "Dumps01/Code/Shader0002.bin")
    assert shader.header == (RYUJINX / "Dumps01/Full/Shader0002.bin").read_bytes()[:0x50]


def test_ryujinx_code_that_equals_its_full_dump_is_compute(tmp_path):
    write(tmp_path, "Full/Shader0001.bin", COMPUTE)
    assert load(write(tmp_path, "Code/Shader0001.bin", COMPUTE + bytes(24))).stage == "compute"


def test_two_readings_are_offered_and_settled_by_format_isa_or_name(tmp_path):
    path = write(tmp_path, "a.bin", BOTH)
    with pytest.raises(
        AmbiguousFormat, match=r"a.bin: .* --format maxwell .* --format gcn"
    ) as caught:
        load(path)
    assert list(caught.value.choices) == ["maxwell", "gcn"]
    assert load(path, format="gcn").isa == load(path, isa="gcn").isa == "gcn"
    assert load(write(tmp_path, "a.ash", BOTH)).isa == "maxwell"


def test_content_wins_over_a_misleading_name(tmp_path):
    assert load(write(tmp_path, "a.dksh", GCN)).isa == "gcn"
    assert load(write(tmp_path, "a.ash", builders.dksh((0, VERTEX)))).driver == "deko3d"


def test_code_that_was_cut_short_opens_once_its_isa_is_given(tmp_path):
    path = write(tmp_path, "a.bin", VERTEX[:0x150])
    with pytest.raises(InputError, match="give --isa"):
        load(path)
    shader = load(path, isa="maxwell")
    assert (shader.header, shader.code) == (VERTEX[:0x50], VERTEX[0x50:0x150])


def test_a_dumps_name_is_enough_for_code_that_was_cut_short(tmp_path):
    assert load(write(tmp_path, "a.ash", COMPUTE[:64])).isa == "maxwell"
    assert load(write(tmp_path, f"cs_0x{HASH}_0.bin", GCN[:64])).isa == "gcn"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.dksh", b"", "the file is empty"),
        ("a.dksh", builders.dksh((0, VERTEX))[:300], "truncated or damaged: the code section"),
        ("a.dksh", b"\x89PNG" * 50, "does not start with DKSH"),
        ("a.dksh", builders.dksh((9, VERTEX)), "program type 9"),
        ("a.dksh", builders.dksh(), "holds no shaders"),
        ("a.cubin", b"\x7fELF\2\1\1", "truncated or damaged ELF"),
        ("a.sb", builders.sb(1, GCN, [0] * 6)[:200], "truncated or damaged: the code"),
        ("a.ash", b"Dear tester, this is not code.\n" * 9, "give --isa"),
        ("a.png", b"\x89PNG" * 50, "not a known shader format"),
        ("a.zip", builders.zipped({"a.ash": COMPUTE})[:-30], "truncated or damaged zip"),
        ("a.ir", b"\xff\0\xff", "not text"),
        ("vulkan_amd.toc", b"TOCH" + bytes(28), "host code only"),
        ("guest.toc", b"TOCG" + bytes(44), "needs guest.data beside it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load(write(tmp_path, name, content))


def test_a_missing_file_and_an_unknown_format_are_named(tmp_path):
    with pytest.raises(InputError, match=r"gone.bin#3: No such file"):
        load(tmp_path / "gone.bin#3")
    with pytest.raises(InputError, match="no format called exe; there are dksh, "):
        load(write(tmp_path, "a.bin", GCN), format="exe")


def test_hints_win_and_the_users_state_lies_over_the_files():
    binary = case("nv_call_local", "maxwell.cubin").binary
    state = State(constant_buffers={0: b"mine", 2: b"over"})
    shader = load(binary, stage="vertex", driver="nvn", state=state)
    assert (shader.stage, shader.driver) == ("vertex", "nvn")
    assert [each.code for each in shader.diagnostics] == ["overridden-stage"]
    from_file = load(binary).state.constant_buffers[3]
    assert shader.state.constant_buffers == {0: b"mine", 2: b"over", 3: from_file}


def test_a_state_for_the_other_instruction_set_is_refused():
    with pytest.raises(InputError, match="maxwell code, but the state is for gcn"):
        load(case("mesh_transform").binary, state=State(isa="gcn"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ir_text_opens_as_windows_saves_it(tmp_path, encoding):
    path = write(tmp_path, "a.txt", f"; saved\n{IR}".replace("\n", "\r\n").encode(encoding))
    ((name, program),) = load(path).snapshots
    assert (name, program.header.stage, program.size) == ("ssa", "vertex", 2)


def test_the_record_gives_bare_gcn_code_its_stage_and_slots(tmp_path):
    shader = load(write(tmp_path, "a.bin", builders.with_record(GCN, 0, bytes([1, 2, 8, 0]))))
    assert (shader.stage, shader.driver) == ("fragment", "ps4")
    assert shader.usage_slots == (("sampler", 2, 8, 4),)


def test_a_shadps4_folder_lists_guest_code_and_offers_the_rest_beside_it(tmp_path):
    stem = f"vs_0x{HASH}"
    path = write(tmp_path, f"{stem}_1.bin", GCN)
    write(tmp_path, f"{stem}_0.bin", GCN)
    write(tmp_path, f"{stem}.fetch.bin", b"fetch")
    for ending in ("_0.spv", "_1.spv", ".irprogram.txt", ".asl.txt"):
        write(tmp_path, stem + ending, "Block $0\n")
    assert [row.name for row in listed(tmp_path)] == [f"{stem}_0.bin", f"{stem}_1.bin"]
    shader = load(path)
    assert (shader.stage, shader.driver, shader.companions) == (
        "vertex",
        "ps4",
        {"fetch": b"fetch"},
    )
    offered = {
        each.location.removeprefix(str(tmp_path / stem)) for each in shadps4.siblings(str(path))
    }
    assert offered == {"_1.spv", ".irprogram.txt", ".asl.txt", ".fetch.bin"}


def test_a_copy_shader_is_found_by_its_stem():
    binary = case("geom_billboard", "gcn_llvm.bin").binary
    assert load(binary).companions == {"copy": binary.with_suffix(".copy.bin").read_bytes()}


def test_a_dumped_geometry_shader_takes_the_copy_shader_that_was_written_with_it(tmp_path):
    files = {"vs_0x1_0.copy.bin": 100, "vs_0x2_0.copy.bin": 199, "vs_0x3_0.copy.bin": 300}
    for name, time in {**files, "gs_0xa_0.bin": 200}.items():
        os.utime(write(tmp_path, name, GCN + name.encode()), (time, time))
    shader = load(tmp_path / "gs_0xa_0.bin")
    assert shader.companions == {"copy": GCN + b"vs_0x2_0.copy.bin"}
    assert "vs_0x2_0.copy.bin" in shader.diagnostics[0].message
    write(tmp_path, "gs_0xa_0.copy.bin", b"named")
    shader = load(tmp_path / "gs_0xa_0.bin")
    assert (shader.companions, shader.diagnostics) == ({"copy": b"named"}, ())


@pytest.mark.parametrize("stage", ["es", "ls"])
def test_a_fetch_shader_is_dumped_as_vs_whichever_stage_calls_it(tmp_path, stage):
    write(tmp_path, "vs_0xab.fetch.bin", b"fetch")
    assert load(write(tmp_path, f"{stage}_0xab_0.bin", GCN)).companions == {"fetch": b"fetch"}


def test_a_folder_passes_over_what_is_no_shader_unless_it_is_named_like_one(tmp_path):
    files = {"b10.bin": GCN, "b9": COMPUTE, "bad.bin": "junk", "notes.txt": "junk", "empty": ""}
    for name, content in {**files, ".git/a.bin": GCN, "sub/a.ir": IR}.items():
        write(tmp_path, name, content)
    rows = [(row.name, row.problem is None) for row in listed(tmp_path)]
    assert rows == [("b9", True), ("b10.bin", True), ("bad.bin", False), ("sub/a.ir", True)]
    assert "notes.txt" not in [row.name for row in listed(tmp_path, isa="gcn")]


def test_opening_a_dksh_imports_no_other_loader():
    script = (
        "import sys; from explorer.engine.settings import Settings;"
        f"Settings().open({str(case('mesh_transform').binary)!r}); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "explorer.loaders.dksh" in modules
    assert not {"elftools", "brotli", "explorer.loaders.archive", "explorer.loaders.orbis"} & {
        *modules
    }
