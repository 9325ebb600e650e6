"""Arithmetic on bytes and halves picked out of registers."""

from explorer.frontends.maxwell.encoding import Encoding, Match, Pieces
from explorer.frontends.maxwell.fields import Choice, Computed, Number, Pair, Piece, Signable, flag
from explorer.frontends.maxwell.operands import Source, selector
from explorer.frontends.maxwell.table.common import (
    COMBINE,
    INTEGER_TESTS,
    PREDICATE_IN,
    PREDICATE_PAIR,
    RD_CC,
    C,
    a,
    b,
    c,
    plus_one,
)

PARTS = "(B0) B1 B2 B3 (H0) H1 (W)"
PART_WIDTHS = (8, 8, 8, 8, 16, 16, 32, 0)
PART_A, PART_B = selector("a", 36, PARTS), selector("b", 28, PARTS)
SIGNED_A, SIGNED_B = flag("S", 48, "signed_a"), flag("S", 49, "signed_b")
SIGNED_RESULT = Choice("signed_d", 54, "UD (SD)")
SAT = flag("SAT", 55)
SECOND_STEP = Choice("then", 51, "MRG_16H MRG_16L MRG_8B0 MRG_8B2 ACC MIN MAX -")


def has_whole_word_input(word: int) -> bool:
    from_register = word >> 50 & 1
    return PART_A.meaning(word) == "W" or bool(from_register and PART_B.meaning(word) == "W")


def types(immediate: bool, shift: bool, always: bool) -> Piece:
    """Left out for a whole signed `a` with the widest `b`. A shift amount is unsigned."""
    usual = f"S32.{'U' if shift else 'S'}{16 if immediate else 32}"

    def text(part_a: int, signed_a: int, *rest: int) -> str:
        width_b = 16 if immediate else PART_WIDTHS[rest[0]]
        signed_b = 0 if shift else rest[-1]
        both = f"{'US'[signed_a]}{PART_WIDTHS[part_a]}.{'US'[signed_b]}{width_b}"
        return "" if both == usual and not always else both

    return Computed(text, PART_A, SIGNED_A, *[PART_B] * (not immediate), *[SIGNED_B] * (not shift))


def video(
    mnemonic: str,
    opcode: int,
    before: Pieces,
    after: Pieces,
    *,
    results: Pieces = (RD_CC,),
    first: Source = a(select=PART_A),  # noqa: B008
    second: Source = b(select=PART_B),  # noqa: B008
    third: Piece = C,
) -> list[Encoding]:
    """The register and the immediate form. The types stand between `before` and `after`."""
    shift = mnemonic in ("VSHL", "VSHR")
    unsigned = shift or mnemonic in ("VADD", "VMAD")
    number = Number("immediate", 20, 16) if unsigned else Signable("immediate", 20, 16, 49)
    amount = Source("b", number, neg=second.neg, partner=second.partner, prefixed=True)
    return [
        Encoding(
            mnemonic,
            opcode,
            [
                *before,
                types(source is amount, shift, source is amount and mnemonic == "VSETP"),
                *after,
            ],
            [*results, first, source, third],
            Match(50, 1, source is second),
        )
        for source in (second, amount)
    ]


BYTE_TYPES = Pair(Choice("signed_a", 48, "U8 S8"), Choice("signed_b", 49, "U8 S8"), "S8.S8")
BYTES_A = selector("a", 32, "0000 1111 2222 3333 - 4321 5432 6543 3201 3012 0213 3120 1230 2310")
BYTES_B = selector("b", 28, "4444 5555 6666 7777 - 6543 5432 4321 4567 6745 5476")
BYTE_MASK = Choice("lanes", 51, "? X Y XY Z XZ YZ XYZ W XW YW XYW ZW XZW YZW -", (36, 2))
BYTEWISE = (
    flag("SD", 38, "signed_d"),
    BYTE_TYPES,
    flag("SAT", 50),
    Choice("then", 53, "- ACC ? ?"),
    BYTE_MASK,
)

# fmt: off
ROWS = [
    *video("VADD", 0x2000, [SIGNED_RESULT], [plus_one(56), SAT, SECOND_STEP],
           first=a(neg=57, partner=56, select=PART_A), second=b(neg=56, partner=57, select=PART_B)),
    *video("VABSDIFF", 0x5400, [Choice("signed_d", 54, "(UD) SD")], [SAT, SECOND_STEP]),
    *video("VMAD", 0x5F00, [], [plus_one(53), Choice("scale", 51, "- SHR_7 SHR_15"), SAT],
           first=a(neg=54, partner=53, select=PART_A), third=c(neg=53, partner=54)),
    *video("VMNMX", 0x3A00, [SIGNED_RESULT], [flag("MX", 56), SAT, SECOND_STEP]),
    *video("VSHL", 0x5700, [SIGNED_RESULT], [flag("W", 49), SAT, SECOND_STEP]),
    *video("VSHR", 0x5600, [SIGNED_RESULT], [flag("W", 49), SAT, SECOND_STEP]),
    *video("VSET", 0x4000, [Choice("test", 54, INTEGER_TESTS)], [SECOND_STEP]),
    *video("VSETP", 0x50F0, [Choice("test", 43, INTEGER_TESTS, (47, 1))], [COMBINE],
           results=PREDICATE_PAIR, third=PREDICATE_IN),
    Encoding("VABSDIFF4", 0x5000, BYTEWISE,
             [RD_CC, a(select=BYTES_A), Source("b", Signable("immediate", 20, 8, 49)), C],
             Match(28, 4, 15)),
    Encoding("VABSDIFF4", 0x5000, BYTEWISE, [RD_CC, a(select=BYTES_A), b(select=BYTES_B), C]),
]
# fmt: on
