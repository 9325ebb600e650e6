"""deko3d's DKSH modules."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from explorer.guest.shader import Shader
from explorer.guest.state import State
from explorer.ir.program import Stage
from explorer.loaders.base import Entry
from explorer.loaders.binary import Malformed, check_count, marked, piece, unpack
from explorer.loaders.limits import MOST_SHADERS
from explorer.loaders.program_header import HEADER_SIZE
from explorer.loaders.source import Source

_STAGES: tuple[Stage, ...] = (
    "vertex", "fragment", "geometry", "tess_control", "tess_eval", "compute",
)  # fmt: skip
_PROGRAM_SIZE = 64


class _Program(NamedTuple):
    type: int
    entry: int
    constants: int
    constants_size: int
    width: int
    """Each stage has its own use for the words from here on."""
    height: int
    depth: int
    shared_size: int
    local_memory_size: int


def read(source: Source) -> Iterator[Entry]:
    data = marked(source.data, b"DKSH")
    control_size, code_size, table, count = unpack("4I", data, 8, "the DKSH header")
    piece(data, table, count * _PROGRAM_SIZE, "the program table")
    check_count(count, MOST_SHADERS, "shaders")
    section = piece(data, control_size, code_size, "the code section")
    programs = [
        _Program(*unpack("2I4x2I4x5I", data, table + index * _PROGRAM_SIZE, "a program"))
        for index in range(count)
    ]
    for program in programs:
        stage = _STAGES[program.type] if program.type < len(_STAGES) else None
        yield Entry(partial(_load, source.name, section, program, programs), stage=stage)


def _load(name: str, section: bytes, program: _Program, programs: list[_Program]) -> Shader:
    if program.type >= len(_STAGES):
        raise Malformed(f"program type {program.type} is not a shader stage")
    stage = _STAGES[program.type]
    header_size = 0 if stage == "compute" else HEADER_SIZE
    header = piece(section, program.entry, header_size, "the program header")
    start = program.entry + header_size
    # The code's length is not stored, but it cannot run into anything else in the section.
    others = [each.entry for each in programs] + [program.constants] * bool(program.constants_size)
    end = min((place for place in others if place > start), default=len(section))
    return Shader(
        name, "maxwell", section[start:end], stage, "deko3d", header, _state(section, program)
    )


def _state(section: bytes, program: _Program) -> State:
    state = State()
    if program.constants_size:
        constants = piece(section, program.constants, program.constants_size, "the constant data")
        state = State(constant_buffers={1: constants})
    if _STAGES[program.type] == "tess_eval":
        return state._replace(registers={"tess_mode": program.width})
    if _STAGES[program.type] == "fragment" and program.width >> 8 & 0xFF:
        return state._replace(registers={"early_fragment_tests": 1})
    if _STAGES[program.type] != "compute":
        return state
    return state._replace(
        local_size=(program.width, program.height, program.depth),
        shared_size=program.shared_size,
        local_memory_size=program.local_memory_size,
    )
