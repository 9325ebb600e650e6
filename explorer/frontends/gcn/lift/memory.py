"""Plain and atomic accesses, whichever memory they go to."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from explorer.frontends.gcn.lift.wave import Wave
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import Input, Operand, Register
from explorer.ir.types import F32, F64, S32, S64, U32, U64, Type

Atomic = Callable[..., Operand]
"""Called as `atomic(type, operation, value, compare=None)`; gives what memory held before."""

_WIDE = {U32: U64, S32: S64, F32: F64}
_OPERATIONS = {
    **{name: (name, U32) for name in ("add", "sub", "and", "or", "xor")},
    **{
        prefix + name: (name, type)
        for prefix, type in (("s", S32), ("u", U32), ("f", F32))
        for name in ("min", "max")
    },
    "swap": ("exchange", U32),
    "cmpswap": ("compare_exchange", U32),
    "inc": ("increment", U32),
    "dec": ("decrement", U32),
}


class Space(NamedTuple):
    load: Op
    store: Op
    atomic: Op


BUFFER = Space(ops.LOAD_BUFFER, ops.STORE_BUFFER, ops.ATOMIC_BUFFER)
GLOBAL = Space(ops.LOAD_GLOBAL, ops.STORE_GLOBAL, ops.ATOMIC_GLOBAL)
SHARED = Space(ops.LOAD_SHARED, ops.STORE_SHARED, ops.ATOMIC_SHARED)


class Place(NamedTuple):
    wave: Wave
    space: Space
    address: Operand
    resource: tuple[Operand, ...] = ()
    roles: Mapping[str, Operand | None] = {}

    def moved(self, distance: int) -> "Place":
        type = U64 if self.space is GLOBAL else U32
        return self._replace(address=self.wave.offset(self.address, distance, type))

    def access(self, op: Op, *values: Input, **attrs: Input | str | None) -> Operand:
        return self.wave.emit(op, *self.resource, self.address, *values, **self.roles, **attrs)

    def load(self, count: int, bits: int = 32, signed: bool = False) -> list[Operand]:
        words = [self.moved(4 * n).access(self.space.load, bits=bits) for n in range(count)]
        return [self.wave.emit(ops.BIT_EXTRACT[S32], words[0], 0, bits)] if signed else words

    def store(self, words: Sequence[Operand], bits: int = 32) -> None:
        for index, word in enumerate(words):
            self.moved(4 * index).access(self.space.store, word, bits=bits)

    def atomic(
        self, type: Type, operation: str, value: Input, compare: Input | None = None
    ) -> Operand:
        return self.access(self.space.atomic[type], value, operation=operation, compare=compare)


def lift_atomic(
    wave: Wave, atomic: Atomic, name: str, data: Sequence[Operand], wide: bool
) -> list[Operand]:
    """Run the operation that buffer instructions call `name`, and give the words it replaced.

    `data` holds the words of the value, then those of a second operand such as the one to compare.
    """
    type = U64 if wide else U32
    if wide:
        data = [wave.emit(ops.PACK64, *data[at : at + 2]) for at in range(0, len(data), 2)]
    if name in _OPERATIONS:
        operation, narrow = _OPERATIONS[name]
        old = atomic(_WIDE[narrow] if wide else narrow, operation, *data)
    else:
        old = _retry(wave, atomic, type, lambda old: _UPDATES[name](wave, type, old, *data))
    return wave.halves(old) if wide else [old]


def _swap_if_equal(wave: Wave, type: Type, old: Operand, new: Operand, compare: Operand) -> Operand:
    equal = wave.emit(ops.FEQ[F64 if type is U64 else F32], old, compare)
    return wave.emit(ops.SELECT[type], equal, new, old)


def _wrap(wave: Wave, _: Type, old: Operand, step: Operand, refill: Operand) -> Operand:
    down, up = wave.emit(ops.ISUB, old, step), wave.emit(ops.IADD, old, refill)
    return wave.emit(ops.SELECT, wave.emit(ops.IGE, old, step), down, up)


_UPDATES: dict[str, Callable[..., Operand]] = {
    "rsub": lambda w, t, old, value: w.emit(ops.ISUB[t], value, old),
    "mskor": lambda w, t, old, mask, ones: w.emit(
        ops.OR[t], w.emit(ops.AND[t], old, w.emit(ops.NOT[t], mask)), ones
    ),
    "fcmpswap": _swap_if_equal,
    "wrap": _wrap,
}
"""The operations that the IR has no atomic for, as the new contents given the old."""


def _retry(wave: Wave, atomic: Atomic, type: Type, update: Callable[[Operand], Operand]) -> Operand:
    """Compare and exchange until no other lane got in between."""
    builder, expected = wave.builder, Register(f"expected{type.bits}")
    loop, done = builder.new_block(), builder.new_block()
    builder.write(expected, 0, type)
    builder.terminate(ops.JUMP, targets=(loop,))
    builder.open_block(loop, wave.address)
    found = atomic(type, "compare_exchange", update(expected), expected)
    succeeded = wave.emit(ops.IEQ[type], found, expected)
    builder.write(expected, found, type)
    builder.terminate(ops.BRANCH, succeeded, targets=(done, loop))
    builder.open_block(done, wave.address)
    return found
