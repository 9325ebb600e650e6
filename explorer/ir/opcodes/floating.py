"""Floating-point arithmetic and conversions.

`round` is the IEEE rounding direction. `ftz` flushes denormal operands and results to a zero of the
same sign.
"""

from itertools import permutations, product

from explorer.ir.op import FLAG, SOURCE, Meaning, Op, T, choice, family
from explorer.ir.opcodes.meanings import conversions, floats
from explorer.ir.types import BOOL, F16, F32, F32X4, F64, FLOATS, INTEGERS, S32, U32

ROUNDING = choice("even", "zero", "down", "up")
_FLUSH = {"ftz": FLAG}
_ROUNDED = {"round": ROUNDING, "ftz": FLAG}


def _arithmetic(name: str, arity: int, summary: str, meaning: Meaning, commutative: bool) -> Op:
    return family(
        name, FLOATS, T, (T,) * arity, summary, meaning, attrs=_ROUNDED, commutative=commutative
    )


def _compare(name: str, sign: str, meaning: Meaning) -> Op:
    summary = f"a {sign} b. With a NaN it is true if `unordered`, else false."
    attrs = {"unordered": FLAG, "ftz": FLAG}
    return family(name, FLOATS, BOOL, (T, T), summary, meaning, attrs=attrs)


def _estimate(name: str, summary: str, meaning: Meaning, double: bool = False) -> Op:
    return family(name, (F32, F64) if double else (F32,), T, (T,), summary, meaning, attrs=_FLUSH)


FADD = _arithmetic("fadd", 2, "a + b.", floats.add, True)
FSUB = _arithmetic("fsub", 2, "a - b.", floats.subtract, False)
FMUL = _arithmetic("fmul", 2, "a * b.", floats.multiply, True)
FFMA = _arithmetic("ffma", 3, "a * b + c, rounded once.", floats.fma, True)
FMULZ = _arithmetic("fmulz", 2, "a * b, where 0 times anything is +0.", floats.multiply_zero, True)
FFMAZ = _arithmetic("ffmaz", 3, "ffma, where 0 times anything is +0.", floats.fma_zero, True)
FDIV = family("fdiv", (F32, F64), T, (T, T), "a / b.", floats.divide, attrs=_FLUSH)
FNEG = family("fneg", FLOATS, T, (T,), "a with its sign bit inverted.", floats.negate)
FABS = family("fabs", FLOATS, T, (T,), "a with its sign bit cleared.", floats.magnitude)
FSAT = family("fsat", FLOATS, T, (T,), "a clamped to [+0, 1]; NaN gives +0.", floats.saturate)
FMIN = family(
    "fmin",
    FLOATS,
    T,
    (T, T),
    "The lesser; a NaN loses and -0 is below +0.",
    floats.minimum,
    attrs=_FLUSH,
    commutative=True,
)
FMAX = family(
    "fmax",
    FLOATS,
    T,
    (T, T),
    "The greater; a NaN loses and -0 is below +0.",
    floats.maximum,
    attrs=_FLUSH,
    commutative=True,
)
FROUND = family(
    "fround", FLOATS, T, (T,), "a rounded to a whole number.", floats.to_whole, attrs=_ROUNDED
)
FFRACT = _estimate("ffract", "a - floor(a), kept below 1.", floats.fraction, double=True)
FRCP = _estimate("frcp", "1 / a.", floats.reciprocal, double=True)
FRSQ = _estimate("frsq", "1 / sqrt(a).", floats.reciprocal_sqrt, double=True)
FSQRT = _estimate("fsqrt", "The square root.", floats.sqrt, double=True)
FEXP2 = _estimate("fexp2", "2 to the power a.", floats.exp2)
FLOG2 = _estimate("flog2", "The logarithm to base 2.", floats.log2)
FSIN = _estimate("fsin", "The sine of a, in radians.", floats.sin)
FCOS = _estimate("fcos", "The cosine of a, in radians.", floats.cos)
FLDEXP = family(
    "fldexp", (F32, F64), T, (T, S32), "a * 2 to the power b.", floats.ldexp, attrs=_FLUSH
)
FMANTISSA = _estimate(
    "fmantissa",
    "The m of a = m * 2^e, in [0.5, 1); 0, infinity and NaN stay.",
    floats.mantissa,
    double=True,
)
FEXPONENT = family(
    "fexponent",
    (F32, F64),
    S32,
    (T,),
    "The e of a = m * 2^e; 0 for 0, infinity and NaN.",
    floats.exponent,
    attrs=_FLUSH,
)

FEQ = _compare("feq", "==", floats.equal)
FNE = _compare("fne", "!=", floats.not_equal)
FLT = _compare("flt", "<", floats.less)
FLE = _compare("fle", "<=", floats.less_equal)
FGT = _compare("fgt", ">", floats.greater)
FGE = _compare("fge", ">=", floats.greater_equal)
IS_NAN = family("is_nan", FLOATS, BOOL, (T,), "Whether a is a NaN.", floats.is_nan)

FCONVERT = family(
    "fconvert",
    permutations(FLOATS, 2),
    T,
    (SOURCE,),
    "A float at another width.",
    conversions.float_to_float,
    attrs=_ROUNDED,
    typed=True,
)
TO_FLOAT = family(
    "to_float",
    product(FLOATS, INTEGERS),
    T,
    (SOURCE,),
    "An integer as a float.",
    conversions.integer_to_float,
    attrs={"round": ROUNDING},
    typed=True,
)
TO_INT = family(
    "to_int",
    product(INTEGERS, FLOATS),
    T,
    (SOURCE,),
    "A float as an integer, clamped to the type's range; NaN gives 0.",
    conversions.float_to_integer,
    attrs={"round": choice("zero", "even", "down", "up"), "ftz": FLAG},
    typed=True,
)
LOW_HALF = Op("low_half", F16, (U32,), "Bits 0-15 as a half.", conversions.low_half)
HIGH_HALF = Op("high_half", F16, (U32,), "Bits 16-31 as a half.", conversions.high_half)
PACK_HALVES = Op(
    "pack_halves",
    U32,
    (F16, F16),
    "The low and the high half as one word.",
    conversions.pack_halves,
)
# A host without halves is left with these two in place of every opcode on them.
WIDEN_HALF = Op(
    "widen_half", F32, (U32,), "The half in bits 0-15, as a float.", conversions.widen_half
)
NARROW_HALVES = Op(
    "narrow_halves",
    U32,
    (F32, F32),
    "Two floats, rounded to the low and the high half of a word.",
    conversions.narrow_halves,
    attrs=_ROUNDED,
)
SMALL_FLOATS = ((0, 11), (11, 11), (22, 10))
"""The offset and the width of each field of the next two opcodes."""
PACK_10_11_11 = Op(
    "pack_10_11_11",
    U32,
    (F32, F32, F32),
    "Three unsigned floats of 11, 11 and 10 bits, the first lowest.",
    conversions.pack_10_11_11,
)
UNPACK_10_11_11 = Op(
    "unpack_10_11_11",
    F32X4,
    (U32,),
    "The three unsigned floats of a word, and 1.",
    conversions.unpack_10_11_11,
)
