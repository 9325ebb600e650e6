"""Loads, stores and atomics at places that have been worked out, in whatever kind of memory."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from explorer.execute.definedness import Mask, Tracked, blend, doubt, undefined
from explorer.execute.machine import Machine
from explorer.execute.storage import Place
from explorer.ir.meaning import floats
from explorer.ir.meaning.arrays import Array, DType, bits_of
from explorer.ir.program import Inst

_BYTE = np.dtype(np.uint8)


def as_rows(number: Tracked, size: int) -> Tracked:
    """The low bytes of each lane's number."""

    def rows(array: Array) -> Array:
        return np.ascontiguousarray(array)[:, None].view(_BYTE)[:, :size]

    return Tracked(rows(number.value), None if number.shadow is None else rows(number.shadow))


def as_number(rows: Tracked, dtype: DType) -> Tracked:
    """Each lane's bytes, extended with zeros."""

    def number(array: Array) -> Array:
        return array.view(f"u{array.shape[1]}")[:, 0].astype(f"u{dtype.itemsize}")

    shadow = number(rows.shadow) if rows.shadow is not None and rows.shadow.any() else None
    return Tracked(number(rows.value).view(dtype), shadow)


def load(machine: Machine, places: Sequence[Place], size: int) -> Tracked:
    """Rows of bytes. A lane that reaches nothing gets undefined ones: it may never use them."""
    if len(places) == 1 and not np.count_nonzero(machine.active & ~places[0].inside):
        return places[0].storage.load(places[0].at * places[0].inside, size)
    rows = undefined((machine.lanes.count, size), _BYTE)
    for storage, at, inside, clipped in places:
        rows = blend(inside[:, None], storage.load(at * inside, size), rows)
        if clipped is not None:
            rows = blend(clipped[:, None], Tracked(np.zeros_like(rows.value)), rows)
    return rows


def store(
    machine: Machine,
    inst: Inst,
    places: Sequence[Place],
    rows: Tracked,
    what: str = "the stored value",
) -> None:
    _report_lost(machine, inst, places)
    for place in places:
        lanes = _in_order(machine, place)
        place.storage.store(
            place.at[lanes], rows.taken(lanes), inst.id, machine.lanes.invocation[lanes]
        )
        # Compilers spill and share registers whatever is in them.
        if rows.shadow is not None and not place.storage.is_private:
            machine.require_defined(inst, what, rows.shadow.any(1) & place.inside)


def atomic(
    machine: Machine, inst: Inst, places: Sequence[Place], value: Tracked, compare: Tracked | None
) -> Tracked:
    """Lanes that name the same word take turns."""
    _report_lost(machine, inst, places)
    machine.require_defined(inst, "the atomic's operand", doubt([value, compare or value]))
    dtype = value.value.dtype
    seen = np.zeros_like(value.value)
    unsure = np.ones(len(seen), bool)
    for place in places:
        unsure[[] if place.clipped is None else place.clipped] = False
        for lanes in _turns(place.at, _in_order(machine, place)):
            old = as_number(place.storage.load(place.at[lanes], dtype.itemsize), dtype)
            new = _combined(inst, old, value.taken(lanes), (compare or value).taken(lanes))
            rows, invocations = as_rows(new, dtype.itemsize), machine.lanes.invocation[lanes]
            place.storage.store(place.at[lanes], rows, inst.id, invocations)
            seen[lanes], unsure[lanes] = old.value, old.undefined_bits != 0
    return Tracked(seen).doubted(unsure & machine.active)


def _in_order(machine: Machine, place: Place) -> Array:
    """The lanes that write, in the order in which they do. Helpers write only their own memory."""
    writing = machine.active if place.storage.is_private else machine.effective
    lanes = np.flatnonzero(writing & place.inside)
    return lanes[::-1] if machine.backwards else lanes


def _turns(at: Array, lanes: Array) -> Iterable[Array]:
    """The nth turn has the nth lane of each word's queue."""
    queued = lanes[np.argsort(at[lanes], kind="stable")]
    turn = np.arange(len(queued)) - np.searchsorted(at[queued], at[queued])
    ends = np.cumsum(np.bincount(turn))
    return np.split(queued[np.argsort(turn, kind="stable")], ends)[:-1]


def _report_lost(machine: Machine, inst: Inst, places: Sequence[Place]) -> None:
    lost: Mask = machine.active
    for place in places:
        lost = lost & ~(place.inside if place.clipped is None else place.inside | place.clipped)
    if (invocation := machine.first_invocation(lost)) is not None:
        message = f"invocation {invocation} writes where the state has nothing that it may write"
        machine.world.report("warning", "lost-write", inst, message)


def _combined(inst: Inst, old: Tracked, value: Tracked, compare: Tracked) -> Tracked:
    operation = inst.text("operation")
    if operation == "exchange":
        return value
    if operation == "compare_exchange":
        equal = bits_of(old.value) == bits_of(compare.value)
        return blend(equal, value, old).doubted(doubt([old, compare]))
    a, b = old.value, value.value
    if operation.endswith("_halves"):
        operation, a, b = operation.removesuffix("_halves"), a.view("f2"), b.view("f2")
    if a.dtype.kind == "f" and operation in _FLOAT_ATOMICS:
        new = _FLOAT_ATOMICS[operation](a, b)
    elif a.dtype.kind == "f":
        new = _INTEGER_ATOMICS[operation](bits_of(a), bits_of(b))
    else:
        new = _INTEGER_ATOMICS[operation](a, b)
    return Tracked(new.view(old.value.dtype)).doubted(doubt([old, value]))


_INTEGER_ATOMICS: dict[str, Callable[[Array, Array], Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "increment": lambda old, value: np.where(old >= value, 0, old + 1),
    "decrement": lambda old, value: np.where((old == 0) | (old > value), value, old - 1),
}
_FLOAT_ATOMICS: dict[str, Callable[[Array, Array], Array]] = {
    "add": lambda old, value: floats.add(old, value, "even", False),
    "sub": lambda old, value: floats.subtract(old, value, "even", False),
    "min": lambda old, value: floats.minimum(old, value, False),
    "max": lambda old, value: floats.maximum(old, value, False),
}
