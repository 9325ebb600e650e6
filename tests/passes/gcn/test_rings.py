"""Ring accesses as attributes. Results are held against the same GLSL compiled for Maxwell."""

import random

import numpy as np
import pytest

from explorer.engine.descriptors import info_json
from explorer.engine.settings import Settings
from explorer.engine.translation import Translation
from explorer.execute.interpreter import interpret
from explorer.guest.state import InputRows, Region, State
from explorer.guest.state_file import read_state
from explorer.ir import opcodes as ops
from tests.corpus import case
from tests.frontends.gcn.running import f32, pack, v_sharp
from tests.passes.gcn.translating import codes, declined, families, final, translate

BINARIES = ("gcn.bin", "gcn_llvm.bin")
TABLE, UNIFORMS = 0x1000, 0x2000
VERTICES = 24


def opened(name, binary, **state):
    one = case(name, binary)
    given = read_state(one.state_path)._replace(**state)
    return Settings(given, verify=True).open(str(one.binary))


def outputs(translation, state):
    """The floats of each output, with NaN where nothing was written."""
    world = interpret(translation.step().program, state)
    assert not world.stopped
    rows = {}
    for output, storage in world.outputs.items():
        words = storage.words()
        rows[str(output)] = np.where(words.undefined_bits, np.nan, words.value.view("f4"))
    return rows


def random_state(*attributes):
    rng = random.Random(1)

    def floats(count):
        return tuple(f32(rng.uniform(-1, 2)) for _ in range(count))

    uniforms = pack(floats(128))
    return State(
        inputs={n: InputRows("f32", tuple(floats(4) for _ in range(VERTICES))) for n in attributes},
        constant_buffers={2: uniforms},
        user_data=(0, 0, TABLE),
        memory=(
            Region(TABLE, pack(v_sharp(UNIFORMS, 0, len(uniforms)))),
            Region(UNIFORMS, uniforms),
        ),
    )


def curved_levels(state):
    """As source.tesc computes them. A patch's values lie in the row of its first invocation."""
    normals = np.array(state.inputs["0"].rows, "u4").view("f4")[:, :3].reshape(-1, 3, 3)
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    base, gain = np.frombuffer(state.constant_buffers[2], "f4")[:2]
    levels = base + gain * (1 - (normals * np.roll(normals, -1, axis=1)).sum(axis=2))
    outer, inner = (np.full((len(normals), 3, size), np.nan) for size in (4, 2))
    outer[:, 0, :3], inner[:, 0, 0] = np.roll(levels, 2, axis=1), levels.max(axis=1)
    return {"tess_outer": outer.ravel(), "tess_inner": inner.ravel()}


@pytest.mark.parametrize("binary", BINARIES)
@pytest.mark.parametrize(
    ("name", "registers", "renamed"),
    [
        ("geom_billboard", {}, {}),
        ("geom_cube_layers", {"vgt_gs_instance_cnt": 6 << 2 | 1}, {}),
        ("tesc_curved_triangles", {}, {"patch2": "patch0"}),
        ("tesc_terrain_quads", {}, {"patch1": "patch0"}),
    ],
)
def test_outputs_are_those_of_the_maxwell_build(name, registers, renamed, binary):
    """RADV packs the patch values, so their locations are lost."""
    state = random_state("position", "0", "1")
    known = read_state(case(name, binary).state_path).registers
    got = outputs(opened(name, binary, registers=known | registers), state)
    wanted = outputs(opened(name, "maxwell.dksh"), state)
    wanted = {renamed.get(key, key): v for key, v in wanted.items() if "primitive_id" not in key}
    assert got.keys() == wanted.keys()
    if name == "tesc_curved_triangles":
        # Maxwell's build has each invocation write back all the levels, which is a race.
        wanted |= curved_levels(state)
    for key, values in wanted.items():
        assert not np.isnan(values).all() or name == "geom_cube_layers"
        np.testing.assert_allclose(got[key], values, rtol=1e-3, atol=1e-3, err_msg=key)


@pytest.mark.parametrize("binary", BINARIES)
def test_a_domain_shader_computes_its_source(binary):
    state = random_state("position", "0", "1", "patch0", "tess_outer")
    got = outputs(opened("tese_curved_triangles", binary), state)
    given = {name: np.array(each.rows, "u4").view("f4") for name, each in state.inputs.items()}
    # The interpreter's first three points of a patch are its corners (0, 0), (1, 0) and (0, 1).
    for patch in range(VERTICES // 3):
        for point, corner in enumerate((2, 0, 1)):
            row = 5 * patch + point
            normal = given["0"][3 * patch + corner, :3]
            assert got["0"][4 * row :][:3] == pytest.approx(normal / np.linalg.norm(normal), 1e-4)
            density = given["tess_outer"][patch, corner] + patch % 2
            assert got["1"][4 * row] == pytest.approx(density, 1e-4)


@pytest.mark.parametrize("binary", BINARIES)
@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("geom_billboard", {"output_vertices": 4, "input_topology": "points"}),
        ("geom_cube_layers", {"output_vertices": 3, "input_topology": "triangles"}),
        ("tesc_curved_triangles", {"output_vertices": 3, "tess_domain": "triangles"}),
        ("tesc_terrain_quads", {"output_vertices": 4, "tess_domain": "quads"}),
        ("tese_curved_triangles", {"tess_domain": "triangles"}),
        ("tese_terrain_quads", {"tess_domain": "quads"}),
    ],
)
def test_with_no_state_and_no_copy_shader_the_code_tells_the_layout(name, header, binary):
    shader = opened(name, binary).shader
    translation = Translation(shader._replace(state=State(stage=shader.state.stage), companions={}))
    program = final(translation)
    assert {key: getattr(program.header, key) for key in header} == header
    assert not any(row.written for row in program.descriptors)
    assert not {"load_shared", "store_shared"} & families(program).keys()
    assert "ring-kept" not in codes(translation, "warning")


def info(translation):
    return info_json(final(translation).facts)


def numbered(*attributes):
    """Word c of vertex v of the nth attribute is 1000 * n + 10 * v + c."""
    inputs = {
        name: InputRows(
            "u32", tuple(tuple(1000 * n + 10 * v + c for c in range(4)) for v in range(3))
        )
        for n, name in enumerate(attributes)
    }
    return State(inputs=inputs)


def words(translation, state):
    return interpret(translation.step().program, state).results().outputs


FOUR_USER_SGPRS = State(registers={"pgm_rsrc2": 4 << 1})


def test_an_export_shader_writes_the_position_and_then_attributes():
    source = (
        "buffer_store_dword v0, off, s[0:3], s4 offset:12 glc slc;"
        "buffer_store_dword v0, off, s[0:3], s4 offset:36 glc slc; s_endpgm"
    )
    translation = translate(source, "vertex", FOUR_USER_SGPRS)
    assert info(translation)["attribute_stores"] == ["1.y", "position.w"]
    assert final(translation).descriptors == ()


@pytest.mark.parametrize(
    ("driver", "stores"),
    [("ps4", ["0.z", "0.w", "2.x"]), ("radv", ["1.x", "position.z", "position.w"])],
)
def test_a_local_shader_writes_its_own_vertex(driver, stores):
    source = (
        "s_mov_b32 m0, -1; v_mul_u32_u24 v2, 48, v1; v_mov_b32 v1, 7;"
        "ds_write_b64 v2, v[0:1] offset:8;"
        "ds_write_b32 v2, v0 offset:32; s_endpgm"
    )
    assert info(translate(source, "vertex", driver=driver))["attribute_stores"] == stores


COPY = (
    "v_lshlrev_b32 v0, 2, v0; s_movk_i32 s4, 0xc0; v_mov_b32 v3, 1.0;"
    "buffer_load_dword v1, v0, s[0:3], 0 offen glc slc;"
    "buffer_load_dword v2, v0, s[0:3], s4 offen glc slc;"
    "exp pos0 v1, off, off, v3 done; exp param2 off, v2, off, off; s_endpgm"
)
"""Room for three vertices of two words."""
READ_THREE = "".join(
    f"v_lshlrev_b32 v{n}, 2, v{n};"
    f"buffer_load_dword v{8 + vertex}, v{n}, s[0:3], 0 offen offset:1280;"
    for vertex, n in enumerate((0, 1, 3))
)
"""Word y of attribute 0, in v8 to v10."""


def emitted(source, copy=COPY):
    translation = translate(
        f"{READ_THREE} {source}; s_endpgm", "geometry", FOUR_USER_SGPRS, copy=copy
    )
    rows = words(translation, numbered("position", "0"))
    vertices = []
    while (at := f"stream0.vertex{len(vertices)}") + ".emitted" in rows:
        assert rows[f"{at}.position"][0][3] == f32(1.0)
        vertices.append(
            (rows[f"{at}.position"][0][0], rows[f"{at}.2"][0][1], f"{at}.ends_strip" in rows)
        )
    return vertices, translation


def test_a_vertex_is_emitted_once_its_late_stores_are_made():
    vertices, translation = emitted(
        "buffer_store_dword v8, off, s[0:3], s4; s_sendmsg 0x22;"
        "buffer_store_dword v9, off, s[0:3], s4 offset:4; s_sendmsg 0x32;"
        "buffer_store_dword v8, off, s[0:3], s4 offset:16;"
        "buffer_store_dword v10, off, s[0:3], s4 offset:12"
    )
    assert vertices == [(1001, 1021, False), (1011, 1001, True)]
    assert not info(translation)["local_memory"]


def test_a_loop_that_counts_vertices_emits_them_in_place():
    vertices, translation = emitted(
        "s_mov_b32 s8, 0; top:; v_mov_b32 v4, s8; v_add_i32 v5, vcc, s8, v9;"
        "buffer_store_dword v5, v4, s[0:3], s4 offen;"
        "buffer_store_dword v4, v4, s[0:3], s4 offen offset:12;"
        "s_sendmsg 0x22; s_add_u32 s8, s8, 4; s_cmp_lt_u32 s8, 12; s_cbranch_scc1 top"
    )
    assert vertices == [(1011, 0, False), (1015, 4, False), (1019, 8, False)]
    assert not info(translation)["local_memory"]


def test_stores_that_are_far_from_their_messages_wait_in_local_memory():
    vertices, translation = emitted(
        "buffer_store_dword v8, off, s[0:3], s4; buffer_store_dword v9, off, s[0:3], s4 offset:4;"
        "s_mov_b32 s8, 0; top:; s_sendmsg 0x22; s_cmp_eq_u32 s8, 0; s_cbranch_scc0 on;"
        "s_sendmsg 0x12;"
        "on:; s_add_u32 s8, s8, 4; s_cmp_lt_u32 s8, 8; s_cbranch_scc1 top;"
        "buffer_store_dword v10, off, s[0:3], s4 offset:12;"
        "buffer_store_dword v8, off, s[0:3], s4 offset:16"
    )
    assert vertices == [(1001, 1021, True), (1011, 1001, False)]
    assert info(translation)["local_memory"]


def test_an_input_vertex_may_be_chosen_at_run_time():
    vertices, _ = emitted(
        "v_cmp_lt_u32 vcc, v8, v9; v_cndmask_b32 v4, v1, v3, vcc;"
        "buffer_load_dword v5, v4, s[0:3], 0 offen;"
        "buffer_store_dword v5, off, s[0:3], s4;"
        "buffer_store_dword v8, off, s[0:3], s4 offset:12; s_sendmsg 0x22"
    )
    assert vertices == [(20, 1001, False)]


def test_a_ring_with_one_odd_access_is_kept_whole_and_says_why():
    source = (
        f"{READ_THREE} buffer_store_dword v8, off, s[0:3], s4;"
        "buffer_store_byte v9, off, s[0:3], s4 offset:12;"
        "s_sendmsg 0x22; s_endpgm"
    )
    translation = translate(source, "geometry", FOUR_USER_SGPRS, copy=COPY)
    assert families(final(translation))["store_buffer"] == 2
    assert "whole words" in declined(translation, "rings")
    assert codes(translation, "warning").count("ring-kept") == 1
    assert info(translation)["attribute_loads"] == ["0.y"]


# Sony's hull shaders. s[0:3] is the driver's constant buffer and s[4:7] the ring of levels; s8 and
# s9 are the wave's offsets. s12 to s19 get the constants, v2 the patch and v3 the invocation.
HULL = (
    "s_mov_b32 m0, -1; s_buffer_load_dwordx8 s[12:19], s[0:3], 0x0;"
    "v_bfe_u32 v2, v1, 0, 8; v_bfe_u32 v3, v1, 8, 5; s_mul_i32 s10, s12, 3;"
    "v_mul_u32_u24 v4, s10, v2;"
    "s_mul_i32 s11, s10, s14;"
)
"""v4 is the patch's first input, and s11 the end of the group's inputs."""
LEVELS = (
    "v_lshlrev_b32 v9, 4, v2; v_mov_b32 v10, 1.0; v_mov_b32 v11, 2.0; v_mov_b32 v12, 4.0;"
    "v_mov_b32 v13, 0.5;"
    "buffer_store_dwordx4 v[10:13], v9, s[4:7], s9 offen glc; s_endpgm"
)
EIGHT_USER_SGPRS = State(registers={"pgm_rsrc2": 8 << 1})


def test_a_sony_hull_shader_needs_no_state():
    source = (
        f"{HULL} v_mad_u32_u24 v5, s12, v3, v4; ds_read2_b32 v[6:7], v5 offset0:4 offset1:1;"
        "v_mul_u32_u24 v8, 0x60, v2; v_add_i32 v8, vcc, s11, v8; v_mad_u32_u24 v5, v3, 32, v8;"
        "ds_write_b64 v5, v[6:7] offset:24; v_cmpx_eq_u32 vcc, 0, v3; ds_read_b32 v6, v8 offset:88;"
        "v_mul_u32_u24 v5, s16, v2; v_add_i32 v5, vcc, s17, v5; ds_write_b32 v5, v6 offset:20;"
        f"{LEVELS}"
    )
    translation = translate(source, "tess_control", EIGHT_USER_SGPRS)
    rows = words(translation, numbered("0", "1"))
    assert [row[2:] for row in rows["1"]] == [[1000, 1], [1010, 11], [1020, 21]]
    assert rows["patch1"][0][1] == 1020
    assert rows["tess_outer"][0][:3] == [f32(1.0), f32(2.0), f32(4.0)]
    assert rows["tess_inner"][0][0] == f32(0.5)
    assert final(translation).descriptors == ()
    assert families(final(translation))["barrier"] == 1  # the wave needed none


def test_a_sony_hull_shader_without_control_points_passes_its_inputs_through():
    source = (
        f"{HULL} v_add_i32 v5, vcc, s12, v4; ds_read_b32 v6, v5 offset:4;"
        f"v_mad_u32_u24 v5, v2, 16, s11; ds_write_b32 v5, v6; {LEVELS}"
    )
    state = EIGHT_USER_SGPRS._replace(
        user_data=(*v_sharp(TABLE, 0, 32), 0, 0, 0, 0),
        memory=(Region(TABLE, pack((32, 32, 8, 0, 16, 768, 96, 0))),),
    )
    given = numbered("0", "1")
    rows = words(translate(source, "tess_control", state), given)
    assert [rows[name] for name in "01"] == [list(map(list, given.inputs[n].rows)) for n in "01"]
    assert rows["patch0"][0][0] == 11


def test_a_sony_domain_shader_may_loop_over_the_control_points():
    source = (
        "s_mov_b32 m0, -1; s_buffer_load_dwordx8 s[12:19], s[0:3], 0x0;"
        "v_mul_u32_u24 v4, s18, v2; v_add_i32 v4, vcc, s15, v4; v_mov_b32 v6, 0; s_mov_b32 s8, 0;"
        "top:; ds_read_b32 v5, v4 offset:20; v_add_i32 v6, vcc, v5, v6; v_add_i32 v4, vcc, s13, v4;"
        "s_add_u32 s8, s8, 4; s_cmp_lt_u32 s8, 12; s_cbranch_scc1 top;"
        "v_mul_u32_u24 v5, s16, v2; v_add_i32 v5, vcc, s17, v5; ds_read_b32 v7, v5 offset:8;"
        "exp pos0 v6, v7, v7, v7 done; s_endpgm"
    )
    state = State(registers={"pgm_rsrc2": 4 << 1, "vgt_tf_param": 1})
    rows = words(translate(source, "tess_eval", state), numbered("0", "1", "patch0"))
    assert rows["position"][0][:2] == [1001 + 1011 + 1021, 2002]


def test_isolines_have_their_two_levels_the_other_way_round():
    source = (
        "v_and_b32 v2, 0xff, v1; v_lshlrev_b32 v9, 3, v2; v_mov_b32 v10, 1.0; v_mov_b32 v11, 2.0;"
        "buffer_store_dwordx2 v[10:11], v9, s[4:7], s9 offen glc; s_endpgm"
    )
    translation = translate(source, "tess_control", EIGHT_USER_SGPRS)
    assert final(translation).header.tess_domain == "isolines"
    assert words(translation, State())["tess_outer"][0][:2] == [f32(2.0), f32(1.0)]


def test_a_store_to_another_invocations_control_point_is_declined():
    source = (
        f"{HULL} v_mul_u32_u24 v8, 0x60, v2; v_add_i32 v8, vcc, s11, v8;"
        "v_mad_u32_u24 v5, v3, 32, v8;"
        f"ds_write_b32 v5, v0 offset:32; {LEVELS}"
    )
    translation = translate(source, "tess_control", EIGHT_USER_SGPRS)
    assert "another invocation's" in declined(translation, "rings")
    assert any(inst.op is ops.STORE_SHARED for inst in final(translation))
    assert info(translation)["tess_outer_stores"] == [0, 1, 2]
