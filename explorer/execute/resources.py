"""Finds the buffer, texture or sampler that a handle, a sharp or a descriptor row leads to."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from explorer.execute.storage import Storage
from explorer.execute.world import World
from explorer.guest.expressions import words_of
from explorer.guest.resolve import address_of, handle_of
from explorer.guest.sharps import MIP_FILTERS, WRAP_MODES, BufferSharp, ImageSharp, SamplerSharp
from explorer.guest.state import Texture
from explorer.guest.state_file import COMPARISONS
from explorer.ir.descriptors import CbufSource, Descriptor

_BORDERS = ((0, 0, 0, 0), (0, 0, 0, 1), (1, 1, 1, 1), (0, 0, 0, 0))
_REDUCTIONS = ("blend", "min", "max", "blend")
_LOD_UNIT = 256


class Window(NamedTuple):
    """Memory from an address on. Accesses beyond a `size` are clipped."""

    address: int
    size: int | None = None
    writable: bool = True
    sharp: BufferSharp | None = None
    """What gives the format and the record layout of an access that asks for them."""


class Sampler(NamedTuple):
    mag_linear: bool = False
    min_linear: bool = False
    mip: str = "nearest"
    wrap: tuple[str, ...] = ("clamp",) * 3
    compare: str = "less_equal"
    min_lod: float = 0.0
    max_lod: float = 16.0
    bias: float = 0.0
    normalized: bool = True
    border: tuple[int, ...] = _BORDERS[0]
    reduction: str = "blend"


class Picture(NamedTuple):
    """Some levels and layers of a texture, with its channels in some order."""

    texture: Texture
    storage: Storage
    dim: str
    levels: range
    layers: range
    channels: str = "xyzw"
    writable: bool = True

    @property
    def own_sampler(self) -> Sampler:
        texture, linear = self.texture, self.texture.filter == "linear"
        return Sampler(
            linear, linear, "nearest", (texture.wrap,) * 3, texture.compare or "less_equal"
        )


Resource: TypeAlias = BufferSharp | Window | Storage | Picture | Sampler


def picture_of_handle(world: World, handle: int | None) -> Picture | None:
    texture = None if handle is None else world.state.texture_for(handle)
    return texture and _whole(world, texture)


def picture_of_sharp(world: World, words: Sequence[int]) -> Picture | None:
    sharp = ImageSharp.from_words(words)
    texture = next((each for each in world.state.textures if each.address == sharp.address), None)
    if texture is None or sharp.dim == "unknown":
        return None
    picture = _whole(world, texture)._replace(dim=sharp.dim, channels=sharp.channels)
    if "_ms" not in sharp.dim:
        picture = picture._replace(levels=picture.levels[sharp.base_level : sharp.last_level + 1])
    if sharp.dim.endswith("_array"):
        picture = picture._replace(layers=picture.layers[sharp.base_layer : sharp.last_layer + 1])
    elif sharp.dim != "3d":
        picture = picture._replace(layers=picture.layers[sharp.base_layer :])
    return picture if picture.levels and picture.layers else None


def _whole(world: World, texture: Texture) -> Picture:
    storage, layers = world.storage_of(texture), range(texture.size[2])
    return Picture(texture, storage, texture.type, range(texture.levels), layers)


def sampler_of_sharp(words: Sequence[int]) -> Sampler:
    sharp = SamplerSharp.from_words(words)
    return Sampler(
        mag_linear=bool(sharp.mag_filter & 1),
        min_linear=bool(sharp.min_filter & 1),
        mip=MIP_FILTERS[sharp.mip_filter],
        wrap=tuple(WRAP_MODES[mode] for mode in (sharp.wrap_x, sharp.wrap_y, sharp.wrap_z)),
        compare=COMPARISONS[sharp.compare],
        min_lod=sharp.min_lod / _LOD_UNIT,
        max_lod=sharp.max_lod / _LOD_UNIT,
        bias=((sharp.lod_bias ^ 0x2000) - 0x2000) / _LOD_UNIT,
        normalized=not sharp.unnormalized,
        border=_BORDERS[sharp.border],
        reduction=_REDUCTIONS[sharp.reduction],
    )


def resource_of_row(world: World, row: Descriptor, entry: int) -> Resource | None:
    """Only the row is consulted, so a wrong table gives a wrong result."""
    if row.kind in ("flat_buffer", "page_table", "fault_buffer"):
        return world.translator_buffers.get(row.kind)
    if row.source is None or entry >= row.count:
        return None
    if isinstance(row.source, CbufSource):
        found = _maxwell_resource(world, row, row.source, entry)
    else:
        words = words_of(row.source, world.state, entry)
        found = None if words is None else _gcn_resource(world, row, words)
    return found._replace(writable=row.written) if isinstance(found, Window | Picture) else found


def _maxwell_resource(
    world: World, row: Descriptor, source: CbufSource, entry: int
) -> Resource | None:
    if row.kind == "constant_buffer":
        return world.constants.get(source.primary.cbuf + entry, Storage(0, b""))
    if row.kind == "storage_buffer":
        address = address_of(source, world.state, entry)
        return None if address is None else Window(address - address % row.alignment)
    return picture_of_handle(world, handle_of(source, world.state, entry))


def _gcn_resource(world: World, row: Descriptor, words: Sequence[int]) -> Resource | None:
    if row.kind == "sampler":
        return sampler_of_sharp(words)
    if row.kind in ("texture", "image"):
        return picture_of_sharp(world, words)
    sharp = BufferSharp.from_words(words)
    return Window(sharp.address - sharp.address % row.alignment, sharp.size, sharp=sharp)
