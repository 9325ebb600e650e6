"""Places a cubin's global variables and fills in their addresses, as the driver would."""

import struct
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from explorer.guest.state import Region
from explorer.loaders.binary import check_size, unpack
from explorer.loaders.limits import LARGEST_FILE

_INITIALISED, _ZEROED = ".nv.global.init", ".nv.global"
_ADDRESSES = {_INITIALISED: 0xD0_0000_0000, _ZEROED: 0xE0_0000_0000}
_WHOLE_ADDRESSES = (2, 4)
"""The relocations that hold 64 bits: a global address, and a generic one."""
_ROWS = {".rel": struct.Struct("<Q2I"), ".rela": struct.Struct("<Q2Iq")}
_SYMBOL_SIZE = 24


class Section(NamedTuple):
    name: str
    offset: int
    size: int
    info: int


class Linker:
    def __init__(self, sections: Sequence[Section], data: Callable[[str], bytes]) -> None:
        self._sections = sections
        self._data = data
        self._symbols = data(".symtab")
        self.unlinked: list[str] = []
        """The sections in which a relocation could not be applied."""

    def memory(self) -> tuple[Region, ...]:
        size = next((each.size for each in self._sections if each.name == _ZEROED), 0)
        check_size(size, LARGEST_FILE, f"section {_ZEROED}")
        contents = {_INITIALISED: self.linked(_INITIALISED), _ZEROED: bytes(size)}
        return tuple(Region(_ADDRESSES[name], data) for name, data in contents.items() if data)

    def linked(self, name: str) -> bytes:
        content = bytearray(self._data(name))
        for at, kind, symbol, *addends in self._relocations(name):
            place, value = unpack("6xHQ", self._symbols, symbol * _SYMBOL_SIZE, "a symbol")
            home = self._sections[place].name if place < len(self._sections) else ""
            if kind in _WHOLE_ADDRESSES and home in _ADDRESSES:
                (addend,) = unpack("Q", bytes(content[at : at + 8]), 0, "a relocated address")
                address = _ADDRESSES[home] + value + (addends[0] if addends else addend)
                struct.pack_into("<Q", content, at, address % (1 << 64))
            elif name not in self.unlinked:
                self.unlinked.append(name)
        return bytes(content)

    def _relocations(self, name: str) -> Iterator[tuple[int, ...]]:
        for prefix, row in _ROWS.items():
            table = self._data(prefix + name)
            yield from row.iter_unpack(table[: len(table) - len(table) % row.size])
