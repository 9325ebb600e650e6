"""Handlers for a run that leaves undefined whatever a host may compute in its own way."""

import numpy as np

from explorer.backends.host.builtins import BUILTINS
from explorer.execute.definedness import Tracked, evaluate
from explorer.execute.machine import Handler, Machine
from explorer.execute.operations.table import HANDLERS, exact_value
from explorer.execute.perturbation import FLOAT_ARITHMETIC
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.program import Inst

_FILTERING = (ops.SAMPLE, ops.GATHER, ops.QUERY_LOD)
_ATOMICS = (ops.ATOMIC_BUFFER, ops.ATOMIC_GLOBAL, ops.ATOMIC_SHARED, ops.IMAGE_ATOMIC)
_OF_SUBGROUPS = (
    ops.BALLOT, ops.VOTE_ALL, ops.VOTE_ANY, ops.SHUFFLE, ops.READ_LANE, ops.READ_FIRST_LANE,
    ops.LANE_BIT, ops.WRITE_LANE,
)  # fmt: skip
_OF_THE_DRAW = ("lane_id", "primitive_id", "point_coord")
_LARGEST_ANGLE = 4.0
"""Hosts promise the precision of a sine only up to pi."""


def _free(machine: Machine, inst: Inst) -> Tracked:
    """Filtering has few bits of precision, and atomics come in any order."""
    exact_value(machine, inst)
    return machine.undefined(inst.op.result)


def _free_outside_compute(machine: Machine, inst: Inst) -> Tracked:
    """A rasteriser fills its subgroups as it likes."""
    return (exact_value if machine.header.stage == "compute" else _free)(machine, inst)


def _system_value(machine: Machine, inst: Inst) -> Tracked:
    is_free = inst.attrs["name"] in _OF_THE_DRAW
    return (_free_outside_compute if is_free else exact_value)(machine, inst)


def _input(machine: Machine, inst: Inst) -> Tracked:
    """A built-in input comes from the rasteriser, and not from the state."""
    return (_free if inst.attrs["attribute"] in BUILTINS else exact_value)(machine, inst)


def _arithmetic(machine: Machine, inst: Inst) -> Tracked:
    """A host may flush denormals or keep them, and need not keep NaNs or order zeros by sign.

    Directed rounding goes by a result's error, which is denormal sooner than the result.
    """
    result, operands = exact_value(machine, inst), machine.operands(inst)
    is_directed = inst.attrs.get("round", "even") != "even"
    for value in [each.value for each in (*operands, result) if each.value.dtype.kind == "f"]:
        limits = np.finfo(value.dtype)
        least = limits.smallest_normal / (limits.eps if is_directed else 1)
        result = result.doubted((value != 0) & (np.abs(value) < least) | np.isnan(value))
    if inst.attrs.get("ftz"):
        unflushed = evaluate(inst.op, operands, inst.attrs | {"ftz": False})
        result = result.doubted(unflushed.value != result.value)
    if inst.op in (ops.FSIN, ops.FCOS):
        return result.doubted(np.abs(operands[0].value) > _LARGEST_ANGLE)
    if inst.op.base in (ops.FMIN, ops.FMAX):
        return result.doubted((operands[0].value == 0) & (operands[1].value == 0))
    return result


_FAMILIES: dict[Op, Handler] = {
    **dict.fromkeys((*_FILTERING, *_ATOMICS), _free),
    **dict.fromkeys(_OF_SUBGROUPS, _free_outside_compute),
    ops.SYSTEM_VALUE: _system_value,
    ops.LOAD_INPUT: _input,
}
LIBERAL_HANDLERS = {
    **HANDLERS,
    **dict.fromkeys(FLOAT_ARITHMETIC, _arithmetic),
    **{op: handler for family, handler in _FAMILIES.items() for op in family.variants},
}
