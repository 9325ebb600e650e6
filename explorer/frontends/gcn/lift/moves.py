"""Moves: plain, conditional, and indexed by M0."""

from collections.abc import Sequence

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.table import formulas, lifts, read_sources, type_of, write_result
from explorer.frontends.gcn.lift.wave import SCC, Unsupported, Wave
from explorer.frontends.gcn.opcodes import DWORDS
from explorer.frontends.gcn.operands import M0, SGPR_COUNT, VGPR, alu_operands
from explorer.ir import opcodes as ops
from explorer.ir.operands import Input, Operand

formulas(
    {
        "s_mov_{b32,b64,fed_b32}": lambda w, t, a: a,
        "s_cselect_{b32,b64}": lambda w, t, a, b: w.emit(ops.SELECT[t], SCC, a, b),
        "v_cndmask_b32": lambda w, t, a, b, chosen: w.emit(ops.SELECT, chosen, b, a),
    }
)


@lifts("v_mov{,_fed}_b32")
def _move(wave: Wave, instruction: Instruction) -> None:
    (result, *_), codes = alu_operands(instruction)
    (value,) = read_sources(wave, instruction, codes, "f")
    write_result(wave, instruction, result, wave.emit(ops.COPY, value), "f")


@lifts("s_movk_i32 s_cmovk_i32")
def _move_immediate(wave: Wave, instruction: Instruction) -> None:
    value: Input = instruction.signed_immediate
    if instruction.opcode.name == "s_cmovk_i32":
        value = wave.emit(ops.SELECT, SCC, value, *wave.sgprs(instruction["sdst"]))
    wave.write_sgprs(instruction["sdst"], [value])


@lifts("s_cmov_{b32,b64}")
def _move_if(wave: Wave, instruction: Instruction) -> None:
    (result,), (source,) = alu_operands(instruction)
    new, old = read_sources(wave, instruction, (source, result), instruction.opcode.sources * 2)
    select = ops.SELECT[type_of(instruction.opcode.name)]
    write_result(wave, instruction, result, wave.emit(select, SCC, new, old))


def _is_indexed(wave: Wave, index: int) -> Operand:
    return wave.emit(ops.IEQ, *wave.sgprs(M0), index)


def _indexed_read(wave: Wave, registers: Sequence[Operand]) -> Operand:
    if not registers:
        raise Unsupported("its source is not a register that can be indexed")
    value = registers[0]
    for index, register in enumerate(registers[1:], 1):
        value = wave.emit(ops.SELECT, _is_indexed(wave, index), register, value)
    return value


@lifts("s_movrels_{b32,b64}")
def _read_sgprs(wave: Wave, instruction: Instruction) -> None:
    firsts = [instruction["ssrc0"] + n for n in range(DWORDS[instruction.opcode.results])]
    values = [_indexed_read(wave, wave.sgprs(first, SGPR_COUNT - first)) for first in firsts]
    wave.write_sgprs(instruction["sdst"], values)


@lifts("s_movreld_{b32,b64}")
def _write_sgprs(wave: Wave, instruction: Instruction) -> None:
    (first,), codes = alu_operands(instruction)
    if first >= SGPR_COUNT:
        raise Unsupported("its destination is not a register that can be indexed")
    (source,) = read_sources(wave, instruction, codes)
    words = wave.halves(source) if instruction.opcode.sources == "l" else [source]
    values: list[Operand] = list(wave.sgprs(first, SGPR_COUNT - first))
    while values and not wave.needs(first + len(values) - 1):
        values.pop()
    for distance, old in enumerate(values):
        for half, word in enumerate(words[: distance + 1] if wave.needs(first + distance) else ()):
            old = values[distance] = wave.emit(
                ops.SELECT, _is_indexed(wave, distance - half), word, old
            )
    wave.write_sgprs(first, values)


@lifts("v_movrel{s,d,sd}_b32")
def _move_vgprs(wave: Wave, instruction: Instruction) -> None:
    (result, *_), codes = alu_operands(instruction)
    indexed = instruction.opcode.name.removeprefix("v_movrel").removesuffix("_b32")

    def from_on(code: int) -> list[Operand]:
        first = code - VGPR
        return wave.vgprs(first, max(wave.setup.vgpr_count - first, 1)) if first >= 0 else []

    if any(map(instruction.flag, ("abs", "neg", "clamp", "omod"))):
        wave.ignore("modifiers are ignored on an indexed move")
    value = (
        _indexed_read(wave, from_on(codes[0]))
        if "s" in indexed
        else wave.word(instruction, codes[0])
    )
    values = [value]
    if "d" in indexed:
        olds = enumerate(from_on(result))
        values = [
            wave.emit(ops.SELECT, _is_indexed(wave, index), value, old) for index, old in olds
        ]
    wave.write_vgprs(result - VGPR, values)
