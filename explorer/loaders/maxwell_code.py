"""Maxwell code with no container: the dumps of yuzu, Eden and Ryujinx."""

import re
import struct
from functools import partial
from itertools import islice

from explorer.guest.shader import Shader
from explorer.ir.program import Stage
from explorer.loaders.base import Entry
from explorer.loaders.binary import Malformed, find_aligned
from explorer.loaders.limits import LARGEST_CODE
from explorer.loaders.program_header import HEADER_SIZE, header_stage
from explorer.loaders.source import Source

_GROUP_SIZE = 32
_EXIT = (0xE30000000007000F,)
_SELF_BRANCHES = (0xE2400FFFFF87000F, 0xE2400FFFFF07000F)
_SAMPLED_GROUPS = 16
_NO_SUCH_BARRIER = 6
_DUMP_NAME = re.compile(r"(?:^|_)(va|vb|vs|tc|te|gs|fs|cs)(?:_?[0-9a-f]{16})?\.ash$")
_DUMP_STAGES: dict[str, Stage] = {
    "va": "vertex", "vb": "vertex", "vs": "vertex", "tc": "tess_control", "te": "tess_eval",
    "gs": "geometry", "fs": "fragment", "cs": "compute",
}  # fmt: skip


def recognise_bare(source: Source) -> bool:
    if source.size > LARGEST_CODE:
        return False
    if source.path.suffix.lower() != ".ash" or header_stage(source.head) or source.size < 16:
        return is_code(source.data, 0)
    # With a dump's name, either end of the code is enough: the other may be lost or damaged.
    return starts_as_code(source.head) or closing_branch(source.data, 0) is not None


def recognise_with_header(source: Source) -> bool:
    possible = header_stage(source.head) is not None and source.size <= LARGEST_CODE
    return possible and is_code(source.data, HEADER_SIZE)


def read_bare(source: Source) -> list[Entry]:
    named = _DUMP_NAME.search(source.path.name.lower())
    stage = _DUMP_STAGES[named[1]] if named else None
    return [Entry(partial(_load_bare, source, stage), stage=stage)]


def read_with_header(source: Source) -> list[Entry]:
    return [Entry(lambda: with_header(source.name, source.data), stage=header_stage(source.head))]


def with_header(name: str, data: bytes) -> Shader:
    stage = header_stage(data)
    if stage is None:
        raise Malformed("the code does not start with a Maxwell program header")
    return Shader(name, "maxwell", data[HEADER_SIZE:], stage, header=data[:HEADER_SIZE])


def _load_bare(source: Source, stage: Stage | None) -> Shader:
    shader = Shader(source.name, "maxwell", source.data, stage)
    # Ryujinx writes each shader twice. The copy in Full has the header, unless it is compute.
    twin = None if stage else source.beside(f"../Full/{source.path.name}")
    if twin and twin.data.rstrip(b"\0") == source.data.rstrip(b"\0"):
        return shader._replace(stage="compute")
    if twin and twin.data[HEADER_SIZE:].rstrip(b"\0") == source.data.rstrip(b"\0"):
        return with_header(source.name, twin.data)
    return shader


def is_code(data: bytes, start: int) -> bool:
    """Whether scheduling words stand where they must, up to an instruction that ends a shader."""
    end = _first_of(_EXIT + _SELF_BRANCHES, data, start) or start
    if not (end - start) % _GROUP_SIZE:
        return False
    groups = range(start, end, _GROUP_SIZE)[:_SAMPLED_GROUPS]
    odd = sum(not _is_group(*struct.unpack_from("<2Q", data, at)) for at in groups)
    return odd <= len(groups) // 8


def starts_as_code(data: bytes) -> bool:
    return _is_group(*struct.unpack_from("<2Q", data)) and not data.isascii()


def closing_branch(data: bytes, start: int) -> int | None:
    return _first_of(_SELF_BRANCHES, data, start)


def _first_of(words: tuple[int, ...], data: bytes, start: int) -> int | None:
    found = (find_aligned(data, word.to_bytes(8, "little"), 8, start) for word in words)
    return min((at for places in found for at in islice(places, 1)), default=None)


def _is_group(scheduling: int, instruction: int) -> bool:
    """Most opcodes set one of the two highest bits, and compilers leave both clear in a
    scheduling word. No instruction is zero."""
    barriers = (scheduling >> shift & 7 for shift in (5, 8, 26, 29, 47, 50))
    return instruction != 0 and scheduling >> 62 == 0 and _NO_SUCH_BARRIER not in barriers
