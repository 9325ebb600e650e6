"""Conversions between number types, and packed floats."""

import numpy as np

from explorer.ir.meaning.arrays import DTYPES, Array
from explorer.ir.meaning.floats import to_whole
from explorer.ir.meaning.rounding import finished, flushed, narrowed, rounded_sum
from explorer.ir.opcodes import SMALL_FLOATS
from explorer.ir.types import F16, F32, Type

_HALF_INFINITY = 0x7C00
_HALF_MANTISSA_BITS = 10


def float_to_float(a: Array, to: Type, round: str, ftz: bool) -> Array:
    """A half is never flushed here: both guests keep its denormals when they convert."""
    wide = flushed(a, ftz and a.dtype != np.float16).astype(np.float64)
    return finished(narrowed(wide, DTYPES[to], round), ftz and to is not F16)


def integer_to_float(a: Array, to: Type, round: str) -> Array:
    if a.itemsize == 4:
        return narrowed(a.astype(np.float64), DTYPES[to], round)
    high, low = (a >> 32).astype(np.float64), (a & 0xFFFFFFFF).astype(np.float64)
    return rounded_sum(high * 2.0**32, low, DTYPES[to], round)


def float_to_integer(a: Array, to: Type, round: str, ftz: bool) -> Array:
    whole = to_whole(a, round, ftz).astype(np.float64)
    limits = np.iinfo(DTYPES[to])
    too_high = whole >= float(limits.max + 1)
    clamped = np.where(too_high | np.isnan(whole), 0, np.maximum(whole, float(limits.min)))
    return np.where(too_high, limits.max, clamped.astype(DTYPES[to]))


def low_half(word: Array) -> Array:
    return word.astype(np.uint16).view(np.float16)


def high_half(word: Array) -> Array:
    return low_half(word >> 16)


def pack_halves(low: Array, high: Array) -> Array:
    return low.view(np.uint16) | high.view(np.uint16).astype(np.uint32) << 16


def widen_half(word: Array) -> Array:
    return float_to_float(low_half(word), F32, "even", ftz=False)


def narrow_halves(low: Array, high: Array, round: str, ftz: bool) -> Array:
    return pack_halves(*(float_to_float(each, F16, round, ftz) for each in (low, high)))


def to_small_float(a: Array, width: int) -> Array:
    """An unsigned float of 10 or 11 bits is the top of a half without its sign; it is truncated."""
    half = narrowed(np.where(a > 0, a, 0).astype(np.float64), DTYPES[F16], "zero").view(np.uint16)
    quiet_nan = _HALF_INFINITY | 1 << _HALF_MANTISSA_BITS - 1
    return np.where(np.isnan(a), quiet_nan, half).astype(np.uint32) >> 15 - width


def from_small_float(bits: Array, width: int) -> Array:
    return finished(low_half((bits & (1 << width) - 1) << 15 - width).astype(np.float32), False)


def pack_10_11_11(*channels: Array) -> Array:
    red, green, blue = (
        to_small_float(channel, width) << shift
        for channel, (shift, width) in zip(channels, SMALL_FLOATS, strict=True)
    )
    return red | green | blue


def unpack_10_11_11(word: Array) -> Array:
    channels = [from_small_float(word >> shift, width) for shift, width in SMALL_FLOATS]
    return np.stack([*channels, np.ones(len(word), np.float32)])
