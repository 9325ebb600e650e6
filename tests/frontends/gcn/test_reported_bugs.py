"""Patterns from shadPS4's bug reports, as machine code through every pass."""

import pytest

from explorer.engine.batch.examine import examine
from explorer.engine.batch.summary import group_by_cause
from explorer.engine.plugins import load_plugins
from explorer.engine.settings import Settings
from explorer.engine.translation import Translation
from explorer.execute.interpreter import interpret
from explorer.guest.shader import Shader
from explorer.guest.state import Region, State
from explorer.loaders.listing import Listed
from tests.frontends.gcn.assembler import assemble
from tests.frontends.gcn.running import INPUT, MODE, OUTPUT, f32, pack, unpack, v_sharp

STORE = "buffer_store_dword v5, v0, s[4:7], 0 idxen; s_endpgm"


def translated(source, state):
    shader = Shader("report", "gcn", assemble(source), "compute", "ps4", state=state)
    return Translation(shader, verify=True)


def on_rows(body, rows):
    """Each lane has its row in v1 to v4, and stores v5. The body starts at address 8."""
    state = State(
        local_size=(len(rows), 1, 1),
        groups=(1, 1, 1),
        user_data=(*v_sharp(INPUT, 16, len(rows)), *v_sharp(OUTPUT, 4, len(rows))),
        registers={"pgm_rsrc1": MODE, "pgm_rsrc2": 8 << 1},
        memory=(
            Region(INPUT, pack([word for row in rows for word in (*row, 0, 0, 0)[:4]])),
            Region(OUTPUT, bytes(4 * len(rows))),
        ),
    )
    return translated(f"buffer_load_dwordx4 v[1:4], v0, s[0:3], 0 idxen; {body}; {STORE}", state)


def assert_every_step_stores(translation, words):
    assert [d for d in translation.step().diagnostics if d.severity == "error"] == []
    for step in translation.steps:
        results = interpret(step.program, translation.shader.state).results()
        assert unpack(results.memory[1].data) == words, step.name


def test_a_sampler_that_is_loaded_in_a_masked_region_is_the_one_that_is_used():
    translation = translated(
        """s_load_dwordx4 s[16:19], s[12:13], 0x0; v_cvt_f32_u32 v1, v0; v_mov_b32 v2, 0
        v_cmp_lt_u32 vcc, 9, v0; s_and_saveexec_b64 s[20:21], vcc
        v_mov_b32 v2, 1.0; s_load_dwordx4 s[16:19], s[12:13], 0x4
        s_mov_b64 exec, s[20:21]
        image_sample_lz v5, v[1:2], s[0:7], s[16:19] dmask:0x1
        buffer_store_dword v5, v0, s[8:11], 0 idxen; s_endpgm""",
        State(registers={"pgm_rsrc2": 14 << 1}),
    )
    (sampler,) = (row for row in translation.step().program.descriptors if row.kind == "sampler")
    assert (sampler.status, str(sampler.source)) == ("resolved", "user_data[12:13] -> +0x10")
    assert translation.listing.exec_depth == {0x14: 1, 0x18: 1}


def test_a_masked_region_without_a_branch_runs_for_its_own_lanes_only():
    translation = on_rows(
        "v_mov_b32 v5, 7; v_cmp_eq_u32 vcc, 9, v1; s_and_saveexec_b64 s[20:21], vcc;"
        "v_mov_b32 v5, 1; s_mov_b64 exec, s[20:21]",
        [[0], [9], [8], [9]],
    )
    assert_every_step_stores(translation, [7, 1, 7, 1])
    assert translation.listing.exec_depth == {0x14: 1}


@pytest.mark.parametrize("compare", ["v_cmp_u_f32", "v_cmp_neq_f32"])
def test_an_unordered_compare_with_itself_finds_a_nan(compare):
    body = f"{compare} vcc, v1, v1; v_cndmask_b32 v5, v1, 0, vcc"
    translation = on_rows(body, [[0x7FC00000], [f32(2.5)], [0x7F800000]])
    assert_every_step_stores(translation, [0, f32(2.5), 0x7F800000])


def test_a_batch_groups_the_shaders_that_lack_the_same_opcode(tmp_path):
    lacking = ["ds_gws_barrier v0 gds", "s_nop 0; ds_gws_barrier v1 gds", "s_sethalt 1", "s_nop 0"]
    paths = [tmp_path / f"cs_0x{number}_0.bin" for number in range(len(lacking))]
    for path, source in zip(paths, lacking, strict=True):
        path.write_bytes(assemble(f"{source}; v_mov_b32 v5, 1; {STORE}"))
    results = [
        examine(Listed(str(path), path.name), Settings(), load_plugins(())) for path in paths
    ]
    assert [result.status for result in results] == ["error", "error", "error", "ok"]
    groups = [
        (cause, names) for cause, names in group_by_cause(results) if cause.severity == "error"
    ]
    assert [len(names) for _, names in groups] == [2, 1]
    assert "ds_gws_barrier" in groups[0][0].message


def test_a_64_bit_compare_looks_at_both_words_and_keeps_its_address():
    translation = on_rows(
        "v_cmp_ne_u64 vcc, v[1:2], v[3:4]; v_cndmask_b32 v5, 0, 1, vcc",
        [[1, 2, 1, 2], [1, 2, 1, 3], [0, 2, 1, 2]],
    )
    assert_every_step_stores(translation, [0, 1, 1])
    assert {inst.address for inst in translation.step().program if inst.op.family == "ine"} == {8}
