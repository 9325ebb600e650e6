"""Floating-point arithmetic as IEEE 754 defines it. Callers silence NumPy's warnings.

What hardware only estimates, such as a reciprocal or a sine, is computed as a double and rounded.
"""

from collections.abc import Callable

import numpy as np

from explorer.ir.meaning.arrays import Array, bits_of
from explorer.ir.meaning.rounding import finished, flushed, fused

_TO_WHOLE = {"even": np.rint, "zero": np.trunc, "down": np.floor, "up": np.ceil}


def fma(a: Array, b: Array, c: Array, round: str, ftz: bool) -> Array:
    a, b, c = flushed(a, ftz), flushed(b, ftz), flushed(c, ftz)
    # Terms that cancel give -0 only when rounding down, which mirrors rounding up.
    return finished(-fused(-a, b, -c, "up") if round == "down" else fused(a, b, c, round), ftz)


def add(a: Array, b: Array, round: str, ftz: bool) -> Array:
    if round == "even":
        return finished(flushed(a, ftz) + flushed(b, ftz), ftz)
    return fma(a, np.ones_like(a), b, round, ftz)


def subtract(a: Array, b: Array, round: str, ftz: bool) -> Array:
    return add(a, -b, round, ftz)


def multiply(a: Array, b: Array, round: str, ftz: bool) -> Array:
    if round == "even":
        return finished(flushed(a, ftz) * flushed(b, ftz), ftz)
    return fma(a, b, np.copysign(np.zeros_like(a), a * b), round, ftz)


def _zero_wins(a: Array, b: Array, ftz: bool) -> tuple[Array, Array]:
    zero = (flushed(a, ftz) == 0) | (flushed(b, ftz) == 0)
    return np.where(zero, 0, a), np.where(zero, 0, b)


def multiply_zero(a: Array, b: Array, round: str, ftz: bool) -> Array:
    return multiply(*_zero_wins(a, b, ftz), round, ftz)


def fma_zero(a: Array, b: Array, c: Array, round: str, ftz: bool) -> Array:
    return fma(*_zero_wins(a, b, ftz), c, round, ftz)


def divide(a: Array, b: Array, ftz: bool) -> Array:
    return finished(flushed(a, ftz) / flushed(b, ftz), ftz)


def swizzle_add(a: Array, b: Array, lane: Array, pattern: int, round: str, ftz: bool) -> Array:
    mode = pattern >> 2 * (lane % 4) & 3
    total = add(np.where(mode == 1, -a, a), np.where(mode == 2, -b, b), round, ftz)
    return np.where(mode == 3, finished(b, ftz), total)


def negate(a: Array) -> Array:
    return -a


def magnitude(a: Array) -> Array:
    return abs(a)


def saturate(a: Array) -> Array:
    return np.where(a > 0, np.minimum(a, 1), 0)


def minimum(a: Array, b: Array, ftz: bool) -> Array:
    a, b = flushed(a, ftz), flushed(b, ftz)
    first = (a < b) | (b != b) | (a == b) & (bits_of(a) > bits_of(b))
    return finished(np.where(first, a, b), False)


def maximum(a: Array, b: Array, ftz: bool) -> Array:
    return finished(-minimum(-a, -b, ftz), False)


def to_whole(a: Array, round: str, ftz: bool) -> Array:
    return finished(_TO_WHOLE[round](flushed(a, ftz)), False)


def fraction(a: Array, ftz: bool) -> Array:
    a = flushed(a, ftz)
    return finished(np.minimum(a - np.floor(a), 1 - np.finfo(a.dtype).epsneg), ftz)


def _estimate(function: Callable[[Array], Array]) -> Callable[[Array, bool], Array]:
    def meaning(a: Array, ftz: bool) -> Array:
        return finished(function(flushed(a, ftz).astype(np.float64)).astype(a.dtype), ftz)

    return meaning


reciprocal = _estimate(np.reciprocal)
reciprocal_sqrt = _estimate(lambda a: 1 / np.sqrt(a))
sqrt = _estimate(np.sqrt)
exp2 = _estimate(np.exp2)
log2 = _estimate(np.log2)
sin = _estimate(np.sin)
cos = _estimate(np.cos)


def ldexp(a: Array, power: Array, ftz: bool) -> Array:
    return finished(np.ldexp(flushed(a, ftz), power), ftz)


def mantissa(a: Array, ftz: bool) -> Array:
    return finished(np.frexp(flushed(a, ftz))[0], False)


def exponent(a: Array, ftz: bool) -> Array:
    return np.where(np.isfinite(a), np.frexp(flushed(a, ftz))[1], 0).astype(np.int32)


def _comparison(
    holds: Callable[[Array, Array], Array],
) -> Callable[[Array, Array, bool, bool], Array]:
    def meaning(a: Array, b: Array, unordered: bool, ftz: bool) -> Array:
        result = holds(flushed(a, ftz), flushed(b, ftz))
        return result | is_nan(a) | is_nan(b) if unordered else result

    return meaning


equal = _comparison(np.equal)
not_equal = _comparison(lambda a, b: (a < b) | (a > b))
less = _comparison(np.less)
less_equal = _comparison(np.less_equal)
greater = _comparison(np.greater)
greater_equal = _comparison(np.greater_equal)


def is_nan(a: Array) -> Array:
    result: Array = np.isnan(a)
    return result
