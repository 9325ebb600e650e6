"""Guesses from the code, for what a dump without registers leaves out."""

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.operands import ALU_ENCODINGS, M0, VGPR, alu_operands
from explorer.frontends.gcn.usage import Usage
from explorer.ir.program import Stage

MOST_USER_SGPRS = 16
_FIRST_POSITION_TARGET = 12
_SCALING = ("s_lshl_b32", "s_mul", "v_mad_u32_u24", "v_mul_u32_u24", "v_mul_lo", "v_lshl")
_MEMORY = (encodings.SMRD, encodings.MUBUF, encodings.MTBUF, encodings.MIMG)
_BARYCENTRICS = (0x02, 0x06, 0x26, 0x66, 0x67, 0x77)
"""The likeliest SPI_PS_INPUT_ADDR for one pair of barycentrics, two pairs, and so on."""


def guess_stage(usage: Usage) -> Stage:
    targets = {it["tgt"] for it in usage.instructions if it.encoding is encodings.EXP}
    if usage.uses("v_interp") or any(target < _FIRST_POSITION_TARGET for target in targets):
        return "fragment"
    if any(_is_message(it, 2) or _is_message(it, 3) for it in usage.instructions):
        return "geometry"
    if targets:
        return "tess_eval" if reads_as_float(usage, 0) else "vertex"
    if usage.uses("s_swappc") and not usage.uses("s_getpc"):
        return "vertex"
    return "tess_control" if _unpacks_invocation(usage.vgpr_inputs.get(1)) else "compute"


def _is_message(instruction: Instruction, kind: int) -> bool:
    return instruction.opcode.name == "s_sendmsg" and instruction["simm16"] & 15 == kind


def _unpacks_invocation(reader: Instruction | None) -> bool:
    """A hull shader takes its patch from the low byte of v1 and its invocation from the next."""
    if reader is None or reader.opcode.name not in ("v_bfe_u32", "v_and_b32"):
        return False
    eight = 128 + 8
    return reader.literal == 0xFF or eight in alu_operands(reader)[1][1:]


def emitted_vertices(usage: Usage) -> int:
    return sum(_is_message(it, 2) and it["simm16"] & 0x20 != 0 for it in usage.instructions)


def reads_as_float(usage: Usage, vgpr: int) -> bool:
    reader = usage.vgpr_inputs.get(vgpr)
    if reader is None or reader.encoding not in ALU_ENCODINGS:
        return False
    return ("f", VGPR + vgpr) in zip(reader.opcode.sources, alu_operands(reader)[1], strict=False)


def local_id_count(usage: Usage) -> int:
    return max((vgpr + 1 for vgpr in usage.vgpr_inputs if vgpr < 3), default=1)


def _is_descriptor(code: int, reader: Instruction) -> bool:
    return reader.encoding in _MEMORY and not _is_offset(code, reader)


def _is_offset(code: int, reader: Instruction) -> bool:
    return "soffset" in reader.encoding.fields and reader["soffset"] == code


def _inputs_without_wave_offsets(usage: Usage) -> list[int]:
    """The offsets of scratch and rings come last, and go straight into buffer instructions."""
    inputs = list(usage.sgpr_inputs)
    while inputs and _is_offset(inputs[-1], usage.sgpr_inputs[inputs[-1]]):
        inputs.pop()
    return inputs


def guess_user_sgprs(usage: Usage, stage: Stage) -> int:
    """How many SGPRs hold user data, outside compute shaders."""
    # M0 takes a pixel shader's first system SGPR, and a geometry shader's second.
    if stage in ("fragment", "geometry"):
        for code, reader in usage.sgpr_inputs.items():
            if reader.opcode.name == "s_mov_b32" and reader["sdst"] == M0:
                return min(max(code - (stage == "geometry"), 0), MOST_USER_SGPRS)
    return min(max(_inputs_without_wave_offsets(usage), default=-1) + 1, MOST_USER_SGPRS)


def guess_group_ids(usage: Usage) -> tuple[int, int]:
    """For a compute shader: how many SGPRs hold user data, and how many group ids follow them."""
    inputs = _inputs_without_wave_offsets(usage)
    end = max(inputs, default=-1) + 1
    first = end
    while end - first < 3 and (reader := usage.sgpr_inputs.get(first - 1)):
        likely = end - first < local_id_count(usage) or reader.opcode.name.startswith(_SCALING)
        if _is_descriptor(first - 1, reader) or not (likely or first > MOST_USER_SGPRS):
            break
        first -= 1
    return min(first, MOST_USER_SGPRS), end - first


def guess_pixel_inputs(usage: Usage) -> int:
    """SPI_PS_INPUT_ADDR, from how the first VGPRs are used."""
    inputs = usage.vgpr_inputs
    interpolating = [v for v, reader in inputs.items() if reader.encoding is encodings.VINTRP]
    pairs = min(max(interpolating, default=0) // 2 + 1, len(_BARYCENTRICS))
    enabled = _BARYCENTRICS[pairs - 1]
    readers = []
    while reader := inputs.get(2 * pairs + len(readers)):
        readers.append(reader)
    if readers and readers[-1].opcode.encoding is encodings.VOPC and len(readers) != 2:
        enabled |= 1 << 12
        readers.pop()
    if readers and readers[-1].opcode.name == "v_rcp_f32":
        enabled |= 1 << 11
        readers.pop()
        if len(readers) == 1:
            return enabled | 1 << 10
    return enabled | (1 << min(len(readers), 4)) - 1 << 8
