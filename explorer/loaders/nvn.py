"""NVN's code and control sections: alone, in the compiler's output file, or bundled by a mod."""

from functools import partial
from itertools import pairwise
from math import prod

from explorer.guest.shader import Shader
from explorer.guest.state import State
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.program import Stage
from explorer.loaders.base import Entry
from explorer.loaders.binary import Malformed, check_count, find_aligned, piece, unpack
from explorer.loaders.limits import LARGEST_GROUP, MOST_SHADERS
from explorer.loaders.maxwell_code import closing_branch, is_code, with_header
from explorer.loaders.program_header import HEADER_SIZE, header_stage
from explorer.loaders.source import Source

_GRAPHICS, _COMPUTE, _CONTROL = (
    magic.to_bytes(4, "little") for magic in (0x12345678, 0x12345679, 0x98761234)
)
_PROGRAM = 0x30
_COMPUTE_STARTS = (0x100, 0x80, _PROGRAM)
_CONTROL_SIZE = 0x760
_STAGES: tuple[Stage, ...] = (
    "vertex", "fragment", "geometry", "tess_control", "tess_eval", "compute",
)  # fmt: skip
_GROUP_SIZE_PLACES = (0x748, 0x742)
"""Public readers disagree on the place."""


def recognise(source: Source) -> bool:
    """A mod's bundle starts with a table of offsets, the first of which is a control section's."""
    first = int.from_bytes(source.head[:4], "little")
    return source.head.startswith(_CONTROL, first)


def is_control_section(source: Source) -> bool:
    return source.head.startswith(_CONTROL)


def read(source: Source) -> list[Entry]:
    data = source.data
    starts = sorted(at for magic in (_GRAPHICS, _COMPUTE) for at in _places(data, magic))
    starts = [at for at in starts if _section_stage(data, at)]
    if not starts:
        raise Malformed("there is no NVN code section; a control section alone holds no code")
    waiting: dict[Stage | None, list[int]] = {}
    for at in reversed(_places(data, _CONTROL)):
        waiting.setdefault(_control_stage(data, at), []).append(at)
    entries = []
    for start, end in pairwise([*starts, len(data)]):
        stage = _section_stage(data, start)
        control = waiting[stage].pop() if waiting.get(stage) else None
        entries.append(Entry(partial(_load, source, slice(start, end), control), stage=stage))
    return entries


def _load(source: Source, code: slice, control: int | None) -> Shader:
    section = source.data[code]
    if control is not None:
        return load_sections(source.name, section, source.data[control : control + _CONTROL_SIZE])
    alone = len(section) == source.size
    return load_sections(source.name, section, _control_beside(source) if alone else b"")


def load_sections(name: str, section: bytes, control: bytes) -> Shader:
    """`control` is empty if there is none."""
    stage = _section_stage(section, 0)
    if stage is None:
        raise Malformed("the NVN code section has no mark or no program header")
    if stage == "compute":
        start = next((at for at in _COMPUTE_STARTS if is_code(section, at)), _COMPUTE_STARTS[0])
        shader = Shader(name, "maxwell", section[start:], stage)
    else:
        start = _PROGRAM + HEADER_SIZE
        shader = with_header(name, section[_PROGRAM:])
    state, notes = _stated(section, control, stage) if control else _guessed(section, start)
    return shader._replace(driver="nvn", state=state, diagnostics=notes)


def _stated(section: bytes, control: bytes, stage: Stage) -> tuple[State, tuple[Diagnostic, ...]]:
    size, offset = unpack("2I", control, 0x6FC, "the NVN control section")
    constants = {1: piece(section, offset, size, "the constant data")} if size else {}
    state = State(constant_buffers=constants)
    for place in _GROUP_SIZE_PLACES if stage == "compute" else ():
        x, y, z, shared_size = unpack("4I", control, place, "the NVN control section")
        if 0 < prod((x, y, z)) <= LARGEST_GROUP:
            note = _guess(f"the group size is taken from {place:#x} in the control section")
            return state._replace(local_size=(x, y, z), shared_size=shared_size), (note,)
    return state, ()


def _guessed(section: bytes, start: int) -> tuple[State, tuple[Diagnostic, ...]]:
    end = closing_branch(section, start)
    offset = len(section) if end is None else (end // 256 + 1) * 256
    if not any(section[offset:]):
        return State(), ()
    note = _guess(f"with no control section, c[1] is taken to start at {offset:#x}, after the code")
    return State(constant_buffers={1: section[offset:]}), (note,)


def _guess(message: str) -> Diagnostic:
    return Diagnostic("warning", "guessed-layout", None, message)


def _places(data: bytes, magic: bytes) -> list[int]:
    check_count(data.count(magic), MOST_SHADERS, "sections")
    return list(find_aligned(data, magic, 4))


def _section_stage(data: bytes, at: int) -> Stage | None:
    """None where the mark is only a constant of some shader."""
    if data.startswith(_COMPUTE, at):
        return None if any(data[at + 8 : at + _PROGRAM]) else "compute"
    header = data[at + _PROGRAM : at + _PROGRAM + HEADER_SIZE]
    return header_stage(header) if data.startswith(_GRAPHICS, at) else None


def _control_stage(data: bytes, at: int) -> Stage | None:
    number = int.from_bytes(data[at + 0x714 : at + 0x718], "little")
    return _STAGES[number] if number < len(_STAGES) else None


def _control_beside(source: Source) -> bytes:
    """Empty if there is none for this stage."""
    names = (source.path.name.replace("code", "control"), f"{source.path.stem}.control")
    found = filter(is_control_section, filter(None, map(source.beside, names)))
    stage = _section_stage(source.data, 0)
    return next((each.data for each in found if _control_stage(each.data, 0) == stage), b"")
