"""A SPIR-V module's instructions, and what its declarations say about ids."""

import struct
import sys
from array import array
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from explorer.ir.types import BOOL, F32X4, IMAGE, SAMPLER, U32, U32X4, VOID, Type
from explorer.loaders.binary import Malformed, check_count, check_size, cut_short, piece
from explorer.loaders.imported.modelled import FLOAT, SIGNED, UNSIGNED
from explorer.loaders.imported.spirv_names import OPCODES
from explorer.loaders.limits import LARGEST_TEXT, MOST_INSTRUCTIONS

_BYTE_ORDERS = {b"\x03\x02\x23\x07": "little", b"\x07\x23\x02\x03": "big"}
_HEADER_WORDS = 5
_NO_VALUE = ("TypePointer", "Name", "MemberName", "Decorate", "MemberDecorate")
_PLAIN_TYPES = {
    "TypeVoid": VOID,
    "TypeBool": BOOL,
    "TypePointer": U32,
    "TypeImage": IMAGE,
    "TypeSampledImage": IMAGE,
    "TypeSampler": SAMPLER,
}


class Instruction(NamedTuple):
    offset: int
    name: str
    words: tuple[int, ...]

    def word(self, index: int) -> int:
        if index >= len(self.words):
            raise Malformed(f"damaged: the {self.name} at byte {self.offset} lacks an operand")
        return self.words[index]

    def string(self, start: int) -> str:
        words = self.words[start:]
        return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode(errors="replace")


class Module:
    def __init__(self, data: bytes) -> None:
        self.instructions = list(_instructions(data))
        self.names: dict[int, str] = {}
        """Debug names, and the names of extended instruction sets."""
        self.decorations: dict[tuple[int, int], tuple[int, ...]] = {}
        self.declarations: dict[int, Instruction] = {}
        """Of types."""
        self.constants: dict[int, int] = {}
        """The bits of each scalar constant; for a specialisation constant, its default."""
        self.value_types: dict[int, int] = {}
        self._with_result: set[int] = set()
        for each in self.instructions:
            self._note(each)

    def has_result(self, each: Instruction) -> bool:
        return each.offset in self._with_result

    def _note(self, each: Instruction) -> None:
        # Starting with a type is what marks a result, also in opcodes that we do not know.
        if each.words and each.words[0] in self.declarations and each.name not in _NO_VALUE:
            self.value_types[each.word(1)] = each.words[0]
            self._with_result.add(each.offset)
        if each.name in ("Name", "ExtInstImport"):
            self.names[each.word(0)] = each.string(1)
        elif each.name == "Decorate":
            self.decorations[each.word(0), each.word(1)] = each.words[2:]
        elif each.name.startswith("Type"):
            self.declarations[each.word(0)] = each
        elif each.name in ("Constant", "SpecConstant"):
            high = each.words[3] if len(each.words) > 3 else 0
            self.constants[each.word(1)] = high << 32 | each.word(2)

    def declaration(self, id: int) -> Instruction:
        if id not in self.declarations:
            raise Malformed(f"damaged: %{id} is used as a type and is not one")
        return self.declarations[id]

    def decoration(self, id: int, number: int) -> int | None:
        return next(iter(self.decorations.get((id, number), ())), None)

    def scalar_type(self, id: int) -> Type | None:
        """None for the types that have no exact counterpart here."""
        declared = self.declaration(id)
        if declared.name == "TypeInt":
            return (SIGNED if declared.word(2) else UNSIGNED).get(declared.word(1))
        if declared.name == "TypeFloat":
            return FLOAT.get(declared.word(1))
        return BOOL if declared.name == "TypeBool" else None

    def scalar_of(self, value: int) -> Type | None:
        return self.scalar_type(self.value_types[value]) if value in self.value_types else None

    def nearest_type(self, id: int) -> Type:
        """A pointer and a narrow integer are a word, and any composite four words."""
        declared = self.declaration(id)
        if type := self.scalar_type(id) or _PLAIN_TYPES.get(declared.name):
            return type
        if declared.name == "TypeVector":
            return F32X4 if self.declaration(declared.word(1)).name == "TypeFloat" else U32X4
        return {"TypeInt": U32, "TypeMatrix": F32X4}.get(declared.name, U32X4)


def _instructions(data: bytes) -> Iterator[Instruction]:
    check_size(len(data), LARGEST_TEXT, "the module")
    order = _BYTE_ORDERS.get(data[:4])
    if order is None:
        raise Malformed("does not start with the magic number of SPIR-V")
    piece(data, 0, 4 * _HEADER_WORDS, "the SPIR-V header")
    words = array("I", piece(data, 0, len(data) + -len(data) % 4, "an instruction"))
    if order != sys.byteorder:
        words.byteswap()
    for start, end in pairwise(_boundaries(words)):
        opcode = words[start] & 0xFFFF
        name = OPCODES.get(opcode) or f"Op{opcode}"
        yield Instruction(4 * start, name, tuple(words[start + 1 : end]))


def _boundaries(words: Sequence[int]) -> list[int]:
    at, starts = _HEADER_WORDS, [_HEADER_WORDS]
    while at < len(words) and len(starts) <= MOST_INSTRUCTIONS + 1:
        if not (length := words[at] >> 16):
            raise Malformed(f"damaged: the instruction at byte {4 * at} has no length")
        starts.append(at := at + length)
    check_count(len(starts) - 1, MOST_INSTRUCTIONS, "instructions")
    if at > len(words):
        raise cut_short("an instruction", 4 * at, 4 * len(words))
    return starts
