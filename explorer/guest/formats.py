"""Texel formats, by the names that state files and descriptor rows use."""

from typing import Literal, NamedTuple, TypeAlias

Numeric: TypeAlias = Literal["unorm", "snorm", "uint", "sint", "float", "srgb"]


class Format(NamedTuple):
    """`widths` are the bits of each channel, red lowest. Floats under 16 bits have no sign."""

    widths: tuple[int, ...]
    numeric: Numeric

    @property
    def size(self) -> int:
        return sum(self.widths) // 8

    @property
    def is_integer(self) -> bool:
        return self.numeric in ("uint", "sint")


_SUFFIXES: dict[Numeric, tuple[str, tuple[int, ...]]] = {
    "unorm": ("", (8, 16)),
    "snorm": ("_snorm", (8, 16)),
    "uint": ("ui", (8, 16, 32)),
    "sint": ("i", (8, 16, 32)),
    "float": ("f", (16, 32)),
}

FORMATS: dict[str, Format] = {
    **{
        f"{'rgba'[:channels]}{width}{suffix}": Format((width,) * channels, numeric)
        for numeric, (suffix, widths) in _SUFFIXES.items()
        for width in widths
        for channels in (1, 2, 3, 4)
    },
    "rgba8_srgb": Format((8, 8, 8, 8), "srgb"),
    "rgb10a2": Format((10, 10, 10, 2), "unorm"),
    "rgb10a2ui": Format((10, 10, 10, 2), "uint"),
    "r11g11b10f": Format((11, 11, 10), "float"),
    "d16": Format((16,), "unorm"),
    "d32f": Format((32,), "float"),
}
