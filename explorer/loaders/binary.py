"""Reads from untrusted bytes, with errors that say what was being read."""

import struct
from typing import Any

from explorer.loaders.limits import size_text


class Malformed(Exception):
    """A file breaks its format or a limit. The message is the cause; the caller adds the name."""


def piece(data: bytes, offset: int, size: int, what: str) -> bytes:
    if offset < 0 or size < 0 or offset + size > len(data):
        raise cut_short(what, offset + size, len(data))
    return data[offset : offset + size]


def unpack(layout: str, data: bytes, offset: int, what: str) -> tuple[Any, ...]:
    """`layout` is a `struct` format without its byte order; everything here is little-endian."""
    layout = "<" + layout
    return struct.unpack(layout, piece(data, offset, struct.calcsize(layout), what))


def cut_short(what: str, end: int, size: int) -> Malformed:
    return Malformed(f"truncated or damaged: {what} ends at byte {end}, but there are only {size}")


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise Malformed(f"{what} is {size_text(size)}, over the limit of {size_text(limit)}")


def find_aligned(data: bytes, pattern: bytes, alignment: int, start: int = 0) -> int | None:
    """The first place that holds `pattern` and lies a multiple of `alignment` behind `start`."""
    at = data.find(pattern, start)
    while at >= 0 and (at - start) % alignment:
        at = data.find(pattern, at + (start - at) % alignment)
    return at if at >= 0 else None
