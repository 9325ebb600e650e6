"""Guesses from the code, for what a dump without registers leaves out."""

from collections.abc import Sequence

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.flow import Exit
from explorer.frontends.gcn.opcodes import expand
from explorer.frontends.gcn.operands import ALU_ENCODINGS, M0, VGPR, alu_operands
from explorer.frontends.gcn.usage import Usage
from explorer.guest.shader import UsageSlot
from explorer.ir.program import Stage

MOST_USER_SGPRS = 16
_FIRST_POSITION_TARGET = 12
_SCALING = ("s_lshl_b32", "s_mul", "v_mad_u32_u24", "v_mul_u32_u24", "v_mul_lo", "v_lshl")
_MASK_LOGIC = tuple(expand("s_{and,or,xor,andn2,orn2}_b64"))
_WAVE_INDEX_FIELDS = (0xFC0, 0x60006)
_PER_LANE = 7 << 21
"""In the last word of the scratch V#: add the lane's id, and interleave 64 lanes."""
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
    is_fetch = usage.flow.blocks[0].exit is Exit.FETCHED
    if is_fetch or (usage.uses("s_swappc") and not usage.uses("s_getpc")):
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


def _is_offset(usage: Usage, code: int, reader: Instruction) -> bool:
    """ACO gives a wave's offset to each access, and LLVM adds it to the address in the V#."""
    if reader.opcode.name == "s_add_u32" and reader["ssrc1"] == code:
        return any(
            it["sdst"] == reader["sdst"] + 3 and (it.literal or 0) & _PER_LANE == _PER_LANE
            for it in usage.instructions
            if it.opcode.name == "s_mov_b32"
        )
    return "soffset" in reader.encoding.fields and reader["soffset"] == code


def _consumers(usage: Usage) -> dict[int, Instruction]:
    """For each SGPR that the hardware may have filled, the first to use it other than by a copy.

    Left out are the wave offsets at the end, and the masks that LLVM builds on top of whatever a
    register held.
    """
    consumers = {}
    offsets = set()
    for code, reader in usage.sgpr_inputs.items():
        within_reach = code <= MOST_USER_SGPRS or code - 1 in consumers
        if within_reach and not reader.opcode.name.startswith(_MASK_LOGIC):
            holder, consumers[code] = usage.follow_copies(code)
            offsets |= {code} if _is_offset(usage, holder, consumers[code]) else set()
    while consumers and max(consumers) in offsets:
        consumers.popitem()
    return consumers


def user_sgprs_in(slots: Sequence[UsageSlot]) -> int | None:
    """The slots after the sixteenth register lie in memory, as extended user data."""
    ends = [s.first_register + s.registers for s in slots if s.first_register < MOST_USER_SGPRS]
    return min(max(ends), MOST_USER_SGPRS) if ends else None


def guess_user_sgprs(usage: Usage, stage: Stage) -> int:
    """How many SGPRs hold user data, outside compute shaders."""
    consumers = _consumers(usage)
    count = max(consumers, default=-1) + 1
    # M0 takes a pixel shader's first system SGPR, and a geometry shader's second.
    for code, reader in consumers.items() if stage in ("fragment", "geometry") else ():
        if reader.opcode.name == "s_mov_b32" and reader["sdst"] == M0:
            count = min(count, max(code - (stage == "geometry"), 0))
    return min(count, MOST_USER_SGPRS)


def guess_compute_rsrc2(usage: Usage) -> int:
    """Group ids come last, and are mostly scaled by the group size and added to the local ids."""
    consumers = _consumers(usage)
    end = max(consumers, default=-1) + 1
    has_group_info = bool(consumers) and consumers[end - 1].literal in _WAVE_INDEX_FIELDS
    first = end = end - has_group_info
    local_ids = max((vgpr + 1 for vgpr in usage.vgpr_inputs if vgpr < 3), default=1)
    while end - first < 3 and (reader := consumers.get(first - 1)):
        likely = end - first < local_ids or reader.opcode.name.startswith(_SCALING)
        if reader.encoding in _MEMORY or not (likely or first > MOST_USER_SGPRS):
            break
        first -= 1
    users, groups = min(first, MOST_USER_SGPRS), (1 << end - first) - 1
    return users << 1 | groups << 7 | has_group_info << 10 | local_ids - 1 << 11


def guess_pixel_inputs(usage: Usage) -> int:
    """SPI_PS_INPUT_ADDR, from how the first VGPRs are used."""
    inputs = usage.vgpr_inputs
    interpolating = [v for v, reader in inputs.items() if reader.encoding is encodings.VINTRP]
    pairs = min(max(interpolating, default=0) // 2 + 1, len(_BARYCENTRICS))
    enabled = _BARYCENTRICS[pairs - 1]
    readers: list[Instruction] = []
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
