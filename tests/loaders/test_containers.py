import json
import struct

import pytest

from explorer.engine.settings import Settings
from explorer.guest.shader import UsageSlot, VertexInput
from explorer.ir.diagnostics import InputError
from tests.corpus import case, cases
from tests.loaders import builders
from tests.loaders.builders import (
    COMPUTE,
    FRAGMENT,
    GCN,
    GLOBALS,
    VERTEX,
    listed,
    load,
    words,
    write,
)

CONSTANTS = words(1, 2, 3, 4)


@pytest.mark.parametrize("one", cases("maxwell"), ids=str)
def test_a_module_gives_what_its_state_file_says(one):
    shader, expected = load(one.binary), one.state_json
    assert shader.stage == expected["stage"]
    for slot, data in shader.state.constant_buffers.items():
        assert data == bytes.fromhex(expected["constant_buffers"][str(slot)])[: len(data)]
    if "local_size" in expected:
        assert shader.state.shared_size == expected["shared_size"]
        assert shader.state.local_memory_size == expected["local_memory_size"]
        assert shader.state.local_size in (None, tuple(expected["local_size"]))


def test_a_cubin_has_its_literal_and_user_constants_but_no_parameters():
    shader = load(case("nv_call_local", "maxwell.cubin").binary)
    assert (shader.driver, sorted(shader.state.constant_buffers)) == ("cuda", [2, 3])


@pytest.mark.parametrize(
    ("offset", "patch", "cause"),
    [(0x12, b"\x3e\0", "EM_X86_64, not a cubin"), (0x30, b"\x56", "sm_86, which is not Maxwell")],
)
def test_an_elf_file_for_another_machine_is_named(tmp_path, offset, patch, cause):
    data = bytearray(case("nv_warp", "maxwell.cubin").binary.read_bytes())
    data[offset : offset + len(patch)] = patch
    with pytest.raises(InputError, match=cause):
        load(write(tmp_path, "a.cubin", data))


def test_each_program_of_a_dksh_ends_where_the_next_starts(tmp_path):
    path = write(tmp_path, "a.dksh", builders.dksh((0, VERTEX), (5, COMPUTE), (1, FRAGMENT)))
    assert [row.stage for row in listed(path)] == ["vertex", "compute", "fragment"]
    vertex, compute, fragment = (load(f"{path}#{number}") for number in range(3))
    assert vertex.header + vertex.code.rstrip(b"\0") == VERTEX.rstrip(b"\0")
    assert compute.code.rstrip(b"\0") == COMPUTE.rstrip(b"\0")
    assert (compute.state.local_size, compute.state.shared_size) == ((8, 4, 2), 512)
    assert fragment.header == FRAGMENT[:0x50]


def test_a_container_needs_a_number_that_it_has(tmp_path):
    path = write(tmp_path, "a.dksh", builders.dksh((0, VERTEX), (1, FRAGMENT)))
    with pytest.raises(InputError, match=r"holds 2 shaders(?s:.*)a.dksh#1 +fragment"):
        load(path)
    with pytest.raises(InputError, match=r"a.dksh#2: there is no such shader; the last is #1"):
        load(f"{path}#2")


def test_a_file_may_have_a_number_sign_in_its_name(tmp_path):
    assert load(write(tmp_path, "a#7", VERTEX)).stage == "vertex"


def test_an_nvn_bundle_pairs_each_code_section_with_its_control(tmp_path):
    sections = builders.nvn_sections(FRAGMENT, 1, CONSTANTS), builders.nvn_sections(VERTEX, 0)
    path = write(tmp_path, "imgui.bin", builders.nvn_bundle(*sections))
    fragment, vertex = load(f"{path}#0"), load(f"{path}#1")
    assert (fragment.stage, fragment.driver) == ("fragment", "nvn")
    assert fragment.code.startswith(FRAGMENT[0x50:])
    assert fragment.state.constant_buffers == {1: CONSTANTS}
    assert (vertex.stage, vertex.state.constant_buffers, vertex.diagnostics) == ("vertex", {}, ())


def test_an_nvn_code_section_finds_its_control_section_or_guesses(tmp_path):
    control, code = builders.nvn_sections(FRAGMENT, 1, CONSTANTS)
    alone = load(write(tmp_path, "a_code.bin", code))
    assert alone.state.constant_buffers[1].startswith(CONSTANTS)
    assert [each.code for each in alone.diagnostics] == ["guessed-layout"]
    with pytest.raises(InputError, match="control section alone holds no code"):
        load(write(tmp_path, "a_control.bin", control))
    paired = load(tmp_path / "a_code.bin")
    assert (paired.state.constant_buffers, paired.diagnostics) == ({1: CONSTANTS}, ())


def test_the_mark_of_a_code_section_among_constants_is_not_a_section(tmp_path):
    control, code = builders.nvn_sections(VERTEX, 0, words(0x12345678, 0x12345679, 5, 6))
    assert len(listed(write(tmp_path, "a.bin", words(0x19866891) + control + code))) == 1


def test_bnsh_and_bfsha_list_every_stage_of_every_variation(tmp_path):
    graphics = {0: builders.nvn_sections(VERTEX, 0), 4: builders.nvn_sections(FRAGMENT, 1)}
    compute = {5: builders.nvn_sections(COMPUTE, 5, CONSTANTS)}
    model = builders.bnsh(graphics, compute)
    rows = listed(write(tmp_path, "a.bnsh", model))
    assert [row.stage for row in rows] == ["vertex", "fragment", "compute"]
    archive = write(tmp_path, "a.bfsha", b"FSHA".ljust(0x1000, b"\0") + model * 2)
    assert listed(archive)[5].name == "a.bfsha#5 model 1 variation 1"
    shader = load(f"{archive}#5")
    assert shader.code.startswith(COMPUTE)
    assert (shader.state.local_size, shader.state.constant_buffers) == ((16, 8, 1), {1: CONSTANTS})


def test_a_vertex_sb_gives_its_inputs_slots_and_embedded_constants(tmp_path):
    slots = bytes([0x12, 0, 0, 0, 2, 3, 4, 0, 0, 1, 8, 3])
    inputs = bytes([0, 4, 3, 0, 2, 8, 2, 0])
    binary = builders.sb(1, GCN, [0x2C0146, 0x18, 0, 4, 0x10000, 2], slots, inputs, CONSTANTS)
    for name, data in (("plain", binary), ("wrapped", builders.gles(binary))):
        shader = load(write(tmp_path, name, data))
        assert (shader.stage, shader.driver) == ("vertex", "ps4")
        assert shader.code.startswith(GCN)
        assert shader.code.endswith(CONSTANTS)
        assert shader.vertex_inputs == (VertexInput(0, 4, 3), VertexInput(2, 8, 2))
        assert shader.usage_slots == (
            UsageSlot("fetch_shader", 0, 0, 2),
            UsageSlot("constant_buffer", 3, 4, 4),
            UsageSlot("resource", 1, 8, 8),
        )
        registers = {"pgm_rsrc1": 0x2C0146, "pgm_rsrc2": 0x18, "vs_out_control": 0x10000}
        assert (shader.state.registers, shader.state.local_memory_size) == (registers, 12)


def test_a_pixel_sb_gives_its_registers(tmp_path):
    inputs = struct.pack("<2H", 15, 16 | 1 << 10)
    binary = builders.sb(2, GCN, [1, 2, 1, 0x94, 2, 0x302, 0, 7, 0, 15, 2], inputs=inputs)
    assert load(write(tmp_path, "a.sb", binary)).state.registers == {
        "pgm_rsrc1": 1,
        "pgm_rsrc2": 2,
        "z_format": 1,
        "color_formats": (4, 9, 0, 0, 0, 0, 0, 0),
        "ps_input_ena": 2,
        "ps_input_addr": 0x302,
        "ps_baryc_control": 7,
        "ps_input_flat": (False, True),
        "ps_input_locations": (0, 1),
    }


def test_semantics_link_the_inputs_of_a_pixel_sb_to_the_exports_of_a_vertex_sb(tmp_path):
    def registers(kind, header, table):
        binary = builders.sb(kind, GCN, header, inputs=bytes(table))
        return load(write(tmp_path, "a.sb", binary)).state.registers

    vertex = registers(1, [0, 0, 0, 0, 0, 3 << 8 | 1], [0, 4, 4, 0, 15, 0, 18, 1, 16, 3])
    assert vertex["param_locations"] == (0, 3, None, 1)
    assert registers(2, [0] * 10 + [2], [18, 0, 16, 0])["ps_input_locations"] == (3, 1)
    assert "ps_input_locations" not in registers(2, [0] * 10 + [2], [18, 0, 200, 0])


def test_a_compute_sb_translates_with_its_group_size(tmp_path):
    one = case("ps4_lane_reduce", "gcn.bin")
    registers = one.state_json["registers"]
    header = [registers["pgm_rsrc1"], registers["pgm_rsrc2"], 16, 2, 2, 0]
    path = write(tmp_path, "a.sb", builders.sb(4, one.binary.read_bytes(), header))
    assert Settings().open(str(path)).header.local_size == (16, 2, 2)


def test_a_cubin_runs_with_its_global_variables(command, tmp_path):
    output = 0x1_0000_0000
    state = {
        "local_size": [4],
        "constant_buffers": {"0": (bytes(0x140) + output.to_bytes(8, "little")).hex()},
        "memory": [{"address": output, "data": bytes(16).hex()}],
    }
    run = command("run", GLOBALS, "--state", write(tmp_path, "s.json", json.dumps(state)), "--json")
    memory = {each["address"]: bytes.fromhex(each["data"]) for each in run.json["memory"]}
    assert memory[output] == builders.words(13, 23, 33, 43)


def test_a_pointer_among_a_cubins_globals_points_at_its_target():
    shader = load(GLOBALS)
    pointer = int.from_bytes(shader.state.memory[0].data[:8], "little")
    assert (shader.state.memory_word(pointer), shader.diagnostics) == (20, ())


def test_a_relocation_of_an_unknown_kind_is_reported(tmp_path):
    data = GLOBALS.read_bytes().replace(builders.words(8, 0, 2, 5), builders.words(8, 0, 99, 5))
    (note,) = load(write(tmp_path, "a.cubin", data)).diagnostics
    assert (note.code, ".nv.constant4" in note.message) == ("unlinked-code", True)
