"""Moves, predicate logic, system registers and exchanges between lanes."""

from explorer.frontends.maxwell.encoding import Encoding, Match
from explorer.frontends.maxwell.fields import (
    RZ,
    Bits,
    Choice,
    Computed,
    Number,
    Optional,
    Predicate,
    flag,
)
from explorer.frontends.maxwell.operands import Source, selector
from explorer.frontends.maxwell.table.common import (
    COMBINE,
    FLAG_TESTS,
    INT20,
    PREDICATE_IN,
    PREDICATE_PAIR,
    RA,
    RB,
    RC,
    RD,
    RD_CC,
    UINT20,
    UINT32,
    A,
    B,
    C,
    a,
    alu,
)

_SYSTEM_REGISTER_RUNS = {
    0: "LANEID CLOCK VIRTCFG VIRTID PM0 PM1 PM2 PM3 PM4 PM5 PM6 PM7",
    15: "ORDERING_TICKET PRIM_TYPE INVOCATION_ID Y_DIRECTION THREAD_KILL",
    21: "DIRECTCBEWRITEADDRESSLOW DIRECTCBEWRITEADDRESSHIGH DIRECTCBEWRITEENABLED",
    24: "MACHINE_ID_0 MACHINE_ID_1 MACHINE_ID_2 MACHINE_ID_3",
    28: "AFFINITY INVOCATION_INFO WSCALEFACTOR_XY WSCALEFACTOR_Z",
    32: "TID TID.X TID.Y TID.Z CTA_PARAM CTAID.X CTAID.Y CTAID.Z NTID CirQueueIncrMinusOne NLATC",
    48: "SWINLO SWINSZ SMEMSZ SMEMBANKS LWINLO LWINSZ LMEMLOSZ LMEMHIOFF",
    56: "EQMASK LTMASK LEMASK GTMASK GEMASK REGALLOC CTXADDR",
    64: "GLOBALERRORSTATUS",
    66: "WARPERRORSTATUS WARPERRORSTATUSCLEAR",
    72: "PM_HI0 PM_HI1 PM_HI2 PM_HI3 PM_HI4 PM_HI5 PM_HI6 PM_HI7",
    80: "CLOCKLO CLOCKHI GLOBALTIMERLO GLOBALTIMERHI",
    96: "HWTASKID CIRCULARQUEUEENTRYINDEX",
    98: "CIRCULARQUEUEENTRYADDRESSLOW CIRCULARQUEUEENTRYADDRESSHIGH",
}
_SYSTEM_REGISTERS = {20: "SM_SHADER_TYPE"} | {
    index: f"SR_{name}"
    for first, names in _SYSTEM_REGISTER_RUNS.items()
    for index, name in enumerate(names.split(), first)
}


def system_register_name(index: int) -> str:
    return _SYSTEM_REGISTERS.get(index, f"SR{index}")


def quad_mask(low: int) -> Choice:
    """The lanes of each quad that a move acts in."""
    return Choice("lanes", low, " ".join([*map(hex, range(15)), "-"]))


SYSTEM_REGISTER = Computed(system_register_name, Bits("register", 20, 8))
BYTES = "- B1 B2 B3"
FLAG_FILE = Choice("file", 40, "PR CC")
FLAG_TEST = Choice("test", 8, FLAG_TESTS)
FIRST_COMBINE = Choice("first_combine", 24, "AND OR XOR")
THREE_PREDICATES = (Predicate("first", 12, 4), Predicate("second", 29, 4), PREDICATE_IN)
PERMUTATION = Choice("mode", 48, "- F4E B4E RC8 ECL ECR RC16 ? ?")
SHUFFLE = Choice("mode", 30, "IDX UP DOWN BFLY")
SHUFFLE_LANES = (RB, Number("lane", 20, 5))
SHUFFLE_BOUNDS = (RC, Number("bounds", 34, 13))

# fmt: off
ROWS = [
    *alu("MOV", 0x5C98, INT20, [], [RD, B, quad_mask(39)]),
    Encoding("MOV32I", 0x0100, [], [RD, Source("b", UINT32), quad_mask(12)]),
    *alu("SEL", 0x5CA0, INT20, [], [RD, A, B, PREDICATE_IN]),
    *alu("PRMT", 0x5BC0, INT20, [PERMUTATION], [RD, A, B, C], swapped=True),
    Encoding("S2R", 0xF0C8, [], [RD, SYSTEM_REGISTER]),
    Encoding("CS2R", 0x50C8, [], [RD, SYSTEM_REGISTER]),
    Encoding("LEPC", 0x50D0, [], [RD]),

    Encoding("PSET", 0x5088, [flag("BF", 44), FIRST_COMBINE, COMBINE], [RD_CC, *THREE_PREDICATES]),
    Encoding("PSETP", 0x5090, [FIRST_COMBINE, COMBINE], [*PREDICATE_PAIR, *THREE_PREDICATES]),
    Encoding("CSET", 0x5098, [flag("BF", 44), FLAG_TEST, COMBINE], [RD_CC, "CC", PREDICATE_IN]),
    Encoding("CSETP", 0x50A0, [FLAG_TEST, COMBINE], [*PREDICATE_PAIR, "CC", PREDICATE_IN]),
    *alu("P2R", 0x5CE8, INT20, [Choice("byte", 41, BYTES)], [RD, FLAG_FILE, A, B]),
    *alu("R2P", 0x5CF0, UINT20, [], [FLAG_FILE, a(select=selector("a", 41, BYTES)), B]),

    Encoding("VOTE", 0x50D8, [Choice("mode", 48, "ALL ANY EQ")],
             [Optional(RD, RZ), Predicate("p", 45), PREDICATE_IN]),
    Encoding("VOTE", 0x50E0, ["VTG", Choice("mode", 48, "R A RA")], [Number("immediate", 20, 28)]),
    *(Encoding("SHFL", 0xEF10, [SHUFFLE],
               [Predicate("p", 48), RD, RA, SHUFFLE_LANES[form & 1], SHUFFLE_BOUNDS[form >> 1]],
               Match(28, 2, form))
      for form in range(4)),
]
# fmt: on
