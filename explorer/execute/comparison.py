"""Finds the words in which two runs' results differ."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from explorer.execute.definedness import Mask, Tracked
from explorer.execute.storage import Storage, Writer
from explorer.execute.world import DISCARDED, Output, World
from explorer.ir.meaning.arrays import Array
from explorer.ir.types import F32

Target: TypeAlias = Output | int | None
"""An output, a texture by its place in the state, or None for memory."""
Words: TypeAlias = Mapping[Target, Mask]
"""Some words of the results. A target of which none is meant is left out."""

_MAGNITUDE = 0x7FFF_FFFF
_INFINITY = F32.encode(np.inf)
_COMPUTED_NAN = F32.encode(np.nan)
_LEAST_NORMAL = 0x0080_0000


class Mismatch(NamedTuple):
    location: str
    before: int
    after: int | None
    """None if the word has become undefined."""
    writer: Writer | None


def _targets(*worlds: World) -> list[Target]:
    outputs = dict.fromkeys(output for world in worlds for output in world.outputs)
    ordered = sorted(outputs, key=lambda output: output != DISCARDED)
    return [*ordered, None, *range(len(worlds[0].texels))]


def _storage(world: World, target: Target) -> Storage:
    if isinstance(target, Output):
        return world.held(target)
    return world.memory.storage if target is None else world.texels[target]


def has_results(world: World) -> bool:
    """Whether the run wrote anything that is defined."""
    return any(_storage(world, target).written_bytes().size for target in _targets(world))


def differing(before: World, after: World, tolerance: float = 0.0) -> Words:
    """What is undefined before may be anything after. Floats may move by the tolerance."""
    found = {}
    for target in _targets(before, after):
        old, new = _storage(before, target).words(), _storage(after, target).words()
        words = _unlike(old, new, tolerance) if len(old.value) == len(new.value) else old.value >= 0
        if isinstance(target, Output) and target != DISCARDED:
            words &= ~before.discarded.repeat(target.components)
        if words.any():
            found[target] = words
    return found


def _unlike(old: Tracked, new: Tracked, tolerance: float) -> Mask:
    unlike: Mask = (old.value ^ new.value | new.undefined_bits) & ~old.undefined_bits != 0
    if unlike.any():
        unlike &= ~(_alike(old.value, new.value, tolerance) & (new.undefined_bits == 0))
    return unlike


def _alike(old: Array, new: Array, tolerance: float) -> Mask:
    """Words have no type. A small integer reads as a denormal and a small negative one as a NaN,
    so neither is given any slack.
    """
    a, b = old & _MAGNITUDE, new & _MAGNITUDE
    alike: Mask = (np.minimum(a, b) > _INFINITY) & ((a == _COMPUTED_NAN) | (b == _COMPUTED_NAN))
    if tolerance:
        floats = ((a == 0) | (a >= _LEAST_NORMAL)) & ((b == 0) | (b >= _LEAST_NORMAL))
        with np.errstate(all="ignore"):
            alike |= floats & np.isclose(new.view("f4"), old.view("f4"), tolerance, tolerance)
    return alike


def without(words: Words, excused: Words) -> Words:
    left = {t: mask & ~excused[t] if t in excused else mask for t, mask in words.items()}
    return {target: mask for target, mask in left.items() if mask.any()}


def among(words: Words, wanted: Words) -> Words:
    return without(words, without(words, wanted))


def mismatches(before: World, after: World, words: Words) -> Iterator[Mismatch]:
    for target, mask in words.items():
        old, new = _storage(before, target), _storage(after, target)
        old_words, new_words = old.words(), new.words()
        for index in np.flatnonzero(mask).tolist():
            exists = index < len(new_words.value)
            defined = (
                exists and not new_words.undefined_bits[index] & ~old_words.undefined_bits[index]
            )
            writers = (
                storage.writer(4 * index + byte)
                for storage in ((new, old) if exists else (old,))
                for byte in range(4)
            )
            yield Mismatch(
                _location(before, target, index),
                int(old_words.value[index]),
                int(new_words.value[index]) if defined else None,
                next(filter(None, writers), None),
            )


def _location(world: World, target: Target, index: int) -> str:
    if target is None:
        return f"memory {world.memory.address_of(4 * index):#x}"
    if isinstance(target, Output):
        return target.describe(index % target.components)
    texture = world.state.textures[target]
    return f"byte {4 * index:#x} of texture {texture.address or texture.handle or 0:#x}"
