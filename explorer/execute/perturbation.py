"""Runs in which floats are slightly off, as they may be on a host or after an approximation.

A result that such a run moves far is ill-conditioned, and a difference in it proves nothing.
"""

import numpy as np

from explorer.execute.definedness import Tracked
from explorer.execute.machine import Handler, Machine
from explorer.execute.operations.table import HANDLERS, exact_value
from explorer.ir import opcodes as ops
from explorer.ir.meaning.arrays import Array
from explorer.ir.op import OPCODES, Op
from explorer.ir.operands import UNDEF
from explorer.ir.program import Inst
from explorer.ir.types import F16, F32X4, F64

_MOVES = (ops.COPY, ops.SELECT, ops.PHI)
FLOAT_ARITHMETIC = frozenset(
    op
    for op in OPCODES.values()
    if op.meaning and op.base not in _MOVES and any(type.is_float for type in op.operands)
)
_ROUNDED = (
    ops.FADD, ops.FSUB, ops.FMUL, ops.FFMA, ops.FMULZ, ops.FFMAZ, ops.FDIV, ops.FCONVERT,
    ops.TO_FLOAT, ops.SWIZZLE_ADD, ops.DDX, ops.DDY, ops.FRCP, ops.FRSQ, ops.FSQRT,
)  # fmt: skip
_ERRORS: dict[Op, tuple[float, float]] = {
    **dict.fromkeys(_ROUNDED, (2.0**-21, 0.0)),
    ops.FEXP2: (2.0**-18, 0.0),
    **dict.fromkeys((ops.FLOG2, ops.FSIN, ops.FCOS), (2.0**-18, 2.0**-18)),
    **dict.fromkeys((ops.SAMPLE, ops.RAW_SAMPLE), (2.0**-16, 0.0)),
    ops.QUERY_LOD: (0.0, 2.0**-4),
}
"""Relative and absolute."""
_HALF_ERROR = 2.0**-10


def perturbed_handlers(seed: int, sign: int) -> dict[Op, Handler]:
    """The two signs of one seed err in opposite ways, so one of them crosses any near threshold.

    Hosts need not compute NaNs, infinities or denormals as the guest does, so those are undefined.
    """
    random = np.random.default_rng(seed)

    def perturbed(machine: Machine, inst: Inst) -> Tracked:
        value, shadow = _within_floats(machine, inst)
        relative, absolute = _ERRORS[inst.op.base]
        error = sign * random.choice((-1.0, 1.0)) * random.uniform(0.5, 1)
        scale = 1 + error * (_HALF_ERROR if inst.op.result is F16 else relative)
        moved: Array = (value.astype(np.float64) * scale + error * absolute).astype(value.dtype)
        denormal = (value != 0) & (np.abs(value) < np.finfo(value.dtype).smallest_normal)
        return Tracked(moved, shadow).doubted(denormal | ~np.isfinite(value))

    on_doubles = {op: _within_floats for op in FLOAT_ARITHMETIC if F64 in op.operands}
    return HANDLERS | on_doubles | {op: perturbed for family in _ERRORS for op in family.variants}


def _within_floats(machine: Machine, inst: Inst) -> Tracked:
    """A host may compute doubles as floats, so one beyond their range leads to anything."""
    result, limits = exact_value(machine, inst), np.finfo(np.float32)
    for value, _ in (*machine.operands(inst), result):
        if value.dtype == np.float64:
            size = np.abs(value)
            result = result.doubted((size > limits.max) | (size > 0) & (size < limits.tiny))
    return result


def _inexact(machine: Machine, inst: Inst) -> Tracked:
    return exact_value(machine, inst).doubted(machine.active)


def _inexact_atomic(machine: Machine, inst: Inst) -> Tracked:
    if inst.op.result.is_float or inst.text("operation").endswith("_halves"):
        *place, _ = inst.positional
        inst = inst.with_args((*place, UNDEF, *inst.named.values()))
    return exact_value(machine, inst)


def _inexact_handler(op: Op) -> Handler | None:
    if "operation" in op.attrs:
        return _inexact_atomic
    gives_floats = (op.result.is_float or op.result is F32X4) and op.base not in _MOVES
    return _inexact if gives_floats or op in FLOAT_ARITHMETIC else None


INEXACT_HANDLERS = HANDLERS | {op: h for op in OPCODES.values() if (h := _inexact_handler(op))}
"""They leave undefined every word that a float went into. The others can have no rounding error."""
