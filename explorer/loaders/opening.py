"""Opens `FILE`, `FILE#N`, or a folder of per-pass dumps."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from math import prod
from pathlib import Path

from explorer.guest.shader import Shader, Snapshot
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ir.program import Program
from explorer.loaders.base import Entry, Hints, Loader, Member
from explorer.loaders.binary import Malformed, check_size
from explorer.loaders.catalog import Catalog, Members, cause
from explorer.loaders.limits import LARGEST_CODE, LARGEST_GROUP
from explorer.loaders.source import Disk, Source

_SHOWN_ENTRIES = 8
_WORTH_KEEPING = 100


class _File:
    def __init__(self, path: Path, hints: Hints, loaders: Sequence[Loader]) -> None:
        self.disk = Disk()
        self._source, self._hints, self._loaders = Source(path, self.disk), hints, loaders

    @cached_property
    def entries(self) -> list[Entry]:
        return list(Catalog(self._hints, self._loaders).entries(self._source))

    @cached_property
    def members(self) -> Members:
        return Members(self._source, self._hints, self._loaders)


_kept: dict[object, _File] = {}
"""The last zip or large container: a batch or a user opens many of its shaders in a row."""


def load_shader(
    location: str, hints: Hints, loaders: Sequence[Loader], member: Member | None = None
) -> Shader:
    """`member`, from a listing, spares counting through a zip to find the location."""
    path, number = split_location(location)
    place = location
    try:
        if path.is_dir():
            from explorer.loaders.pass_folder import load_passes

            disk = Disk()
            shader = load_passes(path, loaders, disk)
        else:
            entry, disk = _find(path, member or number, hints, loaders)
            place += f" ({entry.label})" if entry.label else ""
            shader = entry.load()
        _check(shader, hints)
    except (Malformed, OSError) as error:
        raise InputError(f"{place}: {cause(error, Source(path))}") from None
    return _with_hints(shader._replace(name=location, files=frozenset(disk.opened)), hints)


def split_location(location: str) -> tuple[Path, int | None]:
    """A file whose name really ends in `#N` is taken as it is."""
    match = re.fullmatch(r"(.+)#([0-9]{1,18})", location, re.DOTALL)
    if match and not os.path.lexists(location):
        return Path(match[1]), int(match[2])
    return Path(location), None


def _find(
    path: Path, place: Member | int | None, hints: Hints, loaders: Sequence[Loader]
) -> tuple[Entry, Disk]:
    status = path.stat()
    key = (path.absolute(), status.st_mtime_ns, status.st_size, hints.isa, hints.format, *loaders)
    file = _kept.get(key) or _File(path, hints, loaders)
    if isinstance(place, Member) or len(file.entries) >= _WORTH_KEEPING:
        _kept.clear()
        _kept[key] = file
    if isinstance(place, Member):
        return file.members.entry(place), file.disk
    return _pick(file.entries, place, path), file.disk


def _pick(entries: list[Entry], number: int | None, path: Path) -> Entry:
    last = len(entries) - 1
    if number is None and last:
        rows = (
            f"\n  {path}#{index}  {entry.label} {entry.stage or ''}".rstrip()
            for index, entry in enumerate(entries[:_SHOWN_ENTRIES])
        )
        raise Malformed(f"holds {last + 1} shaders; choose one, from #0 to #{last}{''.join(rows)}")
    if (number or 0) > last:
        raise Malformed(f"there is no such shader; the last is #{last}")
    return entries[number or 0]


def _check(shader: Shader, hints: Hints) -> None:
    if not shader.code and not shader.snapshots:
        raise Malformed("there is no code")
    for code in (shader.code, *shader.companions.values()):
        check_size(len(code), LARGEST_CODE, "the code")
    if hints.state.isa not in (None, shader.isa) and not shader.final:
        raise Malformed(f"this is {shader.isa} code, but the state is for {hints.state.isa}")
    if shader.state.local_size and not 0 < prod(shader.state.local_size) <= LARGEST_GROUP:
        raise Malformed(f"damaged: a group cannot have the size {shader.state.local_size}")


def _with_hints(shader: Shader, hints: Hints) -> Shader:
    notes = []
    if hints.stage and shader.stage and hints.stage != shader.stage and not shader.final:
        message = f"read as a {hints.stage} shader as asked, though the file says {shader.stage}"
        notes.append(Diagnostic("warning", "overridden-stage", None, message))
    return shader._replace(
        stage=hints.stage or shader.stage,
        driver=hints.driver or shader.driver,
        state=shader.state.overlaid(hints.state),
        diagnostics=(*shader.diagnostics, *notes),
        snapshots=tuple(Snapshot(name, _retitled(each, hints)) for name, each in shader.snapshots),
    )


def _retitled(program: Program, hints: Hints) -> Program:
    old = program.header
    header = old._replace(stage=hints.stage or old.stage, driver=hints.driver or old.driver)
    tables = program.descriptors, program.facts
    return Program(header, program.blocks, program.next_value, program.next_block, *tables)
