"""GCN's resource descriptors, or sharps: V# for buffers, T# for images and S# for samplers."""

from collections.abc import Sequence
from typing import NamedTuple

from explorer.guest.bit_layout import BitLayout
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
MIP_FILTERS = ("none", "nearest", "linear", "reserved")


def format_name(data_format: int, number_format: int) -> str:
    """The name that state files use for a pair of formats; empty if they have none."""
    key = (DATA_FORMATS.get(data_format), NUMBER_FORMATS.get(number_format))
    return next((name for name, layout in FORMATS.items() if layout == key), "")


def _selects(packed: int) -> str:
    return "".join(SELECTS[packed >> shift & 7] for shift in (0, 3, 6, 9))


_IN_ORDER = 0xFAC
# A row is one word, or the two that an address spans.
_BUFFER = BitLayout(
    "address:48 stride:14 cache_swizzle:1 swizzle:1",
    "records:32",
    "selects:12 number_format:3 data_format:4 element_size:2 index_stride:2 add_lane:1 -:6 type:2",
)
_IMAGE = BitLayout(
    "address_256:38 -:2 min_lod:12 data_format:6 number_format:4 -:2",
    "last_x:14 last_y:14 -:4",
    "selects:12 base_level:4 last_level:4 tiling:5 -:3 type:4",
    "last_z:13 last_pitch:14 -:5",
    "base_layer:13 last_layer:13 -:6",
    "-:32",
    "-:32",
)
_SAMPLER = BitLayout(
    "wrap_x:3 wrap_y:3 wrap_z:3 anisotropy:3 compare:3 unnormalized:1 -:11"
    " truncate:1 no_cube_wrap:1 reduction:2 -:1",
    "min_lod:12 max_lod:12 -:8",
    "lod_bias:14 -:6 mag_filter:2 min_filter:2 z_filter:2 mip_filter:2 -:4",
    "border_index:12 -:18 border:2",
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
        return cls(**_BUFFER.split(words))

    @property
    def words(self) -> tuple[int, ...]:
        return _BUFFER.join(self._asdict())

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
        return cls(**_IMAGE.split(words))

    @property
    def words(self) -> tuple[int, ...]:
        return _IMAGE.join(self._asdict())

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
        return cls(**_SAMPLER.split(words))

    @property
    def words(self) -> tuple[int, ...]:
        return _SAMPLER.join(self._asdict())
