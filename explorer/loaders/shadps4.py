"""The names in a shadPS4 dump folder, and the files that belong together."""

import re
from pathlib import Path
from typing import NamedTuple

from explorer.ir.program import Stage
from explorer.loaders.source import Disk, Source

_NAME = re.compile(r"(fs|vs|gs|es|hs|ls|cs)_0x[0-9a-fA-F]+")
_STAGES: dict[str, Stage] = {
    "fs": "fragment", "vs": "vertex", "es": "vertex", "ls": "vertex", "gs": "geometry",
    "hs": "tess_control", "cs": "compute",
}  # fmt: skip
_SIBLINGS = (
    ("SPIR-V", ".spv", True),
    ("shadPS4 IR", ".irprogram.txt", True),
    ("syntax list", ".asl.txt", False),
    ("resource table program", ".srtprogram.txt", False),
    ("fetch shader", ".fetch.bin", True),
    ("copy shader", ".copy.bin", True),
)


class Sibling(NamedTuple):
    kind: str
    location: str
    opens: bool
    """Whether it opens as a shader; otherwise it is plain text."""


def stage_in_name(source: Source) -> Stage | None:
    if source.path.name.endswith((".copy.bin", ".fetch.bin")):
        return "vertex"
    named = _NAME.match(source.path.name)
    return _STAGES[named[1]] if named else None


def is_dump(source: Source) -> bool:
    return bool(_NAME.match(source.path.name))


def siblings(location: str) -> list[Sibling]:
    """The other files that were dumped for the same guest code."""
    source = Source(Path(location))
    found = ((kind, _sibling(source, ending), opens) for kind, ending, opens in _SIBLINGS)
    return [Sibling(kind, each.name, opens) for kind, each, opens in found if each]


def companions(source: Source) -> dict[str, bytes]:
    found = {kind: _sibling(source, f".{kind}.bin") for kind in ("fetch", "copy")}
    return {kind: each.data for kind, each in found.items() if each}


def has_guest_code_beside(source: Source) -> bool:
    """Whether this is the emulator's output for code that is in the same folder."""
    named = _NAME.match(source.path.name)
    if not named or source.path.suffix == ".bin":
        return False
    return any(source.beside(f"{stem}.bin") for stem in (source.path.stem, f"{named[0]}_0"))


def guessed_copy_shader(source: Source) -> Source | None:
    """A copy shader is named by its own hash, and is written just before its geometry shader."""
    if not isinstance(source.store, Disk) or stage_in_name(source) != "geometry":
        return None
    path = Path(source.path)
    written = path.stat().st_mtime_ns
    copies = sorted(filter(Path.is_file, path.parent.glob("vs_0x*.copy.bin")))
    nearest = min(copies, key=lambda copy: abs(copy.stat().st_mtime_ns - written), default=None)
    return Source(nearest, source.store) if nearest else None


def _sibling(source: Source, ending: str) -> Source | None:
    """Files that all permutations share are named without the permutation's number."""
    if source.path.name.endswith(ending):
        return None
    named = _NAME.match(source.path.name)
    stems = [source.path.stem, named[0]] if named else [source.path.stem]
    if named and named[1] in ("es", "ls") and ending == ".fetch.bin":
        stems.append("vs" + named[0][2:])  # whichever hardware stage calls it
    return next(filter(None, (source.beside(stem + ending) for stem in stems)), None)
