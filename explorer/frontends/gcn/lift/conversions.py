"""Conversions between number formats."""

from functools import partial

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.table import formula, formulas, lifts, read_sources, write_result
from explorer.frontends.gcn.lift.wave import Wave
from explorer.frontends.gcn.operands import alu_operands
from explorer.ir import opcodes as ops
from explorer.ir.operands import Input, Operand
from explorer.ir.types import F16, F32, F64, S32, U32, Type


def _to_float(result: Type, wave: Wave, source: Type, value: Input) -> Operand:
    return wave.emit(ops.TO_FLOAT[result, source], value, round=wave.rounding(result))


def _byte_to_float(index: int, wave: Wave, _: Type, word: Input) -> Operand:
    return wave.emit(ops.TO_FLOAT[F32, U32], wave.emit(ops.BIT_EXTRACT, word, 8 * index, 8))


def _pack_clamped(wave: Wave, type: Type, *values: Input, lowest: int = -0x8000) -> Operand:
    if type is S32:
        values = tuple(wave.emit(ops.IMAX[S32], value, lowest) for value in values)
    highest = 0x7FFF if type is S32 else 0xFFFF
    low, high = (wave.emit(ops.IMIN[type], value, highest) for value in values)
    return wave.emit(ops.BIT_INSERT, low, high, 16, 16)


def _pack_normalized(type: Type, one: float, wave: Wave, _: Type, *values: Input) -> Operand:
    scaled = (wave.emit(ops.FMUL, value, one) for value in values)
    whole = [wave.emit(ops.TO_INT[type, F32], value, round="even") for value in scaled]
    return _pack_clamped(wave, type, *whole, lowest=-0x7FFF)


formulas({f"v_cvt_f32_ubyte{index}": partial(_byte_to_float, index) for index in range(4)})
formulas(
    {
        "v_cvt_f32_{i32,u32}": partial(_to_float, F32),
        "v_cvt_f64_{i32,u32}": partial(_to_float, F64),
        "v_cvt_i32_{f32,f64}": lambda w, t, a: w.emit(ops.TO_INT[S32, t], a),
        "v_cvt_u32_{f32,f64}": lambda w, t, a: w.emit(ops.TO_INT[U32, t], a),
        "v_cvt_flr_i32_f32": lambda w, t, a: w.flushed(ops.TO_INT[S32, F32], a, round="down"),
        "v_cvt_rpi_i32_f32": lambda w, t, a: w.emit(
            ops.TO_INT[S32, F32], w.emit(ops.FADD, a, 0.5, round="down"), round="down"
        ),
        "v_cvt_f32_f64": lambda w, t, a: w.rounded(ops.FCONVERT[F32, F64], a),
        "v_cvt_f64_f32": lambda w, t, a: w.flushed(ops.FCONVERT[F64, F32], a),
        "v_cvt_f16_f32": lambda w, t, a: w.rounded(ops.FCONVERT[F16, F32], a),
        "v_cvt_f32_f16": lambda w, t, a: w.flushed(ops.FCONVERT[F32, F16], a),
        "v_cvt_pkrtz_f16_f32": lambda w, t, *pair: w.emit(
            ops.PACK_HALVES, *(w.emit(ops.FCONVERT[F16, F32], a, round="zero") for a in pair)
        ),
        "v_cvt_pk_u16_u32 v_cvt_pk_i16_i32": _pack_clamped,
        "v_cvt_pknorm_i16_f32": partial(_pack_normalized, S32, 32767.0),
        "v_cvt_pknorm_u16_f32": partial(_pack_normalized, U32, 65535.0),
    }
)


@formula("v_cvt_off_f32_i4")
def _sample_offset(wave: Wave, _: Type, value: Input) -> Input:
    sixteenths = wave.emit(ops.TO_FLOAT[F32, S32], wave.emit(ops.BIT_EXTRACT[S32], value, 0, 4))
    return wave.emit(ops.FMUL, sixteenths, 1 / 16)


@lifts("v_cvt_pk_u8_f32 v_cvt_pkaccum_u8_f32")
def _insert_byte(wave: Wave, instruction: Instruction) -> None:
    (result, _), codes = alu_operands(instruction)
    value, index, *given = read_sources(wave, instruction, codes)
    word = given[0] if given else wave.word(instruction, result)
    byte = wave.emit(ops.IMIN, wave.emit(ops.TO_INT[U32, F32], value, round="even"), 0xFF)
    place = wave.folded(ops.SHL, wave.folded(ops.AND, index, 3), 3)
    write_result(wave, instruction, result, wave.emit(ops.BIT_INSERT, word, byte, place, 8))
