"""Integer and IEEE arithmetic on bit patterns, in Python's exact numbers."""

import math
import struct
from fractions import Fraction

NAN = "any NaN"
_FORMATS = {16: ("<e", 10, -14), 32: ("<f", 23, -126), 64: ("<d", 52, -1022)}
WHOLE = {"n": round, "z": math.trunc, "m": math.floor, "p": math.ceil}


def integer(bits, type):
    """The value of the low bits, for a PTX type such as s16 or u64."""
    width = int(type[1:])
    bits &= (1 << width) - 1
    return bits - (bits >> width - 1 << width) if type[0] == "s" else bits


def clamped(value, type):
    width, signed = int(type[1:]), type[0] == "s"
    return max(-(1 << width - 1) if signed else 0, min(value, (1 << width - signed) - 1))


def number(bits, width=32, ftz=False):
    code, _, least = _FORMATS[width]
    (value,) = struct.unpack(code, (bits & (1 << width) - 1).to_bytes(width // 8, "little"))
    return math.copysign(0, value) if ftz and abs(value) < 2.0**least else value


def rounded(value, width=32, mode="n", ftz=False):
    """The bits of a float or fraction, rounded to nearest, zero, minus or plus infinity."""
    code, precision, least = _FORMATS[width]
    if value != value:
        return NAN
    if value and abs(value) != math.inf:
        exact, sign = Fraction(value), 1 if value > 0 else -1
        exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
        exponent -= abs(exact) < Fraction(2) ** exponent
        unit = Fraction(2) ** (max(exponent, least) - precision)
        size = abs(WHOLE[mode](exact / unit) * unit)
        largest = (2 - Fraction(2) ** -precision) * Fraction(2) ** (1 - least)
        if size > largest:
            size = math.inf if mode in ("n", "p" if sign > 0 else "m") else largest
        value = math.copysign(0 if ftz and size < Fraction(2) ** least else size, sign)
    return int.from_bytes(struct.pack(code, value), "little")


def fused(a, b, c, mode="n"):
    """a * b + c without rounding. Where that is zero or not finite, floats give sign and kind."""
    if not all(map(math.isfinite, (a, b))):
        return a * b + c
    if not math.isfinite(c):
        return c
    if total := Fraction(a) * Fraction(b) + Fraction(c):
        return total
    signs = {math.copysign(1, a) * math.copysign(1, b), math.copysign(1, c)}
    return -0.0 if signs == {-1} or (mode == "m" and len(signs) == 2) else 0.0


def product(a, b):
    return Fraction(a) * Fraction(b) if a and b and math.isfinite(a) and math.isfinite(b) else a * b


def quotient(a, b):
    if b == 0:
        return math.nan if a == 0 else a * math.copysign(math.inf, b)
    return Fraction(a) / Fraction(b) if a and math.isfinite(a) and math.isfinite(b) else a / b


def root(a):
    if not 0 < a < math.inf:
        return math.nan if a < 0 else a
    scaled = int(Fraction(a) * 4**700)
    whole = math.isqrt(scaled)
    return Fraction(2 * whole + (whole * whole != scaled), 2**701)


def saturated(value):
    return min(value, 1.0) if value > 0 else 0.0
