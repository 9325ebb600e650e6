"""GCN code with no container, as shadPS4 dumps it or with its OrbShdr record."""

import re
from functools import partial

from explorer.guest.shader import Shader
from explorer.ir.program import Stage
from explorer.loaders.base import Entry
from explorer.loaders.binary import find_aligned
from explorer.loaders.source import Source

_END_PROGRAM = (0xBF810000).to_bytes(4, "little")
_DUMP_NAME = re.compile(r"(fs|vs|gs|es|hs|ls|cs)_0x[0-9a-f]+")
_DUMP_STAGES: dict[str, Stage] = {
    "fs": "fragment", "vs": "vertex", "es": "vertex", "ls": "vertex", "gs": "geometry",
    "hs": "tess_control", "cs": "compute",
}  # fmt: skip


def recognise(source: Source) -> bool:
    return find_aligned(source.data, _END_PROGRAM, 4) is not None


def read(source: Source) -> list[Entry]:
    stage = stage_in_name(source.path.name)
    return [Entry(partial(_load, source, stage), stage=stage)]


def stage_in_name(name: str) -> Stage | None:
    named = _DUMP_NAME.match(name.lower())
    return _DUMP_STAGES[named[1]] if named else None


def companions(source: Source) -> dict[str, bytes]:
    """shadPS4 leaves the permutation number out of a fetch shader's name."""
    stem = source.path.stem
    stems = (stem, named[0]) if (named := _DUMP_NAME.match(stem)) else (stem,)
    return {
        kind: found.data
        for kind in ("fetch", "copy")
        for each in reversed(stems)
        if (found := source.beside(f"{each}.{kind}.bin"))
    }


def _load(source: Source, stage: Stage | None) -> Shader:
    if source.path.name.endswith(".copy.bin"):
        stage = "vertex"
    return Shader(source.name, "gcn", source.data, stage, companions=companions(source))
