"""Named runs of bits in an instruction word, and how the simple ones print."""

import struct
from collections.abc import Callable
from functools import cached_property

RZ = 255
PT = 7


class Piece:
    """Part of an instruction's text, with the fields it is made from."""

    fields: tuple["Bits", ...] = ()

    def show(self, word: int) -> str:
        """The text for `word`; empty where nvdisasm leaves the piece out."""
        return ""


class Bits(Piece):
    """An unsigned field. `high` is the (position, width) of more significant bits kept apart."""

    def __init__(self, name: str, low: int, width: int, high: tuple[int, int] = (0, 0)) -> None:
        self.name = name
        self.low = low
        self.width = width
        self.high = high
        self._low_mask = (1 << width) - 1
        self._high_mask = ((1 << high[1]) - 1) << high[0]
        self.mask = self._low_mask << low | self._high_mask
        self.fields = (self,)
        self.is_plain = not high[1]
        """Whether the value is the bits as they stand, which callers may then read themselves."""

    def read(self, word: int) -> int:
        if self._high_mask:
            high = (word & self._high_mask) >> self.high[0]
            return word >> self.low & self._low_mask | high << self.width
        return word >> self.low & self._low_mask

    def place(self, value: int) -> int:
        """The word in which this field holds `value` and all else is clear."""
        high = value >> self.width << self.high[0] & self._high_mask
        return (value & self._low_mask) << self.low | high

    def meaning(self, word: int) -> str:
        return self.show(word)


class Choice(Bits):
    """A modifier that picks one of `names`, which are separated by spaces.

    `-` is no modifier, `(NAME)` a default that is not printed, and `?` a reserved value, as are
    those past the end.
    """

    def __init__(self, name: str, low: int, names: str, high: tuple[int, int] = (0, 0)) -> None:
        self._spellings = names.split()
        super().__init__(name, low, (len(self._spellings) - 1).bit_length() - high[1], high)
        self._spellings += "?" * ((1 << self.width + high[1]) - len(self._spellings))

    @cached_property
    def names(self) -> tuple[str | None, ...]:
        return tuple(None if text == "?" else text.strip("()-") for text in self._spellings)

    @cached_property
    def neutral(self) -> int | None:
        """The value that changes nothing, so that a lifter need not look at it."""
        return self._spellings.index("-") if "-" in self._spellings else None

    def show(self, word: int) -> str:
        value = self.read(word)
        text = self._spellings[value]
        if text == "?":
            return f"INVALID{value}"
        return "" if text[0] in "-(" else text

    def meaning(self, word: int) -> str:
        name = self.names[self.read(word)]
        return "reserved" if name is None else name


def flag(text: str, bit: int, name: str = "") -> Choice:
    return Choice(name or text.lower(), bit, f"- {text}")


class Number(Bits):
    """An integer that is stored without its `scale` lowest bits."""

    def __init__(
        self,
        name: str,
        low: int,
        width: int,
        high: tuple[int, int] = (0, 0),
        *,
        signed: bool = False,
        scale: int = 0,
    ) -> None:
        super().__init__(name, low, width, high)
        self._sign = 1 << width + high[1] - 1 if signed else 0
        self.scale = scale
        self.is_plain &= not (signed or scale)

    def read(self, word: int) -> int:
        return (Bits.read(self, word) ^ self._sign) - self._sign << self.scale

    def place(self, value: int) -> int:
        return super().place(value >> self.scale)

    def show(self, word: int) -> str:
        return hex(self.read(word))


class Signable(Number):
    """An immediate that is printed with a sign if the type bit at `signed_bit` is set."""

    def __init__(self, name: str, low: int, width: int, signed_bit: int) -> None:
        super().__init__(name, low, width)
        self.signed_bit = signed_bit

    def show(self, word: int) -> str:
        sign = (word >> self.signed_bit & 1) << self.width - 1
        return hex((self.read(word) ^ sign) - sign)


def float_text(bits: int, code: str) -> str:
    """nvdisasm's spelling of the float with these bits; `code` is its `struct` format."""
    size = struct.calcsize(code)
    (value,) = struct.unpack("<" + code, bits.to_bytes(size, "little"))
    sign = "-" if bits >> size * 8 - 1 else "+"
    if value != value:
        signalling = code == "d" and not bits >> 51 & 1
        return sign + ("SNAN " if signalling else "QNAN ")
    if abs(value) == float("inf"):
        return sign + "INF "
    if value == 0:
        return "-0.0 " if sign == "-" else "0"
    return f"{value:.20e}" if abs(value) >= 1e9 else f"{value:.20g}"


class Float(Number):
    """The top bits of a float. It reads as all of the float's bits."""

    def __init__(
        self, name: str, low: int, width: int, code: str, high: tuple[int, int] = (0, 0)
    ) -> None:
        super().__init__(name, low, width, high, scale=struct.calcsize(code) * 8 - width - high[1])
        self.code = code

    def show(self, word: int) -> str:
        return float_text(self.read(word), self.code)


class Register(Bits):
    def __init__(self, name: str, low: int) -> None:
        super().__init__(name, low, 8)

    def show(self, word: int) -> str:
        return register_text(self.read(word))


def register_text(index: int) -> str:
    return "RZ" if index == RZ else f"R{index}"


class Predicate(Bits):
    """A predicate register. In the four-bit form the top bit negates it."""

    def __init__(self, name: str, low: int, width: int = 3) -> None:
        super().__init__(name, low, width)

    def show(self, word: int) -> str:
        value = self.read(word)
        return "!" * (value >> 3) + ("PT" if value & 7 == PT else f"P{value & 7}")


class InvertedPredicate(Predicate):
    """A predicate added to an older encoding, stored inverted so that clear bits mean PT."""

    def __init__(self, name: str, low: int) -> None:
        super().__init__(name, low)
        self.is_plain = False

    def read(self, word: int) -> int:
        return super().read(word) ^ PT

    def place(self, value: int) -> int:
        return super().place(value ^ PT)


class Optional(Piece):
    """An operand that is not printed while it holds `default`."""

    def __init__(self, field: Bits, default: int) -> None:
        self.field = field
        self.default = default
        self.fields = (field,)

    def show(self, word: int) -> str:
        return "" if self.field.read(word) == self.default else self.field.show(word)


class Computed(Piece):
    """Text that depends on several fields; `text` receives their values."""

    def __init__(self, text: Callable[..., str], *fields: Bits) -> None:
        self.text = text
        self.fields = fields

    def show(self, word: int) -> str:
        return self.text(*(field.read(word) for field in self.fields))


class Joined(Piece):
    def __init__(self, separator: str, *pieces: Piece) -> None:
        self.separator = separator
        self.pieces = pieces
        self.fields = tuple(field for piece in pieces for field in piece.fields)

    def show(self, word: int) -> str:
        return self.separator.join(filter(None, (piece.show(word) for piece in self.pieces)))


class Pair(Piece):
    """Two type modifiers that are printed together, or not at all if they are the `usual` two."""

    def __init__(self, first: Choice, second: Choice, usual: str) -> None:
        self.fields = (first, second)
        self.usual = usual

    def show(self, word: int) -> str:
        text = ".".join(field.show(word) for field in self.fields)
        return "" if text == self.usual else text
