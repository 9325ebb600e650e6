"""Conversions between number formats. The source's format decides how the rest is read."""

from explorer.frontends.maxwell.encoding import Encoding, Match
from explorer.frontends.maxwell.fields import Choice, Float, flag
from explorer.frontends.maxwell.operands import Constant, selector
from explorer.frontends.maxwell.table.common import (
    CONSTANT,
    DOUBLE20,
    FLOAT20,
    INT20,
    RD_CC,
    alu,
    b,
    rounding,
)

FLOATS = "? F16 F32 F64"
FLOAT_FROM, FLOAT_TO = Choice("from", 10, FLOATS), Choice("to", 8, FLOATS)
INTEGERS = "U8 U16 U32 U64 S8 S16 S32 S64"
NARROW_INTEGERS = "U8 U16 U32 ? S8 S16 S32 ?"
FTZ, SAT = flag("FTZ", 44), flag("SAT", 50)
TO_INTEGRAL = Choice("rounding", 39, "- PASS PASS PASS ROUND FLOOR CEIL TRUNC", (42, 1))
SPACED = Constant(" ")

WHOLE = b(neg=45, abs=49)
HIGH_HALF = b(neg=45, abs=49, select=selector("b", 41, "- H1"))
HALF = b(neg=45, abs=49, select=selector("b", 41, "- ? H1 ?"))
BYTE = b(neg=45, abs=49, select=selector("b", 41, "- B1 B2 B3"))
FLOAT_IMMEDIATES = {1: Float("immediate", 20, 16, "e"), 2: FLOAT20, 3: DOUBLE20}


def float_to_float(size: int) -> list[Encoding]:
    """Between equal formats there is nothing to round, so the field rounds to an integer."""
    operands = [RD_CC, HIGH_HALF if size == 1 else WHOLE]
    immediate = FLOAT_IMMEDIATES[size]
    same = [FTZ, FLOAT_TO, FLOAT_FROM, TO_INTEGRAL, SAT]
    other = [FTZ, FLOAT_TO, FLOAT_FROM, rounding(39), SAT]
    constant = SPACED if size == 1 else CONSTANT
    return [
        *alu("F2F", 0x5CA8, immediate, same, operands, Match(8, 4, size * 5), constant=constant),
        *alu("F2F", 0x5CA8, immediate, other, operands, Match(10, 2, size), constant=constant),
    ]


def float_to_integer(size: int) -> list[Encoding]:
    target = Choice("to", 8, "? U16 U32 U64 ? S16 S32 S64", (12, 1))
    modifiers = [FTZ, target, FLOAT_FROM, Choice("rounding", 39, "(ROUND) FLOOR CEIL TRUNC")]
    operands = [RD_CC, HIGH_HALF]
    immediate = FLOAT_IMMEDIATES[size]
    return alu("F2I", 0x5CB0, immediate, modifiers, operands, Match(10, 2, size), constant=SPACED)


def from_integer(mnemonic: str, opcode: int, modifiers: list[Choice]) -> list[Encoding]:
    return [
        *alu(mnemonic, opcode, INT20, modifiers, [RD_CC, HALF], Match(10, 2, 1), constant=SPACED),
        *alu(mnemonic, opcode, INT20, modifiers, [RD_CC, BYTE], constant=SPACED),
    ]


ROWS = [
    *(row for size in FLOAT_IMMEDIATES for row in float_to_float(size)),
    *(row for size in FLOAT_IMMEDIATES for row in float_to_integer(size)),
    *from_integer("I2F", 0x5CB8, [FLOAT_TO, Choice("from", 10, INTEGERS, (13, 1)), rounding(39)]),
    *from_integer(
        "I2I",
        0x5CE0,
        [
            Choice("to", 8, NARROW_INTEGERS, (12, 1)),
            Choice("from", 10, NARROW_INTEGERS, (13, 1)),
            SAT,
        ],
    ),
]
