"""Texture sampling and queries, and surface (image) access."""

from explorer.frontends.maxwell.encoding import Encoding, Match, Pieces
from explorer.frontends.maxwell.fields import (
    PT,
    RZ,
    Choice,
    InvertedPredicate,
    Number,
    Optional,
    Piece,
    Predicate,
    Register,
    flag,
)
from explorer.frontends.maxwell.operands import Address
from explorer.frontends.maxwell.table.common import RA, RB, RD
from explorer.frontends.maxwell.table.memory import (
    ATOMIC_TYPES,
    LOAD_CACHING,
    REDUCTIONS,
    SIZES,
    STORE_CACHING,
)

SLOT = Number("slot", 36, 13)
SHAPE = Choice("shape", 28, "1D ARRAY_1D 2D ARRAY_2D 3D ARRAY_3D CUBE ARRAY_CUBE")
MASK = Number("mask", 31, 4)
FAULT = Optional(Predicate("fault", 51), PT)
OPTIONAL_B = Optional(RB, RZ)
DC, NDV, NODEP = flag("DC", 50), flag("NDV", 35), flag("NODEP", 49)
LEVELS = "- LZ LB LL ? ? LBA LLA"
COMPONENTS = "R G B A"
OFFSETS = "- AOFFI PTP"
BOUND = (FAULT, RD, RA, OPTIONAL_B, SLOT, SHAPE, MASK)
BINDLESS = (FAULT, RD, RA, OPTIONAL_B, "0x0", SHAPE, MASK)
FETCH = (Choice("level", 55, "LZ LL"), flag("AOFFI", 35), flag("MS", 50), flag("CL", 54), NODEP)
GRADIENT = (flag("LC", 50), flag("AOFFI", 35), NODEP)
NAMED_QUERIES = {
    1: "TEX_HEADER_DIMENSION",
    2: "TEX_HEADER_TEXTURE_TYPE",
    5: "TEX_HEADER_SAMPLER_POS",
    16: "TEX_SAMPLER_FILTER",
    18: "TEX_SAMPLER_LOD",
    20: "TEX_SAMPLER_WRAP",
    22: "TEX_SAMPLER_BORDER_COLOR",
}
QUERY = Choice(
    "query",
    22,
    " ".join(NAMED_QUERIES.get(n, "?" if n % 2 or n < 6 else str(n // 2)) for n in range(64)),
)

# The short forms name a second destination, and fold shape and modifiers into one field.
RD2 = Register("d2", 28)
HALF = Choice("half", 59, "F16 -")
SHORT_SAMPLES = (
    "LZ 1D", "2D", "LZ 2D", "LL 2D", "DC 2D", "LL DC 2D", "LZ DC 2D", "ARRAY_2D", "LZ ARRAY_2D",
    "LZ DC ARRAY_2D", "3D", "LZ 3D", "CUBE", "LL CUBE",
)  # fmt: skip
SHORT_FETCHES = {
    0: "LZ 1D", 1: "LL 1D", 2: "LZ 2D", 4: "LZ AOFFI 2D", 5: "LL 2D", 6: "LZ MS 2D", 7: "LZ 3D",
    8: "LZ ARRAY_2D", 12: "LL AOFFI 2D",
}  # fmt: skip
FEW_COMPONENTS = Choice("components", 50, "R G B A RG RA GA BA")
MANY_COMPONENTS = Choice("components", 50, "RGB RGA RBA GBA RGBA")


def short(mnemonic: str, opcode: int, form: int, description: str) -> list[Encoding]:
    *modifiers, shape = description.split()
    pieces: Pieces = [HALF, *modifiers, NODEP]
    operands: Pieces = [RD2, RD, RA, OPTIONAL_B, SLOT, shape]
    code = opcode | form << 5
    return [
        Encoding(mnemonic, code, pieces, [*operands, FEW_COMPONENTS], Match(28, 8, RZ)),
        Encoding(mnemonic, code, pieces, [*operands, MANY_COMPONENTS]),
    ]


SURFACE_SHAPE = Choice("shape", 33, "1D 1D_BUFFER 1D_ARRAY 2D 2D_ARRAY 3D")
CLAMP = Choice("clamp", 49, "IGN (NEAR) TRAP")
CHANNELS = Choice("components", 20, "? R G RG B RB GB RGB A RA GA RGA BA RBA GBA (RGBA)")
SURFACE_SIZE = Choice("size", 20, SIZES)
SURFACE_TYPES = f"{ATOMIC_TYPES} SD32 SD64"
BYTES = flag("BA", 23)
HANDLE = Register("handle", 39)
COORDINATES = Address()
SURFACE_FAULT = Optional(InvertedPredicate("fault", 30), PT)
LOAD_CACHE, STORE_CACHE = Choice("cache", 24, LOAD_CACHING), Choice("cache", 24, STORE_CACHING)
REDUCTION = Choice("operation", 24, REDUCTIONS)
ATOMIC_OPERATION = Choice("operation", 29, f"{REDUCTIONS} EXCH")


def surface(mnemonic: str, opcode: int, modifiers: Pieces, operands: Pieces) -> list[Encoding]:
    """The forms with the handle in a register (this `opcode`) and in a constant."""
    return [
        Encoding(mnemonic, opcode, [*modifiers, CLAMP], [*operands, HANDLE]),
        Encoding(mnemonic, opcode | 8, [*modifiers, CLAMP], [*operands, SLOT]),
    ]


def surface_atomic(
    opcode: int, operation: Piece | str, first: Pieces, handle: Piece, *, formatted: bool = False
) -> Encoding:
    kind = Choice("type", 51 if handle is SLOT else 36, SURFACE_TYPES)
    modifiers: Pieces = ["D", flag("BA", 28), SURFACE_SHAPE, operation, kind, CLAMP]
    if formatted:
        modifiers = ["P", SURFACE_SHAPE, operation, CLAMP]
    return Encoding("SUATOM", opcode, modifiers, [*first, RD, COORDINATES, RB, handle])


# fmt: off
ROWS = [
    Encoding("TEX", 0xC000,
             [Choice("level", 55, LEVELS), flag("LC", 58), flag("AOFFI", 54), DC, NDV, NODEP],
             BOUND),
    Encoding("TEX", 0xDE80,
             ["B", Choice("level", 37, LEVELS), flag("LC", 40), flag("AOFFI", 36), DC, NDV, NODEP],
             BINDLESS),
    Encoding("TLD", 0xDC00, FETCH, BOUND),
    Encoding("TLD", 0xDD00, ["B", *FETCH], BINDLESS),
    Encoding("TLD4", 0xC800,
             [Choice("component", 56, COMPONENTS), Choice("offsets", 54, OFFSETS), DC, NDV, NODEP],
             BOUND),
    Encoding("TLD4", 0xDEC0,
             [Choice("component", 38, COMPONENTS), "B", Choice("offsets", 36, OFFSETS), DC, NDV,
              NODEP],
             BINDLESS, Match(40, 1, 0)),
    Encoding("TXD", 0xDE00, GRADIENT, [FAULT, RD, RA, RB, SLOT, SHAPE, MASK]),
    Encoding("TXD", 0xDE40, ["B", *GRADIENT], [FAULT, RD, RA, RB, "0x0", SHAPE, MASK]),
    Encoding("TMML", 0xDF58, ["LOD", NDV, NODEP], [RD, RA, SLOT, SHAPE, MASK]),
    Encoding("TMML", 0xDF60, ["B", "LOD", NDV, NODEP], [RD, RA, OPTIONAL_B, "0x0", SHAPE, MASK]),
    Encoding("TXQ", 0xDF48, [NODEP], [RD, RA, QUERY, SLOT, MASK]),
    Encoding("TXQ", 0xDF50, ["B", NODEP], [RD, RA, QUERY, "0x0", MASK]),
    Encoding("TXA", 0xDF40, [NDV, NODEP], [RD, RA, SLOT, MASK]),
    *(row for form in enumerate(SHORT_SAMPLES) for row in short("TEXS", 0xD000, *form)),
    *(row for form in SHORT_FETCHES.items() for row in short("TLDS", 0xD200, *form)),
    Encoding("TLD4S", 0xDF00,
             [flag("F16", 55, "half"), Choice("component", 52, COMPONENTS), flag("AOFFI", 51), DC,
              NODEP],
             [RD2, RD, RA, RB, SLOT]),

    *surface("SULD", 0xEB00, ["P", SURFACE_SHAPE, LOAD_CACHE, CHANNELS],
             [SURFACE_FAULT, RD, COORDINATES]),
    *surface("SULD", 0xEB10, ["D", BYTES, SURFACE_SHAPE, LOAD_CACHE, SURFACE_SIZE],
             [SURFACE_FAULT, RD, COORDINATES]),
    *surface("SUST", 0xEB20, ["P", SURFACE_SHAPE, STORE_CACHE, CHANNELS], [COORDINATES, RD]),
    *surface("SUST", 0xEB30, ["D", BYTES, SURFACE_SHAPE, STORE_CACHE, SURFACE_SIZE],
             [COORDINATES, RD]),
    *surface("SURED", 0xEB40, ["P", SURFACE_SHAPE, REDUCTION], [COORDINATES, RD]),
    *surface("SURED", 0xEB50,
             ["D", BYTES, SURFACE_SHAPE, REDUCTION, Choice("type", 20, SURFACE_TYPES)],
             [COORDINATES, RD]),
    surface_atomic(0xEA00, ATOMIC_OPERATION, [], SLOT),
    surface_atomic(0xEA70, ATOMIC_OPERATION, [], HANDLE),
    surface_atomic(0xEB80, ATOMIC_OPERATION, [InvertedPredicate("fault", 51)], HANDLE),
    surface_atomic(0xEA80, "CAS", [SURFACE_FAULT], SLOT),
    surface_atomic(0xEA60, ATOMIC_OPERATION, [], HANDLE, formatted=True),
    surface_atomic(0xEA68, ATOMIC_OPERATION, [], SLOT, formatted=True),
    surface_atomic(0xEAC0, "CAS", [SURFACE_FAULT], HANDLE, formatted=True),
    surface_atomic(0xEAC8, "CAS", [SURFACE_FAULT], SLOT, formatted=True),
    surface_atomic(0xEAD0, "CAS", [SURFACE_FAULT], HANDLE),
]
# fmt: on
