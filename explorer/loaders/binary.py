"""Reads from untrusted bytes, with errors that say what was being read."""

import os
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO


class Malformed(Exception):
    """A file breaks its format or a limit. The message is the cause; the caller adds the name."""


class Unrecognised(Malformed):
    """A file is not a shader at all. In a folder, it is passed over unless it is named like one."""


def marked(data: bytes, mark: bytes) -> bytes:
    if not data.startswith(mark):
        raise Malformed(f"does not start with {mark.decode()}, as files of its kind do")
    return data


def piece(data: bytes, offset: int, size: int, what: str) -> bytes:
    if offset < 0 or size < 0 or offset + size > len(data):
        raise cut_short(what, offset + size, len(data))
    return data[offset : offset + size]


def unpack(layout: str, data: bytes, offset: int, what: str) -> tuple[Any, ...]:
    """`layout` is a `struct` format without its byte order; everything here is little-endian."""
    layout = "<" + layout
    return struct.unpack(layout, piece(data, offset, struct.calcsize(layout), what))


def read_at(stream: BinaryIO, offset: int, size: int, what: str) -> bytes:
    stream.seek(offset)
    if len(data := stream.read(size)) < size:
        raise cut_short(what, offset + size, stream.seek(0, os.SEEK_END))
    return data


def cut_short(what: str, end: int, size: int) -> Malformed:
    return Malformed(f"truncated or damaged: {what} ends at byte {end}, but there are only {size}")


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise Malformed(f"{what} is {size:,} bytes, over the limit of {limit >> 20:,} MiB")


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Malformed(f"there are more {what} than the limit of {limit:,}")


def find_aligned(data: bytes, pattern: bytes, alignment: int, start: int = 0) -> Iterator[int]:
    """The places that hold `pattern` and lie a multiple of `alignment` behind `start`."""
    at = data.find(pattern, start)
    while at >= 0:
        if not (past := (at - start) % alignment):
            yield at
        at = data.find(pattern, at - past + alignment)
