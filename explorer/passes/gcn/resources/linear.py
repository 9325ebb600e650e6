"""Offsets as a constant plus multiples of other values."""

from collections.abc import Mapping
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Const, Operand
from explorer.ir.program import Inst
from explorer.ir.types import S32, U32, U64
from explorer.passes.matching import upper_bound

_DEPTH = 9


class Linear(NamedTuple):
    """Modulo 2^32. The constant and the factors are signed."""

    constant: int = 0
    terms: Mapping[Operand, int] = {}

    def plus(self, other: "Linear") -> "Linear":
        sums = {
            value: _signed(self.terms.get(value, 0) + other.terms.get(value, 0))
            for value in {**self.terms, **other.terms}
        }
        kept = {value: factor for value, factor in sums.items() if factor}
        return Linear(_signed(self.constant + other.constant), kept)

    def times(self, factor: int) -> "Linear":
        terms = {value: each * factor for value, each in self.terms.items()}
        return Linear().plus(Linear(self.constant * factor, terms))

    def without(self, *values: Operand) -> "Linear":
        return self._replace(terms={v: f for v, f in self.terms.items() if v not in values})

    def build(self, editor: Editor, before: Inst) -> Operand:
        parts: list[Operand] = [
            value if factor == 1 else editor.insert(before, ops.IMUL, value, factor)
            for value, factor in self.terms.items()
        ]
        if self.constant or not parts:
            parts.append(Const(self.constant & U32.mask))
        total = parts[0]
        for part in parts[1:]:
            total = editor.insert(before, ops.IADD, total, part)
        return total


def _signed(number: int) -> int:
    return int(S32.decode(number & U32.mask))


def linear(editor: Editor, operand: Operand, small: bool = False, depth: int = _DEPTH) -> Linear:
    """The low word of a value.

    `small` takes the compiler's word that nothing overflows 24 bits and that an `or` adds.
    """
    if isinstance(operand, Const):
        return Linear(_signed(operand.bits))
    inst = editor.get(operand)
    if inst is None or not depth:
        return Linear(0, {operand: 1})

    def part(position: int) -> Linear:
        return linear(editor, inst.args[position], small, depth - 1)

    match inst.op.base, inst.args:
        case ops.IADD, _:
            return part(0).plus(part(1))
        case ops.ISUB, _:
            return part(0).plus(part(1).times(-1))
        case ops.INEG, _:
            return part(0).times(-1)
        case ops.IMUL, (_, Const(bits=factor)):
            return part(0).times(factor)
        case ops.SHL, (_, Const(bits=count)):
            return part(0).times(1 << count % inst.op.result.bits)
        case ((ops.LOW32 | ops.PACK64), _) if _is_transparent(editor, inst):
            return part(0)
        case ops.BIT_EXTRACT, (value, Const(bits=0), Const(bits=count)):
            if (small and count == 24) or upper_bound(editor, value) < 1 << count - 1:
                return part(0)
        case ops.OR, (_, other):
            low, high = part(1), part(0)
            room = min((n & -n for n in (*high.terms.values(), high.constant) if n), default=0)
            if small or (isinstance(other, Const) and other.bits < room):
                return high.plus(low)
    return Linear(0, {operand: 1})


def _is_transparent(editor: Editor, inst: Inst) -> bool:
    """Terms must be words, so only the low word of a sum or of a packed pair is looked into."""
    inner = editor.get(inst.args[0])
    return inst.op is ops.PACK64 or bool(inner and inner.op in (ops.IADD[U64], ops.PACK64))
