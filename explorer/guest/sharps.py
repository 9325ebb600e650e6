"""GCN's resource descriptors, or sharps: V# for buffers, T# for images and S# for samplers."""

from collections.abc import Sequence
from typing import NamedTuple

from explorer.guest.formats import FORMATS

DATA_FORMATS: dict[int, tuple[int, ...]] = {
    1: (8,),
    2: (16,),
    3: (8, 8),
    4: (32,),
    5: (16, 16),
    6: (11, 11, 10),
    7: (10, 11, 11),
    8: (2, 10, 10, 10),
    9: (10, 10, 10, 2),
    10: (8, 8, 8, 8),
    11: (32, 32),
    12: (16, 16, 16, 16),
    13: (32, 32, 32),
    14: (32, 32, 32, 32),
}
"""The bits of each channel, x first and lowest. AMD's names list them the other way round."""
NUMBER_FORMATS = {
    0: "unorm",
    1: "snorm",
    2: "uscaled",
    3: "sscaled",
    4: "uint",
    5: "sint",
    6: "snorm_ogl",  # (2n + 1) / (2^bits - 1), which has no zero
    7: "float",
    9: "srgb",
}
SELECTS = "01??xyzw"
"""What a channel select gives, by its value."""
IMAGE_TYPES = dict(
    enumerate(("1d", "2d", "3d", "cube", "1d_array", "2d_array", "2d_ms", "2d_ms_array"), 8)
)
WRAP_MODES = (
    "repeat", "mirror", "clamp", "mirror_once", "clamp_half_border", "mirror_once_half_border",
    "border", "mirror_once_border",
)  # fmt: skip
FILTERS = ("nearest", "linear", "anisotropic_nearest", "anisotropic_linear")
MIP_FILTERS = ("none", "nearest", "linear", "reserved")


def format_name(data_format: int, number_format: int) -> str:
    """The name that state files use for a pair of formats; empty if they have none."""
    key = (DATA_FORMATS.get(data_format), NUMBER_FORMATS.get(number_format))
    return next((name for name, layout in FORMATS.items() if layout == key), "")


def _split(words: Sequence[int], widths: Sequence[int]) -> list[int]:
    """Cut words into fields from the lowest bit up. A negative width skips bits."""
    bits = sum(word << 32 * index for index, word in enumerate(words))
    fields = []
    for width in widths:
        if width > 0:
            fields.append(bits & (1 << width) - 1)
        bits >>= abs(width)
    return fields


def _join(fields: Sequence[int], widths: Sequence[int]) -> tuple[int, ...]:
    values, bits, low = iter(fields), 0, 0
    for width in widths:
        if width > 0:
            bits |= (next(values) & (1 << width) - 1) << low
        low += abs(width)
    return tuple(bits >> shift & 0xFFFFFFFF for shift in range(0, low, 32))


def _selects(packed: int) -> str:
    return "".join(SELECTS[packed >> shift & 7] for shift in (0, 3, 6, 9))


_IN_ORDER = 0xFAC
_BUFFER_WIDTHS = (48, 14, 1, 1, 32, 12, 3, 4, 2, 2, 1, -6, 2)
_IMAGE_WIDTHS = (38, -2, 12, 6, 4, -2, 14, 14, -4, 12, 4, 4, 5, -3, 4, 13, 14, -5, 13, 13, -70)
_SAMPLER_WIDTHS = (
    3,
    3,
    3,
    3,
    3,
    1,
    -11,
    1,
    1,
    2,
    -1,
    12,
    12,
    -8,
    14,
    -6,
    2,
    2,
    2,
    2,
    -4,
    12,
    -18,
    2,
)


class BufferSharp(NamedTuple):
    address: int = 0
    stride: int = 0
    cache_swizzle: int = 0
    swizzle: int = 0
    records: int = 0
    """Counts bytes if the stride is 0."""
    selects: int = _IN_ORDER
    number_format: int = 7
    data_format: int = 4
    element_size: int = 0
    """A swizzled element has 2 << this many bytes."""
    index_stride: int = 0
    """8 << this many records are interleaved."""
    add_lane: int = 0
    type: int = 0

    @classmethod
    def from_words(cls, words: Sequence[int]) -> "BufferSharp":
        return cls(*_split(words, _BUFFER_WIDTHS))

    @property
    def words(self) -> tuple[int, ...]:
        return _join(self, _BUFFER_WIDTHS)

    @property
    def size(self) -> int:
        return self.records * (self.stride or 1)

    @property
    def format(self) -> str:
        return format_name(self.data_format, self.number_format)

    @property
    def channels(self) -> str:
        return _selects(self.selects)

    @property
    def is_per_lane(self) -> bool:
        """Whether each lane sees memory of its own, as in scratch and the geometry rings."""
        return bool(self.swizzle and self.add_lane)

    def locate(self, index: int, offset: int, soffset: int, lane: int) -> tuple[int, bool]:
        """The distance of an access from `address`, and whether it is in range.

        This uses operators only, so arrays of 64-bit integers can stand for the arguments.
        """
        index = index + lane * self.add_lane
        if not self.swizzle:
            distance = index * self.stride + offset + soffset
            return distance, distance < self.size
        element, interleaved = 2 << self.element_size, 8 << self.index_stride
        row = index // interleaved * self.stride + offset // element * element
        distance = row * interleaved + index % interleaved * element + offset % element
        return distance + soffset, (index if self.stride else offset) < self.records


class ImageSharp(NamedTuple):
    address_256: int = 0
    min_lod: int = 0
    """Fixed point, with 8 bits of fraction."""
    data_format: int = 10
    number_format: int = 0
    last_x: int = 0
    last_y: int = 0
    selects: int = _IN_ORDER
    base_level: int = 0
    last_level: int = 0
    """In a multisampled image, the logarithm of the sample count."""
    tiling: int = 31
    type: int = 9
    last_z: int = 0
    last_pitch: int = 0
    base_layer: int = 0
    last_layer: int = 0

    @classmethod
    def from_words(cls, words: Sequence[int]) -> "ImageSharp":
        return cls(*_split(words, _IMAGE_WIDTHS))

    @property
    def words(self) -> tuple[int, ...]:
        return _join(self, _IMAGE_WIDTHS)

    @property
    def address(self) -> int:
        return self.address_256 << 8

    @property
    def dim(self) -> str:
        """A key of the IR's DIMENSIONS, or "unknown" if this is no T#."""
        dim = IMAGE_TYPES.get(self.type, "unknown")
        return "cube_array" if dim == "cube" and self.last_z else dim

    @property
    def size(self) -> tuple[int, int, int]:
        """Width, height, and depth or layers; a cube has six layers."""
        faces = 6 if self.dim.startswith("cube") else 1
        return self.last_x + 1, self.last_y + 1, (self.last_z + 1) * faces

    @property
    def format(self) -> str:
        return format_name(self.data_format, self.number_format)

    @property
    def channels(self) -> str:
        return _selects(self.selects)


class SamplerSharp(NamedTuple):
    """Levels of detail are fixed point with 8 bits of fraction, and the bias is signed."""

    wrap_x: int = 0
    wrap_y: int = 0
    wrap_z: int = 0
    anisotropy: int = 0
    """The logarithm of the greatest ratio."""
    compare: int = 0
    """In the order never, less, equal, less_equal, greater, not_equal, greater_equal, always."""
    unnormalized: int = 0
    truncate: int = 0
    no_cube_wrap: int = 0
    reduction: int = 0
    """0 blends texels, 1 takes their minimum and 2 their maximum."""
    min_lod: int = 0
    max_lod: int = 0xFFF
    lod_bias: int = 0
    mag_filter: int = 0
    min_filter: int = 0
    z_filter: int = 0
    mip_filter: int = 0
    border_index: int = 0
    border: int = 0
    """0 transparent black, 1 opaque black, 2 white, 3 from the table at `border_index`."""

    @classmethod
    def from_words(cls, words: Sequence[int]) -> "SamplerSharp":
        return cls(*_split(words, _SAMPLER_WIDTHS))

    @property
    def words(self) -> tuple[int, ...]:
        return _join(self, _SAMPLER_WIDTHS)
