"""The NumPy type of each IR type. An array has an element a lane; a vector has four rows."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from explorer.ir.types import Type

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

_NAMES = {
    Type.BOOL: "?",
    Type.U32: "u4",
    Type.S32: "i4",
    Type.F32: "f4",
    Type.U64: "u8",
    Type.S64: "i8",
    Type.F64: "f8",
    Type.F16: "f2",
    Type.U32X4: "u4",
    Type.F32X4: "f4",
    Type.ANY: "u8",
}
DTYPES: dict[Type, DType] = {type: np.dtype(_NAMES.get(type, "u4")) for type in Type}
UNSIGNED: dict[DType, DType] = {
    dtype: dtype if dtype.kind == "b" else np.dtype(f"u{dtype.itemsize}")
    for dtype in (*DTYPES.values(), np.dtype("u1"))
}


def bits_of(array: Array) -> Array:
    return array.view(UNSIGNED[array.dtype])


def filled(shape: int | tuple[int, ...], bits: int, dtype: DType) -> Array:
    return np.full(shape, bits, UNSIGNED[dtype]).view(dtype)
