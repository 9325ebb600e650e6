"""Fills a shader's bindings from a state, by way of the descriptor table alone."""

import struct
from collections.abc import Mapping, Sequence
from math import prod

from explorer.backends.host.bindings import USER_DATA_WORDS, Binding
from explorer.execute.host.job import DriverError, Image, Range, StorageUse, TextureUse
from explorer.execute.host.memory import HostMemory
from explorer.execute.resources import Picture, Resource, Sampler, Window, resource_of_row
from explorer.execute.storage import Storage
from explorer.execute.world import World
from explorer.guest.formats import FORMATS
from explorer.guest.state import Texture
from explorer.ir.diagnostics import Diagnostic

_BY_SIZE = {1: "r8ui", 2: "r16ui", 4: "r32ui", 8: "rg32ui", 16: "rgba32ui"}
_AS_COLOUR = {"d32f": "r32f", "d16": "r16"}
_AS_DEPTH = {"d32f": "d32f", "r32f": "d32f", "d16": "d16", "r16": "d16"}
_FACES = 6


class Resources:
    """What the state lacks is bound as zeros."""

    def __init__(
        self,
        world: World,
        bindings: Sequence[Binding],
        alignment: int,
        supplied: Mapping[int, bytes],
    ) -> None:
        self._world = world
        self.memory = HostMemory(world.state.memory, alignment)
        self.ranges: list[Range] = []
        self.textures: list[TextureUse] = []
        self.images: list[Image] = []
        self.image_uses: list[StorageUse] = []
        self.diagnostics: list[Diagnostic] = []
        self._homes: dict[tuple[Texture, int, int, str], int] = {}
        """The storage image of each texture's bytes from an offset on."""
        for binding in bindings:
            if "_ms" in binding.dim:
                raise DriverError(
                    f"{binding.name} is multisampled, and cannot be filled from memory"
                )
            if binding.kind == "texture":
                self.textures.append(self._texture(binding))
            elif binding.kind == "image":
                self.image_uses.append(
                    StorageUse(binding.number, self._image(binding), binding.format)
                )
            elif binding.row is not None and binding.row in supplied:
                size = binding.size if binding.kind == "uniform" else 0
                self.ranges.append(self.memory.own(binding.number, supplied[binding.row], size))
            else:
                self.ranges.append(self._buffer(binding))

    def textures_after(self, images: Sequence[bytes]) -> tuple[Texture, ...]:
        contents = {each: bytearray(_content(each)) for each in self._world.state.textures}
        for (texture, start, size, _), index in self._homes.items():
            if images[index] != self.images[index].levels[0]:
                contents[texture][start : start + size] = images[index]
        return tuple(
            each._replace(data=bytes(contents[each])) for each in self._world.state.textures
        )

    def _find(self, row: int | None, entry: int) -> Resource | None:
        descriptors = self._world.program.descriptors
        return None if row is None else resource_of_row(self._world, descriptors[row], entry)

    def _buffer(self, binding: Binding) -> Range:
        if binding.content == "guest_memory":
            return self.memory.whole(binding.number)
        found = self._find(binding.row, binding.entry) if binding.content == "row" else None
        if isinstance(found, Window) and binding.kind == "storage":
            return self.memory.window(binding.number, found.address, found.size)
        size = binding.size if binding.kind == "uniform" else 0
        return self.memory.own(
            binding.number, self._content(binding, found).ljust(binding.size, b"\0"), size
        )

    def _content(self, binding: Binding, found: Resource | None) -> bytes:
        state = self._world.state
        match binding.content:
            case "constants":
                return state.constant_buffers.get(binding.entry, b"")
            case "user_data":
                words = (*(state.user_data or ()), *[0] * USER_DATA_WORDS)[:USER_DATA_WORDS]
                return struct.pack(f"<{USER_DATA_WORDS}IQ", *words, state.code_address or 0)
            case "mapped_ranges":
                return self.memory.mapped_ranges()
            case "entry_ranges":
                entries = (self._find(binding.row, entry) for entry in range(binding.size // 16))
                extents = (
                    self.memory.extent(*e[:2]) if isinstance(e, Window) else (0, 0) for e in entries
                )
                return b"".join(struct.pack("<II8x", *extent) for extent in extents)
        if isinstance(found, Window):
            return self.memory.read(found.address, found.size)
        return found.content() if isinstance(found, Storage) else b""

    def _texture(self, binding: Binding) -> TextureUse:
        assert binding.row is not None
        declared = self._world.program.descriptors[binding.row].format or "rgba8"
        picture, image = self._find(binding.row, binding.entry), None
        if isinstance(picture, Picture):
            format = picture.texture.format
            usable = _AS_DEPTH.get(format) if binding.depth else _AS_COLOUR.get(format, format)
            if usable is None:
                raise DriverError(f"{binding.name} is compared, and {format} is no depth format")
            if FORMATS[format].is_integer == FORMATS[declared].is_integer:
                image = _view(picture, binding.dim, usable)
        if image is None or not isinstance(picture, Picture):
            blank = _blank(
                binding.dim, "d32f" if binding.depth else _AS_COLOUR.get(declared, declared)
            )
            return TextureUse(binding.number, blank, Sampler(), binding.depth, "xyzw")
        sampler = self._find(*binding.sampler) if binding.sampler else None
        sampler = sampler if isinstance(sampler, Sampler) else picture.own_sampler
        if FORMATS[image.format].is_integer:
            mip = "none" if sampler.mip == "none" else "nearest"
            sampler = sampler._replace(mag_linear=False, min_linear=False, mip=mip)
        if not sampler.normalized or sampler.reduction != "blend":
            self._warn(f"{binding.name} is sampled with normalised coordinates, and blended")
        return TextureUse(binding.number, image, sampler, binding.depth, picture.channels)

    def _image(self, binding: Binding) -> int:
        picture, texel = self._find(binding.row, binding.entry), FORMATS[binding.format].size
        image = None
        if isinstance(picture, Picture) and FORMATS[picture.texture.format].size == texel:
            picture = picture._replace(levels=picture.levels[binding.level : binding.level + 1])
            image = _view(picture, binding.dim, _BY_SIZE[texel])
        if image is None or not isinstance(picture, Picture):
            self.images.append(_blank(binding.dim, _BY_SIZE[texel]))
            return len(self.images) - 1
        if not picture.channels.startswith("xyzw"[: len(FORMATS[picture.texture.format].widths)]):
            self._warn(f"{binding.name} has its channels in the order xyzw, not {picture.channels}")
        home = (
            picture.texture,
            _start(picture, picture.levels[0]),
            len(image.levels[0]),
            binding.dim,
        )
        if home not in self._homes:
            self._homes[home] = len(self.images)
            self.images.append(image)
        return self._homes[home]

    def _warn(self, message: str) -> None:
        self.diagnostics.append(Diagnostic("warning", "approximate", None, f"on a host, {message}"))


def _content(texture: Texture) -> bytes:
    return texture.data.ljust(texture.byte_size, b"\0")


def _start(picture: Picture, level: int) -> int:
    texture = picture.texture
    width, height, _ = texture.level_size(level)
    texels = sum(prod(texture.level_size(each)) for each in range(level))
    return (texels + picture.layers.start * width * height) * FORMATS[texture.format].size


def _view(picture: Picture, dim: str, format: str) -> Image | None:
    """As much of the picture as a resource of that type can have."""
    texture = picture.texture
    if not picture.levels:
        return None
    width, height, depth = texture.level_size(picture.levels[0])
    layers = depth if texture.type == "3d" else len(picture.layers)
    if dim.startswith("cube"):
        layers = layers - layers % _FACES if dim == "cube_array" else _FACES * (layers >= _FACES)
    elif not dim.endswith(("3d", "array")):
        layers = 1
    image = Image(dim, format, (width, 1 if dim[0] in "1b" else height, layers), ())
    if not layers or (dim.startswith("cube") and width != height):
        return None
    is_like = (dim == "3d") == (texture.type == "3d") and dim != "buffer"
    count = min(
        len(picture.levels) if is_like else 1, max(image.size[: 2 + (dim == "3d")]).bit_length()
    )
    content, texel = _content(texture), FORMATS[format].size
    starts = (_start(picture, level) for level in picture.levels[:count])
    levels = (content[at : at + prod(image.level_size(n)) * texel] for n, at in enumerate(starts))
    return image._replace(levels=tuple(levels))


def _blank(dim: str, format: str) -> Image:
    layers = _FACES if dim.startswith("cube") else 1
    return Image(dim, format, (1, 1, layers), (bytes(layers * FORMATS[format].size),))
