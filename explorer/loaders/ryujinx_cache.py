"""Ryujinx's disk cache: guest.toc and guest.data, with group sizes from the shared files."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import BinaryIO

import brotli

from explorer.guest.shader import Shader
from explorer.guest.state import State
from explorer.loaders.base import Entry
from explorer.loaders.binary import (
    Malformed,
    check_count,
    check_size,
    cut_short,
    marked,
    piece,
    read_at,
)
from explorer.loaders.limits import LARGEST_CODE, MOST_SHADERS
from explorer.loaders.maxwell_code import is_code, with_header
from explorer.loaders.program_header import header_stage
from explorer.loaders.source import Source

_HEADER_SIZE = 32
_ROW = struct.Struct("<4I")
_STORED, _DEFLATE, _BROTLI = b"\0", b"\1", b"\2"
_COMPUTE_PROGRAM = struct.Struct("<2I5x4s4x5I")
"""The stage mask, the guest index, and the tagged record of a compute program's sizes."""
_CHUNK = 4096


class _Cache:
    def __init__(self, source: Source) -> None:
        self.index = source if source.head.startswith(b"TOCG") else _beside(source, "guest.toc")
        self.content = _beside(source, "guest.data")

    def load(self, number: int, offset: int, code_size: int, constants_size: int) -> Shader:
        check_size(max(code_size, constants_size), LARGEST_CODE, "the entry")
        with self.content.open() as stream:
            constants = read_at(stream, offset, constants_size, "the constant data")
            code = _unpacked(stream, code_size)
        if len(code) < code_size:
            raise Malformed(f"truncated or damaged: {len(code)} of {code_size} code bytes unpack")
        state = State(constant_buffers={1: constants} if constants else {})
        if header_stage(code) and not is_code(code, 0):
            return with_header(self.index.name, code)._replace(state=state)
        state = self._compute_states.get(number, State()).overlaid(state)
        return Shader(self.index.name, "maxwell", code, "compute", state=state)

    @cached_property
    def _compute_states(self) -> dict[int, State]:
        index, content = (self.index.beside(f"shared.{ending}") for ending in ("toc", "data"))
        if not index or not content:
            return {}
        states = {}
        with content.open() as stream:
            for (offset,) in _rows(index, struct.Struct("<Q")):
                stream.seek(min(offset, content.size))
                # The shared files only add sizes, so damage to them costs no shader.
                with suppress(Malformed, struct.error):
                    program = _COMPUTE_PROGRAM.unpack(_unpacked(stream, _COMPUTE_PROGRAM.size))
                    mask, guest, tag, x, y, z, local, shared = program
                    if not mask and tag == b"COMS":
                        states[guest] = State(
                            local_size=(x, y, z), local_memory_size=local, shared_size=shared
                        )
        return states


def read(source: Source) -> Iterator[Entry]:
    if source.head.startswith(b"TOCH"):
        raise Malformed("this part of Ryujinx's cache holds host code only; open guest.toc")
    cache = _Cache(source)
    piece(marked(cache.index.head, b"TOCG"), 0, _HEADER_SIZE, "the header of guest.toc")
    for number, (*place, digest) in enumerate(_rows(cache.index, _ROW)):
        yield Entry(partial(cache.load, number, *place), f"{digest:08x}")
    if extra := (cache.index.size - _HEADER_SIZE) % _ROW.size:
        raise cut_short("the last entry", cache.index.size - extra + _ROW.size, cache.index.size)


def _beside(source: Source, name: str) -> Source:
    if found := source.beside(name):
        return found
    raise Malformed(f"a Ryujinx cache needs {name} beside it")


def _rows(index: Source, row: struct.Struct) -> Iterator[tuple[int, ...]]:
    count = max(index.size - _HEADER_SIZE, 0) // row.size
    check_count(count, MOST_SHADERS, "entries")
    return row.iter_unpack(index.data[_HEADER_SIZE : _HEADER_SIZE + count * row.size])


def _unpacked(stream: BinaryIO, size: int) -> bytes:
    """Up to `size` bytes of a packed block. Its packed length is not stored."""
    method = stream.read(1)
    try:
        if method == _STORED:
            return stream.read(size)
        if method == _DEFLATE:
            return _inflated(stream, size)
        if method == _BROTLI:
            return _from_brotli(stream, size)
    except (zlib.error, brotli.error) as error:
        raise Malformed(f"damaged: the code does not unpack ({error})") from None
    raise Malformed(f"damaged: packing method {method[0]}" if method else "guest.data is truncated")


def _inflated(stream: BinaryIO, size: int) -> bytes:
    decoder, data = zlib.decompressobj(-zlib.MAX_WBITS), bytearray()
    while len(data) < size and not decoder.eof and (chunk := stream.read(_CHUNK)):
        data += decoder.decompress(chunk, size - len(data))
    return bytes(data)


def _from_brotli(stream: BinaryIO, size: int) -> bytes:
    """The decoder takes the next entry's bytes for an error and drops that call's output. So a
    chunk that fails is tried again in halves, until one ends where the stream does."""
    start, good, step = stream.tell(), 0, _CHUNK
    while step:
        stream.seek(start)
        decoder, data = brotli.Decompressor(), bytearray()
        chunk = stream.read(good + step)
        with suppress(brotli.error):
            while chunk:
                data += decoder.process(chunk, output_buffer_limit=size)
                if len(data) >= size or decoder.is_finished():
                    return bytes(data[:size])
                good, chunk = stream.tell() - start, stream.read(step)
            return bytes(data)
        step //= 2
    raise Malformed("damaged: the code does not unpack as Brotli")
