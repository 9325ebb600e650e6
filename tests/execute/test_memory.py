"""Loads, stores and atomics, and buffers that are reached through the descriptor table."""

import struct

import pytest

from explorer.guest.sharps import BufferSharp
from explorer.guest.state import Region
from explorer.ir.diagnostics import InputError
from tests.execute.running import DATA, bits, codes, compute, floats, pack, run, unpack, words

OPERANDS = [5, 0xFFFF_FFFE, 3, 3, 0x8000_0000, 0, 9, 7]


def signed(word):
    return word - (word >> 31 << 32)


ATOMICS = {
    ("u32", "add"): lambda old, new: old + new,
    ("u32", "sub"): lambda old, new: old - new,
    ("u32", "min"): min,
    ("u32", "max"): max,
    ("s32", "min"): lambda old, new: min(old, new, key=signed),
    ("s32", "max"): lambda old, new: max(old, new, key=signed),
    ("u32", "and"): lambda old, new: old & new,
    ("u32", "or"): lambda old, new: old | new,
    ("u32", "xor"): lambda old, new: old ^ new,
    ("u32", "exchange"): lambda old, new: new,
    ("u32", "increment"): lambda old, new: 0 if old >= new else old + 1,
    ("u32", "decrement"): lambda old, new: new if old == 0 or old > new else old - 1,
}


@pytest.mark.parametrize(("type", "operation"), ATOMICS)
def test_lanes_take_turns_at_an_atomic(type, operation):
    body = f"""
      %operand = load_global %datum
      %old = atomic_global.{type} {DATA + 32}, %operand {{operation={operation}}}
      store_global %result, %old
    """
    history = [6]
    for operand in OPERANDS:
        history.append(ATOMICS[type, operation](history[-1], operand) % 2**32)
    results = compute(body, data=[*OPERANDS, 6])
    assert [*words(results), words(results, 1)[-1]] == history


def test_one_lane_wins_a_compare_and_exchange():
    body = f"""
      %mine = iadd %id, 10
      %old = atomic_global {DATA}, %mine, compare=4 {{operation=compare_exchange}}
      store_global %result, %old
    """
    assert words(compute(body, threads=3, data=[4])) == [4, 10, 10]


def test_a_wide_atomic_carries():
    body = f"%old = atomic_global.u64 {DATA}, 0x80000001 {{operation=add}}"
    assert words(compute(body, threads=5, data=[0, 1]), 1) == [0x8000_0005, 3]


@pytest.mark.parametrize(("operation", "expected"), [("add", -0.25), ("min", -4), ("max", 2.5)])
def test_float_atomics_compare_as_floats(operation, expected):
    body = f"""
      %operand = load_global %datum
      %old = atomic_global.f32 {DATA + 12}, %operand {{operation={operation}}}
    """
    results = compute(body, threads=3, data=[*map(bits, (2.5, -4, 0.25, 1))])
    assert floats(words(results, 1))[-1] == expected


def test_an_atomic_on_halves_keeps_them_apart():
    one_and_two = unpack(struct.pack("<2e", 1, -2))[0]
    body = f"%old = atomic_global {DATA}, {one_and_two:#x} {{operation=add_halves}}"
    assert struct.unpack("<2e", compute(body, threads=3, data=[0]).memory[1].data) == (3, -6)


def test_each_group_has_its_own_shared_memory():
    body = """
      store_shared 0, %group
      barrier
      %old = atomic_shared 0, 100 {operation=add}
      barrier
      %total = load_shared 0
      store_global %result, %total
    """
    assert words(compute(body, threads=3, groups=2)) == [300] * 3 + [301] * 3


def test_each_lane_has_its_own_local_memory():
    body = """
      store_local 0, 7
      store_local 4, 8
      %at = and %id4, 4
      store_local %at, %id
      %seen = load_local 4
      store_global %result, %seen
    """
    assert words(compute(body, threads=4)) == [8, 1, 8, 3]


def test_narrow_accesses_are_little_endian_and_touch_only_their_bytes():
    body = f"""
      %byte = load_global {DATA + 2} {{bits=8}}
      %half = load_global {DATA + 2} {{bits=16}}
      store_global {DATA + 5}, %half {{bits=8}}
      store_global {DATA + 10}, %byte {{bits=16}}
    """
    results = compute(body, threads=1, data=[0xF1E2_D3C4, 0x1111_1111, 0x2222_2222])
    assert words(results, 1) == [0xF1E2_D3C4, 0x1111_E211, 0x00E2_2222]


def test_constants_past_the_end_are_zero():
    body = "%word = load_constant 3, %id4\nstore_global %result, %word"
    assert words(compute(body, threads=4, constant_buffers={3: pack([7, 8])})) == [7, 8, 0, 0]


def test_a_constant_buffer_that_the_state_lacks_is_reported_once():
    body = "%a = load_constant 3, 0\n%b = load_constant 3, 4\nstore_global %result, %b"
    assert codes(compute(body)) == ["missing-constants"]


def test_a_write_outside_the_state_is_reported_and_changes_nothing():
    results = compute("store_global %datum, 1", threads=3, data=[0, 0])
    assert codes(results) == ["lost-write"]
    assert "invocation 2" in results.diagnostics[0].message
    assert [unpack(region.data) for region in results.memory] == [[0, 0, 0], [1, 1]]


COPY_THROUGH_ROWS = """
descriptor storage_buffer cbuf=0 offset={source} alignment={alignment}
descriptor storage_buffer cbuf=0 offset=16 {written}
  %from = buffer_descriptor 0 {{row=0}}
  %to = buffer_descriptor 0 {{row=1}}
  %word = load_buffer %from, 4
  store_buffer %to, 0, %word
  return
"""


@pytest.mark.parametrize(
    ("change", "expected"),
    [({}, 13), ({"source": 8}, 21), ({"alignment": 16}, 11), ({"written": ""}, 0)],
    ids=["right", "wrong source", "wrong alignment", "not marked as written"],
)
def test_a_wrong_maxwell_row_gives_a_wrong_result(change, expected):
    text = COPY_THROUGH_ROWS.format(**{"source": 0, "alignment": 4, "written": "written"} | change)
    memory = (
        Region(0x300, bytes(4)),
        Region(0x100, pack([10, 11, 12, 13])),
        Region(2**32, pack([20, 21])),
    )
    table = struct.pack("<3Q", 0x108, 2**32, 0x300)
    results = run(text, constant_buffers={0: table}, memory=memory)
    assert unpack(results.memory[0].data) == [expected]


def through_sharp(sharp, access, data):
    body = f"""
      %buffer = buffer_sharp {", ".join(map(hex, sharp.words))}
      {access}
      store_global %result, %word
    """
    return words(compute(body, threads=4, data=data, header="isa=gcn"))


def test_a_sharp_clips_records_past_its_end():
    sharp = BufferSharp(DATA, stride=8, records=3)
    access = "%word = load_buffer %buffer, 4, index=%id"
    assert through_sharp(sharp, access, range(10, 18)) == [11, 13, 15, 0]


def test_a_formatted_load_converts_and_fills_up():
    access = """
      %element = load_formatted %buffer, %id4 {data_format=5, number_format=1}
      %y = extract %element {component=1}
      %w = extract %element {component=3}
      %word = fadd %y, %w
    """
    data = [0x7FFF_0000, 0x8000_0000, 0x8001_0000, 0x0000_1234]
    assert floats(through_sharp(BufferSharp(DATA, records=16), access, data)) == [2, 0, 0, 1]


def test_large_local_memory_is_run_a_few_groups_at_a_time_or_refused():
    body = "store_local 0x7fff0, %id\n%r = load_local 0x7fff0\nstore_global %result, %r"
    results = compute(body, threads=32, groups=80, local_memory_size=1 << 19)
    assert words(results) == list(range(32 * 80))
    with pytest.raises(InputError, match="a group has 16,384 MiB of local memory"):
        compute(body, threads=1024, local_memory_size=1 << 24)
