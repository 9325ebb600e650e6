"""Handlers for a run that leaves undefined whatever a host may compute in its own way."""

import numpy as np

from explorer.execute.definedness import Tracked, evaluate
from explorer.execute.machine import Handler, Machine
from explorer.execute.operations.table import HANDLERS
from explorer.ir import opcodes as ops
from explorer.ir.op import OPCODES, Op
from explorer.ir.program import Inst

_FILTERING = (ops.SAMPLE, ops.GATHER, ops.QUERY_LOD)
_ATOMICS = (ops.ATOMIC_BUFFER, ops.ATOMIC_GLOBAL, ops.ATOMIC_SHARED, ops.IMAGE_ATOMIC)
_OF_SUBGROUPS = (
    ops.BALLOT, ops.VOTE_ALL, ops.VOTE_ANY, ops.SHUFFLE, ops.READ_LANE, ops.READ_FIRST_LANE,
)  # fmt: skip
_MOVES = (ops.COPY, ops.SELECT)
_LARGEST_ANGLE = 4.0
"""Hosts promise the precision of a sine only up to pi."""


def _exact(machine: Machine, inst: Inst) -> Tracked:
    handler = HANDLERS.get(inst.op)
    result = handler(machine, inst) if handler else None
    return result or evaluate(inst.op, machine.operands(inst), inst.attrs)


def _free(machine: Machine, inst: Inst) -> Tracked:
    """Filtering has few bits of precision, and atomics come in any order."""
    _exact(machine, inst)
    return machine.undefined(inst.op.result)


def _free_outside_compute(machine: Machine, inst: Inst) -> Tracked:
    """A rasteriser fills its subgroups as it likes."""
    return (_exact if machine.header.stage == "compute" else _free)(machine, inst)


def _arithmetic(machine: Machine, inst: Inst) -> Tracked:
    """A host may flush denormals or keep them, and need not keep NaNs or the sign of zero.

    Directed rounding goes by a result's error, which is denormal sooner than the result.
    """
    result, operands = _exact(machine, inst), machine.operands(inst)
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


def _handler(op: Op) -> Handler | None:
    if op.base in (*_FILTERING, *_ATOMICS):
        return _free
    if op.base in _OF_SUBGROUPS:
        return _free_outside_compute
    is_float = any(type.is_float for type in op.operands)
    return _arithmetic if op.meaning and is_float and op.base not in _MOVES else None


LIBERAL_HANDLERS = HANDLERS | {op: each for op in OPCODES.values() if (each := _handler(op))}
