"""Floating-point arithmetic."""

from collections.abc import Callable
from functools import partial
from math import inf, tau

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.table import (
    Flagged,
    formula,
    formulas,
    lifts,
    read_sources,
    write_result,
)
from explorer.frontends.gcn.lift.wave import Wave
from explorer.frontends.gcn.operands import alu_operands
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import Input, Operand
from explorer.ir.types import BOOL, F32, F64, Type

_LARGEST = {F32: 3.4028234663852886e38, F64: 1.7976931348623157e308}
_TO_WHOLE = {"trunc": "zero", "ceil": "up", "floor": "down", "rndne": "even"}


def _multiply_add(multiply: Op, wave: Wave, _: Type, a: Input, b: Input, c: Input) -> Operand:
    """The product is rounded, and denormals are flushed whatever the mode."""
    rounding = wave.rounding(F32)
    product = wave.emit(multiply, a, b, round=rounding, ftz=True)
    return wave.emit(ops.FADD, product, c, round=rounding, ftz=True)


def _estimate(op: Op, wave: Wave, type: Type, value: Input) -> Operand:
    """The 32-bit estimates flush denormals whatever the mode."""
    return wave.emit(op[type], value, ftz=type is F32 or wave.flushes(type))


def _finite(op: Op, legacy: bool, wave: Wave, type: Type, value: Input) -> Operand:
    """An estimate whose infinities become the largest float, or in a legacy opcode zero."""
    result = _estimate(op, wave, type, value)
    limit = 0.0 if legacy else _LARGEST[type]
    for infinity, stand_in in ((inf, limit), (-inf, -limit)):
        infinite = wave.emit(ops.FEQ[type], result, infinity)
        result = wave.emit(ops.SELECT[type], infinite, stand_in, result)
    return result


def _of_turns(op: Op, wave: Wave, type: Type, turns: Input) -> Operand:
    return _estimate(op, wave, type, wave.emit(ops.FMUL, turns, tau, ftz=True))


def _to_whole(direction: str, wave: Wave, type: Type, value: Input) -> Operand:
    return wave.flushed(ops.FROUND[type], value, round=direction)


def _pick(compare: Op, wave: Wave, _: Type, a: Input, b: Input) -> Operand:
    return wave.emit(ops.SELECT[F32], wave.flushed(compare, a, b), a, b)


formulas({f"v_{name}_{{f32,f64}}": partial(_to_whole, way) for name, way in _TO_WHOLE.items()})
formulas(
    {
        "v_add_{f32,f64}": lambda w, t, a, b: w.rounded(ops.FADD[t], a, b),
        "v_sub_f32": lambda w, t, a, b: w.rounded(ops.FSUB, a, b),
        "v_subrev_f32": lambda w, t, a, b: w.rounded(ops.FSUB, b, a),
        "v_mul_{f32,f64}": lambda w, t, a, b: w.rounded(ops.FMUL[t], a, b),
        "v_mul_legacy_f32": lambda w, t, a, b: w.rounded(ops.FMULZ, a, b),
        "v_fma_{f32,f64}": lambda w, t, a, b, c: w.rounded(ops.FFMA[t], a, b, c),
        "v_{mad,madmk,madak}_f32": partial(_multiply_add, ops.FMUL),
        "v_mad_legacy_f32": partial(_multiply_add, ops.FMULZ),
        "v_min_{f32,f64}": lambda w, t, a, b: w.flushed(ops.FMIN[t], a, b),
        "v_max_{f32,f64}": lambda w, t, a, b: w.flushed(ops.FMAX[t], a, b),
        "v_min3_f32": lambda w, t, a, b, c: w.flushed(ops.FMIN, w.flushed(ops.FMIN, a, b), c),
        "v_max3_f32": lambda w, t, a, b, c: w.flushed(ops.FMAX, w.flushed(ops.FMAX, a, b), c),
        "v_min_legacy_f32": partial(_pick, ops.FLT),
        "v_max_legacy_f32": partial(_pick, ops.FGE),
        "v_fract_{f32,f64}": lambda w, t, a: w.flushed(ops.FFRACT[t], a),
        "v_ldexp_{f32,f64}": lambda w, t, a, n: w.flushed(ops.FLDEXP[t], a, n),
        "v_frexp_mant_{f32,f64}": lambda w, t, a: w.flushed(ops.FMANTISSA[t], a),
        "v_frexp_exp_i32_{f32,f64}": lambda w, t, a: w.flushed(ops.FEXPONENT[t], a),
        "v_rcp_{f32,f64,iflag_f32}": partial(_estimate, ops.FRCP),
        "v_rsq_{f32,f64}": partial(_estimate, ops.FRSQ),
        "v_sqrt_{f32,f64}": partial(_estimate, ops.FSQRT),
        "v_exp{,_legacy}_f32": partial(_estimate, ops.FEXP2),
        "v_log{,_legacy}_f32": partial(_estimate, ops.FLOG2),
        "v_rcp_clamp_{f32,f64}": partial(_finite, ops.FRCP, False),
        "v_rsq_clamp_{f32,f64}": partial(_finite, ops.FRSQ, False),
        "v_log_clamp_f32": partial(_finite, ops.FLOG2, False),
        "v_rcp_legacy_f32": partial(_finite, ops.FRCP, True),
        "v_rsq_legacy_f32": partial(_finite, ops.FRSQ, True),
        "v_sin_f32": partial(_of_turns, ops.FSIN),
        "v_cos_f32": partial(_of_turns, ops.FCOS),
    }
)


@lifts("v_mac{,_legacy}_f32")
def _accumulate(wave: Wave, instruction: Instruction) -> None:
    (result, _), codes = alu_operands(instruction)
    a, b = read_sources(wave, instruction, codes)
    multiply = ops.FMULZ if "legacy" in instruction.opcode.name else ops.FMUL
    total = _multiply_add(multiply, wave, F32, a, b, wave.word(instruction, result))
    write_result(wave, instruction, result, total)


@formula("v_med3_f32")
def _median(wave: Wave, _: Type, a: Input, b: Input, c: Input) -> Input:
    """In this form a NaN gives the lesser of the other two, as it does in the hardware."""
    ab, ac, bc = (wave.flushed(ops.FMAX, *pair) for pair in ((a, b), (a, c), (b, c)))
    return wave.flushed(ops.FMIN, wave.flushed(ops.FMIN, ab, ac), bc)


@formula("v_mullit_f32")
def _multiply_for_lighting(wave: Wave, _: Type, a: Input, b: Input, c: Input) -> Input:
    lowest = -_LARGEST[F32]
    lit = wave.emit(ops.AND[BOOL], wave.flushed(ops.FGT, b, lowest), wave.flushed(ops.FGT, c, 0.0))
    return wave.emit(ops.SELECT[F32], lit, wave.rounded(ops.FMULZ, a, b), lowest)


# The three division opcodes only make sense as one sequence: scale, refine, undo the scaling.
# Nothing is scaled here, and the last step divides, which leaves the refinement dead.
@formula("v_div_scale_{f32,f64}")
def _scale_for_division(wave: Wave, type: Type, value: Input, *_: Input) -> Flagged:
    return value, lambda: False


@formula("v_div_fmas_{f32,f64}")
def _refine_division(wave: Wave, type: Type, a: Input, b: Input, c: Input) -> Input:
    return wave.rounded(ops.FFMA[type], a, b, c)


@formula("v_div_fixup_{f32,f64}")
def _finish_division(wave: Wave, type: Type, _: Input, divisor: Input, dividend: Input) -> Input:
    wave.builder.report("note", "division", "the sequence that ends here is lifted as one division")
    return wave.flushed(ops.FDIV[type], dividend, divisor)


@lifts("v_cube{id,sc,tc,ma}_f32")
def _cube(wave: Wave, instruction: Instruction) -> None:
    (result, _), codes = alu_operands(instruction)
    x, y, z = read_sources(wave, instruction, codes)
    size_x, size_y, size_z = (wave.emit(ops.FABS, axis) for axis in (x, y, z))
    on_z = wave.emit(
        ops.AND[BOOL], wave.flushed(ops.FGE, size_z, size_x), wave.flushed(ops.FGE, size_z, size_y)
    )
    on_y = wave.flushed(ops.FGE, size_y, size_x)

    def by_axis(if_x: Input, if_y: Input, if_z: Input) -> Operand:
        return wave.emit(ops.SELECT[F32], on_z, if_z, wave.emit(ops.SELECT[F32], on_y, if_y, if_x))

    def by_sign(positive: Input, negative: Input) -> Operand:
        return wave.emit(ops.SELECT[F32], wave.flushed(ops.FLT, major, 0.0), negative, positive)

    def minus(value: Input) -> Operand:
        return wave.emit(ops.FNEG, value)

    major = by_axis(x, y, z)
    outputs: dict[str, Callable[[], Operand]] = {
        "v_cubeid_f32": lambda: wave.rounded(ops.FADD, by_axis(0.0, 2.0, 4.0), by_sign(0.0, 1.0)),
        "v_cubesc_f32": lambda: by_axis(by_sign(minus(z), z), x, by_sign(x, minus(x))),
        "v_cubetc_f32": lambda: by_axis(down := minus(y), by_sign(z, minus(z)), down),
        "v_cubema_f32": lambda: wave.rounded(ops.FMUL, major, 2.0),
    }
    write_result(wave, instruction, result, outputs[instruction.opcode.name]())
