"""Loads, stores, atomics and cache control."""

from explorer.frontends.maxwell.encoding import Encoding, Match
from explorer.frontends.maxwell.fields import (
    PT,
    RZ,
    Choice,
    Computed,
    InvertedPredicate,
    Number,
    Optional,
    Piece,
    Predicate,
    flag,
    register_text,
)
from explorer.frontends.maxwell.operands import Address, IndexedConstant
from explorer.frontends.maxwell.table.common import RB, RC, RD

SIZES = "U8 S8 U16 S16 (32) 64 128"
LOAD_CACHING = "- CG CI CV"
STORE_CACHING = "- CG CS WT"
REDUCTIONS = "ADD MIN MAX INC DEC AND OR XOR"
ATOMIC_TYPES = "(U32) S32 U64 F32.FTZ.RN F16x2.FTZ.RN S64"

SIZE = Choice("size", 48, SIZES)
GLOBAL_LOAD = (
    flag("E", 45),
    Choice("cache", 46, LOAD_CACHING),
    Choice("size", 48, f"{SIZES} U.128"),
)
ADDRESS_24 = Address(Number("offset", 20, 24, signed=True))
ADDRESS_32 = Address(Number("offset", 20, 32, signed=True))
ATOMIC_ADDRESS = Address(Number("offset", 28, 20, signed=True))
SHARED_ATOMIC_ADDRESS = Address(Number("offset", 30, 22, signed=True, scale=2))
IS_SHARED = Optional(Predicate("space", 58), PT)
FAULT = InvertedPredicate("fault", 41)
E = flag("E", 48)
ATOMIC_TYPE = Choice("type", 49, ATOMIC_TYPES)
ATOMIC_OPERATIONS = f"{REDUCTIONS} EXCH ? SAFEADD"
CACHE_OPERATION = Choice("operation", 0, "QRY1 PF1 PF1.5 PF2 WB IV IVALL RS WBALL RSLB")
CACHE = Choice("cache", 4, "- U C I CRS")
LOCAL_CACHE = Choice("cache", 4, "- CRS ? ?")
TEXTURE_CACHE_OPERATION = Choice("operation", 0, "IVALL IVTH ? ?")


def swap_operands(wide: int, zero: int) -> list[Piece | str]:
    """The compared and the new value are in consecutive registers, unless one of them is zero."""

    def text(first: int, is_wide: int, zeroed: int) -> str:
        second = min(first + 1 + is_wide, RZ)
        registers = ((first, second), (first, RZ), (RZ, first), (RZ, RZ))[zeroed]
        return ", ".join(map(register_text, registers))

    return [Computed(text, RB, flag("64", wide, "wide"), Choice("zero", zero, "- NEW COMPARED"))]


GLOBAL_SWAP = (E, "CAS", flag("64", 49, "wide"))
SHARED_SWAP = (RD, SHARED_ATOMIC_ADDRESS, *swap_operands(52, 28))

# fmt: off
ROWS = [
    Encoding("LDC", 0xEF90,
             [Choice("size", 48, "U8 S8 U16 S16 (32) 64"), Choice("mode", 44, "- IL IS ISL")],
             [RD, IndexedConstant(indexed=True)]),
    Encoding("LDG", 0xEED0, GLOBAL_LOAD, [RD, ADDRESS_24]),
    Encoding("LDG", 0xEEC8, GLOBAL_LOAD,
             [FAULT, RD, Address(Number("offset", 20, 20, signed=True))]),
    Encoding("STG", 0xEED8, [flag("E", 45), Choice("cache", 46, STORE_CACHING), SIZE],
             [ADDRESS_24, RD]),
    Encoding("LDL", 0xEF40, [Choice("cache", 44, "- LU CI CV"), SIZE], [RD, ADDRESS_24]),
    Encoding("STL", 0xEF50, [Choice("cache", 44, STORE_CACHING), SIZE], [ADDRESS_24, RD]),
    Encoding("LDS", 0xEF48, [SIZE], [RD, ADDRESS_24], Match(44, 1, 0)),
    Encoding("LDS", 0xEF48, ["U", Choice("size", 48, SIZES.replace("(32)", "32"))],
             [RD, ADDRESS_24], Match(44, 1, 1)),
    Encoding("STS", 0xEF58, [SIZE], [ADDRESS_24, RD]),
    Encoding("LD", 0x8000,
             [flag("E", 52), Choice("cache", 56, LOAD_CACHING),
              Choice("size", 53, f"{SIZES} U.128")],
             [RD, ADDRESS_32, IS_SHARED]),
    Encoding("ST", 0xA000,
             [flag("E", 52), Choice("cache", 56, STORE_CACHING), Choice("size", 53, SIZES)],
             [ADDRESS_32, RD, IS_SHARED]),

    Encoding("ATOM", 0xED00, [E, Choice("operation", 52, ATOMIC_OPERATIONS), ATOMIC_TYPE],
             [RD, ATOMIC_ADDRESS, RB]),
    Encoding("ATOM", 0xEEF0, GLOBAL_SWAP, [RD, ATOMIC_ADDRESS, *swap_operands(49, 50)]),
    Encoding("ATOM", 0xEE60, [E, Choice("operation", 44, ATOMIC_OPERATIONS), ATOMIC_TYPE],
             [FAULT, RD, Address(), RB]),
    Encoding("ATOM", 0xEE70, GLOBAL_SWAP, [FAULT, RD, Address(), *swap_operands(49, 50)]),
    Encoding("RED", 0xEBF8,
             [E, Choice("operation", 23, REDUCTIONS), Choice("type", 20, ATOMIC_TYPES)],
             [ATOMIC_ADDRESS, RD]),
    Encoding("ATOMS", 0xEC00,
             [Choice("operation", 52, f"{REDUCTIONS} EXCH"),
              Choice("type", 28, "(U32) S32 U64 S64")],
             [RD, SHARED_ATOMIC_ADDRESS, RB]),
    Encoding("ATOMS", 0xEE40, ["CAS", flag("64", 52, "wide")], SHARED_SWAP),
    Encoding("ATOMS", 0xEE00, ["CAST", flag("SPIN", 53), flag("64", 52, "wide")], SHARED_SWAP),

    Encoding("MEMBAR", 0xEF98,
             [Choice("scope", 8, "CTA GL SYS VC"),
              Choice("invalidate", 0, "- IVALLD IVALLT IVALLTD")]),
    Encoding("CCTL", 0xEF60, [flag("E", 52), CACHE, CACHE_OPERATION], [], Match(0, 4, 6),
             ignored=[51]),
    Encoding("CCTL", 0xEF60, [flag("E", 52), CACHE, CACHE_OPERATION],
             [Address(Number("offset", 22, 30, signed=True, scale=2))]),
    *(Encoding("CCTLL", 0xEF80, [LOCAL_CACHE, CACHE_OPERATION], [], Match(0, 4, whole))
      for whole in (6, 8)),
    Encoding("CCTLL", 0xEF80, [LOCAL_CACHE, CACHE_OPERATION],
             [Address(Number("offset", 22, 22, signed=True, scale=2))]),
    Encoding("CCTLT", 0xEBF0, [TEXTURE_CACHE_OPERATION], [], Match(0, 2, 0)),
    Encoding("CCTLT", 0xEBF0, [TEXTURE_CACHE_OPERATION], [Number("slot", 36, 13)]),
    Encoding("CCTLT", 0xEBE8, [TEXTURE_CACHE_OPERATION], [RC]),
]
# fmt: on
