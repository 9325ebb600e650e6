"""The machine state around a shader. Every part is optional; docs/state.md describes the file."""

from collections.abc import Mapping
from math import prod
from typing import Any, NamedTuple

from explorer.guest.formats import FORMATS
from explorer.ir.program import Isa, Stage

_EMPTY: Mapping[Any, Any] = {}

GIVEN_SYSTEM_VALUES = (
    "vertex_index", "instance_index", "tess_coord", "frag_coord", "point_coord", "front_facing",
    "sample_id", "sample_position",
)  # fmt: skip
"""Those that `inputs` may hold, in place of what the launch would give."""


class Region(NamedTuple):
    address: int
    data: bytes

    def overlaps(self, other: "Region") -> bool:
        return -len(self.data) < self.address - other.address < len(other.data)


class Texture(NamedTuple):
    """A texture or image, found by `handle` on Maxwell and by `address` on GCN."""

    handle: int | None = None
    address: int | None = None
    type: str = "2d"
    format: str = "rgba8"
    size: tuple[int, int, int] = (1, 1, 1)
    """Width, height, and depth or layers; a cube has six layers."""
    levels: int = 1
    filter: str = "nearest"
    wrap: str = "clamp"
    compare: str | None = None
    data: bytes = b""
    """Level after level, tightly packed. Empty means zeros."""
    samples: int = 1
    format_known: bool = True
    """False where an emulator's cache recorded only the type."""

    def level_size(self, level: int) -> tuple[int, int, int]:
        width, height, depth = self.size
        shrunk = depth >> level if self.type == "3d" else depth
        return max(width >> level, 1), max(height >> level, 1), max(shrunk, 1)

    @property
    def byte_size(self) -> int:
        texels = sum(prod(self.level_size(level)) for level in range(self.levels))
        return texels * self.samples * FORMATS[self.format].size


class InputRows(NamedTuple):
    """An attribute's values as raw 32-bit words, a row for each invocation."""

    kind: str
    rows: tuple[tuple[int, ...], ...]


class State(NamedTuple):
    isa: Isa | None = None
    stage: Stage | None = None
    local_size: tuple[int, int, int] | None = None
    groups: tuple[int, int, int] | None = None
    vertices: int | None = None
    pixels: tuple[int, int] | None = None
    shared_size: int | None = None
    local_memory_size: int | None = None
    constant_buffers: Mapping[int, bytes] = _EMPTY
    user_data: tuple[int, ...] | None = None
    registers: Mapping[str, Any] = _EMPTY
    copy_registers: Mapping[str, Any] = _EMPTY
    code_address: int | None = None
    scratch_address: int | None = None
    memory: tuple[Region, ...] = ()
    textures: tuple[Texture, ...] = ()
    inputs: Mapping[str, InputRows] = _EMPTY
    constant_words: Mapping[tuple[int, int], int] = _EMPTY
    """Single words by slot and offset, as an emulator's cache records them. Not in state files."""

    def overlaid(self, other: "State") -> "State":
        """This state, with whatever the other one gives taking precedence."""
        merged: dict[str, Any] = {
            key: mine | theirs if isinstance(mine, dict) and isinstance(theirs, dict) else theirs
            for key, mine, theirs in zip(self._fields, self, other, strict=True)
            if theirs is not None and theirs != ()
        }
        kept = (mine for mine in self.memory if not any(map(mine.overlaps, other.memory)))
        merged["memory"] = (*other.memory, *kept)
        return self._replace(**merged)

    def constant_word(self, cbuf: int, offset: int) -> int | None:
        word = self.constant_buffers.get(cbuf, b"")[offset : offset + 4]
        if len(word) == 4 and offset >= 0:
            return int.from_bytes(word, "little")
        return self.constant_words.get((cbuf, offset))

    def region_at(self, address: int) -> Region | None:
        return next((r for r in self.memory if 0 <= address - r.address < len(r.data)), None)

    def memory_word(self, address: int) -> int | None:
        if region := self.region_at(address):
            start = address - region.address
            if len(word := region.data[start : start + 4]) == 4:
                return int.from_bytes(word, "little")
        return None

    def texture_for(self, handle: int) -> Texture | None:
        """Failing an exact match, the texture that bits 0-19 name, with another sampler."""
        known = [(t.handle, t) for t in self.textures if t.handle is not None]
        exact = [texture for key, texture in known if key == handle]
        similar = [texture for key, texture in known if not (key ^ handle) & 0xFFFFF]
        return next(iter(exact or similar), None)
