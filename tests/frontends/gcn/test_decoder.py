import random
import re

import pytest

from explorer.frontends.gcn.decoder import decode
from explorer.frontends.gcn.fields import instruction_fields
from explorer.frontends.gcn.opcodes import OPCODES
from explorer.frontends.gcn.text import instruction_text
from tests.frontends.gcn.assembler import assemble
from tests.frontends.gcn.oracle import ROUND_TRIPS

UNKNOWN_TO_LLVM = {"s_mov_fed_b32", "v_mov_fed_b32", "ds_condxchg32_rtn_b128"}


def round_trips():
    pairs = (line.split(" ", 1) for line in ROUND_TRIPS.read_text().splitlines())
    return [(bytes.fromhex(raw), text) for raw, text in pairs]


def test_text_is_what_llvm_assembled_to_these_bytes():
    for raw, text in round_trips():
        instruction = decode(raw + bytes(4), 0)
        assert (instruction_text(instruction), instruction.raw) == (text, raw)


def test_llvm_confirmed_every_opcode_that_it_knows():
    confirmed = {decode(raw, 0).opcode.name for raw, _ in round_trips()}
    assert OPCODES.keys() - confirmed == UNKNOWN_TO_LLVM


@pytest.mark.parametrize(
    "text",
    [
        "v_mad_f32 v0, -|v1|, neg(2.0), s3 clamp div:2",
        "v_addc_u32_e64 v1, s[4:5], 0, v2, s[6:7]",
        "v_madmk_f32 v8, v8, 0x3e000000, v12",
        "v_readlane_b32 s3, v1, m0",
        "s_load_dwordx4 s[4:7], s[2:3], 0x1234",
        "s_waitcnt vmcnt(1) lgkmcnt(0)",
        "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)",
        "ds_read2st64_b32 v[2:3], v4 offset0:3 offset1:1",
        "buffer_load_dwordx2 v[1:2], v[4:5], s[8:11], s2 idxen offen offset:12 glc",
        "exp mrt0 v0, v0, v1, v1 done compr vm",
    ],
)
def test_assembly_comes_back_as_it_was_written(text):
    assert instruction_text(decode(assemble(text), 0)) == text


def test_a_literal_that_would_fit_inline_stays_a_literal():
    code = bytes.fromhex("ff03ebbe13000000")
    assert instruction_text(decode(code, 0)) == "s_mov_b32 vcc_hi, lit(0x13)"


def test_an_unknown_opcode_keeps_the_length_of_its_encoding():
    instruction = decode(assemble(".long 0xd3fe0000, 0x12345678"), 0)
    assert not instruction.known
    assert instruction.opcode.name == "unknown_vop3_511"
    assert instruction_text(instruction) == ".long 0xd3fe0000, 0x12345678"


def test_code_cut_inside_an_instruction_is_shown_as_bytes():
    instruction = decode(assemble("v_mad_f32 v0, v1, v2, v3")[:5], 0)
    assert instruction.opcode.name == "truncated"
    assert instruction_text(instruction) == ".byte 0x00, 0x00, 0x82, 0xd2, 0x01"


def test_fields_name_the_operands():
    fields = instruction_fields(decode(assemble("v_cmp_lt_f32_e64 s[2:3], 0.5, v7"), 0))
    meanings = {field.name: field.meaning for field in fields}
    assert [meanings[name] for name in ("encoding", "op", "vdst", "src0", "src1")] == [
        "VOP3",
        "v_cmp_lt_f32",
        "s2",
        "0.5",
        "v7",
    ]


def test_any_bytes_give_text_and_fields_that_hold_their_own_bits():
    rng = random.Random(0)
    for _ in range(5000):
        raw = rng.randbytes(8)
        instruction = decode(raw, 0)
        assert re.match(r"[a-z.]", instruction_text(instruction))
        for field in instruction_fields(instruction):
            assert (
                int.from_bytes(raw, "little") >> field.low & (1 << field.width) - 1 == field.value
            )
