"""Program control other than branches: messages, barriers, the program counter and the mode."""

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.table import lifts, lifts_all
from explorer.frontends.gcn.lift.wave import SCC, Unsupported, Wave
from explorer.frontends.gcn.operands import EXEC, VCC
from explorer.ir import opcodes as ops
from explorer.ir.operands import Input
from explorer.ir.types import BOOL, U64

_MODE_REGISTER = 1
_GEOMETRY_MESSAGES = (2, 3)
_CUT, _EMIT = 0x10, 0x20


@lifts(
    "{s,v,ds}_nop s_{waitcnt,setprio,sleep,icache_inv,incperflevel,decperflevel,ttracedata}"
    " s_dcache_inv{,_vol} v_clrexcp"
)
def without_effect(wave: Wave, instruction: Instruction) -> None:
    """These concern timing, caches and tracing only."""


@lifts("s_endpgm s_branch s_setpc_b64")
@lifts_all("s_cbranch_scc", "s_cbranch_vcc", "s_cbranch_exec", "s_cbranch_cdbg")
def _ends_block(wave: Wave, instruction: Instruction) -> None:
    """The flow graph says where these go."""


def branch_condition(wave: Wave, instruction: Instruction) -> Input:
    condition = instruction.opcode.name.removeprefix("s_cbranch_")
    if condition.startswith("scc"):
        return SCC if condition == "scc1" else wave.emit(ops.NOT[BOOL], SCC)
    if condition.startswith(("vcc", "exec")):
        compare = ops.INE if condition.endswith("nz") else ops.IEQ
        return wave.emit(compare[U64], wave.pair(VCC if "vcc" in condition else EXEC), 0)
    return False  # no debugger is attached


@lifts("s_getpc_b64 s_swappc_b64")
def _save_program_counter(wave: Wave, instruction: Instruction) -> None:
    if wave.needs(instruction["sdst"], 2):
        address = wave.offset(wave.emit(ops.CODE_ADDRESS), instruction.end, U64)
        wave.write_pair(instruction["sdst"], address)


@lifts("s_barrier")
def _barrier(wave: Wave, instruction: Instruction) -> None:
    """Only these stages have groups of several waves; elsewhere the hardware skips it."""
    if wave.setup.stage in ("compute", "tess_control"):
        wave.emit(ops.BARRIER)


@lifts("buffer_wbinvl1{,_vol}")
def _invalidate_cache(wave: Wave, instruction: Instruction) -> None:
    wave.emit(ops.MEMORY_BARRIER, scope="device")


@lifts("s_sendmsg")
def _send_message(wave: Wave, instruction: Instruction) -> None:
    message = instruction["simm16"]
    if message & 15 not in _GEOMETRY_MESSAGES or wave.setup.stage != "geometry":
        wave.builder.report("warning", "no-effect", "the message is not modelled, and is dropped")
        return
    for bit, op in ((_EMIT, ops.EMIT_VERTEX), (_CUT, ops.END_PRIMITIVE)):
        if message & bit:
            wave.guard()
            wave.emit(op, stream=message >> 8 & 3)


@lifts("s_trap")
def _trap(wave: Wave, instruction: Instruction) -> None:
    wave.builder.report("warning", "no-effect", "without a trap handler, s_trap does nothing")


@lifts("s_memtime")
def _read_clock(wave: Wave, instruction: Instruction) -> None:
    wave.builder.report("warning", "assumption", "the clock is taken to stand at 0")
    wave.write_sgprs(instruction["sdst"], [0, 0])


def _hardware_field(instruction: Instruction) -> tuple[int, int, int]:
    """The register, and the field's lowest bit and mask."""
    immediate = instruction["simm16"]
    return immediate & 63, immediate >> 6 & 31, (2 << (immediate >> 11)) - 1


@lifts("s_getreg_b32")
def _read_hardware_register(wave: Wave, instruction: Instruction) -> None:
    register, low, mask = _hardware_field(instruction)
    if register != _MODE_REGISTER:
        wave.builder.report("warning", "assumption", f"hardware register {register} is taken as 0")
    value = wave.mode >> low & mask if register == _MODE_REGISTER else 0
    wave.write_sgprs(instruction["sdst"], [value])


@lifts("s_setreg_b32 s_setreg_imm32_b32")
def write_hardware_register(wave: Wave, instruction: Instruction) -> None:
    register, low, mask = _hardware_field(instruction)
    if register != _MODE_REGISTER:
        raise Unsupported(f"hardware register {register} is not modelled")
    if instruction.literal is None:
        wave.builder.report("warning", "assumption", "this is taken to restore the initial mode")
    value = wave.setup.mode >> low if instruction.literal is None else instruction.literal
    wave.mode = wave.mode & ~(mask << low) | (value & mask) << low
