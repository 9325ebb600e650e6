"""Branches, the reconvergence stack, barriers and traps."""

from explorer.frontends.maxwell.encoding import Encoding, Match, Pieces
from explorer.frontends.maxwell.fields import (
    PT,
    RZ,
    Bits,
    Choice,
    Computed,
    Joined,
    Number,
    Optional,
    Piece,
    Predicate,
    flag,
)
from explorer.frontends.maxwell.operands import IndexedConstant, RelativeTarget
from explorer.frontends.maxwell.table.common import PREDICATE_IN, RA, RB, RD, flag_test

TEST = flag_test(0)
RELATIVE = RelativeTarget()
ABSOLUTE = Number("target", 20, 32)
LIMIT, UNIFORM = flag("LMT", 6), flag("U", 7, "uniform")
NO_INCREMENT = Choice("increment", 6, "NOINC -")


def register_target(width: int) -> Piece:
    return Joined(" ", RA, Optional(Number("offset", 20, width, signed=True), 0))


def control(
    mnemonic: str,
    opcode: int,
    modifiers: Pieces = (),
    operands: Pieces = (),
    *matches: Match,
    guarded: bool = True,
) -> Encoding:
    return Encoding(mnemonic, opcode, modifiers, operands, *matches, ignored=[51], guarded=guarded)


def jump(mnemonic: str, opcode: int, modifiers: Pieces, target: Piece) -> list[Encoding]:
    """The form with `target`, and the one that reads its target from a constant buffer."""
    constant = IndexedConstant(True, "RZ") if RA in target.fields else IndexedConstant(False)
    return [
        control(mnemonic, opcode, modifiers, [TEST, target], Match(5, 1, 0)),
        control(mnemonic, opcode, modifiers, [TEST, constant], Match(5, 1, 1)),
    ]


def push(
    mnemonic: str, opcode: int, modifiers: Pieces = (), target: Piece = RELATIVE
) -> list[Encoding]:
    constant = IndexedConstant(indexed=False)
    return [
        control(mnemonic, opcode, modifiers, [target], Match(5, 1, 0), guarded=False),
        control(mnemonic, opcode, modifiers, [constant], Match(5, 1, 1), guarded=False),
    ]


def barrier(mode: int, modifiers: Pieces, last: Pieces = ()) -> list[Encoding]:
    count = Number("count", 20, 12)
    counts = (RB, Optional(count, 0) if mode in (0, 2) else count)
    names = (RA, Number("barrier", 8, 8))
    return [
        Encoding(
            "BAR",
            0xF0A8,
            modifiers,
            [names[form >> 1], counts[form & 1], *last],
            Match(32, 3, mode),
            Match(43, 2, form),
        )
        for form in range(4)
    ]


def scoreboards(mask: int) -> str:
    names = [str(bit) for bit in reversed(range(6)) if mask >> bit & 1]
    return "{" + ",".join(names) + "}" if names else ""


SCOREBOARDS = Computed(scoreboards, Bits("scoreboards", 0, 6))
SCOREBOARD = Choice("scoreboard", 26, "SB0 SB1 SB2 SB3 SB4 SB5")
TRAPS = "DRAIN_ILLEGAL CAL PAUSE TRAP INT DRAIN"
IMMEDIATE_16 = Number("immediate", 20, 16)

# fmt: off
ROWS = [
    *jump("BRA", 0xE240, [UNIFORM, LIMIT], RELATIVE),
    *jump("JMP", 0xE210, [UNIFORM, LIMIT], ABSOLUTE),
    *jump("BRX", 0xE250, [LIMIT], register_target(24)),
    *jump("JMX", 0xE200, [LIMIT], register_target(32)),
    *push("CAL", 0xE260, [NO_INCREMENT]),
    *push("JCAL", 0xE220, [NO_INCREMENT], ABSOLUTE),
    *push("PRET", 0xE270, [NO_INCREMENT]),
    *push("SSY", 0xE290),
    *push("PBK", 0xE2A0),
    *push("PCNT", 0xE2B0),
    *push("PLONGJMP", 0xE280),
    control("PEXIT", 0xE230, [], [RELATIVE], guarded=False),
    Encoding("SYNC", 0xF0F8, [], [TEST]),
    control("BRK", 0xE340, [], [TEST]),
    control("CONT", 0xE350, [], [TEST]),
    control("RET", 0xE320, [], [TEST]),
    control("LONGJMP", 0xE310, [], [TEST]),
    control("EXIT", 0xE300, [flag("KEEPREFCOUNT", 5)], [TEST]),
    control("KIL", 0xE330, [], [TEST]),
    Encoding("NOP", 0x50B0, [flag("TRIG", 13)], [flag_test(8), Optional(IMMEDIATE_16, 0)]),

    *barrier(0, ["SYNC"]),
    *barrier(1, ["ARV"]),
    *barrier(2, ["RED", Choice("reduction", 35, "POPC AND OR")], [PREDICATE_IN]),
    *barrier(3, ["SCAN"], [PREDICATE_IN]),
    Encoding("B2R", 0xF0B8, [], [RD, Number("barrier", 8, 8)], Match(32, 2, 0)),
    Encoding("B2R", 0xF0B8, ["RESULT"], [RD, Optional(Predicate("p", 45), PT)], Match(32, 2, 1),
             Match(8, 8, RZ)),
    Encoding("B2R", 0xF0B8, ["WARP"], [RD], Match(32, 2, 2), Match(8, 8, RZ)),
    Encoding("R2B", 0xF0C0, [Choice("mode", 32, "- RESULT WARP")], [Number("barrier", 28, 4), RB]),
    Encoding("DEPBAR", 0xF0F0, [], [SCOREBOARDS], Match(29, 1, 0)),
    Encoding("DEPBAR", 0xF0F0, ["LE"], [SCOREBOARD, Number("count", 20, 6), SCOREBOARDS],
             Match(29, 1, 1)),

    control("BPT", 0xE3A0, [Choice("kind", 6, TRAPS)], [Optional(Number("immediate", 20, 20), 0)],
            guarded=False),
    control("RTT", 0xE360, [Choice("kind", 0, "- TERMINATE FALLTHROUGH PREEMPTED")], guarded=False),
    control("IDE", 0xE390, [Choice("enable", 5, "EN (DI)")], [IMMEDIATE_16], guarded=False),
    control("SAM", 0xE370, guarded=False),
    control("RAM", 0xE380, guarded=False),
    control("GETCRSPTR", 0xE2C0, [], [RD], guarded=False),
    control("SETCRSPTR", 0xE2E0, [], [RA], guarded=False),
    control("GETLMEMBASE", 0xE2D0, [], [RD], guarded=False),
    control("SETLMEMBASE", 0xE2F0, [], [RA], guarded=False),
    Encoding("STP", 0xEEA0, [flag("WAIT", 31)], [Number("immediate", 20, 8)], guarded=False),
]
# fmt: on
