"""Bytes that a shader can read and write, with which of them are defined and who wrote them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.execute.definedness import Mask, Tracked
from explorer.guest.state import Region
from explorer.ir.meaning.arrays import Array
from explorer.ir.operands import Value

_WIDEST_ACCESS = 16
_STEPS = np.arange(_WIDEST_ACCESS)


class Writer(NamedTuple):
    value: Value
    invocation: int


class Storage:
    """Accesses move a row of bytes for each lane. Padding keeps offset 0 always in bounds."""

    def __init__(self, size: int, content: bytes | None = None, is_private: bool = False) -> None:
        """Without `content` every byte starts undefined; a short one is followed by zeros."""
        self.size = size
        self.is_private = is_private
        """Shared and local memory are in no result, so their writers are not recorded."""
        self.data = np.zeros(size + _WIDEST_ACCESS, np.uint8)
        self.data[: len(content or b"")] = np.frombuffer(content or b"", np.uint8)
        self.defined: Array | None = np.zeros(len(self.data), np.uint8) if content is None else None
        """A bit for each defined bit; None while all are."""

    @cached_property
    def _writers(self) -> Array:
        return np.zeros((len(self.data), 2), np.uint32)

    def content(self, start: int = 0, size: int | None = None) -> bytes:
        return self.data[start : self.size if size is None else start + size].tobytes()

    def load(self, at: Array, size: int) -> Tracked:
        places = at[:, None] + _STEPS[:size]
        return Tracked(self.data[places], None if self.defined is None else ~self.defined[places])

    def store(self, at: Array, rows: Tracked, value: Value, invocations: Array) -> None:
        """Where lanes write the same byte, the last one wins."""
        places = at[:, None] + _STEPS[: rows.value.shape[1]]
        self.data[places] = rows.value
        if self.defined is None and rows.shadow is not None:
            self.defined = np.full_like(self.data, 0xFF)
        if self.defined is not None:
            self.defined[places] = ~rows.undefined_bits
        if not self.is_private:
            self._writers[places, 0] = value + 1
            self._writers[places, 1] = invocations[:, None]

    def written_bytes(self) -> Array:
        """The offsets of those that a store has given a defined bit."""
        if "_writers" not in vars(self):
            return np.zeros(0, np.int64)
        written = self._writers[:, 0] != 0
        return np.flatnonzero(written if self.defined is None else written & (self.defined != 0))

    def words(self) -> Tracked:
        end = self.size + -self.size % 4
        shadow = None if self.defined is None else ~self.defined[:end].view(np.uint32)
        return Tracked(self.data[:end].view(np.uint32), shadow)

    def writer(self, offset: int) -> Writer | None:
        value, invocation = self._writers[offset].tolist()
        return Writer(Value(value - 1), invocation) if value else None


class Place(NamedTuple):
    """Where each lane's access goes. A lane that is in neither mask reaches nothing."""

    storage: Storage
    at: Array
    inside: Mask
    clipped: Mask | None = None
    """Lanes that a range check stops: they read zeros and write nothing."""

    def only(self, lanes: Mask) -> "Place":
        clipped = None if self.clipped is None else self.clipped & lanes
        return Place(self.storage, self.at, self.inside & lanes, clipped)

    def checked(self, in_range: Mask) -> "Place":
        return Place(self.storage, self.at, self.inside & in_range, ~in_range)


class AddressSpace:
    """Regions of 64-bit addresses, laid end to end in one storage."""

    def __init__(self, regions: Sequence[Region]) -> None:
        self.regions = sorted(region for region in regions if region.data)
        padded = [data + bytes(-len(data) % 4) for _, data in self.regions]
        self.storage = Storage(sum(map(len, padded)), b"".join(padded))
        self._offsets = np.cumsum([0, *map(len, padded)])
        # An empty region in front catches the addresses below the first.
        self._starts = np.array([0, *(region.address for region in self.regions)], np.uint64)
        self._sizes = np.array([0, *(len(region.data) for region in self.regions)], np.uint64)

    def place(self, addresses: Array, size: int) -> Place:
        index = np.searchsorted(self._starts, addresses, "right") - 1
        distance, sizes = addresses - self._starts[index], self._sizes[index]
        inside = (distance < sizes) & (distance + size <= sizes)
        return Place(self.storage, self._offsets[index - 1] + distance.view(np.int64), inside)

    def address_of(self, offset: int) -> int:
        index = int(np.searchsorted(self._offsets, offset, "right")) - 1
        return self.regions[index].address + offset - int(self._offsets[index])

    def current(self, region: Region) -> Region:
        """One of the regions as it is now."""
        start = int(self.place(np.array([region.address], np.uint64), 0).at[0])
        return Region(region.address, self.storage.content(start, len(region.data)))
