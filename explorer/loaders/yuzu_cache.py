"""The pipeline caches of yuzu and Eden. Each stage of each pipeline is one shader."""

import re
import struct
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO, NamedTuple

from explorer.guest.shader import Shader
from explorer.guest.state import State, Texture
from explorer.ir.program import Stage
from explorer.loaders.base import Entry, damaged
from explorer.loaders.binary import Malformed, cut_short, marked, read_at, unpack
from explorer.loaders.limits import LARGEST_CODE
from explorer.loaders.maxwell_code import starts_as_code, with_header
from explorer.loaders.program_header import HEADER_SIZE, header_stage
from explorer.loaders.source import Source

_FIRST_RECORD = 12
_GRAPHICS_KEY_SIZES = {10: 624, 11: 1032, 15: 624, 18: 1056}
_COMPUTE_KEY_SIZE = 24
_MEASURED_KEYS = 8
_LARGEST_TABLE = 1 << 16
_FIXED = struct.Struct("<5Q2I16xI")
_STAGES: tuple[Stage, ...] = (
    "vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute", "vertex",
)  # fmt: skip
_TAIL_SIZES = {"compute": 16, "geometry": HEADER_SIZE + 32}
_RECORD_START = re.compile(rb"[\x01-\x06]\0{3}(?=.{3}\0{5}(?:..\0{6}){4})", re.DOTALL)
_SEARCH_STEP = 1 << 14
_DRIVERS = {2: "nvn", 0: "deko3d"}
"""By the constant buffer that holds texture handles."""
_TEXTURE_TYPES = ("1d", "1d_array", "2d", "2d_array", "3d", "cube", "cube_array", "buffer", "2d")
_PIXEL_FORMATS = {
    0: "rgba8", 1: "rgba8_snorm", 2: "rgba8i", 3: "rgba8ui", 7: "rgb10a2", 8: "rgb10a2ui",
    12: "r8", 13: "r8_snorm", 14: "r8i", 15: "r8ui", 16: "rgba16f", 17: "rgba16",
    18: "rgba16_snorm", 19: "rgba16i", 20: "rgba16ui", 21: "r11g11b10f", 22: "rgba32ui",
    35: "rgba32f", 36: "rgba32i", 37: "rg32f", 38: "rg32i", 39: "r32f", 40: "r16f", 41: "r16",
    42: "r16_snorm", 43: "r16ui", 44: "r16i", 45: "rg16", 46: "rg16f", 47: "rg16ui", 48: "rg16i",
    49: "rg16_snorm", 50: "rgb32f", 51: "rgba8_srgb", 52: "rg8", 53: "rg8_snorm", 54: "rg8i",
    55: "rg8ui", 56: "rg32ui", 58: "r32ui", 59: "r32i",
}  # fmt: skip


class _Environment(NamedTuple):
    """One stage's code, and what the emulator asked about the machine while translating it."""

    start: int
    code_size: int
    texture_types: int
    pixel_formats: int
    constants: int
    replacements: int
    local_memory_size: int
    texture_slot: int
    stage_number: int

    @property
    def stage(self) -> Stage:
        return _STAGES[self.stage_number]

    @property
    def end(self) -> int:
        tables = 8 * (self.texture_types + self.pixel_formats)
        tables += 12 * (self.constants + self.replacements)
        return self.start + self.code_size + tables + _TAIL_SIZES.get(self.stage, HEADER_SIZE)


def read(source: Source) -> Iterator[Entry]:
    (version,) = unpack("I", marked(source.head, b"yuzucach"), 8, "the cache's header")
    at, number = _FIRST_RECORD, 0
    with source.open() as stream:
        key_size = _graphics_key_size(stream, version, source.size)
        while at < source.size:
            label = f"pipeline {number}"
            try:
                stages = _record(stream, at, source.size)
            except Malformed as error:
                yield damaged(f"the record at byte {at}: {error}", label)
                at = _find_record(stream, at + 1, source.size)
            else:
                for each in stages:
                    yield Entry(partial(_load, source, each), label, each.stage)
                at = each.end + (_COMPUTE_KEY_SIZE if each.stage == "compute" else key_size)
            number += 1


def _record(stream: BinaryIO, at: int, size: int) -> list[_Environment]:
    count = int.from_bytes(read_at(stream, at, 4, "it"), "little")
    if not 1 <= count <= 6:
        raise Malformed(f"damaged: it claims {count} stages")
    stages: list[_Environment] = []
    at += 4
    for _ in range(count):
        fixed = _FIXED.unpack(read_at(stream, at, _FIXED.size, "a stage"))
        stage = _Environment(at + _FIXED.size, *fixed)
        sizes_fit = 0 < stage.code_size <= LARGEST_CODE and max(fixed[1:5]) < _LARGEST_TABLE
        if not sizes_fit or stage.stage_number >= len(_STAGES):
            raise Malformed("damaged: a stage's sizes or kind are impossible")
        if (at := stage.end) > size:
            raise cut_short("a stage", at, size)
        stages.append(stage)
    return stages


def _graphics_key_size(stream: BinaryIO, version: int, size: int) -> int:
    """It is not stored and differs between forks, so the gaps between the first records tell."""
    gaps: Counter[int] = Counter()
    at = _find_record(stream, _FIRST_RECORD, size)
    while at < size and gaps.total() < _MEASURED_KEYS:
        last = _record(stream, at, size)[-1]
        at = _find_record(stream, last.end, size)
        if last.stage != "compute":
            gaps[at - last.end] += 1
    gap, count = min(gaps.items(), default=(0, 0))
    return gap if count > 1 else _GRAPHICS_KEY_SIZES.get(version, gap)


def _find_record(stream: BinaryIO, start: int, size: int) -> int:
    """`size` if there is none."""
    for base in range(start, size, _SEARCH_STEP):
        stream.seek(base)
        window = stream.read(_SEARCH_STEP + _FIXED.size)
        for match in _RECORD_START.finditer(window):
            if _is_record(stream, base + match.start(), size):
                return base + match.start()
    return size


def _is_record(stream: BinaryIO, at: int, size: int) -> bool:
    try:
        first = _record(stream, at, size)[0]
    except Malformed:
        return False
    stream.seek(first.start)
    start = stream.read(HEADER_SIZE)
    return starts_as_code(start) if first.stage == "compute" else header_stage(start) == first.stage


def _load(source: Source, stage: _Environment) -> Shader:
    with source.open() as stream:
        code = read_at(stream, stage.start, stage.code_size, "the code")
        types = _table(stream, "<2I", stage.texture_types)
        formats = dict(_table(stream, "<2I", stage.pixel_formats))
        constants = _table(stream, "<3I", stage.constants)
        tail = read_at(stream, stage.end - 16, 16, "the stage")
    state = State(
        local_memory_size=stage.local_memory_size,
        constant_words={(slot, offset): word for offset, slot, word in constants},
        textures=tuple(
            _texture(handle, _TEXTURE_TYPES[kind], _PIXEL_FORMATS.get(formats.get(handle, -1)))
            for handle, kind in types
            if kind < len(_TEXTURE_TYPES)
        ),
    )
    if stage.stage == "compute":
        x, y, z, shared_size = struct.unpack("<4I", tail)
        state = state._replace(local_size=(x, y, z), shared_size=shared_size)
        shader = Shader(source.name, "maxwell", code, "compute")
    else:
        shader = with_header(source.name, code)
    return shader._replace(driver=_DRIVERS.get(stage.texture_slot), state=state)


def _table(stream: BinaryIO, row: str, count: int) -> list[tuple[Any, ...]]:
    data = read_at(stream, stream.tell(), count * struct.calcsize(row), "a table")
    return list(struct.iter_unpack(row, data))


def _texture(handle: int, type: str, format: str | None) -> Texture:
    size = (1, 1, 6 if type.startswith("cube") else 1)
    texture = Texture(handle, type=type, size=size, format_known=format is not None)
    return texture._replace(format=format) if format else texture
