"""Lane masks to per-thread flow."""

import pytest

from explorer.engine.descriptors import info_json
from explorer.guest.state import InputRows, Region, State
from explorer.ir import opcodes as ops
from tests.frontends.gcn.running import MODE, OUTPUT, pack, v_sharp
from tests.passes.gcn.translating import (
    WAVE_WIDE,
    declined,
    families,
    final,
    first_change,
    translate,
)
from tests.passes.gcn.wave_programs import wave_program

THREADS = 100
STATE = State(
    local_size=(THREADS, 1, 1),
    user_data=(*v_sharp(OUTPUT, 16, THREADS), 2, 5),
    registers={"pgm_rsrc1": MODE, "pgm_rsrc2": 6 << 1},
    memory=(Region(OUTPUT, pack([n * 2654435761 >> 7 & 0xFF for n in range(4 * THREADS)])),),
)
IF_ODD = "v_and_b32 v5, 1, v1; v_cmp_ne_u32 vcc, 0, v5; s_and_saveexec_b64 s[16:17], vcc"
END_IF = "s_mov_b64 exec, s[16:17]"


def converted(body):
    """v1 to v3 hold the lane's words, and are stored again. The results must not change."""
    translation = translate(
        f"buffer_load_dwordx3 v[1:3], v0, s[0:3], 0 idxen; {body};"
        "buffer_store_dwordx3 v[1:3], v0, s[0:3], 0 idxen; s_endpgm",
        state=STATE,
    )
    assert first_change(translation) is None
    return translation


def per_thread(body):
    program = final(converted(body))
    assert not program.header.whole_wave
    assert not WAVE_WIDE & families(program).keys()
    return families(program)


@pytest.mark.parametrize(
    ("stage", "wild"), [("compute", 0), ("compute", 0.08), ("compute", 0.25), ("fragment", 0.05)]
)
@pytest.mark.parametrize("seed", range(12))
def test_random_wave_programs_keep_their_results(seed, stage, wild):
    source, state = wave_program(seed, stage, wild)
    assert first_change(translate(source, stage, state)) is None


def test_a_mask_without_a_branch_is_a_select():
    counts = per_thread(f"{IF_ODD}; v_add_i32 v1, vcc, v1, v2; {END_IF}")
    assert (counts["select"], counts["branch"]) == (1, 0)


def test_a_skipped_region_is_a_branch_and_needs_no_select():
    counts = per_thread(f"{IF_ODD}; s_cbranch_execz on; v_add_i32 v1, vcc, v1, v2; on:; {END_IF}")
    assert (counts["select"], counts["branch"], counts["phi"]) == (0, 1, 1)


@pytest.mark.parametrize(
    ("start", "turn", "end"),
    [
        ("s_nop 0", "s_andn2_b64 exec, s[16:17], exec", END_IF),
        (
            "s_xor_b64 s[16:17], exec, s[16:17]",
            "s_or_saveexec_b64 s[16:17], s[16:17]; s_xor_b64 exec, exec, s[16:17]",
            "s_or_b64 exec, exec, s[16:17]",
        ),
    ],
)
def test_two_arms_are_one_branch(start, turn, end):
    counts = per_thread(
        f"{IF_ODD}; {start}; s_cbranch_execz a; v_add_i32 v1, vcc, v1, v2; v_mov_b32 v3, s4;"
        f"a:; {turn};"
        f"s_cbranch_execz b; v_xor_b32 v2, v2, v3; v_lshrrev_b32 v1, 1, v3; b:; {end}"
    )
    assert (counts["select"], counts["branch"], counts["phi"]) == (0, 1, 3)


COUNT_DOWN = (
    "v_and_b32 v10, 3, v1; s_mov_b64 s[24:25], 0; top:; v_mov_b32 v3, s5;"
    "v_add_i32 v10, vcc, 1, v10;"
    "v_cmp_lt_u32 vcc, 3, v10; s_or_b64 s[24:25], vcc, s[24:25]; s_andn2_b64 exec, exec, s[24:25];"
    "s_cbranch_execnz top; s_or_b64 exec, exec, s[24:25]"
)


def test_each_lane_leaves_a_loop_by_itself():
    counts = per_thread(f"{COUNT_DOWN}; v_mov_b32 v2, v10")
    assert (counts["select"], counts["branch"]) == (0, 1)


BREAK_IN_A_BLOCK = (
    "v_and_b32 v10, 3, v1; s_mov_b64 s[26:27], exec; top:; v_add_i32 v10, vcc, 1, v10;"
    "v_cmp_lt_u32 vcc, 3, v10; s_and_saveexec_b64 s[10:11], vcc; s_cbranch_execz on;"
    "v_mov_b32 v3, s5;"
    "s_andn2_b64 s[26:27], s[26:27], exec; s_cbranch_scc0 out; on:; s_mov_b64 exec, s[26:27];"
    "v_add_i32 v1, vcc, v1, v2; s_branch top; out:"
)
"""An idle lane gets to this loop's only exit by going with the others."""


def test_a_loop_whose_exit_lies_in_a_masked_block():
    per_thread(f"{IF_ODD}; s_cbranch_execz past; {BREAK_IN_A_BLOCK}; past:; {END_IF}")


def test_idle_lanes_that_enter_such_a_loop_still_leave_it():
    assert families(final(converted(f"{IF_ODD}; {BREAK_IN_A_BLOCK}; {END_IF}")))["vote_any"]


def test_a_masked_instruction_may_come_before_its_branch():
    per_thread(
        f"{IF_ODD}; v_add_i32 v1, vcc, v1, v2; s_cbranch_execz on; v_lshrrev_b32 v1, 1, v3;"
        f"v_xor_b32 v2, v2, v3; on:; {END_IF}"
    )


def test_a_true_vote_stays_although_all_that_it_guards_is_a_loop():
    body = f"v_cmp_lt_u32 vcc, v1, v2; s_cbranch_vccz on; {COUNT_DOWN}; on:"
    assert families(final(converted(body)))["vote_any"]


def test_a_scalar_that_shows_whether_the_wave_skipped_keeps_the_vote():
    translation = converted(
        f"{IF_ODD}; s_cbranch_execz on; s_add_u32 s4, s4, 3; on:; {END_IF}; v_mov_b32 v3, s4"
    )
    assert families(final(translation))["vote_any"] == 1
    assert "store_buffer" in declined(translation, "divergence")


def test_a_mask_that_is_counted_stays_a_ballot():
    body = "v_cmp_lt_u32 vcc, v1, v2; s_bcnt1_i32_b64 s8, vcc; v_mov_b32 v3, s8"
    assert WAVE_WIDE & families(final(converted(body))).keys() == {"ballot"}


def test_a_number_that_is_used_as_a_mask_is_declined():
    translation = converted("v_cndmask_b32_e64 v1, v2, v3, s[4:5]")
    assert "no ballot made" in declined(translation, "lane-masks")


def test_masks_that_change_places_by_xor_are_followed():
    swap = (
        "s_xor_b64 s[16:17], s[16:17], s[4:5]; s_xor_b64 s[4:5], s[16:17], s[4:5];"
        "s_xor_b64 s[16:17], s[16:17], s[4:5]"
    )
    per_thread(f"{IF_ODD}; {swap}; v_mov_b32 v3, s16; s_mov_b64 exec, s[4:5]")


@pytest.mark.parametrize(
    "body",
    [
        "v_mov_b32 v5, s5; v_cmp_lt_u32 vcc, s4, v5; s_cbranch_vccz on; v_mov_b32 v3, s4; on:",
        "v_mov_b32 v5, s5; v_readfirstlane_b32 s8, v5; v_mov_b32 v3, s8",
        "v_mov_b32 v5, s5; v_cmp_lt_u32 vcc, s4, v5; v_cmp_lt_u32 s[8:9], v1, v2;"
        "s_and_b64 s[8:9], s[8:9], vcc; v_cndmask_b32_e64 v1, v2, v3, s[8:9]",
    ],
)
def test_what_all_lanes_share_needs_no_lane_operation(body):
    per_thread(body)


def test_a_shared_test_needs_no_vote_where_no_lane_may_be_enabled():
    per_thread(
        f"{IF_ODD}; v_mov_b32 v5, s5; v_cmp_lt_u32 vcc, s4, v5; s_cbranch_vccz on;"
        f"v_add_i32 v1, vcc, v1, v2; on:; {END_IF}"
    )


def test_reading_the_first_enabled_lane_needs_no_padding():
    translation = converted("v_readfirstlane_b32 s8, v2; v_mov_b32 v3, s8")
    assert "may differ" in declined(translation, "uniform-values")
    assert not final(translation).header.whole_wave


def test_padding_lanes_stay_if_one_is_read():
    translation = converted(
        "s_or_saveexec_b64 s[10:11], -1; v_mov_b32 v5, v0; v_mbcnt_lo_u32_b32 v5, -1, 0;"
        "s_mov_b64 exec, s[10:11]; v_readlane_b32 s8, v5, 63; v_mov_b32 v3, s8"
    )
    assert final(translation).header.whole_wave
    assert "read_lane" in declined(translation, "padding-lanes")


def test_bits_left_over_in_a_mask_register_are_dropped():
    """LLVM merges each iteration's lanes into a register that it never cleared."""
    merge = (
        "v_cmp_lt_u32 vcc, v10, v2; s_andn2_b64 s[4:5], s[4:5], exec; s_and_b64 vcc, vcc, exec;"
        "s_or_b64 s[4:5], s[4:5], vcc; v_mov_b32 v3, s0"
    )
    loop = COUNT_DOWN.replace("v_mov_b32 v3, s5", merge)
    per_thread(f"{loop}; v_cndmask_b32_e64 v1, v2, v3, s[4:5]")


def test_a_mask_that_only_lingers_in_a_register_goes():
    translation = converted(
        "v_cmp_lt_u32 s[8:9], v1, v2; s_cmp_lt_u32 s4, s5; s_cbranch_scc0 on;"
        "s_mov_b32 s8, s4; on:;"
        "s_cmp_lt_u32 s4, s5; s_cbranch_scc0 past; v_mov_b32 v3, s8; past:"
    )
    assert families(translation.step("uniform-values").program)["ballot"]
    assert not families(translation.step("stale-masks").program)["ballot"]


SPILL = "v_writelane_b32 v6, s4, 2; v_writelane_b32 v6, s5, 3"


@pytest.mark.parametrize(
    "between",
    [
        "s_nop 0",
        "s_cmp_lt_u32 s4, s5; s_cbranch_scc0 on; v_writelane_b32 v6, s5, 2; on:",
        "s_mov_b32 s8, 0; top:; v_writelane_b32 v6, s8, 3; s_add_u32 s8, s8, 4;"
        "s_cmp_lt_u32 s8, 12;"
        "s_cbranch_scc1 top",
    ],
    ids=["straight", "branch", "loop"],
)
def test_a_spilled_scalar_is_found_behind_phis(between):
    per_thread(
        f"{SPILL}; {between}; v_readlane_b32 s8, v6, 2; v_readlane_b32 s9, v6, 3;"
        "v_mov_b32 v2, s8; v_mov_b32 v3, s9"
    )


def test_a_lane_read_that_stays_names_what_blocks_it():
    translation = converted(
        f"{SPILL}; s_cmp_lt_u32 s4, s5; s_cbranch_scc0 on; v_xor_b32 v6, v1, v2; on:;"
        "v_readlane_b32 s8, v6, 2; v_mov_b32 v3, s8"
    )
    assert "lane 2 may come from select" in declined(translation, "lane-reads")
    assert "at 0x18" in declined(translation, "lane-reads")


PIXELS = State(
    pixels=(5, 3),
    registers={"pgm_rsrc1": MODE, "pgm_rsrc2": 0, "ps_input_addr": 2},
    inputs={"0": InputRows("u32", tuple((n * 7 % 11, n) for n in range(15)))},
)


def pixel_shader(kill=""):
    translation = translate(
        "s_mov_b64 s[14:15], exec; s_wqm_b64 exec, exec; v_interp_mov_f32 v1, p0, attr0.x;"
        f"v_interp_mov_f32 v2, p0, attr0.y; {kill}; ds_swizzle_b32 v4, v2 offset:0x80b1;"
        "s_and_b64 exec, exec, s[14:15]; exp mrt0 v1, v2, v4, v4 done vm; s_endpgm",
        "fragment",
        PIXELS,
    )
    assert first_change(translation) is None
    program = final(translation)
    assert not WAVE_WIDE & families(program).keys()
    return program


def test_whole_quad_mode_leaves_no_trace():
    program = pixel_shader()
    assert len(program.blocks) == 1
    assert not any(inst.op.base in (ops.SYSTEM_VALUE, ops.SELECT) for inst in program)
    assert not info_json(program.facts)["discard"]


def test_a_kill_in_a_loop_may_end_the_wave_early():
    translation = translate(
        "s_mov_b64 s[14:15], exec; v_interp_mov_f32 v1, p0, attr0.x;"
        "v_interp_mov_f32 v2, p0, attr0.y;"
        "top:; v_cmp_eq_u32 vcc, 3, v1; s_andn2_b64 exec, exec, vcc;"
        "s_andn2_b64 s[14:15], s[14:15], vcc;"
        "s_cbranch_scc0 dead; v_lshrrev_b32 v1, 1, v1; v_add_i32 v2, vcc, v1, v2;"
        "v_cmp_ne_u32 vcc, 0, v1;"
        "s_and_b64 exec, exec, vcc; s_cbranch_execnz top; s_mov_b64 exec, s[14:15];"
        "exp mrt0 v1, v2, v2, v2 done vm; s_endpgm; dead:;"
        "exp null off, off, off, off done vm; s_endpgm",
        "fragment",
        PIXELS,
    )
    assert first_change(translation) is None
    assert not WAVE_WIDE & families(final(translation)).keys()


def test_a_kill_is_a_discard_and_its_quad_runs_on():
    program = pixel_shader(
        "v_cmp_lt_u32 vcc, v1, v2; s_andn2_b64 s[14:15], s[14:15], vcc; s_wqm_b64 vcc, s[14:15];"
        "s_and_b64 exec, exec, vcc"
    )
    assert (families(program)["discard"], families(program)["quad_shuffle"]) == (1, 1)
