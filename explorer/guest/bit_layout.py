"""Named bit fields, written as AMD's manuals list them."""

from collections.abc import Mapping, Sequence


class BitLayout:
    """Fields as `name:width` from the lowest bit up; `-` marks the bits that nothing reads."""

    def __init__(self, *rows: str) -> None:
        self.fields: dict[str, tuple[int, int]] = {}
        """Name to lowest bit and mask."""
        self._bits = 0
        for entry in " ".join(rows).split():
            name, width = entry.split(":")
            if name != "-":
                self.fields[name] = self._bits, (1 << int(width)) - 1
            self._bits += int(width)

    def split(self, words: Sequence[int]) -> dict[str, int]:
        bits = sum(word << 32 * index for index, word in enumerate(words))
        return {name: bits >> low & mask for name, (low, mask) in self.fields.items()}

    def join(self, values: Mapping[str, int]) -> tuple[int, ...]:
        bits = sum((values[name] & mask) << low for name, (low, mask) in self.fields.items())
        return tuple(bits >> shift & 0xFFFFFFFF for shift in range(0, self._bits, 32))
