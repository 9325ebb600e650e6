"""The PS4's OrbShdr record, its .sb files, and the OpenGL ES wrapper around them."""

import struct
from typing import Any, NamedTuple

from explorer.guest.shader import Shader, UsageSlot, VertexInput
from explorer.guest.state import State
from explorer.ir.program import Stage
from explorer.loaders.base import Entry
from explorer.loaders.binary import Malformed, find_aligned, piece, unpack
from explorer.loaders.shadps4 import companions
from explorer.loaders.source import Source

_RECORD_NAME = b"OrbShdr"
_RECORD_SIZE = 28
_POINTS_AT_RECORD = 0xBEEB03FF
_RECORD_STAGES: dict[int, Stage] = {0: "fragment", 1: "vertex", 4: "compute"}
_BINARY_STAGES: dict[int, Stage] = {
    1: "vertex", 2: "fragment", 3: "geometry", 4: "compute", 5: "vertex", 6: "vertex",
    7: "tess_control",
}  # fmt: skip
_VERTEX, _PIXEL, _COMPUTE = 1, 2, 4
_SLOT_OFFSETS = {_VERTEX: 0x5C, _PIXEL: 0x70, _COMPUTE: 0x5C}
_SHARP_KINDS = {
    0: "resource", 1: "sampler", 2: "constant_buffer", 3: "vertex_buffer", 4: "writable_resource",
}  # fmt: skip
_POINTER_KINDS = {
    0x12: "fetch_shader",
    0x13: "resource_table",
    0x15: "sampler_table",
    0x16: "constant_buffer_table",
    0x17: "vertex_buffer_table",
    0x19: "writable_resource_table",
    0x1B: "extended_user_data",
}
_RESOURCE_TABLE = 0x0A
_SEMANTICS = range(15, 15 + 32)
"""The numbers by which a pixel shader's inputs are linked to the exports of a vertex shader."""


class Record(NamedTuple):
    stage: Stage | None
    usage_slots: tuple[UsageSlot, ...]


def find_record(code: bytes) -> Record | None:
    """Sony's compiler says where the record is in the first instruction; others do not."""
    first, literal = unpack("2I", code[:8].ljust(8, b"\0"), 0, "the first instruction")
    at = 8 * (literal + 1)
    if first != _POINTS_AT_RECORD or not code.startswith(_RECORD_NAME, at):
        at = next(find_aligned(code, _RECORD_NAME, 4), len(code))
    if at + _RECORD_SIZE > len(code):
        return None
    word, back, count = unpack("IBB", code, at + 8, "the OrbShdr record")
    slots = at - 4 * (back + count)
    usage_slots = _usage_slots(code, slots, count) if slots >= 0 else ()
    return Record(_RECORD_STAGES.get(word >> 2 & 15), usage_slots)


def recognise_binary(source: Source) -> bool:
    return _is_binary(source.head)


def read_binary(source: Source) -> list[Entry]:
    return [_entry(source, source.data)]


def read_wrapped(source: Source) -> list[Entry]:
    (glsl_size,) = unpack("I", source.data, 12, "the OpenGL ES header")
    (size,) = unpack("I", source.data, 16 + glsl_size, "the GLSL source")
    return [_entry(source, piece(source.data, 20 + glsl_size, size, "the shader binary"))]


def _is_binary(data: bytes) -> bool:
    return data.startswith(b"Shdr", 0x24)


def _entry(source: Source, data: bytes) -> Entry:
    if not _is_binary(data):
        raise Malformed("not a PS4 shader binary: there is no Shdr mark")
    (kind,) = unpack("B", data, 0x2C, "the shader header")
    return Entry(lambda: _load(source, data, kind), stage=_BINARY_STAGES.get(kind))


def _load(source: Source, data: bytes, kind: int) -> Shader:
    if kind not in _BINARY_STAGES:
        raise Malformed(f"shader type {kind} is not a stage")
    header_words, sizes, constants, scratch_words = unpack("B6xIHH", data, 0x2D, "the header")
    start, slot_count = 0x34 + 4 * header_words, sizes >> 24
    code = piece(data, start, sizes & 0x7FFFFF, "the code")
    # Embedded constants follow the record, and the code reaches them relative to itself.
    code += data[start + len(code) :][: 16 * constants]
    if kind in _SLOT_OFFSETS:
        slots = _usage_slots(data, _SLOT_OFFSETS[kind], slot_count)
    else:
        slots = record.usage_slots if (record := find_record(code)) else ()
    state = State(
        local_size=unpack("3I", data, 0x4C, "the group size") if kind == _COMPUTE else None,
        local_memory_size=4 * scratch_words,
        registers=_registers(data, kind, slot_count),
    )
    return Shader(
        source.name,
        "gcn",
        code,
        _BINARY_STAGES[kind],
        "ps4",
        state=state,
        companions=companions(source),
        vertex_inputs=_vertex_inputs(data, slot_count) if kind == _VERTEX else (),
        usage_slots=slots,
    )


def _registers(data: bytes, kind: int, slot_count: int) -> dict[str, Any]:
    first, second = unpack("2I", data, 0x44, "the stage's registers")
    registers = {"pgm_rsrc1": first, "pgm_rsrc2": second}
    if kind == _VERTEX:
        (registers["vs_out_control"],) = unpack("I", data, 0x54, "the stage's registers")
        registers |= _locations("param_locations", _exports(data, slot_count))
    if kind == _PIXEL:
        depth, colours, enabled, present, barycentrics, count = unpack(
            "4I4xI8xB", data, 0x4C, "the stage's registers"
        )
        inputs = unpack(f"{count}H", data, 0x70 + 4 * slot_count, "the input table")
        registers |= {
            "z_format": depth,
            "color_formats": tuple(colours >> 4 * target & 15 for target in range(8)),
            "ps_input_ena": enabled,
            "ps_input_addr": present,
            "ps_baryc_control": barycentrics,
            "ps_input_flat": tuple(bool(each >> 10 & 1) for each in inputs),
        }
        registers |= _locations("ps_input_locations", dict(enumerate(n & 0xFF for n in inputs)))
    return registers


def _exports(data: bytes, slot_count: int) -> dict[int, int]:
    """The semantic of each parameter."""
    inputs, count = unpack("2B", data, 0x58, "the shader header")
    table = piece(data, 0x5C + 4 * (slot_count + inputs), 2 * count, "the export table")
    return {place & 31: semantic for semantic, place in struct.iter_unpack("2B", table)}


def _locations(register: str, semantics: dict[int, int]) -> dict[str, tuple[int | None, ...]]:
    """A pixel shader numbers only the inputs that it reads, so attrN need not be paramN."""
    if not semantics or not all(each in _SEMANTICS for each in semantics.values()):
        return {}
    found = {number: _SEMANTICS.index(semantic) for number, semantic in semantics.items()}
    return {register: tuple(map(found.get, range(max(found) + 1)))}


def _vertex_inputs(data: bytes, slot_count: int) -> tuple[VertexInput, ...]:
    (count,) = unpack("B", data, 0x58, "the shader header")
    table = piece(data, 0x5C + 4 * slot_count, 4 * count, "the input table")
    return tuple(map(VertexInput._make, struct.iter_unpack("3Bx", table)))


def _usage_slots(data: bytes, offset: int, count: int) -> tuple[UsageSlot, ...]:
    table = piece(data, offset, 4 * count, "the usage slots")
    return tuple(_usage_slot(*row) for row in struct.iter_unpack("4B", table))


def _usage_slot(kind: int, api_slot: int, first_register: int, flags: int) -> UsageSlot:
    if kind in _SHARP_KINDS:
        return UsageSlot(_SHARP_KINDS[kind], api_slot, first_register, 8 if flags & 1 else 4)
    if kind in _POINTER_KINDS:
        return UsageSlot(_POINTER_KINDS[kind], api_slot, first_register, 2)
    if kind == _RESOURCE_TABLE:
        return UsageSlot("srt", api_slot, first_register, flags + 1)
    return UsageSlot(f"kind_{kind:#x}", api_slot, first_register, 1)
