"""The named bit fields of an instruction, for showing beside its text."""

from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.operands import VGPR, register_name
from explorer.frontends.gcn.text import (
    DATA_FORMATS,
    EXPORT_TARGETS,
    NUMBER_FORMATS,
    OUTPUT_MODIFIERS,
    operand_text,
)
from explorer.frontends.listing import Field

_OPERAND_FIELDS = {"ssrc0", "ssrc1", "src0", "src1", "src2", "sdst", "soffset"}
_VGPR_FIELDS = {"vaddr", "vdata", "addr", "data", "data0", "data1"}
_SGPR_SCALES = {"sbase": 2, "srsrc": 4, "ssamp": 4}
_CHOICES = {
    "dfmt": dict(enumerate(DATA_FORMATS)),
    "nfmt": dict(enumerate(NUMBER_FORMATS)),
    "omod": dict(enumerate(OUTPUT_MODIFIERS)),
    "attrchan": dict(enumerate("xyzw")),
    "tgt": EXPORT_TARGETS,
}


def instruction_fields(instruction: Instruction) -> list[Field]:
    fields = [
        Field(name, low, mask.bit_length(), instruction[name], _meaning(instruction, name))
        for name, (low, mask) in instruction.encoding.fields.items()
        if mask
    ]
    if instruction.known and instruction.literal is not None:
        fields.append(Field("literal", 32, 32, instruction.literal))
    return fields


def _meaning(instruction: Instruction, field: str) -> str:
    opcode, value = instruction.opcode, instruction[field]
    if field == "encoding":
        return instruction.encoding.name
    if field == "op":
        return opcode.name
    if field in _CHOICES:
        return _CHOICES[field].get(value, "reserved")
    if field in ("dmask", "en"):
        return "".join(channel for bit, channel in enumerate("xyzw") if value >> bit & 1)
    if field == "simm16" and "j" in opcode.sources:
        return f"to {instruction.branch_target:#06x}"
    if field in _SGPR_SCALES:
        return register_name(value * _SGPR_SCALES[field])
    if field in _OPERAND_FIELDS or _holds_scalar(instruction, field):
        return operand_text(instruction, value)
    if field in _VGPR_FIELDS or field.startswith(("vsrc", "vdst")):
        return register_name(VGPR + value)
    return ""


def _holds_scalar(instruction: Instruction, field: str) -> bool:
    """Compares and lane operations put a scalar operand in a vector field."""
    if field == "vdst":
        return instruction.opcode.results in ("s", "m")
    return field == "vsrc1" and "s" in instruction.opcode.sources
