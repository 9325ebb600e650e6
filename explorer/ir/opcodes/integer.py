"""Integer and boolean arithmetic. Results wrap at the width of their type."""

import operator
from typing import Any

from explorer.ir.op import Meaning, Op, T, family
from explorer.ir.opcodes.meanings import integers
from explorer.ir.types import BOOL, INTEGERS, S32, SIGNED, U32, U64, UNSIGNED, Type

_BITWISE = (*UNSIGNED, BOOL)
_WORDS = (U32, S32)


def _binary(name: str, types: tuple[Type, ...], summary: str, meaning: Meaning, **row: Any) -> Op:
    return family(name, types, T, (T, T), summary, meaning, plain=True, **row)


def _compare(name: str, types: tuple[Type, ...], sign: str, meaning: Meaning, **row: Any) -> Op:
    return family(name, types, BOOL, (T, T), f"a {sign} b.", meaning, plain=True, **row)


def _ones(count: Any) -> Any:
    """A mask of up to 32 bits, shifted in two steps because a shift by 32 is not defined."""
    count = count & 63  # or a stray constant would fold to an integer of gigabits
    return (1 << count // 2 << count - count // 2) - 1


def _widen(word: Any) -> Any:
    return word if isinstance(word, int) else word.astype("u8")


def _extract(a: Any, offset: Any, count: Any, to: Type) -> Any:
    mask = _ones(count)
    field = a >> offset % 32 & mask
    sign = mask ^ mask >> 1
    return (field ^ sign) - sign if to.is_signed else field


IADD = _binary("iadd", UNSIGNED, "a + b.", operator.add, commutative=True)
ISUB = _binary("isub", UNSIGNED, "a - b.", operator.sub)
IMUL = _binary("imul", UNSIGNED, "The low half of a * b.", operator.mul, commutative=True)
INEG = family("ineg", UNSIGNED, T, (T,), "-a.", operator.neg, plain=True)
IABS = family("iabs", SIGNED, T, (T,), "The magnitude of a.", abs, plain=True)
IMIN = _binary(
    "imin", INTEGERS, "The lesser.", lambda a, b: b ^ (a ^ b) * (a < b), commutative=True
)
IMAX = _binary(
    "imax", INTEGERS, "The greater.", lambda a, b: b ^ (a ^ b) * (a > b), commutative=True
)
MUL_HIGH = family(
    "mul_high", _WORDS, T, (T, T), "The high half of a * b.", integers.mul_high, commutative=True
)
CARRY = Op(
    "carry",
    BOOL,
    (U32, U32, BOOL),
    "Whether a + b + carry in exceeds 32 bits.",
    lambda a, b, carry: (b > a ^ U32.mask) | carry & (b == a ^ U32.mask),
    plain=True,
    commutative=True,
)

AND = _binary("and", _BITWISE, "a & b.", operator.and_, commutative=True)
OR = _binary("or", _BITWISE, "a | b.", operator.or_, commutative=True)
XOR = _binary("xor", _BITWISE, "a ^ b.", operator.xor, commutative=True)
NOT = family("not", _BITWISE, T, (T,), "Every bit inverted.", operator.invert, plain=True)
SHL = family(
    "shl",
    UNSIGNED,
    T,
    (T, U32),
    "a shifted left by the count modulo the width.",
    lambda a, count, to: a << count % to.bits,
    plain=True,
    typed=True,
)
SHR = family(
    "shr",
    INTEGERS,
    T,
    (T, U32),
    "a shifted right by the count modulo the width: logical if unsigned, arithmetic if signed.",
    lambda a, count, to: a >> count % to.bits,
    plain=True,
    typed=True,
)
BIT_EXTRACT = family(
    "bit_extract",
    _WORDS,
    T,
    (T, U32, U32),
    "The field of a at (offset, count), extended by the type's sign. offset + count is at most 32.",
    _extract,
    plain=True,
    typed=True,
)
BIT_INSERT = Op(
    "bit_insert",
    U32,
    (U32, U32, U32, U32),
    "a with the low bits of b at (offset, count). offset + count is at most 32.",
    lambda a, b, offset, count: a ^ (a ^ b << offset % 32) & _ones(count) << offset % 32,
    plain=True,
)
POPCOUNT = Op("popcount", U32, (U32,), "The number of set bits.", integers.popcount)
BIT_REVERSE = Op("bit_reverse", U32, (U32,), "The bits in reverse order.", integers.bit_reverse)
FIND_LSB = Op("find_lsb", S32, (U32,), "The index of the lowest set bit, or -1.", integers.find_lsb)
FIND_MSB = family(
    "find_msb",
    _WORDS,
    S32,
    (T,),
    "The index of the highest set bit (signed: that differs from the sign), or -1.",
    integers.find_msb,
)

IEQ = _compare("ieq", UNSIGNED, "==", operator.eq, commutative=True)
INE = _compare("ine", UNSIGNED, "!=", operator.ne, commutative=True)
ILT = _compare("ilt", INTEGERS, "<", operator.lt)
ILE = _compare("ile", INTEGERS, "<=", operator.le)
IGT = _compare("igt", INTEGERS, ">", operator.gt)
IGE = _compare("ige", INTEGERS, ">=", operator.ge)

PACK64 = Op(
    "pack64",
    U64,
    (U32, U32),
    "The low and the high word as one.",
    lambda low, high: _widen(high) << 32 | low,
    plain=True,
)
LOW32 = Op("low32", U32, (U64,), "The low word.", lambda a: a & U32.mask, plain=True)
HIGH32 = Op("high32", U32, (U64,), "The high word.", lambda a: a >> 32, plain=True)
