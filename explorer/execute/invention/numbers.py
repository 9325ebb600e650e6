"""Seeded words and textures that suit a purpose."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from explorer.execute import texels
from explorer.execute.definedness import Tracked
from explorer.execute.invention.purposes import Kind
from explorer.guest.formats import FORMATS, Format
from explorer.guest.sharps import DATA_FORMATS, NUMBER_FORMATS, WRAP_MODES, ImageSharp, SamplerSharp
from explorer.guest.state import Texture
from explorer.ir.meaning.arrays import Array

_SIDE = 8
_LAYERS = {"3d": 4, "cube": 6, "cube_array": 12, "1d_array": 3, "2d_array": 3, "2d_ms_array": 3}
_BUFFER_TEXELS = 256
_SHARP_TYPES = {
    "1d": 8, "2d": 9, "3d": 10, "cube": 11, "cube_array": 11, "1d_array": 12, "2d_array": 13,
    "2d_ms": 14, "2d_ms_array": 15,
}  # fmt: skip


_EDGE_FLOATS = (0.0, -0.0, 1.0, np.inf, -np.inf, np.nan)
_EDGE_SHARE = 1 / 16
_LANDMARK_SHARE = 0.4


class Mood(NamedTuple):
    """How the seeds differ, other than by chance."""

    magnitudes: tuple[float, float]
    loop_counts: range
    indexes: int = 4
    tame: bool = False
    """Floats are positive, a bound lets most lanes through, and system values are the usual."""
    edges: bool = False
    """Some of the floats that differ between lanes are zeros, infinities and NaNs."""
    filter: str = "linear"
    wrap: str = "clamp"


_MOODS = (
    Mood((0.125, 1.5), range(1, 6), tame=True),
    Mood((0.05, 1.0), range(6), wrap="repeat"),
    Mood((0.05, 4.0), range(6), edges=True, filter="nearest"),
    Mood((0.5, 24.0), range(4, 11), indexes=8, tame=True),
    Mood((0.001, 0.125), range(1, 17), indexes=16, wrap="repeat"),
    Mood((0.05, 200.0), range(3), edges=True),
)


class Numbers:
    """`landmarks` are the integers that the program compares with."""

    def __init__(self, seed: int, landmarks: Sequence[int] = ()) -> None:
        self.random = np.random.default_rng(seed)
        self.mood = _MOODS[seed % len(_MOODS)]
        self._landmarks = np.array(landmarks or [0])

    def floats(self, count: int) -> Array:
        signs = 1 if self.mood.tame else self.random.choice((-1, 1, 1), count)
        return signs * self.random.uniform(*self.mood.magnitudes, count)

    def _with_edges(self, count: int) -> Array:
        floats = self.floats(count)
        if not self.mood.edges or count == 1:
            return floats
        edges = self.random.choice(_EDGE_FLOATS, count)
        return np.where(self.random.random(count) < _EDGE_SHARE, edges, floats)

    def words(self, kind: Kind, count: int) -> Array:
        """For the kinds that are plain numbers; the others get zeros."""
        whole, laps = self.random.integers, self.mood.loop_counts
        makers: dict[Kind, Callable[[], Array]] = {
            Kind.FLOAT: lambda: self._with_edges(count).astype("f4").view("u4"),
            Kind.BITS: lambda: whole(0, 1 << 32, count),
            Kind.HALVES: lambda: self.floats(2 * count).astype("f2").view("u4"),
            Kind.DOUBLE_HIGH: lambda: self.floats(count).view("u8") >> 32,
            Kind.COMPARED: lambda: self._compared(count),
            Kind.SHIFT: lambda: whole(1, 16, count),
            Kind.INDEX: lambda: whole(0, self.mood.indexes, count),
            Kind.LOOP_COUNT: lambda: whole(laps.start, laps.stop, count),
        }
        return (makers[kind]() if kind in makers else np.zeros(count)).astype(np.uint32)

    def _compared(self, count: int) -> Array:
        if count == 1 and self.mood.tame:
            return self.random.integers(40, 120, 1)
        limits = self.random.choice((3, 8, 128, 1 << 32), count)
        marks = self.random.choice(self._landmarks, count)
        chance = self.random.random(count)
        return np.where(chance < _LANDMARK_SHARE, marks, self.random.integers(0, limits))

    def texture(self, dim: str, format: str, written: bool) -> Texture:
        """It has no data yet."""
        height = 1 if dim.startswith(("1d", "buffer")) else _SIDE
        size = _BUFFER_TEXELS if dim == "buffer" else _SIDE, height, _LAYERS.get(dim, 1)
        return Texture(
            type=dim,
            format=format,
            size=size,
            levels=1 if written or dim == "buffer" or "_ms" in dim else 3,
            filter="nearest" if FORMATS[format].is_integer else self.mood.filter,
            wrap=self.mood.wrap,
            samples=4 if "_ms" in dim else 1,
        )

    def filled(self, texture: Texture) -> Texture:
        format = FORMATS[texture.format]
        count = texture.byte_size // format.size
        channels = [Tracked(self._channel(format, count)) for _ in format.widths]
        return texture._replace(data=texels.encode(channels, format).value.tobytes())

    def _channel(self, format: Format, count: int) -> Array:
        if format.is_integer:
            return self.words(Kind.COMPARED, count).view(np.float32)
        return self.floats(count).astype(np.float32)

    def sampler(self) -> SamplerSharp:
        linear, wrap = int(self.mood.filter == "linear"), WRAP_MODES.index(self.mood.wrap)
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
