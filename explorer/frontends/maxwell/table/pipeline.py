"""Attributes, interpolation and primitive output."""

from explorer.frontends.maxwell.encoding import Encoding, Match
from explorer.frontends.maxwell.fields import (
    PT,
    RZ,
    Choice,
    Computed,
    Number,
    Optional,
    Predicate,
    flag,
)
from explorer.frontends.maxwell.operands import Address, Source
from explorer.frontends.maxwell.table.common import CONSTANT, INT20, RA, RB, RC, RD, A, B


def attribute_sum(base: int, offset: int) -> str:
    if base == RZ:
        return hex(offset & 0x3FF) if offset & 0x3FF else ""
    return f"R{base}, {offset:#x}" if offset else f"R{base}"


ATTRIBUTE_SUM = Computed(attribute_sum, RA, Number("offset", 20, 11, signed=True))
OUTPUT = flag("O", 32, "output")
PATCH = flag("P", 31, "patch")
WORDS = Choice("words", 47, "- 64 96 128")
PHYSICAL = Computed(lambda base, patch: "PHYS" * (base != RZ and not patch), RA, PATCH)
ATTRIBUTE = Address(Number("offset", 20, 10), "a")
PATCH_ATTRIBUTE = Address(Number("offset", 20, 11, signed=True), "a")
VERTEX = Optional(RC, RZ)
INTERPOLATION = (
    Choice("mode", 54, "PASS (MULTIPLY) CONSTANT SC"),
    Choice("location", 52, "- CENTROID OFFSET"),
    flag("SAT", 51),
)
CONDITION = Predicate("source", 47, 4)
FIXED_ATTRIBUTE = Computed(lambda offset: f"a[{offset:#x}]", Number("offset", 28, 10))
OUT = Choice("action", 39, "? EMIT CUT EMIT_THEN_CUT")
PIXEL_QUERY = Choice("query", 31, "(COUNT) COVMASK COVERED OFFSET CENTROID_OFFSET MY_INDEX")
BUFFER_ENTRY = (
    OUTPUT,
    Choice("base", 33, "(MAP) PATCH PRIM ATTR"),
    flag("SKEW", 31),
    Choice("size", 47, "(U8) U16 32"),
)

# fmt: off
ROWS = [
    Encoding("ALD", 0xEFD8, [OUTPUT, PATCH, WORDS], [RD, PATCH_ATTRIBUTE, VERTEX], Match(31, 1, 1)),
    Encoding("ALD", 0xEFD8, [OUTPUT, PHYSICAL, WORDS], [RD, ATTRIBUTE, VERTEX]),
    Encoding("AST", 0xEFF0, [PATCH, WORDS], [PATCH_ATTRIBUTE, RD, VERTEX], Match(31, 1, 1)),
    Encoding("AST", 0xEFF0, [PHYSICAL, WORDS], [ATTRIBUTE, RD, VERTEX]),
    Encoding("AL2P", 0xEFA0, [OUTPUT, WORDS],
             [Optional(Predicate("p", 44), PT), RD, ATTRIBUTE_SUM]),
    Encoding("IPA", 0xE000, ["IDX", *INTERPOLATION],
             [RD, Address(space="a"), RB, VERTEX, CONDITION],
             Match(38, 1, 1)),
    Encoding("IPA", 0xE000, INTERPOLATION,
             [RD, FIXED_ATTRIBUTE, RB, VERTEX, Optional(CONDITION, PT)]),
    Encoding("ISBERD", 0xEFD0, BUFFER_ENTRY, [RD, Address()]),
    Encoding("OUT", 0xFBE0, [OUT], [RD, A, B]),
    Encoding("OUT", 0xEBE0, [OUT], [RD, A, Source("b", CONSTANT)]),
    Encoding("OUT", 0xF6E0, [OUT], [RD, A, Source("b", INT20)]),
    Encoding("PIXLD", 0xEFE8, [PIXEL_QUERY],
             [RD, Optional(Predicate("p", 45), PT), Address(Number("offset", 20, 8, signed=True))]),
]
# fmt: on
