"""Converts between the bytes of a texel and the four words that a shader sees."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeAlias

import numpy as np

from explorer.execute.definedness import Tracked, spread
from explorer.ir.meaning.arrays import Array, bits_of
from explorer.ir.meaning.conversions import from_small_float, low_half, to_small_float
from explorer.ir.types import F32

Layout: TypeAlias = tuple[Sequence[int], str]
"""The bits of each channel, and the kind of number in them."""
Conversion: TypeAlias = Callable[[Array, int], Array]


def is_integer(layout: Layout) -> bool:
    return layout[1] in ("uint", "sint")


def size_of(layout: Layout) -> int:
    return sum(layout[0]) // 8


def raw_layout(bits: int) -> Layout:
    return (32,) * (bits // 32) or (bits,), "uint"


def decode(rows: Tracked, layout: Layout, channels: str = "xyzw") -> Tracked:
    """`channels` picks each result from x, y, z, w, 0 and 1. Missing ones read (0, 0, 0, 1)."""
    widths, numeric = layout
    zero = np.zeros(len(rows.value), np.uint32)
    one = zero + (1 if is_integer(layout) else F32.encode(1.0))
    words = {"w": one, "1": one}
    for name, field, width in zip("xyzw", _split(rows.value, widths), widths, strict=False):
        number = _READERS[_kind(numeric, name)](field, width)
        words[name] = bits_of(number.astype(np.float32) if number.dtype.kind == "f" else number)
    value = np.stack([words.get(name, zero) for name in channels]).view(np.float32)
    if rows.shadow is None:
        return Tracked(value)
    fields = dict(zip("xyzw", _split(rows.shadow, widths), strict=False))
    return Tracked(
        value, spread(np.stack([fields.get(n, zero) for n in channels]) != 0, zero.dtype)
    )


def encode(words: Sequence[Tracked], layout: Layout) -> Tracked:
    """Words beyond the layout's channels are ignored."""
    widths, numeric = layout
    fields = [
        _WRITERS[_kind(numeric, name)](word.value, width)
        for name, word, width in zip("xyzw", words, widths, strict=False)
    ]
    if all(word.shadow is None for word in words[: len(widths)]):
        return Tracked(_join(fields, widths))
    shadows = [spread(word.undefined_bits != 0, word.value.dtype) for word in words]
    return Tracked(_join(fields, widths), _join(shadows, widths))


def _kind(numeric: str, channel: str) -> str:
    return "unorm" if (numeric, channel) == ("srgb", "w") else numeric


def _split(rows: Array, widths: Sequence[int]) -> list[Array]:
    padded = np.zeros((len(rows), 16), np.uint8)
    padded[:, : rows.shape[1]] = rows
    words = padded.view(np.uint32)
    starts = accumulate(widths, initial=0)
    return [
        words[:, start // 32] >> start % 32 & _most(width)
        for width, start in zip(widths, starts, strict=False)
    ]


def _join(fields: Sequence[Array], widths: Sequence[int]) -> Array:
    words = np.zeros((len(fields[0]), 4), np.uint32)
    for width, field, start in zip(widths, fields, accumulate(widths, initial=0), strict=False):
        words[:, start // 32] |= (field.astype(np.int64) & _most(width)).astype("u4") << start % 32
    return words.view(np.uint8)[:, : sum(widths) // 8]


def _most(width: int) -> int:
    return (1 << width) - 1


def _signed(field: Array, width: int) -> Array:
    return (field << 32 - width).view(np.int32) >> 32 - width


def _read_float(field: Array, width: int) -> Array:
    if width == 32:
        return field
    return low_half(field) if width == 16 else from_small_float(field, min(width, 15))


def _write_float(word: Array, width: int) -> Array:
    if width == 32:
        return bits_of(word)
    return bits_of(word.astype("f2")) if width == 16 else to_small_float(word, min(width, 15))


def _from_srgb(field: Array, width: int) -> Array:
    encoded = field / _most(width)
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def _to_srgb(word: Array, width: int) -> Array:
    linear = _clamped(word, 0, 1)
    encoded = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return _nearest(encoded * _most(width))


def _clamped(word: Array, least: int, most: int) -> Array:
    clamped: Array = np.clip(np.nan_to_num(word.astype(np.float64)), least, most)
    return clamped


def _nearest(number: Array) -> Array:
    whole: Array = np.rint(number)
    return whole


_READERS: dict[str, Conversion] = {
    "unorm": lambda field, width: field / _most(width),
    "snorm": lambda field, width: np.maximum(_signed(field, width) / _most(width - 1), -1),
    "snorm_ogl": lambda field, width: (2.0 * _signed(field, width) + 1) / _most(width),
    "uscaled": lambda field, _: field * 1.0,
    "sscaled": lambda field, width: _signed(field, width) * 1.0,
    "uint": lambda field, _: field,
    "sint": _signed,
    "float": _read_float,
    "srgb": _from_srgb,
}
_WRITERS: dict[str, Conversion] = {
    "unorm": lambda word, width: _nearest(_clamped(word, 0, 1) * _most(width)),
    "snorm": lambda word, width: _nearest(_clamped(word, -1, 1) * _most(width - 1)),
    "snorm_ogl": lambda word, width: _nearest((_clamped(word, -1, 1) * _most(width) - 1) / 2),
    "uscaled": lambda word, width: _clamped(word, 0, _most(width)),
    "sscaled": lambda word, width: _clamped(word, ~_most(width - 1), _most(width - 1)),
    "uint": lambda word, width: np.minimum(bits_of(word), _most(width)),
    "sint": lambda word, width: np.clip(word.view("i4"), ~_most(width - 1), _most(width - 1)),
    "float": _write_float,
    "srgb": _to_srgb,
}
