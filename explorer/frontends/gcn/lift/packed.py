"""Arithmetic on the bytes and halves of a word, for video work."""

from functools import partial

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.bits import align
from explorer.frontends.gcn.lift.table import formula, formulas, lifts, read_sources
from explorer.frontends.gcn.lift.wave import Unsupported, Wave
from explorer.frontends.gcn.operands import VGPR, alu_operands
from explorer.ir import opcodes as ops
from explorer.ir.operands import Input, Operand
from explorer.ir.types import U32, Type


def _parts(wave: Wave, word: Input, bits: int) -> list[Operand]:
    return [wave.folded(ops.BIT_EXTRACT, word, low, bits) for low in range(0, 32, bits)]


def _differences(
    wave: Wave, _: Type, a: Input, b: Input, total: Input, bits: int = 8, masked: bool = False
) -> Input:
    """Add up the absolute differences. A `masked` sum skips the parts where b is 0."""
    for left, right in zip(_parts(wave, a, bits), _parts(wave, b, bits), strict=True):
        greater, lesser = wave.emit(ops.IMAX, left, right), wave.emit(ops.IMIN, left, right)
        difference = wave.emit(ops.ISUB, greater, lesser)
        if masked:
            difference = wave.emit(ops.SELECT, wave.emit(ops.IEQ, right, 0), 0, difference)
        total = wave.emit(ops.IADD, total, difference)
    return total


formulas(
    {
        "v_sad_u8": _differences,
        "v_sad_u16": partial(_differences, bits=16),
        "v_sad_u32": partial(_differences, bits=32),
        "v_msad_u8": partial(_differences, masked=True),
        "v_sad_hi_u8": lambda w, t, a, b, c: w.emit(
            ops.IADD, w.emit(ops.SHL, _differences(w, t, a, b, 0), 16), c
        ),
        "v_qsad_pk_u16_u8": lambda w, t, a, b, c: _sliding_packed(w, a, b, c, masked=False),
        "v_mqsad_pk_u16_u8": lambda w, t, a, b, c: _sliding_packed(w, a, b, c, masked=True),
    }
)


def _sliding(wave: Wave, a: Input, b: Input, totals: list[Operand], masked: bool) -> list[Input]:
    """Hold b against the four words that start in the first four bytes of a."""
    low, high = wave.halves(a)
    return [
        _differences(wave, U32, align(wave, high, low, 8 * index), b, total, masked=masked)
        for index, total in enumerate(totals)
    ]


def _sliding_packed(wave: Wave, a: Input, b: Input, c: Input, masked: bool) -> Input:
    totals = [part for half in wave.halves(c) for part in _parts(wave, half, 16)]
    sums = _sliding(wave, a, b, totals, masked)
    words = [wave.emit(ops.BIT_INSERT, sums[at], sums[at + 1], 16, 16) for at in (0, 2)]
    return wave.emit(ops.PACK64, *words)


@lifts("v_mqsad_u32_u8")
def _sliding_words(wave: Wave, instruction: Instruction) -> None:
    results, codes = alu_operands(instruction)
    if codes[2] < VGPR:
        raise Unsupported("its four totals must be in VGPRs")
    a, b = read_sources(wave, instruction, codes, "li")
    wave.write_vgprs(results[0] - VGPR, _sliding(wave, a, b, wave.vgprs(codes[2] - VGPR, 4), True))


@formula("v_lerp_u8")
def _average_bytes(wave: Wave, _: Type, a: Input, b: Input, rounding: Input) -> Input:
    """(a + b + r) / 2 is (a & b) + (a ^ b) / 2 + ((a ^ b) & r & 1), which no byte overflows."""
    differing = wave.emit(ops.XOR, a, b)
    half = wave.emit(ops.AND, wave.emit(ops.SHR, differing, 1), 0x7F7F7F7F)
    odd = wave.emit(ops.AND, differing, wave.folded(ops.AND, rounding, 0x01010101))
    return wave.emit(ops.IADD, wave.emit(ops.IADD, wave.emit(ops.AND, a, b), half), odd)
