"""The float meanings against exact rational arithmetic."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from explorer.ir import opcodes as ops
from explorer.ir.fold import fold
from explorer.ir.meaning.apply import apply
from explorer.ir.meaning.arrays import DTYPES, UNSIGNED, bits_of
from explorer.ir.types import F16, F32, F64, FLOATS, INTEGERS, S32, U32

MANTISSA_BITS = {F16: 10, F32: 23, F64: 52}
ROUNDINGS = ("even", "zero", "down", "up")
INF, NAN = math.inf, math.nan


def to_whole(exact, rounding):
    return {"even": round, "zero": math.trunc, "down": math.floor, "up": math.ceil}[rounding](exact)


def rounded(exact, type, rounding, ftz=False):
    """The bits of a non-zero rational, straight from the format's definition."""
    fraction_bits = MANTISSA_BITS[type]
    bias = (1 << type.bits - fraction_bits - 2) - 1
    infinity = (2 * bias + 1) << fraction_bits
    exponent = abs(exact).numerator.bit_length() - exact.denominator.bit_length()
    exponent = max(exponent - (Fraction(2) ** exponent > abs(exact)), 1 - bias)
    units = abs(to_whole(exact / Fraction(2) ** (exponent - fraction_bits), rounding))
    bits = (exponent + bias - 1 << fraction_bits) + units
    if bits >= infinity:
        bits = infinity - (rounding in ("zero", "up" if exact < 0 else "down"))
    if ftz and bits < 1 << fraction_bits:
        bits = 0
    return bits | (exact < 0) << type.bits - 1


def exact_value(bits, type, ftz=False):
    denormal = bits & type.mask >> 1 < 1 << MANTISSA_BITS[type]
    return Fraction(0) if ftz and denormal else Fraction(type.decode(bits))


def finite_bits(rng, type):
    """Mostly near 1 with sparse mantissas, which makes ties and cancellation common."""
    fraction_bits = MANTISSA_BITS[type]
    top = (1 << type.bits - fraction_bits - 1) - 2
    near_one = top // 2 + rng.randint(-fraction_bits // 2 - 2, fraction_bits // 2 + 2)
    exponent = rng.choice([0, 1, top, rng.randint(0, top), *[near_one] * 6])
    sparse = 1 << rng.randrange(fraction_bits) | rng.getrandbits(1)
    mantissa = rng.choice([rng.getrandbits(fraction_bits), sparse, (1 << fraction_bits) - 1, 0])
    return rng.getrandbits(1) << type.bits - 1 | exponent << fraction_bits | mantissa


def on_lanes(op, rows, **attrs):
    dtypes = [DTYPES[type] for type in op.operands]
    columns = zip(zip(*rows, strict=True), dtypes, strict=True)
    arrays = [np.array(column, UNSIGNED[dtype]).view(dtype) for column, dtype in columns]
    with np.errstate(all="ignore"):
        return bits_of(apply(op, arrays, op.bind((), attrs)[1])).tolist()


def folded(op, *numbers, **attrs):
    operands, attrs = op.bind(numbers, attrs)
    return op.result.decode(fold(op, [each.bits for each in operands], attrs))


EXACT = {
    ops.FADD: lambda a, b: a + b,
    ops.FSUB: lambda a, b: a - b,
    ops.FMUL: lambda a, b: a * b,
    ops.FFMA: lambda a, b, c: a * b + c,
}


@pytest.mark.parametrize("ftz", [False, True])
@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("type", FLOATS, ids=repr)
def test_arithmetic_is_the_exact_result_rounded_once(type, rounding, ftz):
    rng = random.Random(1)
    for family, formula in EXACT.items():
        rows = [[finite_bits(rng, type) for _ in family.operands] for _ in range(300)]
        results = on_lanes(family[type], rows, round=rounding, ftz=ftz)
        for row, result in zip(rows, results, strict=True):
            if exact := formula(*(exact_value(bits, type, ftz) for bits in row)):
                assert result == rounded(exact, type, rounding, ftz), (family, row)
            else:
                assert type.decode(result) == 0


def test_fma_is_not_rounded_through_a_double():
    # The product lies exactly between two floats, and the addend is too small for a double to see.
    a, tiny = 1 + 2.0**-12, 2.0**-80
    assert folded(ops.FFMA, a, a, tiny) == 1 + 2.0**-11 + 2.0**-23
    assert folded(ops.FFMA, a, a, -tiny) == 1 + 2.0**-11


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_conversions_are_the_exact_value_rounded_once(rounding):
    rng = random.Random(2)
    for to in FLOATS:
        for source in set(FLOATS) - {to}:
            rows = [[finite_bits(rng, source) | 1] for _ in range(200)]
            expected = [rounded(exact_value(bits, source), to, rounding) for [bits] in rows]
            assert on_lanes(ops.FCONVERT[to, source], rows, round=rounding) == expected
        for source in INTEGERS:
            ties = [1 << source.bits - 1 | 1 << shift | 1 for shift in range(source.bits)]
            words = [rng.getrandbits(rng.randint(1, source.bits)) | 1 for _ in range(200)] + ties
            expected = [rounded(Fraction(source.decode(bits)), to, rounding) for bits in words]
            rows = [[bits] for bits in words]
            assert on_lanes(ops.TO_FLOAT[to, source], rows, round=rounding) == expected


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_floats_become_integers_clamped_to_the_type(rounding):
    rng = random.Random(3)
    for to in INTEGERS:
        least = -(1 << to.bits - 1) if to.is_signed else 0
        for source in FLOATS:
            edges = [] if source is F16 else [2.0**31, 2.0**32, 2.0**63, 2.0**64, -(2.0**63)]
            words = [finite_bits(rng, source) for _ in range(200)] + [*map(source.encode, edges)]
            wholes = [to_whole(exact_value(bits, source), rounding) for bits in words]
            expected = [min(max(whole, least), least + to.mask) & to.mask for whole in wholes]
            rows = [[bits] for bits in words]
            assert on_lanes(ops.TO_INT[to, source], rows, round=rounding) == expected


DENORMAL = 2.0**-130
CORNERS = [
    (ops.FADD, (1.0, -1.0), {}, 0.0),
    (ops.FADD, (1.0, -1.0), {"round": "down"}, -0.0),
    (ops.FADD, (0.0, 0.0), {"round": "down"}, 0.0),
    (ops.FADD, (INF, 1.0), {"round": "zero"}, INF),
    (ops.FADD[F64], (INF, -INF), {"round": "up"}, NAN),
    (ops.FMUL, (-0.0, 1.0), {"round": "up"}, -0.0),
    (ops.FMUL, (0.0, 1.0), {"round": "down"}, 0.0),
    (ops.FMUL, (-DENORMAL, 2.0**60), {"ftz": True}, -0.0),
    (ops.FMUL, (0.0, INF), {}, NAN),
    (ops.FMULZ, (-0.0, INF), {}, 0.0),
    (ops.FFMAZ, (NAN, 0.0, 2.0), {}, 2.0),
    (ops.FFMA[F64], (1e300, 1e300, -INF), {}, -INF),
    (ops.FMIN, (NAN, 2.0), {}, 2.0),
    (ops.FMAX, (2.0, NAN), {}, 2.0),
    (ops.FMAX, (NAN, NAN), {}, NAN),
    (ops.FMIN, (0.0, -0.0), {}, -0.0),
    (ops.FMIN, (-0.0, 0.0), {}, -0.0),
    (ops.FMAX, (-0.0, 0.0), {}, 0.0),
    (ops.FSAT, (NAN,), {}, 0.0),
    (ops.FSAT, (-0.0,), {}, 0.0),
    (ops.FSAT[F16], (3.0,), {}, 1.0),
    (ops.FROUND, (2.5,), {}, 2.0),
    (ops.FROUND, (-0.5,), {"round": "up"}, -0.0),
    (ops.FROUND, (DENORMAL,), {"round": "up", "ftz": True}, 0.0),
    (ops.FFRACT, (-(2.0**-40),), {}, 1 - 2.0**-24),
    (ops.FRCP, (-DENORMAL,), {"ftz": True}, -INF),
    (ops.FRSQ, (0.25,), {}, 2.0),
    (ops.FSQRT, (-1.0,), {}, NAN),
    (ops.FEXP2, (-130.0,), {"ftz": True}, 0.0),
    (ops.FLOG2, (8.0,), {}, 3.0),
    (ops.FSIN, (math.pi / 2,), {}, 1.0),
    (ops.FCOS, (math.pi,), {}, -1.0),
    (ops.FDIV, (3.0, 4.0), {}, 0.75),
    (ops.FLDEXP, (1.5, -2), {}, 0.375),
    (ops.FMANTISSA, (-12.0,), {}, -0.75),
    (ops.FEXPONENT, (-12.0,), {}, 4),
    (ops.FEXPONENT, (INF,), {}, 0),
    (ops.FNE, (NAN, 1.0), {}, 0),
    (ops.FLT, (NAN, 1.0), {"unordered": True}, 1),
    (ops.FEQ, (DENORMAL, 0.0), {"ftz": True}, 1),
    (ops.TO_INT[S32, F32], (NAN,), {}, 0),
    (ops.TO_INT[U32, F32], (-INF,), {}, 0),
    (ops.FCONVERT[F32, F16], (2.0**-24,), {"ftz": True}, 2.0**-24),
    (ops.HIGH_HALF, (0x3C00_4000,), {}, 1.0),
    (ops.PACK_HALVES, (2.0, 1.0), {}, 0x3C00_4000),
    (ops.PACK_10_11_11, (1.0, -1.0, 1e9), {}, 0x3C0 | 0x3DF << 22),
    (ops.SWIZZLE_ADD, (5.0, 3.0, 5), {"pattern": 0b1110_0100}, -2.0),
    (ops.SWIZZLE_ADD, (5.0, 3.0, 3), {"pattern": 0b1110_0100}, 3.0),
]


@pytest.mark.parametrize(("op", "operands", "attrs", "expected"), CORNERS, ids=repr)
def test_corner_case(op, operands, attrs, expected):
    assert repr(folded(op, *operands, **attrs)) == repr(expected)


def test_small_floats_unpack():
    vector = on_lanes(ops.UNPACK_10_11_11, [[0x3C0 | 0x420 << 11 | 0x1C0 << 22]])
    assert [F32.decode(bits) for [bits] in vector] == [1.0, 3.0, 0.5, 1.0]
