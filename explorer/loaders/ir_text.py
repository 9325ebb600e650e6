"""Our own IR text, and telling it from an emulator's."""

import re

from explorer.guest.shader import Shader, Snapshot
from explorer.loaders.base import IMPORT_STEP, single
from explorer.loaders.source import Source

_OPENING = re.compile(
    r"(\s*;.*\n)*+\s*(shader\s+\w+\s*=|b\d+\s*:|%\w+\s*=\s*+(?!Op))", re.IGNORECASE
)
_DUMP_OPENING = re.compile(r"\s*(```\w*\s*)?(Block( \$\d+|\r?\n\[)|\[[0-9a-f]{16}\] )")


def recognise(source: Source) -> bool:
    return bool(_OPENING.match(source.opening_text))


def recognise_dump(source: Source) -> bool:
    return bool(_DUMP_OPENING.match(source.opening_text))


def _load(source: Source) -> Shader:
    from explorer.ir.text.parser import parse

    program, after = parse(source.text, source.name)
    header, snapshots = program.header, (Snapshot(after or "lift", program),)
    shader = Shader(source.name, header.isa, b"", header.stage, header.driver)
    return shader._replace(snapshots=snapshots, final=after == IMPORT_STEP)


read = single(_load)
