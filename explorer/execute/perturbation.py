"""Runs in which floats are slightly off, as they may be on a host or after an approximation.

A result that such a run moves far is ill-conditioned, and a difference in it proves nothing.
"""

import numpy as np

from explorer.execute.definedness import Tracked, evaluate
from explorer.execute.machine import Handler, Machine
from explorer.execute.operations.table import HANDLERS
from explorer.ir import opcodes as ops
from explorer.ir.meaning.arrays import Array
from explorer.ir.op import Op
from explorer.ir.program import Inst
from explorer.ir.types import F16

_ARITHMETIC = (
    ops.FADD, ops.FSUB, ops.FMUL, ops.FFMA, ops.FMULZ, ops.FFMAZ, ops.FDIV, ops.FCONVERT,
    ops.TO_FLOAT, ops.SWIZZLE_ADD, ops.DDX, ops.DDY, ops.FRCP, ops.FRSQ, ops.FSQRT,
)  # fmt: skip
_ERRORS: dict[Op, tuple[float, float]] = {
    **dict.fromkeys(_ARITHMETIC, (2.0**-21, 0.0)),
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
        handler = HANDLERS.get(inst.op)
        exact = handler(machine, inst) if handler else None
        value, shadow = exact or evaluate(inst.op, machine.operands(inst), inst.attrs)
        relative, absolute = _ERRORS[inst.op.base]
        error = sign * random.choice((-1.0, 1.0)) * random.uniform(0.5, 1)
        scale = 1 + error * (_HALF_ERROR if inst.op.result is F16 else relative)
        moved: Array = (value.astype(np.float64) * scale + error * absolute).astype(value.dtype)
        denormal = (value != 0) & (np.abs(value) < np.finfo(value.dtype).smallest_normal)
        return Tracked(moved, shadow).doubted(denormal | ~np.isfinite(value))

    return HANDLERS | {op: perturbed for family in _ERRORS for op in family.variants}
