"""Wave semantics: EXEC, and what reaches across lanes."""

import pytest

from tests.frontends.gcn.running import in_lanes, unpack

LANES = range(64)
NUMBERED = [[100 + lane] for lane in LANES]


def column(body, rows=NUMBERED):
    return [row[0] for row in in_lanes(body, rows)[0]]


def test_disabled_lanes_keep_their_registers():
    body = (
        "v_mov_b32 v10, v1; s_mov_b64 exec, 6; v_add_i32 v10, vcc, 10, v10;"
        "v_lshlrev_b32 v10, 1, v10"
    )
    assert column(body, NUMBERED[:4]) == [100, 222, 224, 103]


def test_a_compare_clears_the_bits_of_disabled_and_unlaunched_lanes():
    body = (
        "v_cmp_eq_u32 s[20:21], v1, v1; s_mov_b64 exec, 5; v_cmp_eq_u32 vcc, v1, v1;"
        "s_mov_b64 exec, s[20:21]; v_mov_b32 v10, vcc_lo; v_mov_b32 v11, s20; v_mov_b32 v12, s21"
    )
    assert [row[:3] for row in in_lanes(body, NUMBERED[:3])[0]] == [[5, 7, 0]] * 3


def test_a_disabled_lane_can_be_read_and_holds_its_old_value():
    body = (
        "s_mov_b64 exec, 1; v_mov_b32 v1, 7; v_readlane_b32 s20, v1, 9; v_add_i32 v10, vcc, s20, v1"
    )
    assert column(body)[:2] == [116, 0]


def test_writelane_ignores_exec_and_wraps_its_lane():
    body = "v_mov_b32 v10, v1; s_mov_b64 exec, 0; s_movk_i32 m0, 0x42; v_writelane_b32 v10, 7, m0"
    assert column(body)[:4] == [100, 101, 7, 103]


@pytest.mark.parametrize(("mask", "lane"), [("0", 0), ("12", 2), ("s[20:21]", 45)])
def test_readfirstlane_takes_the_lowest_enabled_lane(mask, lane):
    body = (
        f"s_bfm_b64 s[20:21], 4, 45; s_mov_b64 exec, {mask}; v_readfirstlane_b32 s22, v1;"
        "s_mov_b64 exec, -1; v_mov_b32 v10, s22"
    )
    assert column(body) == [100 + lane] * 64


def test_mbcnt_counts_the_bits_below_the_lane():
    mask = 0x9ABCDEF1_F2345679
    body = (
        f"s_mov_b32 s20, {mask % 2**32:#x}; s_mov_b32 s21, {mask >> 32:#x};"
        "v_mbcnt_lo_u32_b32 v10, s20, 0; v_mbcnt_hi_u32_b32 v10, s21, v10"
    )
    assert column(body) == [(mask % 2**lane).bit_count() for lane in LANES]


@pytest.mark.parametrize(
    ("pattern", "source"),
    [
        ("QUAD_PERM, 3, 0, 0, 1", lambda lane: lane // 4 * 4 + (3, 0, 0, 1)[lane % 4]),
        ("SWAP, 16", lambda lane: lane ^ 16),
        ("REVERSE, 8", lambda lane: lane // 8 * 8 + 7 - lane % 8),
        ("BROADCAST, 16, 5", lambda lane: lane // 16 * 16 + 5),
    ],
)
def test_swizzle(pattern, source):
    body = f"ds_swizzle_b32 v10, v1 offset:swizzle({pattern})"
    assert column(body) == [100 + source(lane) for lane in LANES]


def test_a_swizzle_from_a_disabled_lane_gives_zero():
    body = "s_mov_b64 exec, 7; ds_swizzle_b32 v10, v1 offset:swizzle(SWAP, 1)"
    assert column(body)[:4] == [101, 100, 0, 0]


def test_vector_moves_indexed_by_m0():
    body = "s_mov_b32 m0, 2; v_movrels_b32 v10, v1; v_movreld_b32 v9, v1; v_movrelsd_b32 v10, v2"
    assert in_lanes(body, [[1, 2, 3, 4]])[0][0][:4] == [3, 1, 4, 0]


def test_a_loop_runs_until_its_last_lane_is_done():
    body = (
        "again:; v_cmpx_lt_u32 vcc, 0, v1; s_cbranch_execz done;"
        "v_add_i32 v10, vcc, v10, v1; v_subrev_i32 v1, vcc, 1, v1; s_branch again; done:"
    )
    assert column(body, [[0], [4], [1], [10]]) == [0, 10, 1, 55]


def test_exec_masks_stores_even_with_no_branch_around_them():
    body = (
        "v_cmp_gt_u32 vcc, 2, v0; s_and_saveexec_b64 s[20:21], vcc; v_lshlrev_b32 v2, 2, v0;"
        "v_mov_b32 v10, 1; buffer_store_dword v1, v2, s[8:11], 0 offen; s_mov_b64 exec, s[20:21]"
    )
    got, results = in_lanes(body, NUMBERED[:4], data=bytes(16))
    assert [row[0] for row in got] == [1, 1, 0, 0]
    assert unpack(results.memory[2].data) == [100, 101, 0, 0]
