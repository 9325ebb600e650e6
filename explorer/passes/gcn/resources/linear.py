"""Offsets as a constant plus multiples of other values."""

from collections.abc import Callable, Mapping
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

    @property
    def alignment(self) -> int:
        """The greatest power of two that is sure to divide it; 0 for zero."""
        return min((n & -n for n in (self.constant, *self.terms.values()) if n), default=0)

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

    def divided(self, unit: int) -> tuple["Linear", "Linear"]:
        """The whole units, and the rest. A term goes to one or the other."""
        whole = {value: f // unit for value, f in self.terms.items() if f % unit == 0}
        return Linear(self.constant // unit, whole), Linear(
            self.constant % unit, self.without(*whole).terms
        )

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


def linear(editor: Editor, operand: Operand, depth: int = _DEPTH) -> Linear:
    """The low word of a value."""
    if isinstance(operand, Const):
        return Linear(_signed(operand.bits))
    inst = editor.get(operand) if depth else None
    total = inst and from_operands(editor, inst, lambda each: linear(editor, each, depth - 1))
    return total or Linear(0, {operand: 1})


def from_operands(editor: Editor, inst: Inst, part: Callable[[Operand], Linear]) -> Linear | None:
    """None if the instruction is no sum of multiples of its operands."""
    match inst.op.base, inst.args:
        case ops.IADD, (first, second):
            return part(first).plus(part(second))
        case ops.ISUB, (first, second):
            return part(first).plus(part(second).times(-1))
        case ops.INEG, (value,):
            return part(value).times(-1)
        case (ops.NOT, (value,)) | (ops.XOR, (value, Const(bits=U32.mask))):
            return part(value).times(-1).plus(Linear(-1))
        case ops.IMUL, (value, Const(bits=factor)):
            return part(value).times(factor)
        case ops.SHL, (value, Const(bits=count)):
            return part(value).times(1 << count % inst.op.result.bits)
        case ((ops.LOW32 | ops.PACK64), (value, *_)) if _is_transparent(editor, inst):
            return part(value)
        case ops.BIT_EXTRACT, (value, Const(bits=0), Const(bits=count)):
            if count and upper_bound(editor, value) < 1 << count - 1:
                return part(value)
        case ops.OR, (value, Const(bits=low)):
            high = part(value)
            if low < high.alignment:
                return high.plus(Linear(low))
    return None


def _is_transparent(editor: Editor, inst: Inst) -> bool:
    """Terms must be words, so only the low word of a sum or of a packed pair is looked into."""
    inner = editor.get(inst.args[0])
    return inst.op is ops.PACK64 or bool(inner and inner.op in (ops.IADD[U64], ops.PACK64))
