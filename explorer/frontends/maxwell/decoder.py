"""Instruction words to instructions. Text is made only when it is asked for."""

from collections.abc import Sequence
from functools import cache, lru_cache

from explorer.frontends.listing import Field
from explorer.frontends.maxwell.encoding import GUARD, OPCODE_SHIFT, Encoding
from explorer.frontends.maxwell.fields import PT, Choice, Piece
from explorer.frontends.maxwell.operands import RelativeTarget, Source
from explorer.frontends.maxwell.table import ENCODINGS, PHASED, reuse_ports

UNKNOWN = Encoding("UNKNOWN", 0, guarded=False)
GROUP_SIZE = 32
"""A scheduling word and the three instructions that it describes."""
SCHEDULE_WIDTH = 21
REUSE_SHIFT = 17
PHASE = Choice("phase", REUSE_SHIFT, "- T P ?")


@cache
def _candidates(opcode: int) -> list[Encoding]:
    word = opcode << OPCODE_SHIFT
    return [row for row in ENCODINGS if not ((word ^ row.bits) & row.mask) >> OPCODE_SHIFT]


@lru_cache(maxsize=1 << 14)
def encoding_of(word: int) -> Encoding:
    for row in _candidates(word >> OPCODE_SHIFT):
        if word & row.mask == row.bits:
            return row
    return UNKNOWN


@lru_cache(maxsize=1 << 14)
def _source_text(source: Source, bits: int, reuse: int) -> str:
    return source.show(bits, bool(reuse))


class Instruction:
    """A decoded word. It remembers which fields were read, so none is passed over unnoticed."""

    __slots__ = ("_fields", "_read", "address", "encoding", "guard", "mnemonic", "schedule", "word")

    def __init__(self, word: int, address: int = 8, schedule: int = 0) -> None:
        self.word = word
        self.address = address
        self.schedule = schedule
        self.encoding = encoding = encoding_of(word)
        self.mnemonic = encoding.mnemonic
        self.guard = word >> 16 & 15 if encoding.guarded else PT
        self._fields = encoding.fields
        self._read = 0

    def __repr__(self) -> str:
        return f"<{self.address:#x}: {self.text}>"

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def __getitem__(self, name: str) -> int:
        """A field's value; 0 if this form of the instruction does not have the field."""
        field = self._fields.get(name)
        if field is None:
            return 0
        mask = field.mask
        self._read |= mask
        return (self.word & mask) >> field.low if field.is_plain else field.read(self.word)

    def get(self, name: str, absent: int) -> int:
        return self[name] if name in self._fields else absent

    def accept(self, *names: str) -> None:
        """Count modifiers as honoured, where every value of them means the same in the IR."""
        for name in self._fields.keys() & names:
            self._read |= self._fields[name].mask

    def choice(self, name: str) -> str:
        """The name of a modifier's value; empty for none."""
        field = self.encoding.choices.get(name)
        if field is None:
            return ""
        self._read |= field.mask
        return field.names[field.read(self.word)] or ""

    def is_form(self, modifier: str) -> bool:
        """Whether `modifier` is part of the opcode, as `CAS` is of `ATOM.CAS`."""
        return modifier in self.encoding.modifiers

    def reserved_modifiers(self) -> list[str]:
        choices = self.encoding.choices_with_reserved_values
        if not choices:
            return []
        return [choice.name for choice in choices if choice.names[choice.read(self.word)] is None]

    def unread_modifiers(self) -> list[Choice]:
        """The modifiers that have an effect and that nothing has looked at."""
        mask, neutral, never_neutral = self.encoding.modifier_bits
        unread = ((self.word ^ neutral) & mask | never_neutral) & ~self._read
        if not unread:
            return []
        return [choice for choice in self.encoding.choices.values() if choice.mask & unread]

    @property
    def text(self) -> str:
        encoding = self.encoding
        if encoding is UNKNOWN:
            return f".word {self.word:#018x}"
        guard = "" if self.guard == PT else f"@{GUARD.show(self.word)} "
        word = self.word
        modifiers = [
            each if isinstance(each, str) else each.show(word) for each in encoding.modifiers
        ]
        if self.mnemonic in PHASED:
            modifiers.append(PHASE.show(self.schedule))
        name = ".".join([self.mnemonic, *filter(None, modifiers)])
        operands = ", ".join(filter(None, map(self._show, encoding.operands)))
        gap = "" if name.endswith("QRY1") else " "  # as nvdisasm has it
        return f"{guard}{name}{gap}{operands}".rstrip()

    def _show(self, piece: Piece | str) -> str:
        if type(piece) is Source:
            reuse = self.schedule >> REUSE_SHIFT
            port = reuse_ports(self.mnemonic, self.word).find(piece.slot) if reuse else -1
            return _source_text(piece, self.word & piece.mask, port >= 0 and reuse >> port & 1)
        if isinstance(piece, str):
            return piece
        if isinstance(piece, RelativeTarget):
            return hex(self.address + 8 + piece.read(self.word))
        return piece.show(self.word)

    def bit_fields(self) -> list[Field]:
        """The word's named fields from the lowest bit up; a field in two runs gives two."""
        runs = []
        taken = 0
        for field in self._fields.values():
            taken |= field.mask
            is_target = isinstance(field, RelativeTarget)
            meaning = self._show(field) if is_target else field.meaning(self.word)
            runs += [(field.name, *run, meaning.strip()) for run in _runs(field.mask)]
        opcode = (-1 << OPCODE_SHIFT if self.encoding is UNKNOWN else self.encoding.mask) & ~taken
        runs += [("opcode", *run, self.mnemonic) for run in _runs(opcode)]
        return [
            Field(name, low, width, self.word >> low & (1 << width) - 1, meaning)
            for name, low, width, meaning in sorted(runs, key=lambda run: run[1])
        ]


def _runs(mask: int) -> list[tuple[int, int]]:
    """The position and width of each run of set bits in a word."""
    starts = [bit for bit in range(64) if (mask & ~(mask << 1)) >> bit & 1]
    ends = [bit for bit in range(64) if bit == 63 or not mask >> bit + 1 & 1 if mask >> bit & 1]
    return [(start, end + 1 - start) for start, end in zip(starts, ends, strict=True)]


def decode_at(words: Sequence[int], address: int) -> Instruction:
    index = address >> 3
    schedule = words[index & ~3] >> ((index & 3) - 1) * SCHEDULE_WIDTH
    return Instruction(words[index], address, schedule & (1 << SCHEDULE_WIDTH) - 1)
