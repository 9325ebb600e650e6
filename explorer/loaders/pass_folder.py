"""A folder with one dump for each pass, which steps like a pipeline."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from explorer.guest.shader import Shader, Snapshot
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.loaders.base import Hints, Loader
from explorer.loaders.binary import Malformed, check_count
from explorer.loaders.catalog import Catalog, Failure, cause, natural_order
from explorer.loaders.limits import MOST_STEPS
from explorer.loaders.matching import renumber
from explorer.loaders.source import Disk, Source


def is_pass_folder(folder: Path, loaders: Sequence[Loader]) -> bool:
    """Whether it holds several programs, and no guest code."""
    try:
        return len(_dumps(folder, loaders)) > 1
    except Failure:
        return False


def load_passes(folder: Path, loaders: Sequence[Loader], disk: Disk) -> Shader:
    dumps = [Source(path, disk) for path in _dumps(folder, loaders)]
    if not dumps:
        raise Malformed("a folder, and not one of IR dumps; name a file in it, or use batch")
    snapshots: list[Snapshot] = []
    diagnostics: list[Diagnostic] = []
    for name, source in zip(_step_names(dumps), dumps, strict=True):
        try:
            shader = next(Catalog(Hints(), loaders).entries(source)).load()
        except (Malformed, OSError) as error:
            raise InputError(f"{source.name}: {cause(error, source)}") from None
        if not shader.snapshots:
            raise Malformed(f"{source.path.name} is not an IR dump; name a file, or use batch")
        program = shader.snapshots[-1].program
        if snapshots:
            program = renumber(program, snapshots[-1].program)
        snapshots.append(Snapshot(name, program))
        diagnostics += (
            each._replace(message=f"{name}: {each.message}", value=None)
            for each in shader.diagnostics
        )
    return shader._replace(snapshots=tuple(snapshots), diagnostics=tuple(diagnostics), final=True)


def _dumps(folder: Path, loaders: Sequence[Loader]) -> list[Path]:
    """In the order of their names. A dump's loader is one that is tied to no instruction set."""
    dumps = []
    for path in sorted(filter(Path.is_file, folder.iterdir()), key=natural_order):
        entry = next(Catalog(Hints(), loaders).among_others(Source(path)), None)
        if entry and entry.isa:
            return []
        dumps += [path] if entry else []
        check_count(len(dumps), MOST_STEPS, "dumps")
    return dumps


def _step_names(dumps: Sequence[Source]) -> list[str]:
    """The file names, without the dotted parts that all of them start and end with."""
    names = [each.path.name.split(".") for each in dumps]
    start = _common_length(names)
    end = _common_length([parts[start:][::-1] for parts in names])
    return [".".join(parts[start : len(parts) - end] or parts) for parts in names]


def _common_length(names: list[list[str]]) -> int:
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*names, strict=False))))
