"""Lists the shaders in files, folders, caches and zips without loading any."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from explorer.ir.program import Isa, Stage
from explorer.loaders.base import Entry, Hints, Loader, Member, damaged
from explorer.loaders.catalog import Catalog, cause, natural_order
from explorer.loaders.opening import split_location
from explorer.loaders.source import Source


class Listed(NamedTuple):
    location: str
    """What `load_shader` takes."""
    name: str
    isa: Isa | None = None
    stage: Stage | None = None
    problem: str | None = None
    """Why it cannot be opened, if that shows already."""
    member: Member | None = None


def list_shaders(paths: Iterable[str], hints: Hints, loaders: Sequence[Loader]) -> Iterator[Listed]:
    for given in paths:
        path, number = split_location(given)
        if number is not None:
            yield Listed(given, f"{path.name}#{number}")
        elif os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
            yield from _folder(path, hints, loaders)
        else:
            yield from _rows(path, path.name, _alone(Source(path), Catalog(hints, loaders)))


def _folder(root: Path, hints: Hints, loaders: Sequence[Loader]) -> Iterator[Listed]:
    refused: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=refused.append):
        visible = (name for name in subfolders if not name.startswith("."))
        subfolders[:] = sorted(visible, key=natural_order)
        place = Path(folder)
        prefix = "".join(f"{part}/" for part in place.relative_to(root).parts)
        for name in sorted(names, key=natural_order):
            path = place / name
            entries = Catalog(hints, loaders).among_others(Source(path))
            yield from _rows(path, prefix + name, entries)
    for error in refused:
        yield Listed(str(error.filename), Path(error.filename).name, problem=error.strerror)


def _alone(source: Source, catalog: Catalog) -> Iterator[Entry]:
    try:
        yield from catalog.entries(source)
    except Exception as error:
        yield damaged(cause(error, source))


def _rows(path: Path, name: str, entries: Iterator[Entry]) -> Iterator[Listed]:
    first = list(islice(entries, 2))
    for index, entry in enumerate(chain(first, entries)):
        number = f"#{index}" if len(first) > 1 else ""
        shown = f"{name}{number} {entry.label}".rstrip()
        yield Listed(f"{path}{number}", shown, entry.isa, entry.stage, entry.problem, entry.member)
