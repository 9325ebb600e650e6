"""Which of a pixel shader's barycentrics each `v_interp_p2_f32` is given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.accesses import set_bits, vector_accesses
from explorer.frontends.gcn.decoder import Instruction

_COPIES = ("v_mov_b32", "v_cndmask_b32", "ds_swizzle_b32")


class Barycentric(NamedTuple):
    kind: str
    """As `PIXEL_INPUTS` names it."""
    computed: bool = False


def trace_barycentrics(
    instructions: Sequence[Instruction], at_start: Mapping[int, str]
) -> dict[int, Barycentric]:
    """By the address of the instruction. `at_start` has the kinds by VGPR.

    Only arithmetic on a barycentric makes a computed one. If the register was given anything else,
    that was on another path or in other lanes, and these lanes still have what it held before.
    """
    held = {vgpr: Barycentric(kind) for vgpr, kind in at_start.items()}
    usual = next(iter(held.values()), Barycentric("perspective center"))
    fresh = sum(1 << vgpr for vgpr in held)
    traced = {}
    for instruction in instructions:
        opcode = instruction.opcode
        if opcode.name == "v_interp_p2_f32":
            traced[instruction.address] = held.get(instruction["vsrc"], usual)
        if not fresh:
            continue
        reads, writes = vector_accesses(instruction)
        sources = [held[vgpr] for vgpr in set_bits(reads & fresh)]
        computes = opcode.results == "f" and opcode.encoding is not encodings.VINTRP
        if sources and (computes or opcode.name in _COPIES):
            computed = opcode.name not in _COPIES or any(each.computed for each in sources)
            held |= dict.fromkeys(set_bits(writes), Barycentric(sources[0].kind, computed))
            fresh |= writes
        else:
            fresh &= ~writes
    return traced
