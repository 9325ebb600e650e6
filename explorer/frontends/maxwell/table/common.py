"""Pieces that several families share."""

from functools import partial

from explorer.frontends.maxwell.encoding import Encoding, Match, Pieces
from explorer.frontends.maxwell.fields import (
    Choice,
    Computed,
    Float,
    Joined,
    Number,
    Piece,
    Predicate,
    Register,
    flag,
)
from explorer.frontends.maxwell.operands import Constant, Source, Storage

RD = Register("d", 0)
RA = Register("a", 8)
RB = Register("b", 20)
RC = Register("c", 39)
a = partial(Source, "a", RA)
b = partial(Source, "b", RB)
c = partial(Source, "c", RC)
A, B, C = a(), b(), c()
CONSTANT = Constant()

# A 20-bit immediate keeps its top bit apart from the rest.
INT20 = Number("immediate", 20, 19, (56, 1), signed=True)
UINT20 = Number("immediate", 20, 19, (56, 1))
FLOAT20 = Float("immediate", 20, 19, "f", (56, 1))
DOUBLE20 = Float("immediate", 20, 19, "d", (56, 1))
INT32 = Number("immediate", 20, 32, signed=True)
UINT32 = Number("immediate", 20, 32)
FLOAT32 = Float("immediate", 20, 32, "f")

RD_CC = Joined(".", RD, flag("CC", 47))
RD_CC32 = Joined(".", RD, flag("CC", 52))
PREDICATE_PAIR = (Predicate("p", 3), Predicate("q", 0))
PREDICATE_IN = Predicate("source", 39, 4)
COMBINE = Choice("combine", 45, "AND OR XOR")

FLOAT_TESTS = "F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T"
INTEGER_TESTS = "F LT EQ LE GT NE GE T"
FLAG_TESTS = (
    f"{FLOAT_TESTS} OFF LO SFF LS HI SFT HS OFT "
    "CSM_TA CSM_TR CSM_MX FCSM_TA FCSM_TR FCSM_MX RLE RGT"
)

_IMMEDIATE_OPCODES = {0x5C: 0x38, 0x5B: 0x36, 0x5A: 0x34, 0x59: 0x32, 0x58: 0x30}


def rounding(low: int) -> Choice:
    return Choice("rounding", low, "- RM RP RZ")


def denormals(low: int) -> Choice:
    return Choice("denormals", low, "- FTZ FMZ")


def plus_one(low: int) -> Piece:
    """Both negation bits at once negate nothing and add one."""
    return Computed(lambda both: "PO" * (both == 3), Number("negations", low, 2))


def flag_test(low: int) -> Piece:
    """The condition-code operand of a control instruction."""
    field = Choice("test", low, FLAG_TESTS.replace(" T ", " - "))
    return Computed(lambda value: f"CC.{field.names[value]}" if field.names[value] else "", field)


def stored(operands: Pieces, **storages: Storage) -> Pieces:
    """The operands, with the named sources moved elsewhere."""
    return [
        piece.stored_in(storages[piece.slot])
        if isinstance(piece, Source) and piece.slot in storages
        else piece
        for piece in operands
    ]


def alu(
    mnemonic: str,
    opcode: int,
    immediate: Number,
    modifiers: Pieces,
    operands: Pieces,
    *matches: Match,
    swapped: bool = False,
    constant: Constant = CONSTANT,
) -> list[Encoding]:
    """The forms in which `b` is a register (this `opcode`), a constant or an immediate.

    `swapped` adds the form in which `c` is the constant and `b` takes its register field.
    """
    forms = {opcode: operands, opcode - 0x1000: stored(operands, b=constant)}
    if swapped:
        forms[opcode - 0x800] = stored(operands, b=Register("b", 39), c=constant)
    rows = [Encoding(mnemonic, code, modifiers, pieces, *matches) for code, pieces in forms.items()]
    code = _IMMEDIATE_OPCODES[opcode >> 8] << 8 | opcode & 0xFF
    pieces = stored(operands, b=immediate)
    return [*rows, Encoding(mnemonic, code, modifiers, pieces, *matches, ignored=[56])]
