"""Subgroup operations, on Maxwell's 32 lanes and GCN's 64."""

import pytest

from tests.execute.running import codes, compute, words

ISAS = pytest.mark.parametrize(("isa", "width"), [("maxwell", 32), ("gcn", 64)])
THREADS = 100


def in_subgroups(body, isa):
    return words(compute(f"{body}\nstore_global %result, %value", THREADS, header=f"isa={isa}"))


def subgroup(thread, width):
    return range(first := thread - thread % width, min(first + width, THREADS))


@ISAS
@pytest.mark.parametrize("half", ["low32", "high32"])
def test_a_ballot_has_the_lanes_of_its_own_subgroup(isa, width, half):
    body = f"""
      %low3 = and %id, 7
      %chosen = ilt %low3, 3
      %mask = ballot.u64 %chosen
      %value = {half} %mask
    """
    masks = [sum(1 << n % width for n in subgroup(t, width) if n % 8 < 3) for t in range(THREADS)]
    assert in_subgroups(body, isa) == [m % 2**32 if half == "low32" else m >> 32 for m in masks]


@ISAS
@pytest.mark.parametrize(("op", "holds"), [("vote_all", all), ("vote_any", any)])
def test_votes(isa, width, op, holds):
    body = f"%far = igt %id, 70\n%vote = {op} %far\n%value = select %vote, 1, 0"
    expected = [holds(n > 70 for n in subgroup(t, width)) for t in range(THREADS)]
    assert in_subgroups(body, isa) == expected


@ISAS
def test_a_shuffle_names_a_lane_of_the_own_subgroup(isa, width):
    body = (
        "%lane = system_value {name=lane_id}\n%other = xor %lane, 3\n%value = shuffle %id, %other"
    )
    assert in_subgroups(body, isa) == [t ^ 3 for t in range(THREADS)]


@ISAS
def test_reading_and_writing_one_lane(isa, width):
    body = "%third = read_lane %id, 2\n%value = write_lane %id, %third, 1"
    assert in_subgroups(body, isa) == [t + (t % width == 1) for t in range(THREADS)]


def test_quad_operations():
    assert in_subgroups('%value = quad_shuffle %id {lanes="3300"}', "maxwell") == [
        t - t % 4 + (3, 3, 0, 0)[t % 4] for t in range(THREADS)
    ]
    body = "%one = ieq %id, 6\n%near = quad_any %one\n%value = select %near, 1, 0"
    assert in_subgroups(body, "maxwell") == [4 <= t < 8 for t in range(THREADS)]


IN_A_BRANCH = """
  %late = igt %id, 2
  branch %late, inside, end
inside:
  {}
  store_global %result, %value
  jump end
end:
"""


def test_only_active_lanes_take_part():
    first = compute(IN_A_BRANCH.format("%value = read_first_lane %id"), threads=5)
    assert words(first) == [0, 0, 0, 3, 3]
    mask = compute(IN_A_BRANCH.format("%value = ballot true"), threads=5)
    assert words(mask) == [0, 0, 0, 0b11000, 0b11000]


def test_reading_an_inactive_lane_is_undefined():
    assert codes(compute(IN_A_BRANCH.format("%value = shuffle %id, 1"))) == ["undefined-value"]


def test_a_whole_wave_runs_the_lanes_that_were_not_launched():
    body = """
      %all = ballot.u64 true
      %flag = system_value {name=launched}
      %launched = ine %flag, 0
      %some = ballot.u64 %launched
      %others = xor.u64 %all, %some
      %value = low32 %others
      branch %launched, store, end
    store:
      store_global %result, %value
      jump end
    end:
    """
    assert words(compute(body, threads=4, header="isa=gcn whole_wave")) == [0xFFFF_FFF0] * 4
