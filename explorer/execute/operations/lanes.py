"""Operations across the lanes of a subgroup."""

import numpy as np

from explorer.execute.definedness import Mask, Tracked, any_within, blend, doubt, evaluate
from explorer.execute.machine import Handler, Machine
from explorer.ir import opcodes as ops
from explorer.ir.meaning.arrays import DTYPES, Array
from explorer.ir.op import Op
from explorer.ir.program import Inst


def _ballot(machine: Machine, inst: Inst) -> Tracked:
    width, dtype = machine.lanes.width, DTYPES[inst.op.result]

    def packed(lanes: Mask) -> Array:
        masks = np.packbits(lanes & machine.active, bitorder="little").view(f"u{width // 8}")
        return masks.astype(dtype).repeat(width)

    truth, shadow = machine.operands(inst)[0]
    unsure = shadow is not None and np.count_nonzero(shadow & machine.active)
    return Tracked(packed(truth), packed(shadow) if shadow is not None and unsure else None)


def _lane_bit(machine: Machine, inst: Inst) -> Tracked:
    mask, shadow = machine.operands(inst)[0]
    lane = machine.lanes.lane.view(np.uint64)
    return Tracked(mask >> lane & 1 != 0).doubted(
        None if shadow is None else shadow >> lane & 1 != 0
    )


def _vote(machine: Machine, inst: Inst) -> Tracked:
    """One defined lane decides: a true one for `any`, a false one for `all`."""
    truth = machine.operands(inst)[0]
    every = inst.op is ops.VOTE_ALL
    width = 4 if inst.op is ops.QUAD_ANY else machine.lanes.width
    deciding = (truth.value ^ every) & machine.active
    result = Tracked(any_within(width, deciding) ^ every)
    if truth.shadow is None:
        return result
    decided = any_within(width, deciding & ~truth.shadow)
    return result.doubted(any_within(width, truth.shadow & machine.active) & ~decided)


def _from_lanes(machine: Machine, value: Tracked, source: Array) -> Tracked:
    """`source` counts lanes across the batch."""
    return value.taken(source).doubted(~machine.active[source] & machine.active)


def _shuffle(machine: Machine, inst: Inst) -> Tracked:
    value, named = machine.operands(inst)
    lanes = machine.lanes
    source = lanes.index - lanes.lane + named.value % lanes.width
    return _from_lanes(machine, value, source).doubted(doubt([named]))


def _read_first_lane(machine: Machine, inst: Inst) -> Tracked:
    lanes = machine.lanes
    first = machine.active.reshape(-1, lanes.width).argmax(axis=1).repeat(lanes.width)
    return machine.operands(inst)[0].taken(lanes.index - lanes.lane + first)


def _write_lane(machine: Machine, inst: Inst) -> Tracked:
    old, new, named = machine.operands(inst)
    chosen = named.value % machine.lanes.width == machine.lanes.lane
    return blend(chosen, new, old).doubted(doubt([named]))


def _quad_shuffle(machine: Machine, inst: Inst) -> Tracked:
    digits = np.array([ord(digit) & 3 for digit in inst.text("lanes").ljust(4, "0")])
    index = machine.lanes.index
    return _from_lanes(machine, machine.operands(inst)[0], index & ~3 | digits[index & 3])


def quad_pair(machine: Machine, bit: int, coarse: bool) -> tuple[Array, Array]:
    """The lanes whose difference is a derivative along x (bit 1) or y (bit 2), the later first."""
    earlier = machine.lanes.index & ~(3 if coarse else bit)
    return earlier | bit, earlier


def derivative(machine: Machine, value: Tracked, bit: int, coarse: bool, ftz: bool) -> Tracked:
    pair = [_from_lanes(machine, value, source) for source in quad_pair(machine, bit, coarse)]
    return evaluate(ops.FSUB, pair, {"round": "even", "ftz": ftz})


def _derivative(machine: Machine, inst: Inst) -> Tracked:
    bit, coarse, ftz = 1 if inst.op is ops.DDX else 2, inst.attrs["coarse"], inst.attrs["ftz"]
    return derivative(machine, machine.operands(inst)[0], bit, bool(coarse), bool(ftz))


HANDLERS: dict[Op, Handler] = {
    ops.BALLOT: _ballot,
    ops.LANE_BIT: _lane_bit,
    ops.VOTE_ALL: _vote,
    ops.VOTE_ANY: _vote,
    ops.QUAD_ANY: _vote,
    ops.SHUFFLE: _shuffle,
    ops.READ_LANE: _shuffle,
    ops.READ_FIRST_LANE: _read_first_lane,
    ops.WRITE_LANE: _write_lane,
    ops.QUAD_SHUFFLE: _quad_shuffle,
    ops.DDX: _derivative,
    ops.DDY: _derivative,
}
