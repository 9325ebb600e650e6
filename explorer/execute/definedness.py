"""Follows undefined bits through the pure opcodes.

Compilers merge halves into stale registers and mask undefined lanes out of lane masks, so the
tracking is by bit: a result is undefined only where it could depend on an undefined bit.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from explorer.ir import opcodes as ops
from explorer.ir.meaning.apply import apply
from explorer.ir.meaning.arrays import DTYPES, UNSIGNED, Array, DType, bits_of
from explorer.ir.op import AttrValue, Op

Mask: TypeAlias = Array
"""A boolean for each lane."""


class Tracked(NamedTuple):
    """A value in every lane. `shadow` has a bit set for each undefined bit; None if none is."""

    value: Array
    shadow: Array | None = None

    @property
    def undefined_bits(self) -> Array:
        return np.zeros_like(bits_of(self.value)) if self.shadow is None else self.shadow

    def viewed(self, dtype: DType) -> "Tracked":
        return Tracked(self.value.view(dtype), self.shadow)

    def doubted(self, lanes: Mask | None) -> "Tracked":
        """The same value, wholly undefined in some more lanes."""
        if lanes is None or not np.count_nonzero(lanes):
            return self
        return Tracked(self.value, self.undefined_bits | spread(lanes, self.value.dtype))

    def taken(self, lanes: Array) -> "Tracked":
        """Each lane gets the value of the lane that `lanes` names."""
        return Tracked(self.value[lanes], None if self.shadow is None else self.shadow[lanes])


def undefined(shape: int | tuple[int, ...], dtype: DType) -> Tracked:
    value = np.zeros(shape, dtype)
    return Tracked(value, ~bits_of(value))


def spread(lanes: Mask, dtype: DType) -> Array:
    """All of a type's bits set in the given lanes."""
    return lanes if dtype.kind == "b" else -lanes.astype(UNSIGNED[dtype])


def any_within(width: int, lanes: Mask) -> Mask:
    """Every quad, subgroup or other run of `width` lanes that has one of the given lanes."""
    return np.repeat(lanes.reshape(-1, width).any(axis=1), width)


def doubt(values: Iterable[Tracked]) -> Mask | None:
    """The lanes in which any of the values has an undefined bit."""
    masks = [each.shadow.astype(bool) for each in values if each.shadow is not None]
    return reduce(np.logical_or, masks) if masks else None


def blend(lanes: Mask, chosen: Tracked, other: Tracked) -> Tracked:
    value = np.where(lanes, chosen.value, other.value.view(chosen.value.dtype))
    if chosen.shadow is None and other.shadow is None:
        return Tracked(value)
    return _tracked(value, np.where(lanes, chosen.undefined_bits, other.undefined_bits))


def evaluate(op: Op, operands: Sequence[Tracked], attrs: Mapping[str, AttrValue]) -> Tracked:
    values, defined = [], True
    for value, shadow in operands:
        values.append(value)
        defined = defined and shadow is None
    result = Tracked(apply(op, values, attrs))
    if defined:
        return result
    if rule := _RULES.get(op.base):
        return _tracked(result.value, rule(op, operands, attrs))
    return result.doubted(doubt(operands))


def _tracked(value: Array, shadow: Array) -> Tracked:
    return Tracked(value, shadow if np.count_nonzero(shadow) else None)


Rule: TypeAlias = Callable[[Op, Sequence[Tracked], Mapping[str, AttrValue]], Array]


def _moves(*data: int) -> Rule:
    """For an opcode that only moves the bits of these operands; the others say where to."""

    def rule(op: Op, operands: Sequence[Tracked], attrs: Mapping[str, AttrValue]) -> Array:
        shadows = [
            each.undefined_bits.view(each.value.dtype) if position in data else each.value
            for position, each in enumerate(operands)
        ]
        moved = bits_of(apply(op, shadows, attrs))
        steering = doubt(each for position, each in enumerate(operands) if position not in data)
        return moved if steering is None else moved | spread(steering, moved.dtype)

    return rule


def _bitwise(_: Op, operands: Sequence[Tracked], __: object = None) -> Array:
    return reduce(np.bitwise_or, (each.undefined_bits for each in operands))


def _and_or(op: Op, operands: Sequence[Tracked], _: object) -> Array:
    """A defined 0 decides an and, and a defined 1 an or."""
    a, b = (
        (each.value if op.base is ops.AND else ~each.value) | each.undefined_bits
        for each in operands
    )
    shadow: Array = _bitwise(op, operands) & a & b
    return shadow


def _carries(op: Op, operands: Sequence[Tracked], _: object) -> Array:
    shadow = _bitwise(op, operands)
    shadow = shadow | -shadow
    if op.base is ops.IMUL:
        a, b = (each.value | each.undefined_bits for each in operands)
        return np.where((a == 0) | (b == 0), 0, shadow)
    return shadow


def _equality(op: Op, operands: Sequence[Tracked], _: object) -> Array:
    shadow = _bitwise(op, operands)
    differing = (operands[0].value ^ operands[1].value) & ~shadow
    unsure: Array = (shadow != 0) & (differing == 0)
    return unsure


def _select(op: Op, operands: Sequence[Tracked], _: object) -> Array:
    condition, a, b = operands
    shadow = np.where(condition.value, a.undefined_bits, b.undefined_bits)
    if condition.shadow is None:
        return shadow
    either = _bitwise(op, (a, b)) | bits_of(a.value) ^ bits_of(b.value)
    return np.where(condition.shadow, either, shadow)


def _whole_quads(op: Op, operands: Sequence[Tracked], attrs: Mapping[str, AttrValue]) -> Array:
    shadow = operands[0].undefined_bits
    shadow = apply(op, [shadow], attrs) & ~apply(op, [operands[0].value & ~shadow], attrs)
    return shadow.view(DTYPES[op.result])


_MOVE_FIRST = (
    ops.COPY, ops.EXTRACT, ops.SHL, ops.SHR, ops.BIT_EXTRACT, ops.BIT_REVERSE, ops.LOW32,
    ops.HIGH32, ops.LOW_HALF, ops.HIGH_HALF,
)  # fmt: skip
_RULES: dict[Op, Rule] = {
    **dict.fromkeys(_MOVE_FIRST, _moves(0)),
    **dict.fromkeys((ops.BIT_INSERT, ops.PACK64, ops.PACK_HALVES), _moves(0, 1)),
    **dict.fromkeys((ops.NOT, ops.XOR, ops.FNEG, ops.FABS), _bitwise),
    **dict.fromkeys((ops.AND, ops.OR), _and_or),
    **dict.fromkeys((ops.IADD, ops.ISUB, ops.INEG, ops.IMUL), _carries),
    **dict.fromkeys((ops.IEQ, ops.INE), _equality),
    ops.SELECT: _select,
    ops.WHOLE_QUADS: _whole_quads,
}
