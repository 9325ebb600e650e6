"""A file that loaders read, on disk or inside a zip."""

import os
import stat
from functools import cached_property
from pathlib import Path, PurePath
from typing import BinaryIO, Protocol

from explorer.loaders.binary import Malformed, check_count, check_size
from explorer.loaders.limits import LARGEST_CONTAINER, LARGEST_FILE, LARGEST_TEXT, MOST_INSTRUCTIONS

HEAD_SIZE = 256
_SMALL = 1 << 16
"""Up to this size, reading a whole file costs less than opening it twice."""


class Store(Protocol):
    """Somewhere that files are kept. What cannot be read raises OSError or Malformed."""

    def size(self, path: PurePath) -> int: ...

    def read(self, path: PurePath, size: int) -> bytes:
        """At most the first `size` bytes."""

    def open(self, path: PurePath) -> BinaryIO: ...

    def holds(self, path: PurePath) -> bool: ...

    def describe(self, path: PurePath) -> str: ...


class Disk:
    def __init__(self) -> None:
        self.opened: set[Path] = set()

    def size(self, path: PurePath) -> int:
        status = _on_disk(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise Malformed("not a regular file")
        check_size(status.st_size, LARGEST_CONTAINER, "the file")
        return status.st_size

    def read(self, path: PurePath, size: int) -> bytes:
        with self.open(path) as stream:
            return stream.read(size)

    def open(self, path: PurePath) -> BinaryIO:
        self.opened.add(path := _on_disk(path))
        return path.open("rb")

    def holds(self, path: PurePath) -> bool:
        return os.path.isfile(path)  # noqa: PTH113 - Path.is_file raises on a name that is too long

    def describe(self, path: PurePath) -> str:
        return str(path)


class Source:
    def __init__(self, path: PurePath, store: Store | None = None) -> None:
        self.path = path
        self.store = store or Disk()

    @property
    def name(self) -> str:
        return self.store.describe(self.path)

    @cached_property
    def size(self) -> int:
        return self.store.size(self.path)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, which are enough to tell most formats apart."""
        if self.size <= _SMALL:
            return self.data[:HEAD_SIZE]
        return self.store.read(self.path, HEAD_SIZE)

    @cached_property
    def data(self) -> bytes:
        check_size(self.size, LARGEST_FILE, "the file")
        return self.store.read(self.path, self.size)

    @property
    def text(self) -> str:
        """Whether it was saved as UTF-8 or UTF-16, and with whichever line ends. A code page only
        garbles comments, since all else is ASCII."""
        check_size(self.size, LARGEST_TEXT, "the text")
        text = self.data.decode(_encoding(self.head), "replace")
        if "\0" in text:
            raise Malformed("not text")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        check_count(text.count("\n"), MOST_INSTRUCTIONS, "lines")
        return text

    @property
    def opening_text(self) -> str:
        """The head as text, for recognising a format."""
        return self.head.decode(_encoding(self.head), "replace")

    def open(self) -> BinaryIO:
        """For a container that may be too large for `data`."""
        return self.store.open(self.path)

    def beside(self, name: str) -> "Source | None":
        """Another file, named relative to this one's folder."""
        path = PurePath(os.path.normpath(self.path.parent / name))
        return Source(path, self.store) if self.store.holds(path) else None


def _on_disk(path: PurePath) -> Path:
    return path if isinstance(path, Path) else Path(path)


def _encoding(head: bytes) -> str:
    return "utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
