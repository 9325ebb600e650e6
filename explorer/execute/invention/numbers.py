"""Seeded words and textures that suit a purpose."""

from collections.abc import Callable

import numpy as np

from explorer.execute import texels
from explorer.execute.definedness import Tracked
from explorer.execute.invention.purposes import Kind
from explorer.guest.formats import FORMATS
from explorer.guest.sharps import DATA_FORMATS, NUMBER_FORMATS, ImageSharp, SamplerSharp
from explorer.guest.state import Texture
from explorer.ir.meaning.arrays import Array

_SIDE = 8
_LAYERS = {"3d": 4, "cube": 6, "cube_array": 12, "1d_array": 3, "2d_array": 3, "2d_ms_array": 3}
_BUFFER_TEXELS = 256
_SHARP_TYPES = {
    "1d": 8, "2d": 9, "3d": 10, "cube": 11, "cube_array": 11, "1d_array": 12, "2d_array": 13,
    "2d_ms": 14, "2d_ms_array": 15,
}  # fmt: skip


class Numbers:
    """Every third seed is tame: its floats are positive, and a bound lets most lanes through."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self._mood = seed % 3

    def floats(self, count: int) -> Array:
        if self._mood == 0:
            return self.random.uniform(0.125, 1.5, count)
        signs = self.random.choice((-1, 1, 1), count)
        return signs * self.random.uniform(0.05, (1.0, 4.0)[self._mood - 1], count)

    def words(self, kind: Kind, count: int) -> Array:
        """For the kinds that are plain numbers; the others get zeros."""
        whole = self.random.integers
        makers: dict[Kind, Callable[[], Array]] = {
            Kind.FLOAT: lambda: self.floats(count).astype("f4").view("u4"),
            Kind.BITS: lambda: whole(0, 1 << 32, count),
            Kind.HALVES: lambda: self.floats(2 * count).astype("f2").view("u4"),
            Kind.DOUBLE_HIGH: lambda: self.floats(count).view("u8") >> 32,
            Kind.COMPARED: lambda: self._compared(count),
            Kind.INDEX: lambda: whole(0, 4, count),
            Kind.LOOP_COUNT: lambda: whole(self._mood == 0, 6, count),
        }
        return (makers[kind]() if kind in makers else np.zeros(count)).astype(np.uint32)

    def _compared(self, count: int) -> Array:
        if count == 1 and self._mood == 0:
            return self.random.integers(40, 120, 1)
        limits = self.random.choice((3, 8, 128, 1 << 32), count)
        return self.random.integers(0, limits)

    def texture(self, dim: str, format: str, written: bool) -> Texture:
        """It has no data yet."""
        height = 1 if dim.startswith(("1d", "buffer")) else _SIDE
        size = _BUFFER_TEXELS if dim == "buffer" else _SIDE, height, _LAYERS.get(dim, 1)
        return Texture(
            type=dim,
            format=format,
            size=size,
            levels=1 if written or dim == "buffer" or "_ms" in dim else 3,
            filter="nearest" if FORMATS[format].is_integer or self._mood == 2 else "linear",
            wrap="repeat" if self._mood == 1 else "clamp",
            samples=4 if "_ms" in dim else 1,
        )

    def filled(self, texture: Texture) -> Texture:
        format = FORMATS[texture.format]
        count = texture.byte_size // format.size
        kind = Kind.COMPARED if format.is_integer else Kind.FLOAT
        channels = [Tracked(self.words(kind, count).view(np.float32)) for _ in format.widths]
        return texture._replace(data=texels.encode(channels, format).value.tobytes())

    def sampler(self) -> SamplerSharp:
        linear, wrap = int(self._mood != 2), 0 if self._mood == 1 else 2
        return SamplerSharp(
            wrap, wrap, wrap, compare=3, mag_filter=linear, min_filter=linear, mip_filter=1
        )


def image_sharp(texture: Texture) -> ImageSharp:
    widths, numeric = FORMATS[texture.format]
    width, height, layers = texture.size
    return ImageSharp(
        address_256=(texture.address or 0) >> 8,
        data_format=next((key for key, each in DATA_FORMATS.items() if each == widths), 0),
        number_format=next(key for key, each in NUMBER_FORMATS.items() if each == numeric),
        last_x=width - 1,
        last_y=height - 1,
        last_level=max(texture.levels, texture.samples.bit_length()) - 1,
        type=_SHARP_TYPES.get(texture.type, 0),
        last_z=layers // (6 if texture.type.startswith("cube") else 1) - 1,
        last_pitch=width - 1,
        last_layer=layers - 1,
    )
