"""Lays guest memory out in host buffers, and brings their changes back."""

import struct
from collections.abc import Sequence

import numpy as np

from explorer.execute.host.job import Range
from explorer.guest.state import Region

_ALIGNMENT = 256
_ARENA = 0


class HostMemory:
    """All regions share one buffer, so that descriptors that alias in the guest do so here too.

    An address keeps its low bits there. A range that the driver cannot bind gets a copy instead.
    """

    def __init__(self, regions: Sequence[Region], alignment: int) -> None:
        self._regions, self._alignment = regions, alignment
        self._starts: dict[int, int] = {}
        self._copies: dict[int, int] = {}
        """Where in the arena each copy came from."""
        self._runs: list[list[int]] = []
        """The address, the size and the start of each run of regions without a gap."""
        arena = bytearray()
        for address, data in sorted(regions):
            if not self._runs or address > self._runs[-1][0] + self._runs[-1][1]:
                arena += bytes(-len(arena) % _ALIGNMENT + _ALIGNMENT + address % _ALIGNMENT)
                self._runs.append([address, 0, len(arena)])
            run = self._runs[-1]
            start = self._starts[address] = run[2] + address - run[0]
            arena[start : start + len(data)] = data
            run[1] = len(arena) - run[2]
        self.buffers = [bytes(arena + bytes(-len(arena) % _ALIGNMENT + _ALIGNMENT))]

    def extent(self, address: int, size: int | None) -> tuple[int, int]:
        """The start and the size in the arena. A base that was rounded down may precede its run."""
        runs = [
            run for run in self._runs if run[0] - run[0] % _ALIGNMENT <= address < run[0] + run[1]
        ]
        if not runs:
            return 0, 0
        first, length, start = runs[0]
        reach = first + length - address
        return start + address - first, reach if size is None else min(size, reach)

    def read(self, address: int, size: int | None) -> bytes:
        start, length = self.extent(address, size)
        return self.buffers[_ARENA][start : start + length]

    def window(self, number: int, address: int, size: int | None) -> Range:
        start, length = self.extent(address, size)
        length += -length % 4
        if length and start % self._alignment == 0:
            return Range("storage", number, _ARENA, start, length)
        content = self.buffers[_ARENA][start : start + length]
        copies = [n for n, at in self._copies.items() if (at, self.buffers[n]) == (start, content)]
        if copies:
            return Range("storage", number, copies[0], 0, length)
        if length:
            self._copies[len(self.buffers)] = start
        return self.own(number, content)

    def whole(self, number: int) -> Range:
        return Range("storage", number, _ARENA, 0, len(self.buffers[_ARENA]))

    def own(self, number: int, content: bytes, uniform_size: int = 0) -> Range:
        """A buffer apart from guest memory, filled up with zeros."""
        size, unit = (uniform_size, 16) if uniform_size else (len(content) or 1, 4)
        size += -size % unit
        self.buffers.append(content[:size].ljust(size, b"\0"))
        return Range(
            "uniform" if uniform_size else "storage", number, len(self.buffers) - 1, 0, size
        )

    def mapped_ranges(self) -> bytes:
        rows = [struct.pack("<QII", *run) for run in self._runs if run[1]]
        return b"".join(rows) + bytes(16)

    def regions_after(self, buffers: Sequence[bytes]) -> tuple[Region, ...]:
        arena = np.frombuffer(buffers[_ARENA], np.uint8).copy()
        for index, start in self._copies.items():
            before, after = (
                np.frombuffer(each[index], np.uint8) for each in (self.buffers, buffers)
            )
            np.copyto(arena[start : start + len(after)], after, where=before != after)
        places = ((address, self._starts[address], len(data)) for address, data in self._regions)
        return tuple(
            Region(address, arena[at : at + size].tobytes()) for address, at, size in places
        )
