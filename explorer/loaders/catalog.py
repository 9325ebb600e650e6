"""The entries of one file, in the order that `FILE#N` counts them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import PurePath

from explorer.guest.shader import Shader
from explorer.ir.diagnostics import InputError
from explorer.loaders.base import AmbiguousFormat, Entry, Hints, Loader, Member, damaged
from explorer.loaders.binary import Malformed, Unrecognised, check_count, check_size
from explorer.loaders.limits import DEEPEST_NESTING, LARGEST_UNPACKED, MOST_SHADERS
from explorer.loaders.recognition import choose_loader, name_matches
from explorer.loaders.shadps4 import has_guest_code_beside
from explorer.loaders.source import Source

_ZIP_MARKS = (b"PK\3\4", b"PK\5\6")
_NOT_LISTED = (
    ".*", "*.fetch.bin", "guest.data", "shared.toc", "shared.data", "vulkan_*.toc", "vulkan_*.data",
    "opengl_*.toc", "opengl_*.data", "vulkan_pipelines.bin", "profile.bin",
)  # fmt: skip
"""Hidden files, files that are read with another, and the parts of caches with no guest code."""
_CONTROL_NAMES = ("*.control", "*control.bin")
"""NVN's control sections are named so, but so is `tess_control.bin`."""

Failure = (Malformed, InputError, OSError)


class Catalog:
    def __init__(self, hints: Hints, loaders: Sequence[Loader]) -> None:
        self._hints = hints
        self._loaders = loaders
        self._names = ("*.bin", "*.zip", *(name for each in loaders for name in each.names))
        self._unpacked = 0

    def entries(self, source: Source, depth: int = 0) -> Iterator[Entry]:
        """Raises if the file cannot be read at all. Damage further on ends it with an entry."""
        count = 0
        try:
            for count, entry in enumerate(self._read(source, depth), 1):
                check_count(count, MOST_SHADERS, "shaders")
                yield entry
        except Malformed as error:
            if not count:
                raise
            yield damaged(str(error))
        if not count:
            raise Malformed("the file holds no shaders")

    def among_others(self, source: Source, depth: int = 0) -> Iterator[Entry]:
        """For a file of a folder or a zip. It never raises, and passes over what is no shader."""
        named = name_matches(source, self._names)
        try:
            if not _belongs_to_another(source) and (named or self._is_recognised(source)):
                yield from self.entries(source, depth)
        except Exception as error:
            if named or not isinstance(error, Unrecognised):
                yield damaged(cause(error, source))

    def _is_recognised(self, source: Source) -> bool:
        """By content alone: `--isa` does not make a README code."""
        try:
            return _is_zip(source) or bool(choose_loader(source, Hints(), self._loaders))
        except Failure as error:
            return isinstance(error, AmbiguousFormat)

    def _read(self, source: Source, depth: int) -> Iterator[Entry]:
        if _is_zip(source):
            return self._zip_entries(source, depth)
        loader = choose_loader(source, self._hints, self._loaders)
        return (entry._replace(isa=entry.isa or loader.isa) for entry in loader.read(source))

    def _zip_entries(self, source: Source, depth: int) -> Iterator[Entry]:
        check_count(depth + 1, DEEPEST_NESTING, "zips inside each other")
        members = Members(source, self._hints, self._loaders, depth + 1)
        archive = members.archive
        self._unpacked += archive.unpacked_size
        check_size(self._unpacked, LARGEST_UNPACKED, "unpacked, the zip")
        for path in sorted(archive.paths, key=natural_order):
            name = path.as_posix()
            for number, entry in enumerate(self.among_others(Source(path, archive), depth + 1)):
                member, label = Member(name, number), _label(name, entry)
                load = entry.load if entry.problem else partial(members.load, member)
                yield entry._replace(load=load, label=label, member=member)


class Members:
    """Finds a zip's entries again. If a listing kept them, it would hold the whole zip."""

    def __init__(
        self, source: Source, hints: Hints, loaders: Sequence[Loader], depth: int = 1
    ) -> None:
        from explorer.loaders.archive import Archive

        self.archive = archive = Archive(source)

        @lru_cache(maxsize=1)
        def entries(path: str) -> list[Entry]:
            if not archive.holds(PurePath(path)):
                return []
            return list(Catalog(hints, loaders).entries(Source(PurePath(path), archive), depth))

        self._entries = entries

    def entry(self, member: Member) -> Entry:
        entries = self._entries(member.path)
        if member.number >= len(entries):
            raise Malformed("the zip has changed since it was listed")
        entry = entries[member.number]
        return entry._replace(label=_label(member.path, entry))

    def load(self, member: Member) -> Shader:
        return self.entry(member).load()


def _label(path: str, entry: Entry) -> str:
    return f"{path} {entry.label}".rstrip()


def cause(error: Exception, source: Source) -> str:
    """An error's message without the file's name."""
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if not isinstance(error, Failure):
        return f"its loader raised {error!r}"
    return str(error).removeprefix(f"{source.name}: ")


def natural_order(path: PurePath | str) -> list[str]:
    """Sorts pass_2 before pass_10."""
    parts = [path] if isinstance(path, str) else path.parts
    return [re.sub(r"[0-9]+", lambda m: m[0].zfill(20), part.lower()) for part in parts]


def _belongs_to_another(source: Source) -> bool:
    if name_matches(source, _NOT_LISTED) or has_guest_code_beside(source):
        return True
    if not name_matches(source, _CONTROL_NAMES):
        return False
    from explorer.loaders.nvn import is_control_section

    return is_control_section(source)


def _is_zip(source: Source) -> bool:
    return source.head.startswith(_ZIP_MARKS)
