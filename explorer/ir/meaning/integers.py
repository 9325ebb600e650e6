"""Integer operations that need more than an operator."""

import numpy as np

from explorer.ir.meaning.arrays import Array

_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


def select(condition: Array, a: Array, b: Array) -> Array:
    return np.where(condition, a, b)


def mul_high(a: Array, b: Array) -> Array:
    wide = np.int64 if a.dtype.kind == "i" else np.uint64
    product: Array = a.astype(wide) * b.astype(wide)
    return (product >> 32).astype(a.dtype)


def popcount(a: Array) -> Array:
    counts: Array = np.bitwise_count(a)
    return counts.astype(np.uint32)


def bit_reverse(a: Array) -> Array:
    return _REVERSED_BYTES[a.byteswap().view(np.uint8)].view(np.uint32)


def find_lsb(a: Array) -> Array:
    return find_msb(a & -a)


def find_msb(a: Array) -> Array:
    magnitude = np.where(a < 0, ~a, a)
    lengths: Array = np.frexp(magnitude.astype(np.float64))[1]
    return lengths.astype(np.int32) - 1
