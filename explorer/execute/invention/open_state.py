"""A state whose words can still be chosen while a program runs on it."""

import numpy as np

from explorer.execute.invention.numbers import Numbers
from explorer.execute.storage import AddressSpace, Storage
from explorer.execute.world import World
from explorer.guest.state import Region, State, Texture
from explorer.ir.program import Program

BUFFER_SIZE = 1 << 14
BUFFER_ADDRESSES = [(number + 1 << 20) + 16 * (number % 5) for number in range(64)]
_END_OF_BUFFERS = BUFFER_ADDRESSES[-1] + BUFFER_SIZE
_CONSTANT_SLOTS = range(18)
_CONSTANT_SIZE = 1 << 16
_CONSTANT_SLACK = 256
_USER_REGISTERS = 16


class OpenState:
    """Words that nothing settles are floats, so that reading a wrong one still shows."""

    def __init__(self, program: Program, known: State, numbers: Numbers, code: bytes) -> None:
        filler = numbers.floats(_CONSTANT_SIZE).astype(np.float32).tobytes()
        slots = _CONSTANT_SLOTS if program.header.isa == "maxwell" else ()
        self._buffers = tuple(
            Region(address, filler[52 * number :][:BUFFER_SIZE])
            for number, address in enumerate(BUFFER_ADDRESSES)
        )
        self._kept = tuple(each for each in known.memory if each.address >= _END_OF_BUFFERS)
        self._start = known._replace(
            memory=self._buffers + self._kept,
            constant_buffers={slot: filler[4096 * (slot + 1) :][:_CONSTANT_SIZE] for slot in slots},
        )
        self._known = known
        self._settled: dict[Storage, dict[int, int]] = {}
        self.world = World(program, self._start, code)
        self.user_data = dict(enumerate(known.user_data or ()))
        self.buffers_used = 0

    def is_open(self, storage: Storage, at: int) -> bool:
        if storage is self.world.memory.storage:
            invented = at < BUFFER_SIZE * len(BUFFER_ADDRESSES) and storage.writer(at) is None
        else:
            invented = storage in self.world.constants.values() and 0 <= at < _CONSTANT_SIZE
        return invented and at not in self._settled.get(storage, ())

    def settle(self, storage: Storage, at: int, word: int) -> None:
        if self.is_open(storage, at):
            self._settled.setdefault(storage, {})[at] = word
            storage.words().value[at // 4] = word

    def settle_constants(self, slot: int, offset: int, *words: int) -> None:
        for index, word in enumerate(words if slot in self.world.constants else ()):
            self.settle(self.world.constants[slot], offset + 4 * index, word)

    def new_buffer(self) -> int:
        """Its address. When all are taken, they are handed out again."""
        self.buffers_used += 1
        return BUFFER_ADDRESSES[(self.buffers_used - 1) % len(BUFFER_ADDRESSES)]

    def add_texture(self, texture: Texture) -> None:
        world = self.world
        world.state = world.state._replace(textures=(*world.state.textures, texture))
        world.texels.append(Storage(texture.byte_size, texture.data))

    def closed(self) -> State:
        """The state as it would have had to be from the start."""
        memory = AddressSpace(self._start.memory)
        self._apply(self.world.memory.storage, memory.storage)
        constants = dict(self._known.constant_buffers)
        for slot, data in self._start.constant_buffers.items():
            if settled := self._settled.get(self.world.constants[slot]):
                self._apply(self.world.constants[slot], storage := Storage(len(data), data))
                constants[slot] = storage.content()[: max(settled) + _CONSTANT_SLACK & ~15]
        written = self.world.memory.storage.written_bytes()
        used = max(self.buffers_used, written.max(initial=-1) // BUFFER_SIZE + 1)
        registers = range(max([_USER_REGISTERS - 1, *self.user_data]) + 1)
        return self._known._replace(
            constant_buffers=constants,
            memory=tuple(map(memory.current, self._buffers[:used])) + self._kept,
            textures=self.world.state.textures,
            user_data=None
            if self.world.constants
            else tuple(self.user_data.get(n, 0) for n in registers),
        )

    def _apply(self, settled_in: Storage, to: Storage) -> None:
        settled = self._settled.get(settled_in, {})
        to.words().value[np.array(list(settled), np.int64) // 4] = list(settled.values())
