"""Atomic operations, out of the ones that every host has."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from explorer.backends.host.arithmetic import narrow_halves, widen_halves
from explorer.backends.host.values import PAIR, Expr, Place, Texel, scalar_of
from explorer.ir.types import BOOL, F32, U32, U64, Type

if TYPE_CHECKING:
    from explorer.backends.host.builder import Builder

_BITWISE = ("and", "or", "xor")
_EXCHANGES = ("exchange", "compare_exchange")


def _halves(primitive: str) -> Callable[[Expr, Expr], Expr]:
    def combine(old: Expr, value: Expr) -> Expr:
        pairs = widen_halves(old.cast(U32)).named("a"), widen_halves(value.cast(U32)).named("b")
        low, high = (pairs[0][n].apply(primitive, pairs[1][n]) for n in (0, 1))
        return narrow_halves(low, high)

    return combine


_COMBINE: dict[str, Callable[[Expr, Expr], Expr]] = {
    "increment": lambda old, value: (old >= value).choose(old.like(0), old + 1),
    "decrement": lambda old, value: (old.eq(0) | (old > value)).choose(value, old - 1),
    "exchange": lambda old, value: value,
    **{f"{primitive}_halves": _halves(primitive) for primitive in ("add", "min", "max")},
}


def combined(operation: str, old: Expr, value: Expr, compare: Expr | None) -> Expr:
    """What memory holds afterwards. `old` has the value's type; `compare` is for 64 bits."""
    if compare:
        a, b = old.cast(PAIR).named("held"), compare.cast(PAIR).named("expected")
        return (a[0].eq(b[0]) & a[1].eq(b[1])).choose(value, old)
    if operation in _BITWISE and value.scalar.is_float:
        bits = U32 if value.type is F32 else U64
        return old.cast(bits).apply(operation, value.cast(bits))
    if operation in _COMBINE:
        return _COMBINE[operation](old, value)
    return old.apply(operation, value)


def is_native(builder: "Builder", operation: str, type: Type, element: Type) -> bool:
    if operation in ("min", "max"):
        return not type.is_float and (builder.is_vulkan or type is element)
    return operation in (*_BITWISE, *_EXCHANGES) or (
        operation in ("add", "sub") and not type.is_float
    )


def update(place: Place | Texel, operation: str, value: Expr, compare: Expr | None) -> Expr:
    """In one step if the host can, else by retrying a compare-and-exchange."""
    builder, element = value.builder, scalar_of(place.type)
    if is_native(builder, operation, value.scalar, element):
        if operation == "sub":
            operation, value = "add", -value
        if operation in ("min", "max"):
            operation = ("s" if value.scalar.is_signed else "u") + operation
        operands = [each.cast(element) for each in (compare, value) if each]
        return builder.atomic(operation, place, *operands)
    guess = builder.local("guess", element)
    with builder.loop():
        expected = builder.load(guess).named("expected")
        wanted = combined(operation, expected.cast(value.type).named("old"), value, None)
        seen = builder.atomic("compare_exchange", place, expected, wanted.cast(element))
        builder.break_if(seen.eq(expected))
        builder.store(guess, seen)
    return builder.load(guess)


def update_under_lock(
    lock: Place, words: tuple[Place, Place], operation: str, value: Expr, compare: Expr | None
) -> Expr:
    """A 64-bit operation on two words.

    The lane that takes the lock also frees it before the loop goes round, since lanes that run in
    step would otherwise wait for each other for ever.
    """
    builder = value.builder
    free, taken = builder.number(U32, 0), builder.number(U32, 1)
    before, done = builder.local("before", value.type), builder.local("done", BOOL)
    with builder.loop():
        builder.break_if(builder.load(done))
        with builder.when(builder.atomic("compare_exchange", lock, free, taken).eq(free)):
            builder.fence("device")
            old = builder.compose(*map(builder.load, words)).cast(value.type).named("old")
            new = combined(operation, old, value, compare).cast(PAIR).named("updated")
            for index, word in enumerate(words):
                builder.store(word, new[index])
            builder.fence("device")
            builder.atomic("exchange", lock, free)
            builder.store(before, old)
            builder.store(done, builder.number(BOOL, 1))
    return builder.load(before)
