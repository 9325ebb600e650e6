"""Bitwise operations, which the scalar and the vector unit mostly share."""

from collections.abc import Callable

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.table import (
    formula,
    formulas,
    lifts,
    read_sources,
    type_of,
    write_result,
)
from explorer.frontends.gcn.lift.wave import Wave
from explorer.frontends.gcn.operands import EXEC, alu_operands
from explorer.ir import opcodes as ops
from explorer.ir.operands import Input, Operand
from explorer.ir.types import S32, U32, U64, Type

_LOGIC: dict[str, Callable[[Wave, Type, Input, Input], Operand]] = {
    "and": lambda w, t, a, b: w.emit(ops.AND[t], a, b),
    "or": lambda w, t, a, b: w.emit(ops.OR[t], a, b),
    "xor": lambda w, t, a, b: w.emit(ops.XOR[t], a, b),
    "andn2": lambda w, t, a, b: w.emit(ops.AND[t], a, w.emit(ops.NOT[t], b)),
    "orn2": lambda w, t, a, b: w.emit(ops.OR[t], a, w.emit(ops.NOT[t], b)),
    "nand": lambda w, t, a, b: w.emit(ops.NOT[t], w.emit(ops.AND[t], a, b)),
    "nor": lambda w, t, a, b: w.emit(ops.NOT[t], w.emit(ops.OR[t], a, b)),
    "xnor": lambda w, t, a, b: w.emit(ops.NOT[t], w.emit(ops.XOR[t], a, b)),
}

formulas({f"s_{name}_{{b32,b64}}": logic for name, logic in _LOGIC.items()})
formulas({f"v_{name}_b32": _LOGIC[name] for name in ("and", "or", "xor")})
formulas(
    {
        "s_not_{b32,b64} v_not_b32": lambda w, t, a: w.emit(ops.NOT[t], a),
        "{s,v}_lshl_{b32,b64}": lambda w, t, a, n: w.emit(ops.SHL[t], a, n),
        "{s,v}_lshr_{b32,b64} {s,v}_ashr_{i32,i64}": lambda w, t, a, n: w.emit(ops.SHR[t], a, n),
        "v_lshlrev_b32": lambda w, t, n, a: w.emit(ops.SHL, a, n),
        "v_lshrrev_b32 v_ashrrev_i32": lambda w, t, n, a: w.emit(ops.SHR[t], a, n),
        "s_brev_b32 v_bfrev_b32": lambda w, t, a: w.emit(ops.BIT_REVERSE, a),
        "s_sext_i32_i8": lambda w, t, a: w.emit(ops.BIT_EXTRACT[S32], a, 0, 8),
        "s_sext_i32_i16": lambda w, t, a: w.emit(ops.BIT_EXTRACT[S32], a, 0, 16),
        "s_bcnt1_i32_{b32,b64}": lambda w, t, a: count_ones(w, t, a),
        "s_bcnt0_i32_{b32,b64}": lambda w, t, a: count_ones(w, t, w.emit(ops.NOT[t], a)),
        "v_bcnt_u32_b32": lambda w, t, a, b: w.emit(ops.IADD, w.emit(ops.POPCOUNT, a), b),
        "s_ff1_i32_{b32,b64} v_ffbl_b32": lambda w, t, a: _lowest_one(w, t, a),
        "s_ff0_i32_{b32,b64}": lambda w, t, a: _lowest_one(w, t, w.emit(ops.NOT[t], a)),
        "s_wqm_b64": lambda w, t, a: w.emit(ops.WHOLE_QUADS, a),
        "s_wqm_b32": lambda w, t, a: w.emit(
            ops.LOW32, w.emit(ops.WHOLE_QUADS, w.emit(ops.PACK64, a, 0))
        ),
        "s_bitcmp0_{b32,b64}": lambda w, t, a, n: w.emit(ops.IEQ[t], _bit(w, t, a, n), 0),
        "s_bitcmp1_{b32,b64}": lambda w, t, a, n: w.emit(ops.INE[t], _bit(w, t, a, n), 0),
        "v_alignbit_b32": lambda w, t, high, low, n: align(w, high, low, n),
        "v_alignbyte_b32": lambda w, t, high, low, n: align(w, high, low, w.folded(ops.SHL, n, 3)),
    }
)


@lifts("s_{and,or,xor,andn2,orn2,nand,nor,xnor}_saveexec_b64")
def _save_exec(wave: Wave, instruction: Instruction) -> None:
    logic = _LOGIC[instruction.opcode.name.split("_")[1]]
    source = wave.wide(instruction, instruction["ssrc0"])
    saved = wave.emit(ops.COPY[U64], wave.pair(EXEC))
    mask = logic(wave, U64, source, saved)
    if wave.needs_scc:
        wave.write_scc(wave.emit(ops.INE[U64], mask, 0))
    wave.write_pair(instruction["sdst"], saved)
    wave.write_pair(EXEC, mask)


@lifts("s_bitset{0,1}_{b32,b64}")
def _set_bit(wave: Wave, instruction: Instruction) -> None:
    name, type = instruction.opcode.name, type_of(instruction.opcode.name)
    (result,), (position,) = alu_operands(instruction)
    old, index = read_sources(
        wave, instruction, (result, position), instruction.opcode.results + "i"
    )
    logic = _LOGIC["or" if "set1" in name else "andn2"]
    write_result(
        wave, instruction, result, logic(wave, type, old, wave.folded(ops.SHL[type], 1, index))
    )


def _bit(wave: Wave, type: Type, value: Input, index: Input) -> Operand:
    return wave.emit(ops.AND[type], value, wave.folded(ops.SHL[type], 1, index))


def count_ones(wave: Wave, type: Type, value: Input) -> Operand:
    if type is U32:
        return wave.emit(ops.POPCOUNT, value)
    return wave.emit(ops.IADD, *(wave.emit(ops.POPCOUNT, half) for half in wave.halves(value)))


def _lowest_one(wave: Wave, type: Type, value: Input) -> Operand:
    if type is U32:
        return wave.emit(ops.FIND_LSB, value)
    low, high = (wave.emit(ops.FIND_LSB, half) for half in wave.halves(value))
    return wave.emit(ops.IMIN, low, wave.emit(ops.OR, high, 32))


@formula("s_flbit_i32{,_b32,_b64,_i64} v_ffbh_{u32,i32}")
def _leading_bits(wave: Wave, type: Type, value: Input) -> Input:
    """Leading zeros, or for a signed value leading copies of the sign; -1 if that is all."""
    if type.bits == 32:
        highest = wave.emit(ops.FIND_MSB[type], value)
    else:
        if type.is_signed:
            value = wave.emit(ops.XOR[U64], value, wave.emit(ops.SHR[type], value, 63))
        low, high = (wave.emit(ops.FIND_MSB, half) for half in wave.halves(value))
        highest = wave.emit(ops.IMAX[S32], low, wave.emit(ops.OR, high, 32))
    count = wave.emit(ops.ISUB, type.bits - 1, highest)
    return wave.emit(ops.SELECT, wave.emit(ops.IEQ, highest, -1), -1, count)


@formula("s_brev_b64")
def _reverse_wide(wave: Wave, _: Type, value: Input) -> Input:
    low, high = (wave.emit(ops.BIT_REVERSE, half) for half in wave.halves(value))
    return wave.emit(ops.PACK64, high, low)


@formula("s_bfm_{b32,b64} v_bfm_b32")
def _field_mask(wave: Wave, type: Type, width: Input, offset: Input) -> Input:
    ones = wave.folded(ops.ISUB[type], wave.folded(ops.SHL[type], 1, width), 1)
    return wave.folded(ops.SHL[type], ones, offset)


@formula("v_bfi_b32")
def _merge_bits(wave: Wave, type: Type, mask: Input, ones: Input, zeros: Input) -> Input:
    kept = wave.emit(ops.AND, zeros, wave.folded(ops.NOT, mask))
    return wave.emit(ops.OR, wave.emit(ops.AND, ones, mask), kept)


def _field(wave: Wave, type: Type, value: Input, offset: Input, width: Input) -> Operand:
    offset = wave.folded(ops.AND, offset, type.bits - 1)
    width = wave.folded(ops.IMIN, width, wave.folded(ops.ISUB, type.bits, offset))
    if type.bits == 32:
        return wave.emit(ops.BIT_EXTRACT[type], value, offset, width)
    above = wave.folded(ops.ISUB, 64, width)
    topmost = wave.emit(ops.SHL[U64], value, wave.folded(ops.ISUB, above, offset))
    field = wave.emit(ops.SHR[type], topmost, above)
    return wave.emit(ops.SELECT[U64], wave.folded(ops.IEQ, width, 0), 0, field)


@formula("v_bfe_{u32,i32}")
def _vector_field(wave: Wave, type: Type, value: Input, offset: Input, width: Input) -> Input:
    return _field(wave, type, value, offset, wave.folded(ops.AND, width, 31))


@formula("s_bfe_{u32,i32,u64,i64}")
def _scalar_field(wave: Wave, type: Type, value: Input, place: Input) -> Input:
    return _field(wave, type, value, place, wave.folded(ops.BIT_EXTRACT, place, 16, 7))


@formula("s_quadmask_{b32,b64}")
def _quad_mask(wave: Wave, type: Type, mask: Input) -> Input:
    for distance in (1, 2):
        mask = wave.emit(ops.OR[type], mask, wave.emit(ops.SHR[type], mask, distance))
    # Each round halves the number of groups of flags by moving every second one next to the first.
    width = 1
    while True:
        kept = sum((1 << width) - 1 << at for at in range(0, type.bits, 4 * width))
        mask = wave.emit(ops.AND[type], mask, kept)
        if 4 * width == type.bits:
            return mask
        mask = wave.emit(ops.OR[type], mask, wave.emit(ops.SHR[type], mask, 3 * width))
        width *= 2


def align(wave: Wave, high: Input, low: Input, count: Input) -> Operand:
    """The word that starts `count % 32` bits into the two."""
    upper = wave.emit(ops.SHL, wave.emit(ops.SHL, high, 1), wave.folded(ops.XOR, count, 31))
    return wave.emit(ops.OR, upper, wave.emit(ops.SHR, low, count))
