"""Applies an opcode's meaning to constants."""

from collections.abc import Mapping, Sequence

from explorer.ir.op import AttrValue, Op
from explorer.ir.types import SCALARS


def fold(op: Op, operands: Sequence[int], attrs: Mapping[str, AttrValue]) -> int | None:
    """The bits of the result, or None if the opcode needs the machine or gives a vector."""
    if op.meaning is None or any(each not in SCALARS for each in (op.result, *op.operands)):
        return None
    if op.plain:
        numbers = [
            type.decode(bits) if type.is_signed else bits
            for type, bits in zip(op.operands, operands, strict=True)
        ]
        return int(op.meaning(*numbers, **attrs)) & op.result.mask
    from explorer.ir.meaning.apply import apply_to_constants

    return apply_to_constants(op, operands, attrs)
