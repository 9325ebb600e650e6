"""Operand codes, and where each ALU encoding keeps its operands.

One numbering serves every field: scalar registers from 0, constants from 128, VGPRs from 256.
"""

from collections.abc import Callable

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.decoder import LITERAL, Instruction
from explorer.frontends.gcn.encodings import Encoding

SGPR_COUNT = 104
FLAT_SCRATCH = 104
VCC = 106
M0 = 124
EXEC = 126
VCCZ = 251
EXECZ = 252
SCC = 253
LDS_DIRECT = 254
VGPR = 256
VGPR_COUNT = 256

INLINE_INTEGERS = {128 + n: n for n in range(65)} | {192 + n: -n for n in range(1, 17)}
INLINE_FLOATS = dict(enumerate((0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0), 240))

_TRAP_TEMPORARIES = range(112, 124)
_PAIRS = {FLAT_SCRATCH: "flat_scratch", VCC: "vcc", 108: "tba", 110: "tma", EXEC: "exec"}
_NAMED = {M0: "m0", VCCZ: "vccz", EXECZ: "execz", SCC: "scc", LDS_DIRECT: "lds_direct"} | {
    code + half: f"{name}_{suffix}"
    for code, name in _PAIRS.items()
    for half, suffix in enumerate(("lo", "hi"))
}


def is_scalar_register(code: int) -> bool:
    return code < 128 and code != M0 + 1


def register_name(code: int, count: int = 1) -> str:
    """`count` registers from `code` on, as the assembler spells them."""
    if code >= VGPR:
        return _span("v", code - VGPR, count)
    if code < SGPR_COUNT:
        return _span("s", code, count)
    if code in _TRAP_TEMPORARIES:
        return _span("ttmp", code - _TRAP_TEMPORARIES.start, count)
    if count == 2 and code in _PAIRS:
        return _PAIRS[code]
    if count == 1 or code >= 128:
        return _NAMED.get(code, f"reserved_{code}")
    return f"[{', '.join(register_name(code + n) for n in range(count))}]"


def _span(file: str, first: int, count: int) -> str:
    return f"{file}{first}" if count == 1 else f"{file}[{first}:{first + count - 1}]"


Operands = tuple[tuple[int, ...], tuple[int, ...]]


def alu_operands(instruction: Instruction) -> Operands:
    """The codes of the results and of the sources, in the order of the opcode's signature.

    Either may run longer than the signature.
    """
    if instruction.operands is None:
        instruction.operands = _LAYOUTS[instruction.encoding](instruction)
    return instruction.operands


def _vector_result(instruction: Instruction) -> int:
    in_sgpr = instruction.opcode.results in ("s", "m")
    return instruction["vdst"] + (0 if in_sgpr else VGPR)


def _vop2(instruction: Instruction) -> Operands:
    """Half of all code comes through here, so the fields are read in place."""
    bits, letters = instruction.bits, instruction.opcode.sources
    first, second = bits & 0x1FF, (bits >> 9 & 0xFF) + (0 if "s" in letters else VGPR)
    results = ((bits >> 17 & 0xFF) + (0 if instruction.opcode.results == "s" else VGPR), VCC)
    if letters[1] == "k":
        return results, (first, LITERAL, second)
    return results, (first, second, LITERAL if "k" in letters else VCC)


def _vop3(instruction: Instruction) -> Operands:
    results = (_vector_result(instruction), instruction.flag("sdst"))
    return results, (instruction["src0"], instruction["src1"], instruction["src2"])


_LAYOUTS: dict[Encoding, Callable[[Instruction], Operands]] = {
    encodings.SOP2: lambda it: ((it["sdst"],), (it["ssrc0"], it["ssrc1"])),
    encodings.SOP1: lambda it: ((it["sdst"],), (it["ssrc0"],)),
    encodings.SOPC: lambda it: ((), (it["ssrc0"], it["ssrc1"])),
    encodings.VOP1: lambda it: ((_vector_result(it),), (it["src0"],)),
    encodings.VOPC: lambda it: ((VCC,), (it["src0"], VGPR + it["vsrc1"])),
    encodings.VOP2: _vop2,
    encodings.VOP3: _vop3,
    encodings.VOP3B: _vop3,
}
ALU_ENCODINGS = frozenset(_LAYOUTS)
