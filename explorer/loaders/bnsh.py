"""Nintendo's BNSH shader files, and the BFSHA archives that embed them."""

from collections.abc import Iterator
from functools import partial

from explorer.guest.shader import Shader
from explorer.ir.program import Stage
from explorer.loaders.base import Entry, damaged
from explorer.loaders.binary import Malformed, cut_short, find_aligned, marked, piece, unpack
from explorer.loaders.nvn import load_sections
from explorer.loaders.source import Source

_MARK = b"BNSH\0\0\0\0"
_VARIATION_SIZE = 0x40
_STAGES: tuple[Stage, ...] = (
    "vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute",
)  # fmt: skip


def read(source: Source) -> Iterator[Entry]:
    marked(source.head, b"BNSH")
    return _variations(source, 0, "")


def read_archive(source: Source) -> Iterator[Entry]:
    for model, base in enumerate(find_aligned(marked(source.data, b"FSHA"), _MARK, 8)):
        try:
            yield from _variations(source, base, f"model {model} ")
        except Malformed as error:
            yield damaged(str(error), f"model {model}")


def _variations(source: Source, base: int, prefix: str) -> Iterator[Entry]:
    """Every offset counts from `base`, the start of the BNSH."""
    data = source.data
    count, table = unpack("IQ", data, base + 0x7C, "the BNSH header")
    if (end := base + table + count * _VARIATION_SIZE) > len(data):
        raise cut_short("the variation table", end, len(data))
    for index in range(count):
        label = f"{prefix}variation {index}"
        (program,) = unpack("Q", data, base + table + index * _VARIATION_SIZE + 0x10, label)
        try:
            offsets = unpack("6Q", data, base + program + 8, "its program") if program else ()
        except Malformed as error:
            yield damaged(str(error), label)
            continue
        if not any(offsets):
            yield damaged("the variation holds no compiled program", label)
        for stage, offset in zip(_STAGES, offsets, strict=False):
            if offset:
                yield Entry(partial(_load, source, base, offset), label, stage)


def _load(source: Source, base: int, offset: int) -> Shader:
    data = source.data
    control, code, code_size, control_size = unpack("2Q2I", data, base + offset + 8, "the stage")
    return load_sections(
        source.name,
        piece(data, base + code, code_size, "the code section"),
        piece(data, base + control, control_size, "the control section"),
    )
