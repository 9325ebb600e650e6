"""32-bit and 64-bit floating point."""

from explorer.frontends.maxwell.encoding import Encoding
from explorer.frontends.maxwell.fields import Bits, Choice, Computed, flag
from explorer.frontends.maxwell.operands import Source
from explorer.frontends.maxwell.table.common import (
    COMBINE,
    DOUBLE20,
    FLOAT20,
    FLOAT32,
    FLOAT_TESTS,
    PREDICATE_IN,
    PREDICATE_PAIR,
    RD,
    RD_CC,
    RD_CC32,
    A,
    B,
    C,
    a,
    alu,
    b,
    c,
    denormals,
    rounding,
)

FTZ = flag("FTZ", 44)
SAT = flag("SAT", 50)
ROUNDING = rounding(39)
TEST = Choice("test", 48, FLOAT_TESTS)
CHOICE_TEST = Choice("test", 48, FLOAT_TESTS.replace(" GT ", " (GT) "))
AS_FLOAT = flag("BF", 52)
SCALE = Choice("scale", 41, "- D2 D4 D8 M8 M4 M2")
FUNCTION = Choice("function", 20, "COS SIN EX2 LG2 RCP RSQ RCP64H RSQ64H SQRT")
CHECK = Choice("check", 39, "DIVIDE" + " ?" * 63)
QUAD_SIGNS = ("PP", "NP", "PN", "ZP")
QUAD_PATTERN = Computed(
    lambda pattern: "".join(QUAD_SIGNS[pattern >> shift & 3] for shift in (6, 4, 2, 0)),
    Bits("pattern", 28, 8),
)

ADD = (a(neg=48, abs=46), b(neg=45, abs=49))
MULTIPLY = (RD_CC, A, b(neg=48))
FUSED = (*MULTIPLY, c(neg=49))
SET = (RD_CC, a(neg=43, abs=54), b(neg=53, abs=44), PREDICATE_IN)
SET_PREDICATES = (*PREDICATE_PAIR, a(neg=43, abs=7), b(neg=6, abs=44), PREDICATE_IN)

# fmt: off
ROWS = [
    *alu("FADD", 0x5C58, FLOAT20, [FTZ, ROUNDING, SAT], [RD_CC, *ADD]),
    Encoding("FADD32I", 0x0800, [flag("FTZ", 55)],
             [RD_CC32, a(neg=56, abs=54), Source("b", FLOAT32, neg=53, abs=57)]),
    *alu("FMUL", 0x5C68, FLOAT20, [denormals(44), SCALE, ROUNDING, SAT], MULTIPLY),
    Encoding("FMUL32I", 0x1E00, [denormals(53), flag("SAT", 55)],
             [RD_CC32, A, Source("b", FLOAT32)]),
    *alu("FFMA", 0x5980, FLOAT20, [denormals(53), rounding(51), SAT], FUSED, swapped=True),
    Encoding("FFMA32I", 0x0C00, [denormals(53), flag("SAT", 55)],
             [RD_CC32, a(neg=56), Source("b", FLOAT32), Source("c", RD, neg=57)]),
    *alu("FMNMX", 0x5C60, FLOAT20, [FTZ], [RD_CC, *ADD, PREDICATE_IN]),
    *alu("FCMP", 0x5BA0, FLOAT20, [CHOICE_TEST, flag("FTZ", 47)], [RD, A, B, C], swapped=True),
    *alu("FSET", 0x5800, FLOAT20, [AS_FLOAT, TEST, flag("FTZ", 55), COMBINE], SET),
    *alu("FSETP", 0x5BB0, FLOAT20, [TEST, flag("FTZ", 47), COMBINE], SET_PREDICATES),
    *alu("FCHK", 0x5C88, FLOAT20, [CHECK], [PREDICATE_PAIR[0], *ADD]),
    *alu("RRO", 0x5C90, FLOAT20, [Choice("function", 39, "SINCOS EX2")], [RD, ADD[1]]),
    Encoding("MUFU", 0x5080, [FUNCTION, SAT], [RD, ADD[0]]),
    Encoding("FSWZADD", 0x50F8, [FTZ, ROUNDING, flag("NDV", 38)], [RD_CC, A, B, QUAD_PATTERN]),

    *alu("DADD", 0x5C70, DOUBLE20, [ROUNDING], [RD_CC, *ADD]),
    *alu("DMUL", 0x5C80, DOUBLE20, [ROUNDING], MULTIPLY),
    *alu("DFMA", 0x5B70, DOUBLE20, [rounding(50)], FUSED, swapped=True),
    *alu("DMNMX", 0x5C50, DOUBLE20, [], [RD_CC, *ADD, PREDICATE_IN]),
    *alu("DSET", 0x5900, DOUBLE20, [AS_FLOAT, TEST, COMBINE], SET),
    *alu("DSETP", 0x5B80, DOUBLE20, [TEST, COMBINE], SET_PREDICATES),
]
# fmt: on
