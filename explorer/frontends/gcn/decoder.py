"""Machine words to instructions. Nothing here makes text."""

from functools import lru_cache
from struct import Struct

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.encodings import BY_SELECTOR, SELECTOR_SHIFT, Encoding
from explorer.frontends.gcn.opcodes import BY_NUMBER, Opcode

LITERAL = 255
"""The operand code that stands for the word after the instruction."""

_read_word = Struct("<I").unpack_from
_LITERAL_FIELDS = {
    encodings.SOP2: ("ssrc0", "ssrc1"),
    encodings.SOPC: ("ssrc0", "ssrc1"),
    encodings.SOP1: ("ssrc0",),
    encodings.VOP2: ("src0",),
    encodings.VOP1: ("src0",),
    encodings.VOPC: ("src0",),
}
_TRUNCATED = Opcode("truncated", encodings.UNKNOWN, 0, "", "")
_UNKNOWN = Opcode("unknown", encodings.UNKNOWN, 0, "", "")


class Instruction:
    """One decoded instruction; `instruction["vdst"]` reads a field of its encoding."""

    __slots__ = ("address", "bits", "encoding", "opcode", "operands", "size")

    def __init__(
        self, address: int, size: int, bits: int, encoding: Encoding, opcode: Opcode
    ) -> None:
        self.address = address
        self.size = size
        self.bits = bits
        """All its words, the first lowest."""
        self.encoding = encoding
        self.opcode = opcode
        self.operands: tuple[tuple[int, ...], tuple[int, ...]] | None = None
        """Where `alu_operands` keeps its answer."""

    def __getitem__(self, field: str) -> int:
        low, mask = self.encoding.fields[field]
        return self.bits >> low & mask

    def flag(self, field: str) -> int:
        """A field that only some encodings have; 0 where this one lacks it."""
        return self[field] if field in self.encoding.fields else 0

    @property
    def known(self) -> bool:
        return self.opcode.encoding is not encodings.UNKNOWN

    @property
    def literal(self) -> int | None:
        return self.bits >> 32 if self.size > self.encoding.size else None

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def raw(self) -> bytes:
        return self.bits.to_bytes(self.size, "little")

    @property
    def signed_immediate(self) -> int:
        return (self["simm16"] ^ 0x8000) - 0x8000

    @property
    def constant_offset(self) -> int:
        """In bytes, of a scalar load that has one. The encoding counts words."""
        return 4 * (self["offset"] if self["imm"] else self.bits >> 32) & 0xFFFFFFFF

    @property
    def joined_offset(self) -> int:
        """Of a DS instruction with one address, whose two offset fields make one number."""
        return self["offset1"] << 8 | self["offset0"]

    @property
    def branch_target(self) -> int:
        return self.end + 4 * self.signed_immediate


def decode(code: bytes, offset: int, base: int = 0) -> Instruction:
    """The instruction at `offset`, addressed as if `code` began at `base`.

    An unknown opcode in a known encoding keeps that encoding's length, so decoding stays in step.
    """
    if offset + 4 > len(code):
        return _truncated(code, offset, base)
    (word,) = _read_word(code, offset)
    encoding, opcode, size = _classify(word)
    if size == 4:
        return Instruction(base + offset, 4, word, encoding, opcode)
    if offset + 8 > len(code):
        return _truncated(code, offset, base)
    (second,) = _read_word(code, offset + 4)
    return Instruction(base + offset, 8, word | second << 32, encoding, opcode)


@lru_cache(maxsize=1 << 14)
def _classify(word: int) -> tuple[Encoding, Opcode, int]:
    encoding = BY_SELECTOR[word >> SELECTOR_SHIFT]
    if encoding is encodings.UNKNOWN:
        return encoding, _UNKNOWN, 4
    low, mask = encoding.fields.get("op", (0, 0))
    number = word >> low & mask
    opcode = BY_NUMBER[encoding].get(number) or _unknown_opcode(encoding, number)
    if encoding is encodings.VOP3 and len(opcode.results) == 2:
        encoding = encodings.VOP3B
    return encoding, opcode, 8 if _has_literal(word, encoding, opcode) else encoding.size


def _has_literal(word: int, encoding: Encoding, opcode: Opcode) -> bool:
    for field in _LITERAL_FIELDS.get(encoding, ()):
        low, mask = encoding.fields[field]
        if word >> low & mask == LITERAL:
            return True
    if encoding is encodings.SMRD:
        return word & 0x1FF == LITERAL
    return "k" in opcode.sources


def _unknown_opcode(encoding: Encoding, number: int) -> Opcode:
    return _UNKNOWN._replace(name=f"unknown_{encoding.name.lower()}_{number}", number=number)


def _truncated(code: bytes, offset: int, base: int) -> Instruction:
    rest = code[offset:]
    bits = int.from_bytes(rest, "little")
    return Instruction(base + offset, len(rest), bits, encodings.UNKNOWN, _TRUNCATED)
