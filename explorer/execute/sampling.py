"""Texture addressing and filtering, at full precision."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, product
from math import prod
from typing import NamedTuple

import numpy as np

from explorer.execute import texels
from explorer.execute.definedness import Mask
from explorer.execute.resources import Picture, Sampler
from explorer.execute.storage import Place
from explorer.guest.formats import FORMATS
from explorer.ir.meaning.arrays import Array, bits_of

_COMPARISONS: dict[str, Callable[[Array, Array], Array]] = {
    "never": lambda reference, _: np.zeros(len(reference), bool),
    "less": np.less,
    "equal": np.equal,
    "less_equal": np.less_equal,
    "greater": np.greater,
    "not_equal": np.not_equal,
    "greater_equal": np.greater_equal,
    "always": lambda reference, _: np.ones(len(reference), bool),
}
# For the faces +X, -X, +Y, -Y, +Z and -Z: the directions of s, of t and of the face itself.
_FACES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ],
    np.float64,
)
_GATHER_ORDER = ((0, 1), (1, 1), (1, 0), (0, 0))
_FAR = 2.0**40


def level_sizes(picture: Picture, level: Array) -> Array:
    """Rows of width, height, and depth or layers. Levels count from the picture's first."""
    table = np.array([picture.texture.level_size(each) for each in picture.levels])
    if picture.texture.type != "3d":
        table[:, 2] = len(picture.layers)
    sizes: Array = table[np.clip(level, 0, len(table) - 1)].T
    return sizes


def texel_place(picture: Picture, position: Sequence[Array], level: Array, sample: Array) -> Place:
    """`position` is x, y, and z or layer. What lies outside the picture is clipped."""
    texture = picture.texture
    counts = (prod(texture.level_size(each)) for each in range(texture.levels))
    starts = np.array(list(accumulate(counts, initial=0)))[picture.levels.start :]
    sizes, (x, y, z) = level_sizes(picture, level), position
    inside = (
        (level >= 0) & (level < len(picture.levels)) & (sample >= 0) & (sample < texture.samples)
    )
    for coordinate, size in zip(position, sizes, strict=True):
        inside &= (coordinate >= 0) & (coordinate < size)
    index = starts[level * inside] + ((z + picture.layers.start) * sizes[1] + y) * sizes[0] + x
    at = (index * texture.samples + sample) * FORMATS[texture.format].size
    return Place(picture.storage, at * inside, inside, ~inside)


def _on_face(face: Array, vector: Array) -> Array:
    """A vector's parts along a face's s, t and normal."""
    parts: Array = np.einsum("lij,jl->il", _FACES[face], vector)
    return parts


def _project(direction: Array) -> tuple[Array, Array]:
    """The face that a direction points at, and where on it, from 0 to 1. Ties go to z, then y."""
    x, y, z = np.abs(direction)
    axis = np.where((z >= x) & (z >= y), 2, np.where(y >= x, 1, 0))
    face = 2 * axis + (np.choose(axis, direction) < 0)
    parts = _on_face(face, direction)
    return face, parts[:2] / parts[2] / 2 + 0.5


def _wrapped(index: Array, size: Array, mode: str) -> Array:
    """An index outside the texture stands for the border."""
    if mode == "repeat":
        index = index % size
    elif mode == "mirror":
        index = np.minimum(index % (2 * size), ~index % (2 * size))
    elif mode.startswith("mirror_once"):
        index = np.maximum(index, ~index)
    return index if mode.endswith("border") else np.clip(index, 0, size - 1)


class _Tap(NamedTuple):
    texel: Array
    weight: Array


class Lookup:
    """One sampling instruction in all lanes. `operands` are its roles, the sampler aside."""

    def __init__(
        self, picture: Picture, sampler: Sampler, dim: str, axes: str, operands: Mapping[str, Array]
    ) -> None:
        self._picture, self._sampler, self._axes = picture, sampler, axes
        self._layout = FORMATS[picture.texture.format]
        self._zero = np.zeros(len(next(iter(operands.values()))))
        self._operands = {role: value.astype(np.float64) for role, value in operands.items()}
        self._cube = dim.startswith("cube")
        self.coordinates = self._rows("{}")
        """As the instruction gives them: for a cube, a direction."""
        self.undefined: Mask = self._zero != 0
        """The lanes that have met an undefined texel."""
        layers = max(len(picture.layers) // (6 if self._cube else 1), 1)
        layer = np.rint(np.nan_to_num(self._operands.get("layer", self._zero)))
        self._layer = np.clip(layer, 0, layers - 1).astype(np.int64)
        self._face, self._position = self._layer * 0, self.coordinates
        if self._cube:
            self._face, self._position = _project(self.coordinates)

    def _rows(self, role: str) -> Array:
        return np.stack([self._operands.get(role.format(axis), self._zero) for axis in self._axes])

    @property
    def gradients(self) -> list[Array]:
        return [self._rows("d{}_dx"), self._rows("d{}_dy")]

    @property
    def level_matters(self) -> bool:
        sampler = self._sampler
        mipmapped = len(self._picture.levels) > 1 and sampler.mip != "none"
        return mipmapped or sampler.mag_linear != sampler.min_linear

    def detail(self, gradients: Sequence[Array]) -> Array:
        """The level of detail before biases and clamps."""
        if self._cube:
            parts = _on_face(self._face, self.coordinates)
            steps = [_on_face(self._face, gradient) for gradient in gradients]
            gradients = [(d[:2] * parts[2] - parts[:2] * d[2]) / parts[2] ** 2 / 2 for d in steps]
        scale = self._scale(self._layer * 0)
        lengths = [((gradient * scale) ** 2).sum(axis=0) for gradient in gradients]
        detail: Array = np.log2(np.maximum(*lengths)) / 2
        return detail

    def biased(self, detail: Array) -> Array:
        biased: Array = detail + self._sampler.bias + self._operands.get("bias", 0)
        return biased

    def level(self, lod: Array) -> Array:
        """The level to use for a biased level of detail; fractional if two are blended."""
        last = 0 if self._sampler.mip == "none" else len(self._picture.levels) - 1
        level: Array = np.clip(self._clamped(lod), 0, last)
        return np.abs(np.ceil(level - 0.5)) if self._sampler.mip == "nearest" else level

    def _clamped(self, lod: Array) -> Array:
        least = np.fmax(self._sampler.min_lod, self._operands.get("min_lod", 0))
        clamped: Array = np.fmin(np.fmax(lod, least), self._sampler.max_lod)
        return clamped

    def sample(self, lod: Array) -> Array:
        sampler, level = self._sampler, self.level(lod)
        linear = np.where(self._clamped(lod) > 0, sampler.min_linear, sampler.mag_linear)
        linear &= not self._layout.is_integer
        first, fraction = level.astype(np.int64), level % 1 * (not self._layout.is_integer)
        taps = list(self._taps(first, linear, 1 - fraction))
        if fraction.any():
            taps += self._taps(first + 1, linear, fraction)
        if len(taps) == 1:
            return taps[0].texel
        values = np.stack([tap.texel for tap in taps])
        weights = np.stack([tap.weight for tap in taps])[:, None]
        result: Array = {
            "blend": lambda: np.sum(values * weights, axis=0, where=weights > 0),
            "min": lambda: np.min(values, axis=0, where=weights > 0, initial=np.inf),
            "max": lambda: np.max(values, axis=0, where=weights > 0, initial=-np.inf),
        }[sampler.reduction]()
        return result.astype(np.float32)

    def gather(self, lod: Array, component: int) -> Array:
        level = self.level(lod).astype(np.int64)
        corner = np.floor(self._in_texels(level) - 0.5).astype(np.int64)
        channel = 0 if "compare" in self._operands else component
        steps = [np.array((*step, 0)[: len(corner)])[:, None] for step in _GATHER_ORDER]
        return np.stack([self._texel(corner + step, level)[channel] for step in steps])

    def _scale(self, level: Array) -> Array:
        sizes = level_sizes(self._picture, level)[: len(self._position)]
        return sizes if self._sampler.normalized else np.ones_like(sizes)

    def _in_texels(self, level: Array) -> Array:
        position = np.clip(np.nan_to_num(self._position * self._scale(level)), -_FAR, _FAR)
        shifted: Array = position + self._rows("offset_{}")[: len(position)]
        return shifted

    def _taps(self, level: Array, linear: Mask, weight: Array) -> Iterator[_Tap]:
        level = np.minimum(level, len(self._picture.levels) - 1)
        position = self._in_texels(level) - 0.5 * linear
        corner, fraction = np.floor(position).astype(np.int64), position % 1 * linear
        if self._cube:
            edge = level_sizes(self._picture, level)[:2] - 1
            corner = np.where(linear, corner, np.clip(corner, 0, edge))
        for step in product((0, 1) if linear.any() else (0,), repeat=len(position)):
            column = np.array(step)[:, None]
            share = np.where(column, fraction, 1 - fraction).prod(axis=0)
            yield _Tap(self._texel(corner + column, level), weight * share)

    def _texel(self, index: Array, level: Array) -> Array:
        sizes, zero = level_sizes(self._picture, level), self._layer * 0
        if self._cube:
            position = self._across_faces(index, sizes[:2])
        else:
            position = list(map(_wrapped, index, sizes, self._sampler.wrap))
            position += [zero, self._layer][len(position) - 1 :]
        place = texel_place(self._picture, position, level, zero)
        rows = place.storage.load(place.at, self._layout.size)
        texel = texels.decode(rows, self._layout, self._picture.channels)
        if texel.shadow is not None:
            self.undefined |= texel.shadow.any(axis=0) & place.inside
        border = np.array(self._sampler.border, "u4" if self._layout.is_integer else "f4")
        words = np.where(place.inside, bits_of(texel.value), bits_of(border)[:, None])
        return self._compared(words.view(np.float32))

    def _across_faces(self, index: Array, sizes: Array) -> list[Array]:
        """A texel beyond a face's edge is the nearest one of the face next to it."""
        on_face = np.vstack([(index + 0.5) / sizes * 2 - 1, self._zero + 1])
        face, position = _project(np.einsum("lij,il->jl", _FACES[self._face], on_face))
        x, y = np.clip(np.floor(position * sizes).astype(np.int64), 0, sizes - 1)
        return [x, y, 6 * self._layer + face]

    def _compared(self, texel: Array) -> Array:
        if (reference := self._operands.get("compare")) is None:
            return texel
        if self._layout.numeric == "unorm":
            reference = np.clip(reference, 0, 1)
        passed = _COMPARISONS[self._sampler.compare](reference, texel[0])
        return np.stack([passed, passed, passed, self._zero + 1]).astype(np.float32)
