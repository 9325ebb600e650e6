"""For hosts without 64-bit floats. A double keeps its bits in memory and is computed as a float."""

from explorer.backends.lowering.wide_integers import words_of
from explorer.backends.lowering.words import Site, using, with_floats
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Operand
from explorer.ir.types import F64, U64
from explorer.passes.base import Context

_REASON = "the host has no 64-bit floats"
_SIGN = 0x8000_0000
_REBIAS = 1023 - 127 << 20
"""What a double's high word has more than a float's bits shifted right by three."""
_LEAST, _INFINITE, _INFINITE_DOUBLE = 0x0080_0000, 0x7F80_0000, 0x7FF0_0000


def narrow_doubles(editor: Editor, context: Context) -> None:
    for inst in editor.walk(ops.PHI, ops.SELECT, ops.COPY):
        if inst.op.result is F64:
            moved = inst.with_args(inst.args)
            moved.op = inst.op[U64]
            editor.update(moved, _REASON)
    singles: dict[Operand, Operand] = {}
    for count, inst in enumerate(using(editor, F64)):
        if not count:
            message = f"{_REASON}, so doubles have the range and the precision of floats"
            editor.report("warning", "approximate", inst, message)
        at, op = Site(editor, inst), with_floats(inst.op, F64)
        args = [
            (singles[value] if value in singles else _narrowed(at, value)) if type is F64 else value
            for value, type in zip(inst.args, inst.op.operands, strict=True)
        ]
        result = at(op, *args, **inst.attrs) if op else args[0]
        if inst.op.result is F64:
            singles[inst.id] = result
            editor.rewrite(inst, _REASON, ops.PACK64, *_widened(at, result))
        else:
            editor.replace(inst, result, _REASON)


def _narrowed(at: Site, double: Operand) -> Operand:
    low, high = words_of(at, double)
    magnitude = at(ops.AND, high, _SIGN - 1)
    bits = at(ops.OR, at(ops.SHL, at(ops.ISUB, magnitude, _REBIAS), 3), at(ops.SHR, low, 29))
    bits = at(ops.IADD, bits, at(ops.BIT_EXTRACT, low, 28, 1))
    bits = at(ops.SELECT, at(ops.ILT, magnitude, _REBIAS + (_LEAST >> 3)), 0, bits)
    bits = at(ops.SELECT, at(ops.IGE, magnitude, _REBIAS + (_INFINITE >> 3)), _INFINITE, bits)
    is_nan = at(ops.IGT, at(ops.OR, magnitude, at(ops.IMIN, low, 1)), _INFINITE_DOUBLE)
    return at(ops.OR, at(ops.SELECT, is_nan, _SIGN - 1, bits), at(ops.AND, high, _SIGN))


def _widened(at: Site, single: Operand) -> tuple[Operand, Operand]:
    magnitude = at(ops.AND, single, _SIGN - 1)
    is_zero = at(ops.ILT, magnitude, _LEAST)
    bias = at(ops.SELECT, at(ops.IGE, magnitude, _INFINITE), 2 * _REBIAS, _REBIAS)
    high = at(ops.SELECT, is_zero, 0, at(ops.IADD, at(ops.SHR, magnitude, 3), bias))
    low = at(ops.SELECT, is_zero, 0, at(ops.SHL, single, 29))
    return low, at(ops.OR, high, at(ops.AND, single, _SIGN))
