"""Rounds exact results once, in any direction. NumPy itself rounds only to nearest even."""

import math
from fractions import Fraction

import numpy as np

from explorer.ir.meaning.arrays import Array, DType

# Arrays of no dimension, because NumPy takes longer to convert a scalar than to do the work.
_LEAST_NORMAL = {np.dtype(f): np.array(np.finfo(f).smallest_normal) for f in ("f2", "f4", "f8")}


def flushed(a: Array, ftz: bool) -> Array:
    if not ftz:
        return a
    tiny = abs(a) < _LEAST_NORMAL[a.dtype]
    return np.where(tiny, a * ~tiny, a) if np.count_nonzero(tiny) else a


def finished(result: Array, ftz: bool) -> Array:
    """Every computed NaN is the same quiet one, so that operand order does not show in it."""
    nan, result = np.isnan(result), flushed(result, ftz)
    return np.where(nan, np.nan, result) if np.count_nonzero(nan) else result


def directed(nearest: Array, excess: Array, round: str) -> Array:
    """Corrects a result rounded to nearest. `excess` has the sign of the exact result minus it."""
    if round == "even":
        return nearest
    down = (excess < 0) & (nearest > 0 if round == "zero" else round == "down")
    up = (excess > 0) & (nearest < 0 if round == "zero" else round == "up")
    stepped = np.where(down, np.nextafter(nearest, -np.inf), nearest)
    return np.where(up, np.nextafter(nearest, np.inf), stepped)


def narrowed(wide: Array, to: DType, round: str) -> Array:
    nearest = wide.astype(to)
    return nearest if round == "even" else directed(nearest, wide - nearest, round)


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """Knuth's: the rounded sum, and exactly what the rounding lost."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def rounded_sum(a: Array, b: Array, to: DType, round: str) -> Array:
    """The sum of two doubles at another width; it must not overflow as a double."""
    total, lost = two_sum(a, b)
    if to == np.float64:
        return directed(total, lost, round)
    if np.count_nonzero(lost):
        # An inexact sum moved to its odd neighbour can never be taken for a tie when narrowed.
        move = (np.abs(lost) > 0) & (total.view(np.uint64) & 1 == 0)
        total = np.where(move, np.nextafter(total, lost * np.inf), total)
    return narrowed(total, to, round)


def fused(a: Array, b: Array, c: Array, round: str) -> Array:
    """a * b + c, rounded once."""
    if a.dtype == np.float64:
        lanes = np.array(list(map(_fused_double, a.tolist(), b.tolist(), c.tolist())))
        return directed(lanes[:, 0], lanes[:, 1], round)
    return rounded_sum(a.astype(np.float64) * b, c.astype(np.float64), a.dtype, round)


def _fused_double(a: float, b: float, c: float) -> tuple[float, int]:
    """The nearest double, and the sign of what it lacks. No wider float holds the product."""
    if not (a and b and math.isfinite(a) and math.isfinite(b)):
        return a * b + c, 0
    if not math.isfinite(c):
        return c, 0
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        nearest = float(exact)
    except OverflowError:
        nearest = math.inf if exact > 0 else -math.inf
    return nearest, (exact > nearest) - (exact < nearest)
