"""Comparisons: scalar ones set SCC, and vector ones a lane mask."""

from functools import partial

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.table import (
    formulas,
    lifts_all,
    read_sources,
    type_of,
    unsigned,
    write_result,
)
from explorer.frontends.gcn.lift.wave import Wave
from explorer.frontends.gcn.operands import EXEC, alu_operands
from explorer.ir import opcodes as ops
from explorer.ir.operands import Input
from explorer.ir.types import BOOL, F32, F64, Type

_CONSTANT = {"f": False, "t": True, "tru": True}
_EQUALITY = {"eq": ops.IEQ, "ne": ops.INE, "lg": ops.INE}
_ORDER = {"lt": ops.ILT, "le": ops.ILE, "gt": ops.IGT, "ge": ops.IGE}
_ORDERED = {
    "lt": ops.FLT,
    "eq": ops.FEQ,
    "le": ops.FLE,
    "gt": ops.FGT,
    "lg": ops.FNE,
    "ge": ops.FGE,
}
_UNORDERED = {
    "nge": ops.FLT, "nlg": ops.FEQ, "ngt": ops.FLE, "nle": ops.FGT, "neq": ops.FNE, "nlt": ops.FGE,
}  # fmt: skip
_MANTISSA_BITS = {F32: 23, F64: 52}


def _compare(test: str, wave: Wave, type: Type, a: Input, b: Input) -> Input:
    if test in _CONSTANT:
        return _CONSTANT[test]
    if not type.is_float:
        op = _EQUALITY[test][unsigned(type)] if test in _EQUALITY else _ORDER[test][type]
        return wave.emit(op, a, b)
    if test in _ORDERED:
        return wave.flushed(_ORDERED[test][type], a, b)
    if test in _UNORDERED:
        return wave.flushed(_UNORDERED[test][type], a, b, unordered=True)
    if test == "class":
        return wave.emit(ops.INE, wave.emit(ops.AND, b, _class_bit(wave, type, a)), 0)
    is_nan = ops.IS_NAN[type]
    unordered = wave.emit(ops.OR[BOOL], wave.emit(is_nan, a), wave.emit(is_nan, b))
    return unordered if test == "u" else wave.emit(ops.NOT[BOOL], unordered)


def _class_bit(wave: Wave, type: Type, value: Input) -> Input:
    """Bits 0 and 1 are the signalling and quiet NaNs, and 2 to 9 go from -inf up to +inf."""
    bits, normal = unsigned(type), 1 << _MANTISSA_BITS[type]
    infinity = (type.mask >> 1) - (normal - 1)
    magnitude = wave.emit(ops.AND[bits], value, type.mask >> 1)
    negative = wave.emit(ops.INE[bits], magnitude, value)
    bit = wave.emit(ops.SELECT, negative, 1 << 5, 1 << 6)
    for rank, least in enumerate((1, normal, infinity), 1):
        signed = wave.emit(ops.SELECT, negative, 1 << 5 - rank, 1 << 6 + rank)
        bit = wave.emit(ops.SELECT, wave.emit(ops.IGE[bits], magnitude, least), signed, bit)
    for nan_bit, least in ((1, infinity + 1), (2, infinity + normal // 2)):
        bit = wave.emit(ops.SELECT, wave.emit(ops.IGE[bits], magnitude, least), nan_bit, bit)
    return bit


formulas({f"s_cmp_{test}_{{i32,u32}}": partial(_compare, test) for test in ("eq", "lg", *_ORDER)})


@lifts_all("s_cmpk_")
def _compare_immediate(wave: Wave, instruction: Instruction) -> None:
    name = instruction.opcode.name
    type = type_of(name)
    immediate = instruction.signed_immediate if type.is_signed else instruction["simm16"]
    (value,) = wave.sgprs(instruction["sdst"])
    wave.write_scc(_compare(name.split("_")[2], wave, type, value, immediate))


@lifts_all("v_cmp")
def _compare_lanes(wave: Wave, instruction: Instruction) -> None:
    """The signalling forms differ only in the exceptions that they raise."""
    _, form, test, suffix = instruction.opcode.name.split("_")
    results, codes = alu_operands(instruction)
    a, b = read_sources(wave, instruction, codes)
    mask = wave.mask_of(_compare(test, wave, type_of(suffix), a, b))
    if form.endswith("x"):
        wave.write_pair(EXEC, mask)
    if not form.endswith("x") or wave.needs(results[0], 2):
        write_result(wave, instruction, results[0], mask)
