"""Operations that reach across lanes."""

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.table import lifts, read_sources, write_result
from explorer.frontends.gcn.lift.wave import Wave
from explorer.frontends.gcn.operands import EXEC, VGPR, alu_operands
from explorer.ir import opcodes as ops
from explorer.ir.operands import Operand

_QUAD_MODE = 0x8000


def first_active_lane(wave: Wave) -> Operand:
    return wave.emit(ops.FIRST_LANE, wave.pair(EXEC))


@lifts("v_readlane_b32 v_readfirstlane_b32")
def _read_lane(wave: Wave, instruction: Instruction) -> None:
    results, codes = alu_operands(instruction)
    if codes[0] >= VGPR:
        wave.in_all_lanes(codes[0] - VGPR)
    value, *chosen = read_sources(wave, instruction, codes)
    lane = wave.folded(ops.AND, chosen[0], 63) if chosen else first_active_lane(wave)
    write_result(wave, instruction, results[0], wave.emit(ops.READ_LANE, value, lane))


@lifts("v_writelane_b32")
def _write_lane(wave: Wave, instruction: Instruction) -> None:
    (old,) = wave.in_all_lanes(instruction["vdst"])
    value, lane = read_sources(wave, instruction, alu_operands(instruction)[1])
    written = wave.emit(ops.WRITE_LANE, old, value, wave.folded(ops.AND, lane, 63))
    wave.write_unmasked(instruction["vdst"], written)


@lifts("v_mbcnt_{lo,hi}_u32_b32")
def _count_lanes_below(wave: Wave, instruction: Instruction) -> None:
    results, codes = alu_operands(instruction)
    mask, base = read_sources(wave, instruction, codes)
    if "_lo_" in instruction.opcode.name:
        below = wave.emit(ops.IMIN, wave.lane(), 32)
    else:
        below = wave.emit(ops.ISUB, wave.emit(ops.IMAX, wave.lane(), 32), 32)
    count = wave.emit(ops.POPCOUNT, wave.emit(ops.BIT_EXTRACT, mask, 0, below))
    write_result(wave, instruction, results[0], wave.emit(ops.IADD, count, base))


@lifts("ds_swizzle_b32")
def _swizzle(wave: Wave, instruction: Instruction) -> None:
    wave.rejoin()
    pattern = instruction.joined_offset
    # A lane that reads from a disabled one gets 0.
    value = wave.emit(ops.SELECT, wave.active(), wave.vgpr(instruction["addr"]), 0)
    if pattern & _QUAD_MODE:
        lanes = "".join(str(pattern >> shift & 3) for shift in (0, 2, 4, 6))
        result = wave.emit(ops.QUAD_SHUFFLE, value, lanes=lanes)
    else:
        lane = wave.lane()
        steps = (
            (ops.AND, pattern & 31 | 32, 63),
            (ops.OR, pattern >> 5 & 31, 0),
            (ops.XOR, pattern >> 10 & 31, 0),
        )
        for op, mask, identity in steps:
            lane = lane if mask == identity else wave.emit(op, lane, mask)
        result = wave.emit(ops.SHUFFLE, value, lane)
    wave.write_vgprs(instruction["vdst"], [result])
