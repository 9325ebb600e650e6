"""Integer arithmetic, logic and shifts."""

from explorer.frontends.maxwell.encoding import Encoding
from explorer.frontends.maxwell.fields import (
    PT,
    Choice,
    Computed,
    Number,
    Optional,
    Pair,
    Predicate,
    Register,
    Signable,
    flag,
)
from explorer.frontends.maxwell.operands import Constant, Source, selector
from explorer.frontends.maxwell.table.common import (
    COMBINE,
    CONSTANT,
    INT20,
    INT32,
    INTEGER_TESTS,
    PREDICATE_IN,
    PREDICATE_PAIR,
    RD,
    RD_CC,
    RD_CC32,
    UINT20,
    UINT32,
    A,
    B,
    C,
    a,
    alu,
    b,
    c,
    plus_one,
    stored,
)

X = flag("X", 43)
SAT = flag("SAT", 50)
SIGNED = Choice("signed", 48, "U32 (S32)")
TEST = Choice("test", 49, INTEGER_TESTS)
PREDICATE_OUT = Optional(Predicate("p", 48), PT)
LOGIC = "AND OR XOR PASS_B"
RESULT_TESTS = "- T Z NZ"
HALVES = "- H0 H1"
B_32 = Source("b", INT32)

ADDENDS = (a(neg=49, partner=48), b(neg=48, partner=49))
ADD3 = (RD_CC, a(neg=51), b(neg=50), c(neg=49))
TABLE = Number("table", 48, 8)
FUNNEL = (
    flag("W", 50),
    Choice("width", 37, "- ? U64 S64"),
    Choice("extend", 48, "- HI X XHI"),
)
FUNNEL_AMOUNT = Source("b", Number("immediate", 20, 6))


def signs(bit_a: int, bit_b: int) -> Pair:
    return Pair(
        Choice("signed_a", bit_a, "U32 S32"), Choice("signed_b", bit_b, "U32 S32"), "S32.S32"
    )


def lea_shift(low: int) -> Optional:
    return Optional(Number("shift", low, 5), 0)


def xmad(
    opcode: int, modes: str, extend: int, shift: int | None, second: Source, third: Source
) -> Encoding:
    types = Pair(Choice("signed_a", 48, "U16 S16"), Choice("signed_b", 49, "U16 S16"), "U16.U16")
    mode = Choice("mode", 50, modes)
    placing = [flag("PSL", shift), mode, flag("MRG", shift + 1)] if shift else [mode]
    operands = [RD_CC, a(select=high_half("a", 53)), second, third]
    ignored = [56] * (second.storage is XMAD_16)
    return Encoding("XMAD", opcode, [types, *placing, flag("X", extend)], operands, ignored=ignored)


def high_half(slot: str, bit: int) -> Choice:
    return selector(slot, bit, "- H1")


XMAD_16 = Signable("immediate", 20, 16, 49)
XMAD_MODES = "- CLO CHI CSFU"

IMADSP_A = Choice("type_a", 48, "U32 S32 U24 S24 U16H0 S16H0 U16H1 S16H1")
IMADSP_B = Choice("type_b", 53, "U24 S24 U16H0 S16H0")
IMADSP_C = Choice("width_c", 51, "32 24 16H0")
IMADSP_TYPES = Computed(
    lambda first, second, third: (
        f"{IMADSP_A.names[first]}.{IMADSP_B.names[second]}."
        f"{'US'[(first | second) & 1]}{IMADSP_C.names[third]}"
    ),
    IMADSP_A,
    IMADSP_B,
    IMADSP_C,
)

# fmt: off
ROWS = [
    *alu("IADD", 0x5C10, INT20, [plus_one(48), SAT, X], [RD_CC, *ADDENDS]),
    Encoding("IADD32I", 0x1C00, [plus_one(55), flag("SAT", 54), flag("X", 53)],
             [RD_CC32, a(neg=56, partner=55), Source("b", INT32, neg=55, partner=56)]),
    Encoding("IADD3", 0x5CC0, [Choice("shift", 37, "- RS LS"), flag("X", 48)],
             [RD_CC, a(neg=51, select=selector("a", 35, HALVES)),
              b(neg=50, select=selector("b", 33, HALVES)),
              c(neg=49, select=selector("c", 31, HALVES))]),
    Encoding("IADD3", 0x4CC0, [flag("X", 48)], stored(ADD3, b=CONSTANT)),
    Encoding("IADD3", 0x38C0, [flag("X", 48)], stored(ADD3, b=UINT20)),
    *alu("ISCADD", 0x5C18, INT20, [plus_one(48)], [RD_CC, *ADDENDS, Number("shift", 39, 5)]),
    Encoding("ISCADD32I", 0x1400, [], [RD_CC32, A, B_32, Number("shift", 53, 5)]),
    *alu("LEA", 0x5BD0, INT20, [flag("X", 46)],
         [PREDICATE_OUT, RD_CC, a(neg=45), B, lea_shift(39)]),
    Encoding("LEA", 0x5BD8, ["HI", flag("X", 38)],
             [PREDICATE_OUT, RD_CC, a(neg=37), B, C, lea_shift(28)]),
    Encoding("LEA", 0x1800, ["HI", flag("X", 57)],
             [PREDICATE_OUT, RD_CC, a(neg=56), Source("b", CONSTANT), C, lea_shift(51)]),

    *alu("IMUL", 0x5C38, INT20, [signs(40, 41), flag("HI", 39)], [RD_CC, A, B]),
    Encoding("IMUL32I", 0x1F00, [signs(54, 55), flag("HI", 53)], [RD_CC32, A, B_32]),
    *alu("IMAD", 0x5A00, INT20, [signs(48, 53), flag("HI", 54), plus_one(51), SAT, flag("X", 49)],
         [RD_CC, a(neg=52, partner=51), B, c(neg=51, partner=52)], swapped=True),
    Encoding("IMAD32I", 0x1000, [signs(54, 57), flag("HI", 53), plus_one(55)],
             [RD_CC32, a(neg=56, partner=55), B_32, Source("c", RD, neg=55, partner=56)]),
    *alu("IMADSP", 0x5A80, INT20, [IMADSP_TYPES], [RD_CC, A, B, C], swapped=True),
    xmad(0x5B00, f"{XMAD_MODES} CBCC", 38, 36, b(select=high_half("b", 35)), C),
    xmad(0x3600, f"{XMAD_MODES} CBCC", 38, 36, Source("b", XMAD_16), C),
    xmad(0x4E00, XMAD_MODES, 54, 55, Source("b", Constant(" "), select=high_half("b", 52)), C),
    xmad(0x5100, XMAD_MODES, 54, None, Source("b", Register("b", 39), select=high_half("b", 52)),
         Source("c", CONSTANT)),

    *alu("IMNMX", 0x5C20, INT20, [SIGNED, Choice("extend", 43, "- XLO XMED XHI")],
         [RD_CC, A, B, PREDICATE_IN]),
    *alu("ICMP", 0x5B40, INT20, [TEST, SIGNED], [RD, A, B, C], swapped=True),
    *alu("ISET", 0x5B50, INT20, [flag("BF", 44), TEST, SIGNED, X, COMBINE],
         [RD_CC, A, B, PREDICATE_IN]),
    *alu("ISETP", 0x5B60, INT20, [TEST, SIGNED, X, COMBINE], [*PREDICATE_PAIR, A, B, PREDICATE_IN]),

    *alu("LOP", 0x5C40, INT20,
         [Choice("operation", 41, LOGIC), X, Choice("test", 44, RESULT_TESTS)],
         [PREDICATE_OUT, RD_CC, a(inv=39), b(inv=40)]),
    Encoding("LOP32I", 0x0400, [Choice("operation", 53, LOGIC), flag("X", 57)],
             [RD_CC32, a(inv=55), Source("b", UINT32, inv=56)]),
    Encoding("LOP3", 0x5BE0, ["LUT", flag("X", 38), Choice("test", 36, RESULT_TESTS)],
             [PREDICATE_OUT, RD_CC, A, B, C, Number("table", 28, 8)]),
    Encoding("LOP3", 0x0200, ["LUT", flag("X", 56)], [RD_CC, A, Source("b", CONSTANT), C, TABLE]),
    Encoding("LOP3", 0x3C00, ["LUT", flag("X", 57)], [RD_CC, A, Source("b", INT20), C, TABLE]),

    *alu("SHL", 0x5C48, INT20, [flag("W", 39), X], [RD_CC, A, B]),
    *alu("SHR", 0x5C28, INT20,
         [SIGNED, flag("W", 39), Choice("extend", 43, "- ? X XHI"), flag("BREV", 40)],
         [RD_CC, A, B]),
    Encoding("SHF", 0x5BF8, ["L", *FUNNEL], [RD_CC, A, B, C]),
    Encoding("SHF", 0x5CF8, ["R", *FUNNEL], [RD_CC, A, B, C]),
    Encoding("SHF", 0x36F8, ["L", *FUNNEL], [RD_CC, A, FUNNEL_AMOUNT, C], ignored=[56]),
    Encoding("SHF", 0x38F8, ["R", *FUNNEL], [RD_CC, A, FUNNEL_AMOUNT, C], ignored=[56]),
    *alu("BFE", 0x5C00, INT20, [SIGNED, flag("BREV", 40)], [RD_CC, A, B]),
    *alu("BFI", 0x5BF0, INT20, [], [RD_CC, A, B, C], swapped=True),
    *alu("FLO", 0x5C30, INT20, [SIGNED, flag("SH", 41)], [RD_CC, b(inv=40)]),
    *alu("POPC", 0x5C08, INT20, [], [RD, b(inv=40)]),
]
# fmt: on
