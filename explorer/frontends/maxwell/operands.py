"""Operands that are made of several fields."""

from functools import cached_property, reduce
from operator import or_

from explorer.frontends.maxwell.fields import (
    RZ,
    Choice,
    Float,
    Number,
    Piece,
    Register,
    flag,
)


class Constant(Piece):
    """A word of a constant buffer."""

    bank = Number("bank", 34, 5)
    offset = Number("bank_offset", 20, 14, signed=True, scale=2)
    fields = (offset, bank)

    def __init__(self, gap: str = "") -> None:
        self.gap = gap

    def show(self, word: int) -> str:
        return f"c[{self.bank.show(word)}]{self.gap}[{self.offset.show(word)}]"


class HalfPair(Piece):
    """Two 16-bit float immediates."""

    def __init__(self, high: Float, low: Float) -> None:
        self.high = high
        self.low = low
        self.fields = (low, high)

    def show(self, word: int) -> str:
        return f"{self.high.show(word)}, {self.low.show(word)}"


Storage = Register | Constant | Number | HalfPair


class Source(Piece):
    """An ALU input: where it is stored, and the modifiers that act on it.

    Their fields are named after the slot: `neg_a`, `abs_b`, `inv_b`, `select_c`. Where negating
    two inputs at once means "plus one" (`.PO`), `partner` is the other input's negation bit.
    An immediate's modifiers follow it (`.NEG`) unless they are `prefixed` like a register's.
    """

    def __init__(
        self,
        slot: str,
        storage: Storage,
        *,
        neg: int | None = None,
        abs: int | None = None,
        inv: int | None = None,
        select: Piece | None = None,
        partner: int | None = None,
        prefixed: bool = False,
    ) -> None:
        self.slot = slot
        self.storage = storage
        self.prefixed = prefixed
        self.neg, self.abs, self.inv, self.select, self.partner = neg, abs, inv, select, partner
        bits = (("NEG", neg), ("ABS", abs), ("INV", inv))
        self.modifiers = (
            *(flag(text, bit, f"{text.lower()}_{slot}") for text, bit in bits if bit is not None),
            *(select.fields if select else ()),
        )
        self.fields = storage.fields + self.modifiers
        self.modifier_mask = sum(field.mask for field in self.modifiers)

    @cached_property
    def mask(self) -> int:
        """The bits that its text depends on. The sign of an immediate may lie anywhere."""
        if isinstance(self.storage, Number):
            return -1
        partner = 0 if self.partner is None else 1 << self.partner
        return reduce(or_, (field.mask for field in self.fields), partner)

    def stored_in(self, storage: Storage) -> "Source":
        other = Source.__new__(Source)
        vars(other).update(vars(self), storage=storage, fields=storage.fields + self.modifiers)
        return other

    def show(self, word: int, reuse: bool = False) -> str:
        def is_set(bit: int | None) -> bool:
            return bit is not None and bool(word >> bit & 1)

        negated = is_set(self.neg) and not is_set(self.partner)
        absolute, inverted = is_set(self.abs), is_set(self.inv)
        text = self.storage.show(word)
        select = self.select.show(word) if self.select else ""
        suffix = f".{select}" if select else ""
        if isinstance(self.storage, Number) and not self.prefixed:
            return text + ".NEG" * negated + ".ABS" * absolute + ".INV" * inverted + suffix
        negated &= text != "0x0"
        text += suffix
        if absolute:
            text = f"|{text}|"
        if reuse and isinstance(self.storage, Register):
            text += ".reuse"
        return "-" * negated + "~" * inverted + text


class Address(Piece):
    """Register `a` plus an offset, in brackets."""

    base = Register("a", 8)

    def __init__(self, offset: Number | None = None, space: str = "") -> None:
        self.offset = offset
        # With no base register an address is unsigned. Attribute addresses have ten bits.
        self.wrap = 1 << (10 if space else offset.width + offset.scale if offset else 0)
        self.space = space
        self.fields = (self.base, offset) if offset else (self.base,)

    def show(self, word: int) -> str:
        offset = self.offset.read(word) if self.offset else 0
        if self.base.read(word) == RZ:
            return f"{self.space}[{hex(offset % self.wrap) if offset % self.wrap else 'RZ'}]"
        return f"{self.space}[{self.base.show(word)}{f'+{offset:#x}' if offset else ''}]"


class IndexedConstant(Piece):
    """A constant-buffer address with a byte offset and, if `indexed`, register `a`.

    `zero` is how RZ with no offset is spelt.
    """

    bank = Number("bank", 36, 5)
    offset = Number("offset", 20, 16, signed=True)

    def __init__(self, indexed: bool, zero: str = "0x0") -> None:
        self.zero = zero
        self.indexed = indexed
        self.fields = (self.offset, self.bank, *[Address.base] * indexed)

    def show(self, word: int) -> str:
        offset = self.offset.read(word)
        inside = hex(offset) if offset else self.zero
        if self.indexed and Address.base.read(word) != RZ:
            inside = Address.base.show(word) + (f"+{inside}" if offset else "")
        return f"c[{self.bank.show(word)}][{inside}]"


class RelativeTarget(Number):
    """A code address, counted from the end of the instruction."""

    def __init__(self) -> None:
        super().__init__("target", 20, 24, signed=True)


def selector(slot: str, low: int, names: str) -> Choice:
    return Choice(f"select_{slot}", low, names)
