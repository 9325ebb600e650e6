"""Applies an opcode's meaning to arrays and to constants."""

from collections.abc import Mapping, Sequence

import numpy as np

from explorer.ir.meaning.arrays import DTYPES, Array, bits_of, filled
from explorer.ir.op import AttrValue, Op, OpcodeError


def apply(op: Op, operands: Sequence[Array], attrs: Mapping[str, AttrValue]) -> Array:
    """The operands have their positions' types. NumPy's warnings are the caller's to silence."""
    if op.meaning is None:
        raise OpcodeError(f"{op.name} needs the machine")
    result: Array = op.meaning(*operands, **attrs)
    dtype = DTYPES[op.result]
    if result.dtype is dtype:
        return result
    # An operator may have widened integers; anything else has the right bits already.
    return result.view(dtype) if result.itemsize == dtype.itemsize else result.astype(dtype)


def apply_to_constants(op: Op, operands: Sequence[int], attrs: Mapping[str, AttrValue]) -> int:
    arrays = [
        filled(1, bits, DTYPES[type]) for type, bits in zip(op.operands, operands, strict=True)
    ]
    with np.errstate(all="ignore"):
        return int(bits_of(apply(op, arrays, attrs))[0])
