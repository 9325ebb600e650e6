"""A pixel shader's attributes.

The IR has interpolated inputs but no barycentrics, so the pixel's position stands in for i and j.
Code that moves them along their derivatives, to interpolate at an offset, then moves the position.
"""

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.lift.table import lifts
from explorer.frontends.gcn.lift.wave import Unsupported, Wave
from explorer.ir import opcodes as ops
from explorer.ir.operands import ZERO, Input, Operand
from explorer.ir.types import F32

_VERTEX_OF_PARAMETER = {0: 1, 1: 2, 2: 0}
_ATTRIBUTE_COUNT = 32


def _load(wave: Wave, instruction: Instruction, **how: Input | str) -> Operand:
    index, setup = instruction["attr"], wave.setup
    identity = range(_ATTRIBUTE_COUNT)
    locations = setup.register("ps_input_locations", identity, "attrN is taken to be input N")
    if index >= len(locations) or locations[index] is None:
        setup.assume(f"attr{index} has no location, and is taken to be 0")
        return ZERO
    if any(setup.registers.get("ps_input_flat", ())[index : index + 1]):
        how = {"interpolation": "flat"}
    attribute = str(locations[index])
    return wave.emit(ops.LOAD_INPUT, attribute=attribute, component=instruction["attrchan"], **how)


@lifts("v_interp_p1_f32")
def _first_step(wave: Wave, instruction: Instruction) -> None:
    wave.write_vgprs(instruction["vdst"], [wave.emit(ops.COPY, wave.vgpr(instruction["vsrc"]))])


@lifts("v_interp_p2_f32")
def _second_step(wave: Wave, instruction: Instruction) -> None:
    kind, computed = wave.setup.barycentrics[instruction.address]
    interpolation, at = kind.split()
    if not computed:
        value = _load(wave, instruction, interpolation=interpolation, at=at)
    else:
        wave.setup.assume(
            "computed barycentrics are taken to be the pixel's own, moved by an offset"
        )
        moved = wave.vgpr(instruction["vdst"]), wave.vgpr(instruction["vsrc"])
        x, y = (
            wave.emit(
                ops.FSUB, moved[n], wave.emit(ops.SYSTEM_VALUE[F32], name="frag_coord", component=n)
            )
            for n in (0, 1)
        )
        value = _load(wave, instruction, interpolation=interpolation, offset_x=x, offset_y=y)
    wave.write_vgprs(instruction["vdst"], [value])


@lifts("v_interp_mov_f32")
def _parameter(wave: Wave, instruction: Instruction) -> None:
    """P0 is the first vertex's value, and P10 and P20 are the others' differences from it."""
    if (vertex := _VERTEX_OF_PARAMETER.get(instruction["vsrc"])) is None:
        raise Unsupported("there is no such parameter")
    value = _load(wave, instruction, interpolation="flat")
    if vertex:
        wave.setup.assume(
            "barycentrics are not modelled, so a value that the code interpolates itself is wrong"
        )
        other = _load(wave, instruction, interpolation="flat", vertex=vertex)
        value = wave.emit(ops.FSUB, other, value)
    wave.write_vgprs(instruction["vdst"], [value])
