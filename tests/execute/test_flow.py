"""Divergence, where lanes meet again, barriers and the step limit."""

import pytest

from explorer.execute.interpreter import Options
from explorer.guest.state import Region
from explorer.ir.diagnostics import InputError
from tests.execute.running import DATA, codes, compute, run, words

COLLATZ_IN_REGISTERS = """
  %a = iadd %id, 1 -> N
  %b = copy 0 -> STEPS
  jump head
head:
  %done = ieq N, 1
  branch %done, end, body
body:
  %c = iadd STEPS, 1 -> STEPS
  %bit = and N, 1
  %odd = ine %bit, 0
  branch %odd, up, down
up:
  %d = imul N, 3
  %e = iadd %d, 1 -> N
  jump head
down:
  %f = shr N, 1 -> N
  jump head
end:
  store_global %result, STEPS
"""
COLLATZ_IN_SSA = """
  %start = iadd %id, 1
  jump head
head:
  %n = phi [entry: %start], [up: %more], [down: %less]
  %steps = phi [entry: 0], [up: %next], [down: %next]
  %done = ieq %n, 1
  branch %done, end, body
body:
  %next = iadd %steps, 1
  %bit = and %n, 1
  %odd = ine %bit, 0
  branch %odd, up, down
up:
  %triple = imul %n, 3
  %more = iadd %triple, 1
  jump head
down:
  %less = shr %n, 1
  jump head
end:
  store_global %result, %steps
"""


def collatz(n):
    steps = 0
    while n != 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    return steps


@pytest.mark.parametrize("body", [COLLATZ_IN_REGISTERS, COLLATZ_IN_SSA], ids=["registers", "ssa"])
def test_each_lane_leaves_a_loop_with_its_own_values(body):
    assert words(compute(body, threads=40, groups=2)) == [collatz(n) for n in range(1, 81)]


def test_phis_are_read_before_any_is_written():
    body = """
      jump head
    head:
      %a = phi [entry: 1], [head: %b]
      %b = phi [entry: 2], [head: %a]
      %n = phi [entry: 0], [head: %next]
      %next = iadd %n, 1
      %again = ilt %n, %id
      branch %again, head, end
    end:
      store_global %result, %a
    """
    assert words(compute(body, threads=5)) == [1, 2, 1, 2, 1]


def test_a_switch_falls_through_and_has_a_default():
    body = """
      %zero = copy 0 -> SUM
      switch %id, other, [1: one], [2: two], [4: one]
    one:
      %a = iadd SUM, 1 -> SUM
      jump two
    two:
      %b = iadd SUM, 10 -> SUM
      jump end
    other:
      %c = copy 99 -> SUM
      jump end
    end:
      store_global %result, SUM
    """
    assert words(compute(body, threads=6)) == [99, 11, 10, 99, 11, 99]


def test_lanes_meet_again_after_a_loop_and_not_in_it():
    body = """
      jump head
    head:
      %n = phi [entry: 0], [head: %next]
      %inside = ballot true
      %next = iadd %n, 1
      %again = ilt %n, %id
      branch %again, head, end
    end:
      %after = ballot true
      %high = shl %after, 8
      %both = or %high, %inside
      store_global %result, %both
    """
    assert words(compute(body, threads=4)) == [0xF0F, 0xF0E, 0xF0C, 0xF08]


def test_a_loop_with_two_ways_in_runs():
    body = """
      %a = copy %id -> N
      %bit = and %id, 1
      %odd = ine %bit, 0
      branch %odd, add, double
    add:
      %b = iadd N, 3 -> N
      jump double
    double:
      %c = shl N, 1 -> N
      %small = ilt N, 20
      branch %small, add, end
    end:
      store_global %result, N
    """
    assert words(compute(body, threads=4)) == [42, 22, 34, 30]


def test_a_barrier_waits_for_the_subgroups_that_took_the_long_way():
    body = """
      %late = ige %local, 32
      branch %late, slow, quick
    quick:
      store_shared %mine, %id
      barrier
      jump end
    slow:
      %twice = shl %id, 1
      store_shared %mine, %twice
      barrier
      jump end
    end:
      %mirror = xor %mine, 252
      %seen = load_shared %mirror
      store_global %result, %seen
    """
    results = compute("%mine = shl %local, 2" + body, threads=64, groups=2)
    assert words(results) == [(n ^ 63) * (2 if n % 64 < 32 else 1) for n in range(128)]


def test_barriers_in_a_loop_give_a_prefix_sum():
    body = """
      %mine = shl %local, 2
      %value = load_global %datum
      store_shared %mine, %value
      jump head
    head:
      %step = phi [entry: 4], [join: %wider]
      barrier
      %reaches = ige %mine, %step
      branch %reaches, read, join
    read:
      %from = isub %mine, %step
      %other = load_shared %from
      jump join
    join:
      %added = phi [head: 0], [read: %other]
      barrier
      %own = load_shared %mine
      %sum = iadd %own, %added
      store_shared %mine, %sum
      %wider = shl %step, 1
      %again = ilt %wider, 400
      branch %again, head, end
    end:
      store_global %result, %sum
    """
    data = [n * n % 17 for n in range(200)]
    expected = [sum(data[n - n % 100 : n + 1]) for n in range(200)]
    assert words(compute(body, threads=100, groups=2, data=data)) == expected


def test_lanes_that_have_returned_do_not_hold_up_a_barrier():
    body = """
      %spare = ige %id, 2
      branch %spare, leave, work
    leave:
      return
    work:
      store_shared %id4, 7
      barrier
      %other = xor %id4, 4
      %seen = load_shared %other
      store_global %result, %seen
    """
    assert words(compute(body, threads=4)) == [7, 7, 0, 0]


def test_a_lock_that_subgroups_spin_on_comes_free():
    body = f"""
      jump spin
    spin:
      %was = atomic_global {DATA}, 1, compare=0 {{operation=compare_exchange}}
      %taken = ine %was, 0
      branch %taken, spin, inside
    inside:
      %count = load_global {DATA + 4}
      %more = iadd %count, 1
      store_global {DATA + 4}, %more
      %released = atomic_global {DATA}, 0 {{operation=exchange}}
    """
    assert words(compute(body, threads=1, groups=5, data=[0, 0]), region=1) == [0, 5]


def test_a_group_may_wait_for_one_that_has_a_barrier_to_pass():
    body = f"""
      %waits = ine %group, 0
      branch %waits, spin, join
    spin:
      %flag = load_global {DATA}
      %unset = ieq %flag, 0
      branch %unset, spin, join
    join:
      %seen = phi [entry: 5], [spin: %flag]
      barrier
      store_global {DATA}, 9
      store_global %result, %seen
    """
    assert words(compute(body, threads=2, groups=2, data=[0])) == [5, 5, 9, 9]


def test_long_loops_of_unequal_length_still_end_together_within_a_subgroup():
    body = """
      %laps = imul %id, 9
      jump head
    head:
      %n = phi [entry: 0], [head: %next]
      %next = iadd %n, 1
      %again = ilt %n, %laps
      branch %again, head, end
    end:
      %together = ballot true
      %sum = iadd %together, %next
      store_global %result, %sum
    """
    assert words(compute(body, threads=96)) == [9 * n for n in range(96)]


def test_an_endless_loop_stops_and_names_its_block():
    text = """
    b0:
      jump b7
    b7:
      branch true, b7, b8  @0x48
    b8:
      return
    """
    (diagnostic,) = run(text, Options(limit=2000)).diagnostics
    assert diagnostic[:3] == ("error", "step-limit", 0x48)
    assert "in b7 after 2,000 instructions" in diagnostic.message


def test_an_unreachable_end_is_reported_only_when_a_lane_gets_there():
    body = "%bad = ieq %id, 6\nbranch %bad, never, end\nnever:\nunreachable\nend:"
    assert codes(compute(body, threads=6)) == []
    assert "invocation 6" in compute(body, threads=7).diagnostics[0].message


def test_more_groups_than_one_batch_holds():
    assert words(compute("store_global %result, %id", threads=48, groups=150)) == [*range(7200)]


def test_a_launch_that_is_too_large_is_refused():
    with pytest.raises(InputError, match="invocations; at most"):
        run("return", groups=(65535, 65535, 1))


def test_ids_count_x_first():
    body = """
    shader local_size=[2,3,2]
      %x = system_value {name=local_id}
      %y = system_value {name=local_id, component=1}
      %z = system_value {name=local_id, component=2}
      %g = system_value {name=group_id, component=1}
      %n = system_value {name=group_count, component=1}
      %lane = system_value {name=lane_id}
      %a = bit_insert %x, %y, 4, 4
      %b = bit_insert %a, %z, 8, 4
      %c = bit_insert %b, %n, 12, 4
      %first = imul %g, 12
      %at = iadd %first, %lane
      %low = shl %at, 2
      %address = pack64 %low, 0
      store_global %address, %c
      return
    """
    expected = [0x2000 | z << 8 | y << 4 | x for z in (0, 1) for y in (0, 1, 2) for x in (0, 1)]
    assert words(run(body, groups=(1, 2, 1), memory=(Region(0, bytes(96)),))) == expected * 2
