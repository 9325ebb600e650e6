"""For hosts without 16-bit floats. A half lives in the low bits of a word."""

from explorer.backends.lowering.words import Site, split_phis, using, with_floats
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Op
from explorer.ir.operands import Operand
from explorer.ir.program import Inst
from explorer.ir.types import F16, F32, F64
from explorer.passes.base import Context

_SIGN, _EXPONENT = 0x8000, 0x7C00
_REASON = "the host has no 16-bit floats"


def widen_halves(editor: Editor, context: Context) -> None:
    """Every result is rounded to a half again, so none changes."""
    split_phis(editor, [F16], lambda at, half: [at(ops.PACK_HALVES, half, 0)], ops.LOW_HALF)
    for inst in using(editor, F16):
        if inst.op is not ops.LOW_HALF:
            at = Site(editor, inst)
            result = _lowered(at, inst)
            if inst.op.result is F16:
                editor.rewrite(inst, _REASON, ops.LOW_HALF, result)
            else:
                editor.replace(inst, result, _REASON)


def _lowered(at: Site, inst: Inst) -> Operand:
    op = inst.op
    args = [
        _word(at, operand) if type is F16 else operand
        for operand, type in zip(inst.args, op.operands, strict=True)
    ]
    match op.base:
        case ops.COPY:
            return args[0]
        case ops.SELECT:
            return at(ops.SELECT, *args)
        case ops.HIGH_HALF:
            return at(ops.SHR, args[0], 16)
        case ops.PACK_HALVES:
            return at(ops.BIT_INSERT, *args, 16, 16)
        case ops.FNEG:
            return at(ops.XOR, args[0], _SIGN)
        case ops.FABS:
            return at(ops.AND, args[0], _SIGN - 1)
    flushes = bool(inst.attrs.get("ftz")) and op.base is not ops.FCONVERT
    if op.operands[0] is F16:
        args = [at(ops.WIDEN_HALF, _flushed(at, word) if flushes else word) for word in args]
    single = _as_single(at, inst, args)
    if op.result is not F16:
        return single
    mode, ftz = inst.attrs.get("round", "even"), op.operands[0] is F32 and inst.attrs["ftz"]
    word = at(ops.NARROW_HALVES, single, 0.0, round=mode, ftz=ftz)
    return _flushed(at, word) if flushes else word


def _word(at: Site, half: Operand) -> Operand:
    """Every half but a constant has become the low half of a word by now."""
    source = at.editor.get(half)
    if source is None:
        return half
    return source.args[0] if source.op is ops.LOW_HALF else at(ops.PACK_HALVES, half, 0)


def _flushed(at: Site, word: Operand) -> Operand:
    is_tiny = at(ops.IEQ, at(ops.AND, word, _EXPONENT), 0)
    return at(ops.SELECT, is_tiny, at(ops.AND, word, _SIGN), word)


def _as_single(at: Site, inst: Inst, args: list[Operand]) -> Operand:
    op, attrs = with_floats(inst.op, F16), dict(inst.attrs)
    if op is ops.FCONVERT[F32, F64] and attrs.pop("ftz"):
        args = [at(ops.FMUL[F64], *args, 1.0, ftz=True)]  # the float in between is not flushed
    if op is None:
        return args[0]
    rounds_twice = op.base in (ops.FFMA, ops.FFMAZ) or op is ops.FCONVERT[F32, F64]
    if rounds_twice and attrs["round"] == "even":
        return _rounded_to_odd(at, op, args)
    return at(op, *args, **attrs)


def _rounded_to_odd(at: Site, op: Op, args: list[Operand]) -> Operand:
    """An inexact result with an odd last bit is never taken for a tie when it is rounded again."""
    below, above = (at(op, *args, round=mode) for mode in ("down", "up"))
    return at(ops.SELECT[F32], at(ops.INE, at(ops.AND, below, 1), 0), below, above)
