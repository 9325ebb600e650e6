"""For hosts without 64-bit integers. A pair of words that is only packed and read needs none."""

from collections.abc import Callable
from typing import TypeAlias

from explorer.backends.lowering.words import Site, split_phis, using
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Op
from explorer.ir.operands import ONE, UNDEF, ZERO, Const, Operand
from explorer.ir.types import BOOL, F16, F32, F64, S32, S64, U32, U64, Type
from explorer.passes.base import Context

Pair: TypeAlias = tuple[Operand, Operand]
"""The low word and the high one."""

_REASON = "the host has no 64-bit integers"
_WORD = 2.0**32


def split_wide_integers(editor: Editor, context: Context) -> None:
    split_phis(editor, (U64, S64), words_of, ops.PACK64)
    for inst in using(editor, U64, S64):
        rule, at = _RULES.get(inst.op.base), Site(editor, inst)
        if inst.op in (ops.LOW32, ops.HIGH32):
            if (source := editor.get(inst.args[0])) and source.op is ops.PACK64:
                editor.replace(inst, source.args[inst.op is ops.HIGH32], _REASON)
        elif rule:
            operands = zip(inst.args, inst.op.operands, strict=True)
            result = rule(
                at, *(words_of(at, a) if type in (U64, S64) else a for a, type in operands)
            )
            if isinstance(result, tuple):
                editor.rewrite(inst, _REASON, ops.PACK64, *result)
            else:
                editor.replace(inst, result, _REASON)


def words_of(at: Site, value: Operand) -> Pair:
    if value is UNDEF:
        return UNDEF, UNDEF
    if (source := at.editor.get(value)) and source.op is ops.PACK64:
        return source.args[0], source.args[1]
    return at(ops.LOW32, value), at(ops.HIGH32, value)


def _high_type(at: Site) -> Type:
    op = at.inst.op
    return S32 if S64 in (op.result, op.operands[0]) else U32


def _each_word(at: Site, *pairs: Pair) -> Pair:
    low, high = (at(at.inst.op.base, *words) for words in zip(*pairs, strict=True))
    return low, high


def _select(at: Site, condition: Operand, a: Pair, b: Pair) -> Pair:
    return at(ops.SELECT, condition, a[0], b[0]), at(ops.SELECT, condition, a[1], b[1])


def _add(at: Site, a: Pair, b: Pair) -> Pair:
    carry = at(ops.SELECT, at(ops.CARRY, a[0], b[0], False), 1, 0)
    return at(ops.IADD, a[0], b[0]), at(ops.IADD, at(ops.IADD, a[1], b[1]), carry)


def _subtract(at: Site, a: Pair, b: Pair) -> Pair:
    borrow = at(ops.SELECT, at(ops.ILT, a[0], b[0]), 1, 0)
    return at(ops.ISUB, a[0], b[0]), at(ops.ISUB, at(ops.ISUB, a[1], b[1]), borrow)


def _negate(at: Site, a: Pair) -> Pair:
    return _subtract(at, (ZERO, ZERO), a)


def _multiply(at: Site, a: Pair, b: Pair) -> Pair:
    across = at(ops.IADD, at(ops.IMUL, a[0], b[1]), at(ops.IMUL, a[1], b[0]))
    return at(ops.IMUL, a[0], b[0]), at(ops.IADD, at(ops.MUL_HIGH, a[0], b[0]), across)


def _ordered(at: Site, a: Pair, b: Pair, op: Op | None = None) -> Operand:
    op = op or at.inst.op
    by_low, by_high = at(op[U32], a[0], b[0]), at(op[_high_type(at)], a[1], b[1])
    return at(ops.SELECT[BOOL], at(ops.IEQ, a[1], b[1]), by_low, by_high)


def _shift_left(at: Site, a: Pair, count: Operand) -> Pair:
    """Bits cross between the words in two steps, since a shift by 32 is one by 0."""
    crossing = at(ops.SHR, at(ops.SHR, a[0], 1), at(ops.NOT, count))
    low, high = at(ops.SHL, a[0], count), at(ops.OR, at(ops.SHL, a[1], count), crossing)
    return _select(at, at(ops.INE, at(ops.AND, count, 32), 0), (ZERO, low), (low, high))


def _shift_right(at: Site, a: Pair, count: Operand) -> Pair:
    shift = ops.SHR[_high_type(at)]
    crossing = at(ops.SHL, at(ops.SHL, a[1], 1), at(ops.NOT, count))
    low, high = at(ops.OR, at(ops.SHR, a[0], count), crossing), at(shift, a[1], count)
    filler = at(shift, a[1], 31) if shift.result is S32 else ZERO
    return _select(at, at(ops.INE, at(ops.AND, count, 32), 0), (high, filler), (low, high))


def _to_float(at: Site, a: Pair) -> Operand:
    type, word, mode = at.inst.op.result, _high_type(at), at.inst.attrs["round"]
    if type is F64:
        high = at(ops.FMUL[F64], at(ops.TO_FLOAT[F64, word], a[1]), _WORD)
        return at(ops.FADD[F64], high, at(ops.TO_FLOAT[F64, U32], a[0]), round=mode)
    # Shifted until it fits a word. The last bit tells whether any was lost, so it rounds alike.
    top = a[1] if word is U32 else _shift_left(at, a, ONE)[1]
    count = at(ops.IADD, at(ops.FIND_MSB[word], top), 1)
    if word is S32:
        is_lowest = at(ops.ILT[S32], at(ops.XOR, top, a[1]), 0)
        count = at(ops.SELECT, is_lowest, 32, count)
    is_inexact = at(ops.INE, at(ops.BIT_EXTRACT, a[0], 0, count), 0)
    kept = at(ops.OR, _shift_right(at, a, count)[0], at(ops.SELECT, is_inexact, 1, 0))
    scale = at(ops.SHL, at(ops.IADD, count, 127), 23)
    single = at(ops.FMUL, at(ops.TO_FLOAT[F32, word], kept, round=mode), scale)
    return single if type is F32 else at(ops.FCONVERT[F16, F32], single, round=mode)


def _to_integer(at: Site, x: Operand) -> Pair:
    inst = at.inst
    type, is_signed = inst.op.operands[0], inst.op.result is S64
    x = at(ops.FROUND[type], x, **inst.attrs)
    if type is F16:
        x, type = at(ops.FCONVERT[F32, F16], x), F32
    magnitude = at(ops.FABS[type], x) if is_signed else x
    high = at(ops.TO_INT[U32, type], at(ops.FMUL[type], magnitude, 1 / _WORD))
    taken = at(ops.FMUL[type], at(ops.TO_FLOAT[type, U32], high), _WORD)
    pair = at(ops.TO_INT[U32, type], at(ops.FSUB[type], magnitude, taken)), high
    largest = words_of(at, Const(U64.mask >> is_signed))
    is_beyond = at(ops.FGE[type], magnitude, 2.0 ** (64 - is_signed))
    if not is_signed:
        return _select(at, is_beyond, largest, pair)
    negated = _select(at, is_beyond, (ZERO, at(ops.NOT, largest[1])), _negate(at, pair))
    return _select(at, at(ops.FLT[type], x, 0.0), negated, _select(at, is_beyond, largest, pair))


_RULES: dict[Op, Callable[..., Pair | Operand]] = {
    **dict.fromkeys((ops.AND, ops.OR, ops.XOR, ops.NOT), _each_word),
    **dict.fromkeys((ops.IEQ, ops.INE, ops.ILT, ops.ILE, ops.IGT, ops.IGE), _ordered),
    ops.COPY: lambda at, a: a,
    ops.SELECT: _select,
    ops.IADD: _add,
    ops.ISUB: _subtract,
    ops.INEG: _negate,
    ops.IMUL: _multiply,
    ops.IABS: lambda at, a: _select(at, at(ops.ILT[S32], a[1], 0), _negate(at, a), a),
    ops.IMIN: lambda at, a, b: _select(at, _ordered(at, a, b, ops.ILT), a, b),
    ops.IMAX: lambda at, a, b: _select(at, _ordered(at, a, b, ops.IGT), a, b),
    ops.SHL: _shift_left,
    ops.SHR: _shift_right,
    ops.TO_FLOAT: _to_float,
    ops.TO_INT: _to_integer,
}
