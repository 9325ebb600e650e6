"""Runs a program on an open state, and settles each word when the program first reads it.

So nested tables, bindless handles and pointers in memory come out valid, however they are reached.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from explorer.execute.definedness import Tracked, doubt
from explorer.execute.interpreter import Options, run_in
from explorer.execute.invention.inputs import invent_inputs
from explorer.execute.invention.numbers import Numbers, image_sharp
from explorer.execute.invention.open_state import BUFFER_ADDRESSES, BUFFER_SIZE, OpenState
from explorer.execute.invention.purposes import Kind, Purpose, landmarks, purposes
from explorer.execute.machine import Handler, Machine
from explorer.execute.operations.memory import STATE_READS, places_read
from explorer.execute.operations.table import HANDLERS
from explorer.guest.expressions import ASSUMED_BUFFER, addresses
from explorer.guest.profiles import DRIVERS
from explorer.guest.resolve import handle_of
from explorer.guest.sharps import BufferSharp, ImageSharp
from explorer.guest.state import State, Texture
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import CbufSource, Descriptor
from explorer.ir.op import Op
from explorer.ir.operands import Const
from explorer.ir.program import Inst, Program

_THREADS = 128
_MOST_GROUPS = 8
_MOST_TEXTURES = 256
_END_OF_LIST = 0.3
_FIRST_HANDLE = 0x100
_FIRST_TEXTURE_PAGE = 0x40_0000
_LAUNCH_WORDS = {"cuda": 0x8, "deko3d": 0x0}
"""Where a compute shader's c[0] has the local size, and after it the group count."""
_CUDA_STACK_POINTER = 0x20
_CUDA_STACK_IF_UNKNOWN = 1 << 10
_BUFFER = ASSUMED_BUFFER._replace(records=BUFFER_SIZE // ASSUMED_BUFFER.stride)


class Invention(NamedTuple):
    state: State
    overruns: bool
    """Whether it makes the shader index past the end of a descriptor array, or into another T#."""


def invent_state(
    program: Program, known: State, rows: Sequence[Descriptor], seed: int, limit: int, code: bytes
) -> Invention:
    """Complete a state for a program in SSA form.

    `rows` is the translation's final table, whose assumptions about textures are made to hold.
    """
    inventor = _Inventor(program, known, rows, seed, code)
    run_in(inventor.state.world, Options(limit, handlers=inventor.handlers))
    state = inventor.state.closed()
    arrays = inventor.taken_from_arrays.items()
    overruns = any(not names <= _entries(row, state) for row, names in arrays)
    return Invention(state, overruns or inventor.has_misfits)


def _entries(row: Descriptor, state: State) -> set[int | None]:
    if isinstance(row.source, CbufSource):
        return {handle_of(row.source, state, entry) for entry in range(row.count)}
    return set(addresses(row, state))


class _Inventor:
    def __init__(
        self, program: Program, known: State, rows: Sequence[Descriptor], seed: int, code: bytes
    ) -> None:
        self.program = program
        self.numbers = Numbers(seed, landmarks(program))
        self.purposes = purposes(program)
        self.rows = {use: row for row in rows if row.kind != "sampler" for use in row.uses}
        self.driver = DRIVERS[program.header.driver]
        self.slots = self.driver.storage_slots(program.header.stage)
        self.names = 0
        self.has_misfits = False
        self.taken_from_arrays: dict[Descriptor, set[int]] = {}
        self.state = OpenState(program, self._launched(known), self.numbers, code)
        self._keep_constants(known)
        self._follow_conventions()
        for row in program.descriptors:
            self._fill_row(row)
        self.handlers: dict[Op, Handler] = {
            **HANDLERS,
            **{op: self._load for family in STATE_READS for op in family.variants},
            ops.USER_DATA: self._user_data,
            **dict.fromkeys((ops.TEXTURE_HANDLE, ops.IMAGE_SHARP, ops.BUFFER_SHARP), self._bind),
        }

    def _launched(self, known: State) -> State:
        header = self.program.header
        if header.stage == "compute":
            groups = _THREADS // prod(known.local_size or header.local_size)
            known = known._replace(groups=(min(max(groups, 1), _MOST_GROUPS), 1, 1))
        elif header.stage == "fragment":
            known = known._replace(pixels=(8, 4))
        else:
            known = known._replace(vertices=24)
        return known._replace(
            textures=tuple(
                each if each.data else self.numbers.filled(each) for each in known.textures
            ),
            inputs=invent_inputs(self.program, known, self.purposes, self.numbers),
        )

    def _keep_constants(self, known: State) -> None:
        for slot, data in known.constant_buffers.items():
            self.state.settle_constants(slot, 0, *np.frombuffer(data[: len(data) & ~3], np.uint32))
        for (slot, offset), word in known.constant_words.items():
            self.state.settle_constants(slot, offset, word)

    def _follow_conventions(self) -> None:
        header, world = self.program.header, self.state.world
        for offset in self.slots:
            self.state.settle_constants(0, offset, self.state.new_buffer(), 0, BUFFER_SIZE)
        if header.stage == "compute" and header.driver in _LAUNCH_WORDS:
            sizes = *world.launch.local_size, *world.launch.groups
            self.state.settle_constants(0, _LAUNCH_WORDS[header.driver], *sizes)
        if header.driver == "cuda":
            top = header.local_memory_size or _CUDA_STACK_IF_UNKNOWN
            self.state.settle_constants(0, _CUDA_STACK_POINTER, top)

    def _fill_row(self, row: Descriptor) -> None:
        """For IR that was saved with its Maxwell resources traced already."""
        if not isinstance(source := row.source, CbufSource) or row.kind == "constant_buffer":
            return
        for entry in range(min(row.count, _MOST_TEXTURES)):
            slot, offset = source.primary.cbuf, source.primary.offset + entry * source.stride
            if row.kind == "storage_buffer":
                self.state.settle_constants(slot, offset, self.state.new_buffer(), 0, BUFFER_SIZE)
                continue
            handle = self._word(Purpose(Kind.HANDLE))
            self.state.settle_constants(slot, offset, handle)
            texture = self.numbers.texture(row.dim or "2d", row.format or "rgba32f", row.written)
            self._add(texture._replace(handle=source.primary.apply(handle)))

    def _load(self, machine: Machine, inst: Inst) -> Tracked | None:
        purpose = self.purposes.get((inst.id, 0), Purpose())
        for storage, at, inside, _ in places_read(machine, inst):
            offsets = [n for n in np.unique(at[inside]).tolist() if self.state.is_open(storage, n)]
            if purpose.kind < Kind.POINTER_LOW:
                words = self.numbers.words(purpose.kind, len(offsets)).tolist()
            else:
                words = [self._word(purpose, inst.op is not ops.LOAD_CONSTANT) for _ in offsets]
            for offset, word in zip(offsets, words, strict=True):
                self.state.settle(storage, offset, word)
        return HANDLERS[inst.op](machine, inst)

    def _user_data(self, machine: Machine, inst: Inst) -> Tracked:
        if (register := inst.number("register")) not in self.state.user_data:
            self.state.user_data[register] = self._word(self.purposes.get((inst.id, 0), Purpose()))
        return machine.constant(self.state.user_data[register])

    def _word(self, purpose: Purpose, from_memory: bool = False) -> int:
        kind, word, sharp = purpose
        self.names += 1
        if kind is Kind.LINK:
            if from_memory and self.numbers.random.random() < _END_OF_LIST:
                return 0
            kind = Kind.POINTER_LOW
        if kind is Kind.POINTER_LOW and from_memory and self.slots:
            # A pointer that cannot be traced is looked for among the storage slots.
            return BUFFER_ADDRESSES[self.names % len(self.slots)]
        if kind is Kind.POINTER_LOW or (kind, word) == (Kind.BUFFER_SHARP, 0):
            return self.state.new_buffer()
        if kind is Kind.HANDLE:
            return _FIRST_HANDLE + self.names
        if kind is Kind.SAMPLER_SHARP:
            return self.numbers.sampler().words[word]
        if sharp is None:
            return int(self.numbers.words(kind, 1)[0])
        if kind is Kind.BUFFER_SHARP:
            return (BufferSharp(swizzle=1) if _is_scratch(sharp) else _BUFFER).words[word]
        address = _FIRST_TEXTURE_PAGE + 256 * self.names << 8
        return image_sharp(self._texture(sharp)._replace(address=address)).words[word]

    def _texture(self, binding: Inst) -> Texture:
        uses = self.program.users(binding.id)
        dims = [self.rows[use.id].dim if use.id in self.rows else _dim(use) for use in uses]
        formats = [self.rows[use.id].format for use in uses if use.id in self.rows]
        formats += ["r32ui" for use in uses if "operation" in use.attrs]
        return self.numbers.texture(
            next((dim for dim in dims if dim in ops.DIMENSIONS), "2d"),
            next(filter(None, formats), "rgba32f"),
            written=not all(use.op.removable for use in uses),
        )

    def _bind(self, machine: Machine, inst: Inst) -> Tracked | None:
        operands = machine.operands(inst)
        unsure = doubt(operands)
        known = machine.active if unsure is None else machine.active & ~unsure
        rows = [self.rows.get(use.id) for use in self.program.users(inst.id)]
        for _, lanes in machine.cases(operands[0].value, known):
            name = self._provide(inst, [int(each.value[lanes.argmax()]) for each in operands])
            for row in rows:
                if row and row.count > 1:
                    self.taken_from_arrays.setdefault(row, set()).add(name)
        return HANDLERS[inst.op](machine, inst)

    def _provide(self, binding: Inst, words: Sequence[int]) -> int:
        """Add the texture that a handle or a sharp names, and give its handle or address."""
        if binding.op is ops.BUFFER_SHARP:
            return BufferSharp.from_words(words).address
        if binding.op is ops.TEXTURE_HANDLE:
            self._add(self._texture(binding)._replace(handle=words[0]))
            return words[0]
        sharp = ImageSharp.from_words(words)
        self.has_misfits |= sharp.type != image_sharp(self._texture(binding)).type
        if sharp.dim != "unknown" and sharp.format:
            texture = self.numbers.texture(sharp.dim, sharp.format, sharp.last_level == 0)
            self._add(texture._replace(address=sharp.address))
        return sharp.address

    def _add(self, texture: Texture) -> None:
        textures = self.state.world.state.textures
        taken = any((t.handle, t.address) == (texture.handle, texture.address) for t in textures)
        if not taken and len(textures) < _MOST_TEXTURES:
            self.state.add_texture(self.numbers.filled(texture))


def _dim(use: Inst) -> str:
    return str(use.attrs.get("dim", "2d_array" if use.attrs.get("array") else "unknown"))


def _is_scratch(sharp: Inst) -> bool:
    last = sharp.args[3]
    return isinstance(last, Const) and bool(BufferSharp.from_words((0, 0, 0, last.bits)).add_lane)
