"""The registers that an instruction reads and writes, as bit masks.

An SGPR pair has two views, its words and one 64-bit value, and a read names the view it needs.
Bit n is the word with operand code n, `pair_bit(n)` the pair from n, and `SCC_BIT` the flag.
Writes are given as words only. M0 is left out, since it has only one view.
"""

from functools import cache
from typing import NamedTuple

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.opcodes import DWORDS, expand
from explorer.frontends.gcn.operands import (
    ALU_ENCODINGS,
    EXEC,
    SCC,
    SGPR_COUNT,
    VCC,
    VCCZ,
    VGPR,
    alu_operands,
)

PAIRS = 128
"""How far the bits of pairs lie above those of words."""
SCC_BIT = 1 << 2 * PAIRS
EXEC_WORDS = 3 << EXEC

_READ_SCC = set(
    expand("s_{addc,subb}_u32 s_{cselect,cmov}_{b32,b64} s_cmovk_i32 s_cbranch_scc{0,1}")
)
_READ_VCC = set(expand("s_cbranch_vcc{z,nz} v_div_fmas_{f32,f64}"))
_READ_RESULT = ("s_cmov", "s_bitset", "s_addk", "s_mulk", "v_mac_", "v_cvt_pkaccum")
_WRITE_SCC = tuple(
    expand("s_{add,sub,min,max,and,or,xor,nand,nor,xnor,not,lsh,ashr,bfe,abs,wqm,bcnt,quadmask}")
    + expand("s_{cmp,bitcmp}")
)


class Accesses(NamedTuple):
    reads: int
    writes: int


NO_ACCESSES = Accesses(0, 0)


def set_bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def pair_bit(code: int) -> int:
    return 1 << PAIRS + code


def words(code: int, count: int = 1) -> int:
    return ((1 << count) - 1 << code) & (1 << PAIRS) - 1


def _read(code: int, count: int) -> int:
    if code < PAIRS:
        return pair_bit(code) if count == 2 else words(code, count)
    return SCC_BIT if code == SCC else pair_bit(VCC) if code == VCCZ else 0


def scalar_accesses(instruction: Instruction) -> Accesses:
    if not instruction.known:
        return NO_ACCESSES
    named = _alu_scalars if instruction.encoding in ALU_ENCODINGS else _other_scalars
    reads, writes = named(instruction)
    also_read, also_written = _implied(instruction.opcode.name)
    reads, writes = reads | also_read, writes | also_written
    return Accesses(reads, writes) if reads or writes else NO_ACCESSES


@cache
def _implied(name: str) -> Accesses:
    sets_exec = "saveexec" in name or name.startswith(("v_cmpx", "v_cmpsx"))
    return Accesses(
        SCC_BIT * (name in _READ_SCC) | pair_bit(VCC) * (name in _READ_VCC),
        SCC_BIT * writes_scc(name) | EXEC_WORDS * sets_exec,
    )


def _alu_scalars(instruction: Instruction) -> tuple[int, int]:
    opcode = instruction.opcode
    results, sources = alu_operands(instruction)
    reads = writes = 0
    for code, letter in zip(results, opcode.results, strict=False):
        if code < PAIRS:
            writes |= words(code, DWORDS[letter])
            reads |= _read(code, DWORDS[letter]) if opcode.name.startswith(_READ_RESULT) else 0
    if opcode.name == "s_swappc_b64":
        return 0, writes  # the flow graph has the target
    for code, letter in zip(sources, opcode.sources, strict=False):
        if code < VGPR:
            reads |= _read(code, DWORDS[letter])
    if opcode.name.startswith("s_movrel"):
        indexed = words(0, SGPR_COUNT) & -1 << (sources if "rels" in opcode.name else results)[0]
        return reads | indexed, writes if "rels" in opcode.name else indexed
    return reads, writes


def _other_scalars(instruction: Instruction) -> Accesses:
    opcode, encoding = instruction.opcode, instruction.encoding
    if encoding is encodings.SOPK:
        register = words(instruction["sdst"])
        reads = "i" in opcode.sources or opcode.name.startswith(_READ_RESULT)
        return Accesses(register if reads else 0, register if opcode.results else 0)
    if encoding is encodings.SMRD and opcode.results:
        base = _read(2 * instruction["sbase"], 4 if "buffer" in opcode.name else 2)
        offset = 0 if instruction["imm"] else _read(instruction["offset"], 1)
        return Accesses(base | offset, words(instruction["sdst"], DWORDS[opcode.results]))
    if encoding in (encodings.MUBUF, encodings.MTBUF):
        return Accesses(words(4 * instruction["srsrc"], 4) | _read(instruction["soffset"], 1), 0)
    if encoding is encodings.MIMG:
        image = words(4 * instruction["srsrc"], 4 if instruction["r128"] else 8)
        return Accesses(
            image | (words(4 * instruction["ssamp"], 4) if samples(instruction) else 0), 0
        )
    return Accesses(0, 0)


def samples(instruction: Instruction) -> bool:
    return instruction.opcode.name.startswith(("image_sample", "image_gather4", "image_get_lod"))


def vector_accesses(instruction: Instruction) -> Accesses:
    """Bit n is VGPR n. These serve guesses only: an image is taken to have two coordinates."""
    if not instruction.known:
        return NO_ACCESSES
    if instruction.encoding not in ALU_ENCODINGS:
        return Accesses(*map(_mask, _vector_spans(instruction)))
    opcode, (results, sources) = instruction.opcode, alu_operands(instruction)
    reads, writes = _vgprs(sources, opcode.sources), _vgprs(results, opcode.results)
    return Accesses(reads | writes if opcode.name.startswith(_READ_RESULT) else reads, writes)


def _vgprs(codes: tuple[int, ...], letters: str) -> int:
    mask = 0
    for code, letter in zip(codes, letters, strict=False):
        if code >= VGPR:
            mask |= (1 << DWORDS[letter]) - 1 << code - VGPR
    return mask


Spans = list[tuple[int, int]]


def _mask(spans: Spans) -> int:
    mask = 0
    for first, count in spans:
        mask |= (1 << count) - 1 << first
    return mask


def _vector_spans(instruction: Instruction) -> tuple[Spans, Spans]:
    opcode, encoding = instruction.opcode, instruction.encoding

    def fields(names: str, letters: str) -> Spans:
        pairs = zip(names.split(), letters, strict=False)
        return [(instruction[name], DWORDS[letter]) for name, letter in pairs]

    if encoding is encodings.VINTRP:
        return fields("vsrc", "" if "mov" in opcode.name else "f"), fields("vdst", "f")
    if encoding is encodings.DS:
        return fields("addr data0 data1", opcode.sources), fields("vdst", opcode.results)
    if encoding is encodings.FLAT:
        return fields("addr data", "l" + opcode.sources), fields("vdst", opcode.results)
    if encoding in (encodings.MUBUF, encodings.MTBUF):
        count = 2 * instruction["addr64"] + instruction["offen"] + instruction["idxen"]
        reads = [(instruction["vaddr"], count), *fields("vdata", opcode.sources)]
        return reads, fields("vdata", opcode.results)
    if encoding is encodings.MIMG:
        variants = opcode.name.split("_")[2:]
        count = 2 + instruction["da"] + len(variants) - variants.count("lz") + 3 * ("d" in variants)
        channels = 4 if "gather" in opcode.name else instruction["dmask"].bit_count()
        data = [(instruction["vdata"], channels)]
        reads = [(instruction["vaddr"], count if samples(instruction) else 2)]
        return (reads + data, []) if opcode.sources else (reads, data)
    if encoding is encodings.EXP:
        enabled = [channel for channel in range(4) if instruction["en"] >> channel & 1]
        return [(instruction[f"vsrc{n >> instruction['compr']}"], 1) for n in enabled], []
    return [], []


def writes_scc(name: str) -> bool:
    return name.startswith(_WRITE_SCC)
