"""Instructions as text that `llvm-mc -triple=amdgcn -mcpu=bonaire` assembles back."""

import struct
from collections.abc import Callable

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.accesses import samples
from explorer.frontends.gcn.decoder import LITERAL, Instruction
from explorer.frontends.gcn.encodings import Encoding
from explorer.frontends.gcn.opcodes import DWORDS, expand
from explorer.frontends.gcn.operands import (
    INLINE_FLOATS,
    INLINE_INTEGERS,
    VGPR,
    alu_operands,
    register_name,
)

DATA_FORMATS = expand(
    "INVALID 8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 32_32 16_16_16_16"
    " 32_32_32 32_32_32_32 RESERVED_15"
)
NUMBER_FORMATS = expand("UNORM SNORM USCALED SSCALED UINT SINT SNORM_OGL FLOAT")
OUTPUT_MODIFIERS = ("", "mul:2", "mul:4", "div:2")
EXPORT_TARGETS = (
    {n: f"mrt{n}" for n in range(8)}
    | {8: "mrtz", 9: "null"}
    | {12 + n: f"pos{n}" for n in range(4)}
    | {32 + n: f"param{n}" for n in range(32)}
)
_INTERPOLATION_PARAMETERS = {0: "p10", 1: "p20", 2: "p0"}
_WAIT_COUNTERS = (("vmcnt", 0, 15), ("expcnt", 4, 7), ("lgkmcnt", 8, 15))
_MESSAGES = {0x01: "MSG_INTERRUPT", 0x03: "MSG_GS_DONE, GS_OP_NOP"} | {
    stream << 8 | operation << 4 | kind: f"{message}, GS_OP_{action}, {stream}"
    for kind, message in ((2, "MSG_GS"), (3, "MSG_GS_DONE"))
    for operation, action in enumerate(("CUT", "EMIT", "EMIT_CUT"), 1)
    for stream in range(4)
}
_INLINE_WORDS = {value & 0xFFFFFFFF for value in INLINE_INTEGERS.values()} | {
    int.from_bytes(struct.pack("<f", value), "little") for value in INLINE_FLOATS.values()
}
_SHORT_VECTOR = (encodings.VOP1, encodings.VOP2, encodings.VOPC)

Parts = tuple[list[str], list[str]]
"""Operands, which commas separate, and the modifiers after them."""


def instruction_text(instruction: Instruction) -> str:
    if not instruction.known:
        return _data_directive(instruction.raw)
    operands, modifiers = _FORMATTERS[instruction.encoding](instruction)
    return " ".join(filter(None, (_mnemonic(instruction), ", ".join(operands), *modifiers)))


def operand_text(instruction: Instruction, code: int, count: int = 1) -> str:
    if code in INLINE_INTEGERS:
        return str(INLINE_INTEGERS[code])
    if code in INLINE_FLOATS:
        return str(INLINE_FLOATS[code])
    if code == LITERAL and (literal := instruction.literal) is not None:
        return f"lit({literal:#x})" if literal in _INLINE_WORDS else f"{literal:#x}"
    return register_name(code, count)


def _data_directive(raw: bytes) -> str:
    if len(raw) % 4:
        return ".byte " + ", ".join(f"{byte:#04x}" for byte in raw)
    return ".long " + ", ".join(f"{word:#010x}" for (word,) in struct.iter_unpack("<I", raw))


def _mnemonic(instruction: Instruction) -> str:
    opcode = instruction.opcode
    if instruction.encoding is encodings.EXP:
        return f"exp {EXPORT_TARGETS.get(instruction['tgt'], 'reserved')}"
    if opcode.encoding not in _SHORT_VECTOR or {"k", "s"} & {*opcode.sources, *opcode.results}:
        return opcode.name
    return opcode.name + ("_e32" if instruction.encoding is opcode.encoding else "_e64")


def _flags(instruction: Instruction, names: str) -> list[str]:
    return [name for name in names.split() if instruction.flag(name)]


def _vgprs(instruction: Instruction, field: str, count: int = 1) -> str:
    return register_name(VGPR + instruction[field], count)


def _offset(name: str, value: int) -> str:
    return f"{name}:{value}" if value else ""


def _alu(instruction: Instruction) -> Parts:
    opcode = instruction.opcode
    results, sources = alu_operands(instruction)
    operands = [
        register_name(code, DWORDS[letter])
        for letter, code in zip(opcode.results, results, strict=False)
    ]
    for index, (letter, code) in enumerate(zip(opcode.sources, sources, strict=False)):
        text = operand_text(instruction, code, DWORDS[letter])
        if instruction.flag("abs") >> index & 1:
            text = f"|{text}|"
        if instruction.flag("neg") >> index & 1:
            text = f"neg({text})" if text[0] in "-0123456789" else f"-{text}"
        operands.append(text)
    return operands, [*_flags(instruction, "clamp"), OUTPUT_MODIFIERS[instruction.flag("omod")]]


def _immediate(instruction: Instruction) -> str:
    name, value = instruction.opcode.name, instruction["simm16"]
    if "j" in instruction.opcode.sources:
        return f"{instruction.signed_immediate} ; to {instruction.branch_target:#06x}"
    if name == "s_waitcnt":
        waits = [(counter, value >> low & most, most) for counter, low, most in _WAIT_COUNTERS]
        waits = [wait for wait in waits if wait[1] != wait[2]] or waits
        return " ".join(f"{counter}({count})" for counter, count, _ in waits)
    if name.startswith("s_sendmsg") and value in _MESSAGES:
        return f"sendmsg({_MESSAGES[value]})"
    if "etreg" in name:
        return f"hwreg({value & 63}, {value >> 6 & 31}, {(value >> 11) + 1})"
    return f"{value:#x}" if value > 9 else str(value)


def _scalar_immediate(instruction: Instruction) -> Parts:
    operands = []
    for letter in instruction.opcode.results + instruction.opcode.sources:
        if letter in "nj":
            operands.append(_immediate(instruction))
        elif letter == "k":
            operands.append(f"{instruction.literal:#x}")
        else:
            operands.append(register_name(instruction["sdst"], DWORDS[letter]))
    return operands, []


def _scalar_memory(instruction: Instruction) -> Parts:
    name = instruction.opcode.name
    operands = [register_name(instruction["sdst"], DWORDS[r]) for r in instruction.opcode.results]
    if "load" in name:
        operands.append(register_name(2 * instruction["sbase"], 4 if "buffer" in name else 2))
        if instruction["imm"]:
            operands.append(f"{instruction['offset']:#x}")
        elif instruction.literal is not None:
            operands.append(f"{instruction.literal:#x}")
        else:
            code = instruction["offset"]
            operands.append(register_name(code) if code < 128 else f"reserved_{code}")
    return operands, []


def _interpolation(instruction: Instruction) -> Parts:
    source = _vgprs(instruction, "vsrc")
    if instruction.opcode.name == "v_interp_mov_f32":
        source = _INTERPOLATION_PARAMETERS.get(instruction["vsrc"], "reserved")
    attribute = f"attr{instruction['attr']}.{'xyzw'[instruction['attrchan']]}"
    return [_vgprs(instruction, "vdst"), source, attribute], []


def _data_share(instruction: Instruction) -> Parts:
    opcode = instruction.opcode
    operands = [_vgprs(instruction, "vdst", DWORDS[letter]) for letter in opcode.results]
    for letter, field in zip(opcode.sources, ("addr", "data0", "data1"), strict=False):
        operands.append(_vgprs(instruction, field, DWORDS[letter]))
    if opcode.name.startswith(("ds_read2", "ds_write2", "ds_wrxchg2")):
        offsets = [_offset(field, instruction[field]) for field in ("offset0", "offset1")]
    else:
        offsets = [_offset("offset", instruction.joined_offset)]
    return operands, offsets + _flags(instruction, "gds")


def _flat(instruction: Instruction) -> Parts:
    opcode = instruction.opcode
    results = opcode.results if instruction["glc"] or not opcode.sources else ""
    operands = [_vgprs(instruction, "vdst", DWORDS[letter]) for letter in results]
    operands.append(_vgprs(instruction, "addr", 2))
    operands += [_vgprs(instruction, "data", DWORDS[letter]) for letter in opcode.sources]
    return operands, _flags(instruction, "glc slc tfe")


def _buffer(instruction: Instruction) -> Parts:
    data = instruction.opcode.sources or instruction.opcode.results
    if not data:
        return [], []
    address_count = 2 if instruction["addr64"] else instruction["offen"] + instruction["idxen"]
    operands = [
        _vgprs(instruction, "vdata", DWORDS[data] + instruction["tfe"]),
        _vgprs(instruction, "vaddr", address_count) if address_count else "off",
        register_name(4 * instruction["srsrc"], 4),
        operand_text(instruction, instruction["soffset"]),
    ]
    modifiers = _flags(instruction, "idxen offen addr64")
    if instruction.encoding is encodings.MTBUF:
        layout, number = DATA_FORMATS[instruction["dfmt"]], NUMBER_FORMATS[instruction["nfmt"]]
        modifiers.insert(0, f"format:[BUF_DATA_FORMAT_{layout},BUF_NUM_FORMAT_{number}]")
    modifiers.append(_offset("offset", instruction["offset"]))
    modifiers += _flags(instruction, "glc slc lds tfe")
    return operands[instruction.flag("lds") :], modifiers


def _image(instruction: Instruction) -> Parts:
    _, action, *variants = instruction.opcode.name.split("_")
    data_count = 4 if action == "gather4" else max(instruction["dmask"].bit_count(), 1)
    # The address count is not encoded: it depends on the image. This is the least there can be.
    extra = {"o": 1, "b": 1, "c": 1, "d": 2, "cd": 2}
    operands = [
        _vgprs(instruction, "vdata", data_count + instruction["tfe"]),
        _vgprs(instruction, "vaddr", 1 + sum(extra.get(variant, 0) for variant in variants)),
        register_name(4 * instruction["srsrc"], 8),
    ]
    if samples(instruction):
        operands.append(register_name(4 * instruction["ssamp"], 4))
    flags = _flags(instruction, "unorm glc slc r128 tfe lwe da")
    return operands, [f"dmask:{instruction['dmask']:#x}", *flags]


def _export(instruction: Instruction) -> Parts:
    operands = [
        _vgprs(instruction, f"vsrc{channel >> instruction['compr']}")
        if instruction["en"] >> channel & 1
        else "off"
        for channel in range(4)
    ]
    return operands, _flags(instruction, "done compr vm")


_FORMATTERS: dict[Encoding, Callable[[Instruction], Parts]] = {
    **dict.fromkeys((encodings.SOP2, encodings.SOP1, encodings.SOPC), _alu),
    **dict.fromkeys((*_SHORT_VECTOR, encodings.VOP3, encodings.VOP3B), _alu),
    encodings.SOPK: _scalar_immediate,
    encodings.SOPP: _scalar_immediate,
    encodings.SMRD: _scalar_memory,
    encodings.VINTRP: _interpolation,
    encodings.DS: _data_share,
    encodings.FLAT: _flat,
    encodings.MUBUF: _buffer,
    encodings.MTBUF: _buffer,
    encodings.MIMG: _image,
    encodings.EXP: _export,
}
