"""The files inside a zip."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import PurePath
from typing import BinaryIO

from explorer.loaders.binary import Malformed, check_count, check_size
from explorer.loaders.limits import LARGEST_MEMBER, MOST_SHADERS
from explorer.loaders.source import Source

_READ_AHEAD = 1 << 14
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""zipfile bounds what these unpack to, but not what bzip2 and LZMA do."""


class Archive:
    """A `Store`. Nothing is ever unpacked to disk."""

    def __init__(self, source: Source) -> None:
        self._source = source
        with _zip_errors():
            self._zip = zipfile.ZipFile(_Reopening(source))
        check_count(len(self._zip.filelist), MOST_SHADERS, "files")
        # Old versions of PowerShell write backslashes.
        paths = {each.filename.replace("\\", "/"): each for each in self._zip.filelist}
        self._members = {PurePath(name): each for name, each in paths.items() if name[-1:] != "/"}
        self._whole = lru_cache(maxsize=2)(lambda path: self.read(path, self.size(path)))

    @property
    def paths(self) -> list[PurePath]:
        return list(self._members)

    @property
    def unpacked_size(self) -> int:
        return sum(each.file_size for each in self._members.values())

    def size(self, path: PurePath) -> int:
        check_size(self._members[path].file_size, LARGEST_MEMBER, "unpacked, the file")
        return self._members[path].file_size

    def read(self, path: PurePath, size: int) -> bytes:
        member = self._members[path]
        if member.flag_bits & 1:
            raise Malformed("the file is encrypted")
        if member.compress_type not in _METHODS:
            raise Malformed("the file is packed with another method than deflate; unpack it first")
        with _zip_errors(), self._zip.open(member) as stream:
            return stream.read(size)

    def open(self, path: PurePath) -> BinaryIO:
        return io.BytesIO(self._whole(path))

    def holds(self, path: PurePath) -> bool:
        return path in self._members

    def describe(self, path: PurePath) -> str:
        return f"{self._source.name}/{path.as_posix()}"


class _Reopening(io.RawIOBase):
    """Holds the file open only during a read, since entries outlive their listing."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._position = 0
        self._ahead = 0, b""
        """Where the last read from the file began, and what it gave."""

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._source.size)[whence]
        if position < 0:
            raise OSError("an offset lies before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        left = max(self._source.size - self._position, 0)
        at, size = self._source.size - left, left if size < 0 else min(size, left)
        start, held = self._ahead
        if not start <= at <= start + len(held) - size:
            with self._source.open() as stream:
                stream.seek(at)
                start, held = self._ahead = at, stream.read(max(size, _READ_AHEAD))
        data = held[at - start : at - start + size]
        self._position += len(data)
        return data


@contextmanager
def _zip_errors() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise Malformed(f"truncated or damaged zip: {error}") from None
