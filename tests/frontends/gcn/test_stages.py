"""Initial registers, attributes and exports."""

import pytest

from explorer.frontends.gcn import frontend
from explorer.guest.shader import Shader, UsageSlot, VertexInput
from explorer.guest.state import InputRows, Region
from explorer.ir import opcodes as ops
from tests.frontends.gcn.assembler import assemble
from tests.frontends.gcn.running import OUTPUT, f32, from_f32, lift, run, unpack, v_sharp

CALL = "s_swappc_b64 s[0:1], s[0:1]"


def float_rows(*rows):
    return InputRows("f32", tuple(tuple(map(f32, row)) for row in rows))


def floats(rows):
    return [row and list(map(from_f32, row)) for row in rows]


def instructions(lifted, op):
    return [inst for inst in lifted.program if inst.op is op]


def assumptions(lifted):
    return " ".join(d.message for d in lifted.diagnostics if d.code == "assumption")


def test_compute_registers_skip_the_group_ids_that_are_not_wanted():
    source = (
        "v_mad_u32_u24 v9, s4, 4, v1; v_lshlrev_b32 v9, 1, v9; v_mov_b32 v3, s5;"
        "v_mov_b32 v2, s4; buffer_store_dwordx2 v[2:3], v9, s[0:3], 0 idxen; s_endpgm"
    )
    results = run(
        source,
        user_data=v_sharp(OUTPUT, 4, 16),
        registers={"pgm_rsrc2": 4 << 1 | 1 << 9 | 1 << 10 | 1 << 11},
        local_size=(32, 4, 1),
        groups=(1, 1, 2),
        memory=(Region(OUTPUT, bytes(64)),),
    )
    first, second = 1 << 31 | 2, 1 << 6 | 2
    assert unpack(results.memory[0].data) == [
        word for z in (0, 1) for info in (first, first, second, second) for word in (z, info)
    ]


def test_pixel_inputs_are_packed_by_their_enable_bits():
    source = "exp mrt0 v4, v5, v6, v7 done vm; s_endpgm"
    registers = {"ps_input_addr": 0x9222 | 1 << 11, "ps_baryc_control": 0}
    results = run(source, "fragment", pixels=(2, 2), registers=registers)
    assert list(results.outputs["0"]) == [
        [f32(y + 0.5), f32(1.0), f32(1.0), y << 16 | x] for y in (0, 1) for x in (0, 1)
    ]


def test_the_barycentrics_that_are_used_say_how_to_interpolate():
    source = (
        "v_mov_b32 v8, v3; v_interp_p1_f32 v9, v2, attr0.y; v_interp_p2_f32 v9, v8, attr0.y;"
        "v_interp_p1_f32 v9, v0, attr1.x; v_interp_p2_f32 v9, v1, attr1.x;"
        "v_interp_p1_f32 v9, v0, attr2.x; v_interp_p2_f32 v9, v1, attr2.x; s_endpgm"
    )
    registers = {"ps_input_addr": 0x42, "ps_input_locations": (5, 3, 0), "ps_input_flat": (0, 0, 1)}
    loads = instructions(lift(source, "fragment", registers=registers), ops.LOAD_INPUT)
    assert [tuple(load.attrs.values()) for load in loads] == [
        ("5", 1, "linear", "centroid"),
        ("3", 0, "perspective", "center"),
        ("0", 0, "flat", "center"),
    ]


def test_barycentrics_moved_along_their_derivatives_interpolate_at_an_offset():
    quad = "offset:swizzle(QUAD_PERM, {0}, {0}, {0}, {0})"
    steps = [
        f"ds_swizzle_b32 v2, v{n} {quad.format(0)}; ds_swizzle_b32 v3, v{n} {quad.format(1)};"
        f"v_sub_f32 v3, v3, v2; v_mac_f32 v{n}, 0.5, v3;"
        for n in (0, 1)
    ]
    source = "".join(steps) + (
        "v_interp_p1_f32 v4, v0, attr0.x; v_interp_p2_f32 v4, v1, attr0.x;"
        "exp mrt0 v4, off, off, off done vm; s_endpgm"
    )
    inputs = {"0": float_rows([0], [8], [1], [9])}
    results = run(source, "fragment", pixels=(2, 2), inputs=inputs, registers={"ps_input_addr": 2})
    assert [row[0] for row in floats(results.outputs["0"])] == [4, 12, 5, 13]


@pytest.mark.parametrize(
    ("format", "words"),
    [
        (4, [f32(1.0), f32(-2.0)]),
        (5, [f32(0x3C00 / 0xFFFF), f32(0xC000 / 0xFFFF)]),
        (6, [f32(0x3C00 / 0x7FFF), f32(-0x4000 / 0x7FFF)]),
        (7, [0x3C00, 0xC000]),
        (8, [0x3C00, 0xFFFFC000]),
    ],
)
def test_a_compressed_colour_is_unpacked_by_its_targets_format(format, words):
    source = "v_mov_b32 v2, 0xc0003c00; exp mrt1 v2, v2, v2, v2 done compr vm; s_endpgm"
    results = run(source, "fragment", pixels=(1, 1), registers={"color_formats": (0, format)})
    assert list(results.outputs["1"]) == [words * 2]


def test_pixels_that_exec_leaves_out_of_the_last_export_are_discarded():
    source = "v_cmpx_lt_f32 vcc, 1.0, v2; exp mrtz v2, off, off, off done vm; s_endpgm"
    results = run(source, "fragment", pixels=(2, 1), registers={"ps_input_addr": 0x102})
    assert floats(results.outputs["depth"]) == [None, [1.5]]


def stores(source, **registers):
    lifted = lift(f"{source}; s_endpgm", "vertex", registers=registers)
    return [
        (*store.attrs.values(), store.args[0].name.lower())
        for store in instructions(lifted, ops.STORE_OUTPUT)
    ]


def test_the_output_control_assigns_the_position_vectors():
    control = 0b11 | 0b10100 << 8 | 1 << 16 | 1 << 19 | 7 << 21
    source = "exp pos1 v0, v1, v2, v3; exp pos2 v4, v5, v6, v7; exp pos3 v8, v9, v9, v9 done"
    assert stores(source, vs_out_control=control) == [
        ("point_size", 0, "v0"),
        ("viewport", 0, "v3"),
        ("clip_distance", 0, "v4"),
        ("clip_distance", 1, "v5"),
        ("cull_distance", 0, "v6"),
        ("cull_distance", 1, "v8"),
    ]


def test_without_the_output_control_the_channels_in_use_tell_the_vectors_apart():
    assert stores("exp pos1 off, off, v2, off done") == [("layer", 0, "v2")]
    assert stores("exp pos1 v0, v1, off, off done") == [
        ("clip_distance", n, f"v{n}") for n in (0, 1)
    ]


FETCHING = f"{CALL}; exp pos0 v4, v5, v8, v9 done; s_endpgm"
ATTRIBUTES = {"0": float_rows([1, 2, 3]), "1": float_rows([4, 5]), "7": float_rows([6, 7])}


def test_a_fetch_shader_at_hand_fills_the_registers():
    moves = ";".join(f"v_cvt_f32_u32 v{number}, {number}" for number in (4, 5, 8, 9))
    fetch = {"fetch": assemble(f"{moves}; s_setpc_b64 s[0:1]")}
    results = run(FETCHING, "vertex", vertices=1, companions=fetch)
    assert floats(results.outputs["position"]) == [[4, 5, 8, 9]]


def test_without_the_fetch_shader_the_input_table_fills_the_registers():
    table = (VertexInput(7, 4, 2), VertexInput(0, 7, 3))
    results = run(FETCHING, "vertex", vertices=1, inputs=ATTRIBUTES, vertex_inputs=table)
    assert floats(results.outputs["position"]) == [[6, 7, 2, 3]]


def test_without_the_table_the_registers_that_are_read_become_attributes():
    results = run(FETCHING, "vertex", vertices=1, inputs=ATTRIBUTES)
    assert floats(results.outputs["position"]) == [[1, 2, 4, 5]]
    lifted = lift(FETCHING, "vertex")
    assert len(instructions(lifted, ops.LOAD_INPUT)) == 4
    assert "the fetch shader is not at hand" in assumptions(lifted)


def test_messages_emit_and_cut_on_their_stream():
    source = (
        "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT_CUT, 2); s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 0);"
        "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP); s_endpgm"
    )
    effects = [
        (inst.op, inst.attrs["stream"])
        for inst in lift(source, "geometry").program
        if "stream" in inst.attrs
    ]
    assert effects == [(ops.EMIT_VERTEX, 2), (ops.END_PRIMITIVE, 2), (ops.EMIT_VERTEX, 0)]


def test_usage_slots_say_where_the_user_data_ends():
    """Alone, the code would pass for scaling a group id in s4."""
    code = assemble(
        "s_lshl_b32 s5, s4, 6; v_mov_b32 v1, s5; buffer_store_dword v1, off, s[0:3], 0; s_endpgm"
    )

    def user_data(*slots):
        lifted = frontend.lift(Shader("test", "gcn", code, "compute", usage_slots=slots))
        return [inst.attrs["register"] for inst in instructions(lifted, ops.USER_DATA)]

    assert user_data() == [0, 1, 2, 3]
    extended = UsageSlot("resource", 0, 16, 8)
    assert user_data(UsageSlot("srt", 0, 0, 5), extended) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("stage", "with_it", "without", "listed"),
    [
        ("vertex", "v_add_f32 v2, 1.0, v0", "v_cvt_f32_u32 v2, v0", "tess_eval"),
        (
            "fragment",
            "v_interp_mov_f32 v2, p10, attr0.x",
            "v_interp_mov_f32 v2, p0, attr0.x",
            "barycentrics are not modelled",
        ),
        ("compute", "flat_load_dword v2, v[0:1]", "ds_read_b32 v2, v0", "flat addresses"),
    ],
)
def test_an_assumption_is_listed_where_the_code_rests_on_it(stage, with_it, without, listed):
    assert listed in assumptions(lift(f"{with_it}; s_endpgm", stage))
    assert listed not in assumptions(lift(f"{without}; s_endpgm", stage))


def test_a_barycentric_that_another_arm_overwrote_is_still_the_pixels_own():
    source = (
        "s_cbranch_scc0 other; v_mul_f32 v3, 2.0, v6; s_branch end; other:;"
        "v_interp_p1_f32 v9, v2, attr0.y; v_interp_p2_f32 v9, v3, attr0.y; end:; s_endpgm"
    )
    lifted = lift(source, "fragment", registers={"ps_input_addr": 0x42})
    (load,) = instructions(lifted, ops.LOAD_INPUT)
    assert (*load.attrs.values(), load.args) == ("0", 1, "linear", "centroid", ())


@pytest.mark.parametrize("second", ["mrt1", "mrt2"])
def test_exports_may_skip_the_number_of_a_colour_without_a_format(second):
    source = f"v_mov_b32 v2, 5; exp mrt0 v2, off, off, off; exp {second} v2, off, off, off done vm"
    registers = {"color_formats": (1, 0, 1)}
    results = run(f"{source}; s_endpgm", "fragment", pixels=(1, 1), registers=registers)
    assert {name: rows[0][0] for name, rows in results.outputs.items()} == {"0": 5, "2": 5}


def test_an_export_to_a_colour_without_a_format_is_reported():
    source = "exp mrt0 v0, off, off, off; exp mrt1 v0, off, off, off done vm; s_endpgm"
    lifted = lift(source, "fragment", registers={"color_formats": (1, 0)})
    assert [d.address for d in lifted.diagnostics if d.code == "no-effect"] == [8]


def test_a_fetch_shader_opened_alone_shows_what_it_loads():
    source = "buffer_load_dwordx2 v[8:9], v0, s[4:7], 0 idxen; s_setpc_b64 s[0:1]"
    memory = (Region(OUTPUT, bytes([1, 0, 0, 0, 2, 0, 0, 0])),)
    user_data = (0, 0, 0, 0, *v_sharp(OUTPUT, 8, 1))
    results = run(source, None, vertices=1, user_data=user_data, memory=memory)
    assert {name: rows[0][:2] for name, rows in results.outputs.items()} == {"1": [1, 2]}
