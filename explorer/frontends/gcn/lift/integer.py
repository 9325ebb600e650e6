"""Integer arithmetic, scalar and vector."""

from functools import partial

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.table import Flagged, formula, formulas, lifts
from explorer.frontends.gcn.lift.wave import SCC, Wave
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import Input, Operand
from explorer.ir.types import BOOL, S32, S64, U64, Type


@formula("s_add_u32 v_add_i32 v_addc_u32")
def _add(wave: Wave, _: Type, a: Input, b: Input, carry: Input | None = None) -> Flagged:
    total = wave.emit(ops.IADD, a, b)
    if carry is not None:
        total = wave.emit(ops.IADD, total, wave.emit(ops.SELECT, carry, 1, 0))
    return total, lambda: wave.emit(ops.CARRY, a, b, False if carry is None else carry)


@formula("s_sub_u32 v_sub_i32 v_subb_u32")
def _subtract(wave: Wave, _: Type, a: Input, b: Input, borrow: Input | None = None) -> Flagged:
    difference = wave.emit(ops.ISUB, a, b)
    if borrow is None:
        return difference, lambda: wave.emit(ops.ILT, a, b)
    difference = wave.emit(ops.ISUB, difference, wave.emit(ops.SELECT, borrow, 1, 0))
    return difference, lambda: wave.emit(ops.CARRY, wave.emit(ops.NOT, a), b, borrow)


def _with_overflow(op: Op, wave: Wave, _: Type, a: Input, b: Input) -> Flagged:
    """Without overflow, the result is below a exactly when the second operand pulls it down."""
    result = wave.emit(op, a, b)
    pulls_down = ops.ILT[S32] if op is ops.IADD else ops.IGT[S32]
    return result, lambda: wave.emit(
        ops.XOR[BOOL], wave.emit(ops.ILT[S32], result, a), wave.folded(pulls_down, b, 0)
    )


def _extreme(op: Op, first_wins: Op, wave: Wave, type: Type, a: Input, b: Input) -> Flagged:
    return wave.emit(op[type], a, b), lambda: wave.emit(first_wins[type], a, b)


def _narrow(wave: Wave, type: Type, value: Input) -> Operand:
    return wave.folded(ops.BIT_EXTRACT[type], value, 0, 24)


def _multiply_24(op: Op, wave: Wave, type: Type, a: Input, b: Input) -> Operand:
    return wave.emit(op, _narrow(wave, type, a), _narrow(wave, type, b))


formulas(
    {
        "s_addc_u32": lambda w, t, a, b: _add(w, t, a, b, SCC),
        "s_subb_u32": lambda w, t, a, b: _subtract(w, t, a, b, SCC),
        "v_subrev_i32 v_subbrev_u32": lambda w, t, a, b, *borrow: _subtract(w, t, b, a, *borrow),
        "s_add_i32": partial(_with_overflow, ops.IADD),
        "s_sub_i32": partial(_with_overflow, ops.ISUB),
        "s_min_{i32,u32}": partial(_extreme, ops.IMIN, ops.ILT),
        "s_max_{i32,u32}": partial(_extreme, ops.IMAX, ops.IGT),
        "v_min_{i32,u32}": lambda w, t, a, b: w.emit(ops.IMIN[t], a, b),
        "v_max_{i32,u32}": lambda w, t, a, b: w.emit(ops.IMAX[t], a, b),
        "v_min3_{i32,u32}": lambda w, t, a, b, c: w.emit(ops.IMIN[t], w.emit(ops.IMIN[t], a, b), c),
        "v_max3_{i32,u32}": lambda w, t, a, b, c: w.emit(ops.IMAX[t], w.emit(ops.IMAX[t], a, b), c),
        "s_abs_i32": lambda w, t, a: w.emit(ops.IABS, a),
        "s_absdiff_i32": lambda w, t, a, b: w.emit(ops.IABS, w.emit(ops.ISUB, a, b)),
        "s_mul_i32 v_mul_lo_{u32,i32}": lambda w, t, a, b: w.emit(ops.IMUL, a, b),
        "v_mul_hi_{u32,i32}": lambda w, t, a, b: w.emit(ops.MUL_HIGH[t], a, b),
        "v_mul_i32_i24 v_mul_u32_u24": partial(_multiply_24, ops.IMUL),
        "v_mul_hi_i32_i24 v_mul_hi_u32_u24": lambda w, t, a, b: _multiply_24(
            ops.MUL_HIGH[t], w, t, a, b
        ),
        "v_mad_i32_i24 v_mad_u32_u24": lambda w, t, a, b, c: w.emit(
            ops.IADD, _multiply_24(ops.IMUL, w, t, a, b), c
        ),
    }
)


@formula("v_med3_{i32,u32}")
def _median(wave: Wave, type: Type, a: Input, b: Input, c: Input) -> Input:
    lesser, greater = wave.emit(ops.IMIN[type], a, b), wave.emit(ops.IMAX[type], a, b)
    return wave.emit(ops.IMAX[type], lesser, wave.emit(ops.IMIN[type], greater, c))


@formula("v_mad_u64_u32 v_mad_i64_i32")
def _multiply_add_wide(wave: Wave, type: Type, a: Input, b: Input, c: Input) -> Flagged:
    low, high = wave.emit(ops.IMUL, a, b), wave.emit(ops.MUL_HIGH[type], a, b)
    product = wave.emit(ops.PACK64, low, high)
    total = wave.emit(ops.IADD[U64], product, c)

    def bit_64() -> Input:
        carry = wave.emit(ops.ILT[U64], total, c)
        if not type.is_signed:
            return carry
        signs_differ = wave.emit(ops.ILT[S64], wave.emit(ops.XOR[U64], product, c), 0)
        return wave.emit(ops.XOR[BOOL], carry, signs_differ)

    return total, bit_64


@lifts("s_addk_i32 s_mulk_i32")
def _with_immediate(wave: Wave, instruction: Instruction) -> None:
    (old,), immediate = wave.sgprs(instruction["sdst"]), instruction.signed_immediate
    if instruction.opcode.name == "s_mulk_i32":
        result: Input = wave.emit(ops.IMUL, old, immediate)
    else:
        result, overflow = _with_overflow(ops.IADD, wave, S32, old, immediate)
        if wave.needs_scc:
            wave.write_scc(overflow())
    wave.write_sgprs(instruction["sdst"], [result])
