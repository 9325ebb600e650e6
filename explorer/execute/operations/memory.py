"""Constant, global, shared, local and buffer memory. Misaligned addresses are rounded down."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from explorer.execute import texels
from explorer.execute.definedness import Mask, Tracked, blend, doubt
from explorer.execute.machine import Handler, Machine
from explorer.execute.operations import access
from explorer.execute.operations.binding import each_resource
from explorer.execute.resources import Resource, Window
from explorer.execute.storage import Place, Storage
from explorer.guest.sharps import DATA_FORMATS, NUMBER_FORMATS, BufferSharp
from explorer.ir import opcodes as ops
from explorer.ir.meaning.arrays import DTYPES, Array
from explorer.ir.op import Op
from explorer.ir.program import Inst
from explorer.ir.types import F32X4, U64, Type

Locate: TypeAlias = Callable[
    [Machine, Inst, Sequence[Tracked], Mapping[str, Tracked], int], list[Place]
]
"""Given an access's address operands, its roles and its size."""

_NO_CONSTANTS = Storage(0, b"")
_RECORD_ROLES = ("index", "soffset")
_ADDRESS_BITS = (1 << 48) - 1


def _aligned(address: Array, size: int) -> Array:
    aligned: Array = address - address % min(size, 4)
    return aligned


def _in_storage(storage: Storage, offset: Array, size: int) -> Place:
    at = _aligned(offset.astype(np.int64), size)
    inside = at + size <= storage.size
    return Place(storage, at, inside, ~inside)


def _in_slices(storage: Storage, owner: Array, limit: int, offset: Array, size: int) -> Place:
    at = _aligned(offset.astype(np.int64), size)
    return Place(storage, owner * limit + at, at + size <= limit)


def _in_local(machine: Machine, offset: Array, size: int) -> Place:
    limit = machine.world.launch.local_bytes
    return _in_slices(machine.local, machine.lanes.index, limit, offset, size)


def _in_memory(machine: Machine, address: Array, size: int) -> Place:
    return machine.world.memory.place(_aligned(address, size), size)


def _constant(
    machine: Machine, inst: Inst, address: Sequence[Tracked], _: object, size: int
) -> list[Place]:
    (slot, offset), places = address, []
    for number, lanes in machine.cases(slot.value):
        if (storage := machine.world.constants.get(number)) is None:
            message = f"the state has no constant buffer {number}; it reads as zeros"
            machine.world.report("warning", "missing-constants", inst, message, about=number)
        places.append(_in_storage(storage or _NO_CONSTANTS, offset.value, size).only(lanes))
    return places


def _global(
    machine: Machine, _: Inst, address: Sequence[Tracked], __: object, size: int
) -> list[Place]:
    return [_in_memory(machine, address[0].value, size)]


def _pointer(
    machine: Machine, _: Inst, address: Sequence[Tracked], __: object, size: int
) -> list[Place]:
    return [_in_memory(machine, address[0].value + address[1].value & _ADDRESS_BITS, size)]


def _shared(
    machine: Machine, _: Inst, address: Sequence[Tracked], __: object, size: int
) -> list[Place]:
    owner, limit = machine.lanes.group, machine.world.launch.shared_bytes
    return [_in_slices(machine.shared, owner, limit, address[0].value, size)]


def _local(
    machine: Machine, _: Inst, address: Sequence[Tracked], __: object, size: int
) -> list[Place]:
    return [_in_local(machine, address[0].value, size)]


def _buffer(
    machine: Machine,
    inst: Inst,
    address: Sequence[Tracked],
    roles: Mapping[str, Tracked],
    size: int,
) -> list[Place]:
    return [
        _in_buffer(machine, inst, buffer, address[1].value, roles, size).only(lanes)
        for buffer, lanes in each_resource(machine, address[0])
    ]


def _in_buffer(
    machine: Machine,
    inst: Inst,
    buffer: Resource,
    offset: Array,
    roles: Mapping[str, Tracked],
    size: int,
) -> Place:
    if isinstance(buffer, Storage):
        return _in_storage(buffer, offset, size)
    zero, offset = machine.zeros(np.uint64), offset.astype(np.uint64)
    index, soffset = (roles[r].value.astype("u8") if r in roles else zero for r in _RECORD_ROLES)
    if isinstance(buffer, BufferSharp):
        if buffer.is_per_lane:
            # Scratch interleaves the lanes' words, so a wave's byte offset is 64 times a lane's.
            return _in_local(machine, offset + soffset // machine.lanes.width, size)
        locate: Callable[..., tuple[Array, Mask] | tuple[int, bool]] = buffer.locate
        distance, in_range = map(
            np.asarray, locate(index, offset, soffset, machine.lanes.lane.view("u8"))
        )
        return _in_memory(machine, buffer.address + distance, size).checked(in_range)
    if not isinstance(buffer, Window) or not (buffer.writable or inst.op.removable):
        return Place(_NO_CONSTANTS, machine.zeros(np.int64), machine.zeros(bool))
    distance = offset + soffset + index * (buffer.sharp.stride if buffer.sharp else 0)
    place = _in_memory(machine, buffer.address + distance, size)
    return place if buffer.size is None else place.checked(distance < buffer.size)


def _size(inst: Inst, type: Type) -> int:
    narrow = int(inst.attrs.get("bits", 32))
    return (narrow if type.bits == 32 else type.bits) // 8


def _loader(locate: Locate) -> Handler:
    def load(machine: Machine, inst: Inst) -> Tracked:
        address, roles = machine.operands(inst), machine.roles(inst)
        size = _size(inst, inst.op.result)
        rows = access.load(machine, locate(machine, inst, address, roles, size), size)
        loaded = access.as_number(rows, DTYPES[inst.op.result])
        return loaded.doubted(doubt([*address, *roles.values()]))

    return load


def _storer(locate: Locate) -> Handler:
    def store(machine: Machine, inst: Inst) -> None:
        (*address, value), roles = machine.operands(inst), machine.roles(inst)
        machine.require_steady(inst, "the store's address", *address, *roles.values())
        size = _size(inst, inst.op.operands[-1])
        places = locate(machine, inst, address, roles, size)
        access.store(machine, inst, places, access.as_rows(value, size))

    return store


def _updater(locate: Locate) -> Handler:
    def update(machine: Machine, inst: Inst) -> Tracked:
        (*address, value), roles = machine.operands(inst), machine.roles(inst)
        compare = roles.pop("compare", None)
        machine.require_steady(inst, "the atomic's address", *address, *roles.values())
        places = locate(machine, inst, address, roles, value.value.itemsize)
        return access.atomic(machine, inst, places, value, compare)

    return update


def _element(inst: Inst, buffer: Resource) -> tuple[texels.Layout, str] | None:
    """The layout and the channel selects of a formatted access; None for an invalid format."""
    sharp = buffer.sharp if isinstance(buffer, Window) else buffer
    data, number, channels = inst.number("data_format"), inst.number("number_format"), "xyzw"
    if not data and isinstance(sharp, BufferSharp):
        data, number, channels = sharp.data_format, sharp.number_format, sharp.channels
    if data not in DATA_FORMATS or number not in NUMBER_FORMATS:
        return None
    return (DATA_FORMATS[data], NUMBER_FORMATS[number]), channels


def _load_formatted(machine: Machine, inst: Inst) -> Tracked:
    (buffers, offset), roles = machine.operands(inst), machine.roles(inst)
    result = machine.undefined(F32X4)
    for buffer, lanes in each_resource(machine, buffers):
        loaded = machine.constant(0, F32X4)
        if element := _element(inst, buffer):
            size = texels.size_of(element[0])
            place = _in_buffer(machine, inst, buffer, offset.value, roles, size)
            loaded = texels.decode(access.load(machine, [place], size), *element)
        result = blend(lanes, loaded, result)
    return result.doubted(doubt([offset, *roles.values()]))


def _store_formatted(machine: Machine, inst: Inst) -> None:
    (buffers, offset, *words), roles = machine.operands(inst), machine.roles(inst)
    machine.require_steady(inst, "the store's address", buffers, offset, *roles.values())
    for buffer, lanes in each_resource(machine, buffers):
        if element := _element(inst, buffer):
            size = texels.size_of(element[0])
            place = _in_buffer(machine, inst, buffer, offset.value, roles, size)
            with machine.narrowed(lanes):
                access.store(machine, inst, [place], texels.encode(words, element[0]))


def places_read(machine: Machine, inst: Inst) -> list[Place]:
    """Where a read of memory that a state provides starts, in the lanes that know."""
    address, roles = machine.operands(inst), machine.roles(inst)
    unsure = doubt([*address, *roles.values()])
    known = machine.active if unsure is None else machine.active & ~unsure
    places = STATE_READS[inst.op.base](machine, inst, address, roles, 4)
    return [place.only(known) for place in places]


def _user_data(machine: Machine, inst: Inst) -> Tracked:
    words, register = machine.world.state.user_data or (), inst.number("register")
    if not 0 <= register < len(words):
        return machine.undefined(inst.op.result)
    return machine.constant(words[register])


_LOADS: dict[Op, Locate] = {
    ops.LOAD_CONSTANT: _constant,
    ops.LOAD_POINTER: _pointer,
    ops.LOAD_GLOBAL: _global,
    ops.LOAD_BUFFER: _buffer,
}
STATE_READS = _LOADS | {ops.ATOMIC_GLOBAL: _global, ops.ATOMIC_BUFFER: _buffer}
HANDLERS: dict[Op, Handler] = {
    **{op: _loader(locate) for op, locate in _LOADS.items()},
    ops.STORE_GLOBAL: _storer(_global),
    ops.ATOMIC_GLOBAL: _updater(_global),
    ops.LOAD_SHARED: _loader(_shared),
    ops.STORE_SHARED: _storer(_shared),
    ops.ATOMIC_SHARED: _updater(_shared),
    ops.LOAD_LOCAL: _loader(_local),
    ops.STORE_LOCAL: _storer(_local),
    ops.STORE_BUFFER: _storer(_buffer),
    ops.ATOMIC_BUFFER: _updater(_buffer),
    ops.LOAD_FORMATTED: _load_formatted,
    ops.STORE_FORMATTED: _store_formatted,
    ops.USER_DATA: _user_data,
    ops.WAVE_OFFSET: lambda machine, _: machine.constant(0),
    ops.CODE_ADDRESS: lambda machine, _: machine.constant(
        machine.world.state.code_address or 0, U64
    ),
}
