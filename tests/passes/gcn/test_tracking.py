"""Resource tracking, from machine code. Some tests rebuild faults that shadPS4 has had."""

import re

import pytest

from explorer.engine.descriptor_tree import descriptor_tree
from explorer.engine.descriptors import descriptor_json, descriptor_views, info_json
from explorer.engine.translation import Translation
from explorer.engine.why import explain_descriptor
from explorer.execute.interpreter import interpret
from explorer.guest.shader import UsageSlot
from explorer.guest.sharps import ImageSharp, SamplerSharp
from explorer.guest.state import Region, State, Texture
from explorer.passes.gcn.pipeline import GCN_PASSES
from tests.frontends.gcn.running import MODE, f32, pack, unpack, v_sharp
from tests.passes.gcn.translating import codes, declined, final, first_change, translate

TABLE, BUFFERS, PICTURES = 0x1000, 0x10000, 0x40000
SIZE = 0x100
TEXTURES = tuple(
    Texture(
        address=PICTURES + SIZE * n,
        format="r32ui",
        size=(2, 2, 1),
        data=pack(range(10 * n, 10 * n + 4)),
    )
    for n in range(2)
)


def buffer(number):
    return v_sharp(BUFFERS + SIZE * number, 4, SIZE // 4)


def image(number):
    address = (PICTURES + SIZE * number) >> 8
    return ImageSharp(address, data_format=4, number_format=4, last_x=1, last_y=1).words


def state_with(choice=1):
    """s[0:3] is buffer 0, s[4:5] points to the table, and s6 is a number.

    The table has buffers 1 to 4, at 0x40 a pointer to 0x20, at 0x50 a sampler, at 0x60 two images,
    and at 0xa0 a V# for the table itself.
    """
    table = [word for n in range(1, 5) for word in buffer(n)] + [TABLE + 0x20, 0, 77, 0xC000_0000]
    table += [*SamplerSharp(2, 2, 2).words, *image(0), *image(1), *v_sharp(TABLE, 0, 0x40)]
    return State(
        local_size=(4, 1, 1),
        user_data=(*buffer(0), TABLE, 0, choice),
        registers={"pgm_rsrc1": MODE, "pgm_rsrc2": 7 << 1 | 1 << 7},
        memory=(
            Region(TABLE, pack(table)),
            *(Region(BUFFERS + SIZE * n, bytes(SIZE)) for n in range(5)),
        ),
        textures=TEXTURES,
    )


def traced(source):
    """The results stay the same, whichever way s6 sends the code."""
    for choice in (0, 2, 1):
        translation = translate(
            f"v_add_i32 v1, vcc, 1, v0; {source}; s_endpgm", state=state_with(choice)
        )
        assert first_change(translation) is None
    return translation


def rows(translation):
    state = translation.shader.state
    return [descriptor_json(row, state) for row in final(translation).descriptors]


def summary(translation):
    return [(row["kind"], row["status"], row["label"]) for row in rows(translation)]


def trace(translation, row=0):
    return explain_descriptor(final(translation), row).steps


def stored(translation, number=0):
    results = interpret(translation.step().program, translation.shader.state).results()
    return unpack(results.memory[1 + number].data)[:4]


STORE = "buffer_store_dword v1, v0, s[8:11], 0 idxen"
STORE_0 = "buffer_store_dword v1, v0, s[0:3], 0 idxen"
SAMPLE = (
    "v_mov_b32 v2, 0.5; v_mov_b32 v3, 0.5;"
    f"image_sample_lz v1, v[2:3], s[8:15], s[16:19] dmask:0x1; {STORE_0}"
)
IF = "s_cmp_eq_u32 s6, 0; s_cbranch_scc1 on"
IF_ODD = "v_and_b32 v5, 1, v1; v_cmp_ne_u32 vcc, 0, v5; s_and_saveexec_b64 s[20:21], vcc"


def test_registers_overwritten_on_a_way_that_ends_are_no_candidate():
    translation = traced(
        f"{IF}; s_load_dwordx4 s[0:3], s[4:5], 0x4; {STORE_0}; s_endpgm; on:; {STORE_0}"
    )
    assert sorted(summary(translation)) == [
        ("storage_buffer", "resolved", "user_data[0:3]"),
        ("storage_buffer", "resolved", "user_data[4:5] -> +0x10"),
    ]


def test_a_way_that_the_branches_rule_out_is_rejected_with_the_reason():
    translation = traced(
        f"{IF}; s_load_dwordx4 s[0:3], s[4:5], 0x4; on:; s_cmp_lg_u32 s6, 0; s_cbranch_scc1 end;"
        f"{STORE_0}; end:; ds_write_b32 v0, v1; s_load_dwordx4 s[8:11], s[4:5], 0x0; {STORE}"
    )
    assert summary(translation)[0] == ("storage_buffer", "resolved", "user_data[0:3]")
    (rejected,) = {step for step in trace(translation) if step.verdict == "rejected"}
    assert "load_pointer" in rejected.text
    assert "rule this way out" in rejected.note


def test_an_image_behind_a_phi_is_not_confused_with_the_sampler():
    translation = traced(
        f"s_load_dwordx8 s[8:15], s[4:5], 0x18; {IF}; s_load_dwordx8 s[8:15], s[4:5], 0x20; on:;"
        f"s_load_dwordx4 s[16:19], s[4:5], 0x14; {SAMPLE}"
    )
    assert summary(translation)[:2] == [
        ("texture", "ambiguous", "user_data[4:5] -> +0x60 or +0x80"),
        ("sampler", "resolved", "user_data[4:5] -> +0x50"),
    ]
    assert rows(translation)[0]["addresses"] == [PICTURES, PICTURES + SIZE]
    ways = [step for step in trace(translation) if "load_pointer" in step.text]
    assert [step.text.split()[-1] for step in ways] == ["0x60", "0x80"]
    assert {step.note.split()[-1] for step in ways} == {"true", "false"}
    assert "ambiguous-descriptor" in codes(translation, "warning")


def test_a_descriptor_that_only_the_other_arm_reloads_has_one_source():
    """The arms follow each other through a flag, as after a structurizer."""
    translation = traced(
        f"s_mov_b64 s[20:21], -1; {IF}; s_load_dwordx4 s[0:3], s[4:5], 0x4;"
        "s_mov_b64 s[20:21], 0; on:;"
        f"s_andn2_b64 vcc, exec, s[20:21]; s_cbranch_vccnz end; {STORE_0}; end:;"
        f"s_load_dwordx4 s[8:11], s[4:5], 0x0; {STORE}"
    )
    assert summary(translation)[0] == ("storage_buffer", "resolved", "user_data[0:3]")


def test_a_scalar_load_in_a_masked_region_counts_for_all_lanes():
    translation = traced(
        f"s_load_dwordx4 s[8:11], s[4:5], 0x0; {IF_ODD}; v_mov_b32 v1, 7;"
        f"s_load_dwordx4 s[8:11], s[4:5], 0x4; s_mov_b64 exec, s[20:21]; {STORE}"
    )
    assert summary(translation) == [("storage_buffer", "resolved", "user_data[4:5] -> +0x10")]
    assert stored(translation, 2) == [7, 2, 7, 4]


def test_a_descriptor_may_be_loaded_through_a_buffer():
    translation = traced(
        "s_load_dwordx4 s[12:15], s[4:5], 0x28; s_buffer_load_dwordx4 s[8:11], s[12:15], 0xc;"
        f"{STORE}"
    )
    (row,) = [row for row in rows(translation) if row["written"]]
    assert (row["label"], row["addresses"]) == ("user_data[4:5] -> +0xa0 -> +0x30", [buffer(4)[0]])
    assert not info_json(final(translation).facts)["direct_memory_access"]


@pytest.mark.parametrize(
    "middle",
    [
        f"{IF}; v_mov_b32 v1, 7; on:",
        f"{IF}; s_load_dwordx4 s[8:11], s[4:5], 0x4; on:",
        "s_mov_b32 s12, 0; top:; s_load_dwordx4 s[8:11], s[4:5], 0x4; s_add_u32 s12, s12, 1;"
        "s_cmp_lt_u32 s12, s6; s_cbranch_scc1 top",
        "v_writelane_b32 v6, s8, 2; v_writelane_b32 v6, s9, 3; s_mov_b64 s[8:9], 0;"
        f"{IF}; v_writelane_b32 v6, s6, 4; on:; v_readlane_b32 s8, v6, 2; v_readlane_b32 s9, v6, 3",
        "v_mov_b32 v5, s8; v_readfirstlane_b32 s8, v5",
    ],
    ids=["join", "equal arms", "loop", "lanes", "first lane"],
)
def test_a_descriptor_survives_the_way_to_its_use(middle):
    translation = traced(f"s_load_dwordx4 s[8:11], s[4:5], 0x4; {middle}; {STORE}")
    assert summary(translation) == [("storage_buffer", "resolved", "user_data[4:5] -> +0x10")]


def test_a_select_of_pointers_gives_both_candidates_with_their_conditions():
    translation = traced(
        "s_load_dwordx2 s[12:13], s[4:5], 0x10; s_cmp_eq_u32 s6, 0;"
        "s_cselect_b64 s[12:13], s[12:13], s[4:5];"
        f"s_load_dwordx4 s[8:11], s[12:13], 0x4; {STORE}"
    )
    assert sorted(rows(translation)[0]["addresses"]) == [buffer(2)[0], buffer(4)[0]]
    notes = " ".join(step.note for step in trace(translation))
    assert "is true" in notes
    assert "is false" in notes


def test_a_descriptor_built_in_code_is_decoded():
    translation = traced(
        "s_add_u32 s8, s0, 0x100; s_mov_b32 s9, 0x40000; s_movk_i32 s10, 0x20;"
        "s_mov_b32 s11, 0x27fac;" + STORE
    )
    (row,) = rows(translation)
    assert row["label"] == "user_data[0] (built in code)"
    assert (row["fields"]["address"], row["fields"]["stride"], row["fields"]["records"]) == (
        0x10100,
        4,
        32,
    )


LOOP_END = "s_add_u32 s12, s12, 1; s_cmp_le_u32 s12, s6; s_cbranch_scc1 top"


@pytest.mark.parametrize(
    "source",
    [
        "s_and_b32 s12, s6, 3; s_lshl_b32 s12, s12, 4; s_load_dwordx4 s[8:11], s[4:5], s12;"
        f"{STORE}",
        f"s_mov_b32 s12, 0; s_mov_b32 s13, 0; top:; s_load_dwordx4 s[8:11], s[4:5], s13; {STORE};"
        f"s_add_u32 s13, s13, 16; {LOOP_END}",
        f"s_mov_b32 s12, 0; top:; s_load_dwordx4 s[8:11], s[4:5], 0x0; {STORE};"
        f"s_add_u32 s4, s4, 16; s_addc_u32 s5, s5, 0; {LOOP_END}",
        f"s_mov_b32 s12, 0; s_mov_b32 s13, 0; top:; s_load_dwordx4 s[8:11], s[4:5], s13; {STORE};"
        f"s_cmp_eq_u32 s12, 1; s_cbranch_scc1 on; s_add_u32 s13, s13, 16; on:; {LOOP_END}",
        "v_add_i32 v5, vcc, s6, v0; v_and_b32 v5, 3, v5; v_lshlrev_b32 v5, 4, v5;"
        "v_readfirstlane_b32 s12, v5;"
        f"s_load_dwordx4 s[8:11], s[4:5], s12; {STORE}",
        "v_lshlrev_b32 v5, 4, v0; v_mov_b32 v7, s5; v_add_i32 v6, vcc, s4, v5;"
        "v_addc_u32 v7, vcc, 0, v7, vcc;"
        "flat_load_dwordx4 v[8:11], v[6:7]; top:;"
        + "".join(f"v_readfirstlane_b32 s{n}, v{n};" for n in range(8, 12))
        + f"v_cmp_eq_u32 vcc, s8, v8; s_and_saveexec_b64 s[20:21], vcc; {STORE};"
        "s_xor_b64 exec, exec, s[20:21]; s_cbranch_execnz top",
        "s_not_b32 s12, s6; s_lshl_b32 s12, s12, 4; s_add_u32 s12, s12, 64;"
        f"s_load_dwordx4 s[8:11], s[4:5], s12; {STORE}",
        "s_mov_b32 s14, 0; outer:; s_mov_b32 s12, 1; s_mov_b32 s13, s14; top:;"
        f"s_load_dwordx4 s[8:11], s[4:5], s13; {STORE}; s_add_u32 s13, s13, 16; {LOOP_END};"
        "s_add_u32 s14, s14, 32; s_cmp_le_u32 s14, 32; s_cbranch_scc1 outer",
    ],
    ids=[
        *("index", "offset loop", "pointer loop", "uneven loop", "lane's index", "waterfall"),
        *("index from the end", "nested loops"),
    ],
)
def test_an_array_of_descriptors_is_one_row(source):
    (row,) = rows(traced(source))
    assert row["label"] == "user_data[4:5] -> +0x0 + 0x10 * n"
    assert row["addresses"][:4] == [buffer(n)[0] for n in range(1, 5)]


def test_an_array_is_measured_even_if_its_index_starts_before_the_table():
    (row,) = rows(
        traced(
            "s_max_u32 s12, s6, 1; s_lshl_b32 s12, s12, 4; s_add_u32 s12, s12, -16;"
            f"s_load_dwordx4 s[8:11], s[4:5], s12; {STORE}"
        )
    )
    assert row["addresses"] == [buffer(n)[0] for n in range(1, 5)]


def test_a_pointer_that_moves_on_names_each_descriptor_from_its_start():
    step = (
        f"s_add_u32 s4, s4, 16; s_addc_u32 s5, s5, 0; s_load_dwordx4 s[8:11], s[4:5], 0x0; {STORE};"
    )
    labels = [row["label"] for row in rows(traced(step * 3))]
    assert labels == [f"user_data[4:5] -> +{offset:#x}" for offset in (0x10, 0x20, 0x30)]


def test_a_failed_trace_says_where_it_stopped_and_the_rest_goes_on():
    translation = translate(
        "s_load_dwordx4 s[8:11], s[4:5], 0x4; s_mov_b32 m0, -1; ds_read_b32 v5, v0;"
        f"v_readfirstlane_b32 s8, v5; v_mov_b32 v1, 7; {STORE}; {STORE_0}; s_endpgm",
        state=state_with(),
    )
    assert [row[1] for row in summary(translation)][:2] == ["failed", "resolved"]
    (stop,) = [step for step in trace(translation) if step.verdict == "stopped"]
    assert (stop.address, "load_shared" in stop.text) == (8, True)
    assert "load_shared" in declined(translation, "track-buffers")
    assert codes(translation, "error") == ["untraced-descriptor"]


def test_an_integer_gather_starts_at_the_nearest_texel():
    translation = traced(
        "s_load_dwordx8 s[8:15], s[4:5], 0x20; s_load_dwordx4 s[16:19], s[4:5], 0x14;"
        "v_mov_b32 v2, 0x3e000000; v_mov_b32 v3, 0x3e000000;"
        "image_gather4_lz v[4:7], v[2:3], s[8:15], s[16:19] dmask:0x1;"
        "buffer_store_dwordx4 v[4:7], off, s[0:3], 0"
    )
    assert stored(translation) == [12, 13, 11, 10]


def test_the_tree_goes_from_user_data_down_and_ends_with_the_translators_rows():
    translation = traced(
        "s_load_dwordx2 s[12:13], s[4:5], 0x10; s_load_dword s7, s[4:5], 0x12; v_mov_b32 v1, s7;"
        f"s_load_dwordx4 s[8:11], s[12:13], 0x4; {STORE}; s_load_dwordx4 s[8:11], s[4:5], 0x4;"
        f"{STORE}; {STORE_0}"
    )
    tree = descriptor_tree(descriptor_views(final(translation), translation.shader.state))
    assert [each.lines + each.label for each in tree] == [
        "user_data[0:3]",
        "user_data[4:5]",
        "├ +0x10",
        "└ +0x40",
        "  └ +0x10",
        "flattened tables",
        "the translator",
        "the translator",
    ]
    assert tree[1].rows == (0, 1)


FIXED_READ = (
    "s_load_dwordx2 s[12:13], s[4:5], 0x10; s_load_dword s8, s[12:13], 0xa;"
    "v_add_i32 v1, vcc, s8, v1"
)
INDEXED_READ = "s_lshl_b32 s9, s6, 4; s_load_dword s8, s[4:5], s9; v_add_i32 v1, vcc, s8, v1"


@pytest.mark.parametrize(
    ("reads", "kinds", "first"),
    [
        ([FIXED_READ], ["immediate"], 1 + 77),
        ([INDEXED_READ], ["dynamic"], 1 + buffer(2)[0]),
        ([FIXED_READ, INDEXED_READ] * 2, ["dynamic", "immediate"], 1 + 2 * (77 + buffer(2)[0])),
    ],
)
def test_a_read_that_survives_adds_the_three_rows_once(reads, kinds, first):
    translation = traced("; ".join((*reads, STORE_0)))
    assert [
        (row["kind"], row["written"], row["element_bits"]) for row in rows(translation)[1:]
    ] == [
        ("flat_buffer", False, 32),
        ("page_table", True, 64),
        ("fault_buffer", True, 32),
    ]
    info = info_json(final(translation).facts)
    assert (info["constant_reads"], info["direct_memory_access"]) == (kinds, True)
    assert stored(translation)[0] == first
    for row in (1, 2, 3):
        assert any("user_data {register=4}" in step.text for step in trace(translation, row))


def test_a_read_that_cannot_be_flattened_says_why():
    translation = traced(f"{INDEXED_READ}; {STORE_0}")
    assert "run-time index" in declined(translation, "flatten-tables")


def test_scratch_is_local_memory():
    source = (
        "v_mov_b32 v1, 7; v_lshlrev_b32 v2, 2, v0; s_mov_b64 s[8:9], s[4:5]; s_mov_b32 s10, -1;"
        "s_mov_b32 s11, 0xe8f000; buffer_store_dword v1, v2, s[8:11], s7 offen;"
        f"buffer_load_dword v1, v2, s[8:11], s7 offen; {STORE_0}; s_endpgm"
    )
    state = state_with()._replace(registers={"pgm_rsrc2": 7 << 1 | 1}, local_memory_size=16)
    translation = translate(source, state=state)
    assert summary(translation) == [("storage_buffer", "resolved", "user_data[0:3]")]
    assert stored(translation) == [7] * 4


ONE = f32(1.0)


@pytest.mark.parametrize(
    ("data_format", "number_format", "data", "channels"),
    [
        (10, 0, [0x00FF3300], [0, f32(0.2), ONE, 0]),
        (5, 1, [0x8000_7FFF], [ONE, f32(-1.0), 0, ONE]),
        (5, 7, [0xC000_3800], [f32(0.5), f32(-2.0), 0, ONE]),
        (3, 5, [0x80FE], [2**32 - 2, 2**32 - 128, 0, 1]),
        (9, 2, [3 << 30 | 1023 << 20 | 5], [f32(5.0), 0, f32(1023.0), f32(3.0)]),
        (6, 7, [0x1C0 << 22 | 0x400 << 11 | 0x3C0], [ONE, f32(2.0), f32(0.5), ONE]),
        (7, 7, [0x380 << 21 | 0x400 << 10 | 0x1E0], [ONE, f32(2.0), f32(0.5), ONE]),
        (13, 4, [1, 2, 3], [1, 2, 3, 1]),
    ],
)
def test_a_typed_buffer_is_read_and_written_raw(data_format, number_format, data, channels):
    word3 = 0xFAC | number_format << 12 | data_format << 15
    source = (
        "buffer_load_format_xyzw v[4:7], off, s[4:7], 0;"
        "buffer_store_dwordx4 v[4:7], off, s[0:3], 0;"
        "buffer_store_format_xyzw v[4:7], off, s[4:7], 0 offset:16; s_endpgm"
    )
    state = State(
        local_size=(1, 1, 1),
        user_data=(*buffer(0), *v_sharp(TABLE, 0, 32, word3)),
        registers={"pgm_rsrc1": MODE, "pgm_rsrc2": 8 << 1},
        memory=(Region(TABLE, pack(data).ljust(32, b"\0")), Region(BUFFERS, bytes(SIZE))),
    )
    translation = translate(source, state=state)
    assert not any("formatted" in inst.op.name for inst in final(translation))
    assert stored(translation) == channels
    written = unpack(interpret(translation.step().program, state).results().memory[0].data)
    # -1 has two codes in snorm, and a store picks the other.
    assert written[4:][: len(data)] == ([0x8001_7FFF] if number_format == 1 else data)
    info = info_json(final(translation).facts)
    assert info["pack_10_11_11"] == info["unpack_10_11_11"] == (data_format in (6, 7))


def test_a_buffer_that_adds_the_lane_is_no_constant_buffer():
    source = (
        f"buffer_load_dword v1, off, s[0:3], 0; s_load_dwordx4 s[8:11], s[4:5], 0x0; {STORE};"
        "s_endpgm"
    )
    state = state_with()
    kinds = []
    for word3 in (0x27FAC, 0x27FAC | 1 << 23):
        user_data = (*v_sharp(TABLE, 4, 16, word3), *state.user_data[4:])
        kinds.append(summary(translate(source, state=state._replace(user_data=user_data)))[0][0])
    assert kinds == ["constant_buffer", "storage_buffer"]


def test_a_row_names_the_usage_slot_that_it_comes_through():
    shader = traced(f"{STORE_0}; s_load_dwordx4 s[8:11], s[4:5], 0x0; {STORE}").shader
    slots = (UsageSlot("writable_resource", 3, 0, 4), UsageSlot("srt", 0, 4, 2))
    notes = [row.note for row in final(Translation(shader._replace(usage_slots=slots))).descriptors]
    assert notes == ["usage slot: writable_resource 3", "usage slot: srt 0"]


INNER = "s_load_dwordx2 s[12:13], s[4:5], 0x10"
THROUGH_INNER = f"s_load_dwordx4 s[8:11], s[12:13], 0x0; {STORE}"
ADD_DOWN = "s_add_u32 s12, s12, -16; s_addc_u32 s13, s13, -1"
SUBTRACT = "s_sub_u32 s12, s12, 16; s_subb_u32 s13, s13, 0"


@pytest.mark.parametrize(
    "moves",
    [
        ADD_DOWN,
        SUBTRACT,
        f"s_add_u32 s12, s12, 16; s_addc_u32 s13, s13, 0; {ADD_DOWN}; {ADD_DOWN}",
        "s_add_u32 s12, s12, -16; s_addc_u32 s13, s13, 0; s_add_u32 s13, s13, -1",
    ],
)
def test_a_pointer_may_move_down(moves):
    (row,) = rows(traced(f"{INNER}; {moves}; {THROUGH_INNER}"))
    assert (row["status"], row["addresses"]) == ("resolved", [buffer(2)[0]])


@pytest.mark.parametrize("move", [ADD_DOWN, SUBTRACT])
def test_a_loop_may_go_down_an_array_and_needs_no_pointer_afterwards(move):
    translation = traced(
        f"{INNER}; s_mov_b32 s14, 0; top:; {THROUGH_INNER}; {move};"
        "s_add_u32 s14, s14, 1; s_cmp_le_u32 s14, s6; s_cbranch_scc1 top"
    )
    assert [row["kind"] for row in rows(translation)] == ["storage_buffer"]
    assert [stored(translation, n)[0] for n in (1, 2, 3, 4)] == [0, 1, 1, 0]


def test_a_load_that_adds_the_lane_is_not_the_same_in_all_lanes():
    state = state_with()
    adding = v_sharp(TABLE, 4, 16, 0x27FAC | 1 << 23)
    translation = translate(
        "buffer_load_dword v1, off, s[0:3], 0; v_readfirstlane_b32 s12, v1; v_mov_b32 v1, s12;"
        f"s_load_dwordx4 s[8:11], s[4:5], 0x0; {STORE}; s_endpgm",
        state=state._replace(user_data=(*adding, *state.user_data[4:])),
    )
    assert stored(translation, 1) == [buffer(1)[0]] * 4


SPILL = "v_writelane_b32 v6, s8, 2; v_writelane_b32 v6, s9, 3; s_mov_b64 s[8:9], 0"
RELOAD = "v_readlane_b32 s8, v6, 2; v_readlane_b32 s9, v6, 3"


def families_on_the_way(translation):
    """Of the first way that the trace shows."""
    steps = trace(translation)
    end = next(n for n, step in enumerate(steps) if step.verdict == "source")
    assert [step.depth for step in steps[: end + 1]] == list(range(end + 1))
    return [re.search(r"[a-z_]\w+", step.text)[0] for step in steps[1 : end + 1]]


@pytest.mark.parametrize(
    ("spills", "way"),
    [
        (f"{SPILL}; {RELOAD}", "read_lane write_lane"),
        (f"{SPILL}; {RELOAD}; {SPILL}; {RELOAD}", "read_lane write_lane read_lane write_lane"),
        (f"{SPILL}; {IF}; v_writelane_b32 v6, s6, 4; on:; {RELOAD}", "read_lane write_lane"),
        (
            f"{SPILL}; {IF}; s_load_dwordx4 s[8:11], s[4:5], 0x0; {SPILL}; on:; {RELOAD}",
            "read_lane phi write_lane",
        ),
    ],
    ids=["once", "twice", "past a join", "in both arms"],
)
def test_a_trace_shows_the_spills_to_lanes(spills, way):
    translation = traced(f"s_load_dwordx4 s[8:11], s[4:5], 0x4; {spills}; {STORE}")
    expected = f"buffer_sharp {way} load_pointer pack64 user_data"
    assert families_on_the_way(translation) == expected.split()


def in_all_lanes(line):
    return f"s_or_saveexec_b64 s[14:15], -1; {line} v6, off, s[16:19], s7; s_mov_b64 exec, s[14:15]"


def test_a_descriptor_is_traced_through_lanes_that_wait_in_scratch():
    save, restore = map(in_all_lanes, ("buffer_store_dword", "buffer_load_dword"))
    source = (
        "s_mov_b64 s[16:17], s[4:5]; s_mov_b32 s18, -1; s_mov_b32 s19, 0xe8f000; v_mov_b32 v1, 7;"
        f"s_load_dwordx4 s[8:11], s[4:5], 0x4; {SPILL}; {save}; v_mov_b32 v6, 0; {IF};"
        f"{restore}; s_load_dwordx4 s[8:11], s[4:5], 0x0; {SPILL}; {save}; v_mov_b32 v6, 0; on:;"
        f"{restore}; {RELOAD}; {STORE}; s_endpgm"
    )
    for choice, number in ((0, 2), (1, 1)):
        state = state_with(choice)._replace(registers={"pgm_rsrc2": 7 << 1 | 1})
        translation = translate(source, state=state._replace(local_memory_size=16))
        assert summary(translation) == [
            ("storage_buffer", "ambiguous", "user_data[4:5] -> +0x10 or +0x0")
        ]
        assert stored(translation, number) == [7] * 4
    assert not final(translation).header.whole_wave
    assert families_on_the_way(translation)[1:5] == [
        "read_lane",
        "load_buffer",
        "phi",
        "write_lane",
    ]


@pytest.mark.parametrize(("second", "dim"), [("v_mov_b32 v3, 0.5;", "2d"), ("", "1d")])
def test_without_a_state_an_address_of_one_word_is_that_of_a_line(second, dim):
    translation = translate(
        "s_load_dwordx8 s[8:15], s[4:5], 0x18; s_load_dwordx4 s[16:19], s[4:5], 0x14;"
        f"v_mov_b32 v2, 0.5; {second} image_sample_lz v1, v[2:3], s[8:15], s[16:19] dmask:0x1;"
        f"{STORE_0}; s_endpgm",
        state=state_with()._replace(memory=()),
    )
    assert final(translation).descriptors[0].dim == dim


def test_without_ssa_form_the_passes_warn_and_change_nothing():
    shader = traced(f"{IF_ODD}; s_cbranch_execz on; {STORE_0}; on:").shader
    names = [each.name for each in GCN_PASSES if "gcn" in each.run.module]
    translation = Translation(shader, pipeline=names)
    assert translation.step().program is translation.steps[0].program
    assert "needs-ssa" in codes(translation, "warning")
