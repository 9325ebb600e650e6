"""Pairs of 16-bit floats."""

from explorer.frontends.maxwell.encoding import Encoding
from explorer.frontends.maxwell.fields import Choice, Float, Register, flag
from explorer.frontends.maxwell.operands import HalfPair, Source, selector
from explorer.frontends.maxwell.table.common import (
    COMBINE,
    CONSTANT,
    FLOAT_TESTS,
    PREDICATE_IN,
    PREDICATE_PAIR,
    RD,
    a,
    b,
    c,
    denormals,
)

SWIZZLES = "- F32 H0_H0 H1_H1"
MERGE = Choice("merge", 49, "- F32 MRG_H0 MRG_H1")
SAT_R, SAT = flag("SAT", 32), flag("SAT", 52)
FTZ = flag("FTZ", 39)
TEST_R, TEST = Choice("test", 35, FLOAT_TESTS), Choice("test", 49, FLOAT_TESTS)

SELECT_A = selector("a", 47, SWIZZLES)
SELECT_A32 = selector("a", 53, SWIZZLES)
SELECT_B = selector("b", 28, SWIZZLES)
A_PLAIN = a(select=SELECT_A)
A_ABS = a(abs=44, select=SELECT_A)
A_FULL = a(neg=43, abs=44, select=SELECT_A)
B_FULL = b(neg=31, abs=30, select=SELECT_B)
B_CONSTANT = Source("b", CONSTANT, neg=56, abs=54)
B_20 = Source("b", HalfPair(Float("high", 30, 9, "e", (56, 1)), Float("low", 20, 10, "e")))
B_32 = Source("b", HalfPair(Float("high", 36, 16, "e"), Float("low", 20, 16, "e")))
C_FUSED = c(neg=51, select=selector("c", 53, SWIZZLES))
FUSED = (MERGE, denormals(57), SAT)
SET = (flag("BF", 53), TEST, flag("FTZ", 54), COMBINE)
SET_PREDICATES = (TEST, flag("H_AND", 53), flag("FTZ", 6), COMBINE)

# fmt: off
ROWS = [
    Encoding("HADD2", 0x5D10, [MERGE, FTZ, SAT_R], [RD, A_FULL, B_FULL]),
    Encoding("HADD2", 0x7A80, [MERGE, FTZ, SAT], [RD, A_FULL, B_CONSTANT], ignored=[51, 53]),
    Encoding("HADD2", 0x7A00, [MERGE, FTZ, SAT], [RD, A_FULL, B_20], ignored=[51, 53, 54]),
    Encoding("HADD2_32I", 0x2C00, [flag("FTZ", 55), SAT], [RD, a(neg=56, select=SELECT_A32), B_32]),

    Encoding("HMUL2", 0x5D08, [MERGE, denormals(39), SAT_R], [RD, A_ABS, B_FULL]),
    Encoding("HMUL2", 0x7880, [MERGE, denormals(39), SAT],
             [RD, A_ABS, Source("b", CONSTANT, neg=43, abs=54)], ignored=[51, 53, 56]),
    Encoding("HMUL2", 0x7800, [MERGE, denormals(39), SAT], [RD, A_FULL, B_20],
             ignored=[51, 53, 54]),
    Encoding("HMUL2_32I", 0x2A00, [denormals(55), SAT], [RD, a(select=SELECT_A32), B_32]),

    Encoding("HFMA2", 0x5D00, [MERGE, denormals(37), SAT_R],
             [RD, A_PLAIN, b(neg=31, select=SELECT_B),
              c(neg=30, select=selector("c", 35, SWIZZLES))]),
    Encoding("HFMA2", 0x7080, FUSED, [RD, A_PLAIN, Source("b", CONSTANT, neg=56), C_FUSED]),
    Encoding("HFMA2", 0x7000, FUSED, [RD, A_PLAIN, B_20, C_FUSED]),
    Encoding("HFMA2", 0x6080, FUSED,
             [RD, A_PLAIN,
              Source("b", Register("b", 39), neg=56, select=selector("b", 53, SWIZZLES)),
              Source("c", CONSTANT, neg=51)]),
    Encoding("HFMA2_32I", 0x2800, [denormals(55)],
             [RD, a(select=SELECT_A32), B_32, Source("c", RD, neg=52)]),

    Encoding("HSET2", 0x5D18, [flag("BF", 49), TEST_R, flag("FTZ", 50), COMBINE],
             [RD, A_FULL, B_FULL, PREDICATE_IN]),
    Encoding("HSET2", 0x7C80, SET, [RD, A_FULL, Source("b", CONSTANT, neg=56), PREDICATE_IN]),
    Encoding("HSET2", 0x7C00, SET, [RD, A_FULL, B_20, PREDICATE_IN]),

    Encoding("HSETP2", 0x5D20, [TEST_R, flag("H_AND", 49), flag("FTZ", 6), COMBINE],
             [*PREDICATE_PAIR, A_FULL, B_FULL, PREDICATE_IN]),
    Encoding("HSETP2", 0x7E80, SET_PREDICATES, [*PREDICATE_PAIR, A_FULL, B_CONSTANT, PREDICATE_IN]),
    Encoding("HSETP2", 0x7E00, SET_PREDICATES, [*PREDICATE_PAIR, A_FULL, B_20, PREDICATE_IN],
             ignored=[54]),
]
# fmt: on
