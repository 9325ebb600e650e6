"""Instructions and modifiers that no compiler at hand emits, assembled by hand."""

import math
import random
import struct
from itertools import product

import pytest

from explorer.frontends.maxwell import frontend
from explorer.frontends.maxwell.lift import floating, instructions
from explorer.frontends.maxwell.table import ENCODINGS
from explorer.guest.state import Texture
from explorer.ir import opcodes as ops
from explorer.ir.operands import Register
from tests.frontends.maxwell.assembler import encode, pack
from tests.frontends.maxwell.exact import integer
from tests.frontends.maxwell.kernels import ORDERS, looked_up
from tests.frontends.maxwell.oracle import random_word
from tests.frontends.maxwell.running import codes, compute, lifted, run, word_of

EDGES = (0, 1, 5, 2**31 - 1, 2**31, 2**31 + 1, 2**32 - 1)
PAIRS = list(product(EDGES, repeat=2))


def families(source, *arguments):
    return [inst.op.family for inst in lifted(source + ";EXIT", *arguments).program][:-1]


def halves(low, high):
    return int.from_bytes(struct.pack("<2e", low, high), "little")


@pytest.mark.parametrize(
    ("source", "inputs", "expected"),
    [
        ("FMUL.FMZ R0, R0, R1", (0.0, math.inf), 0.0),
        ("FFMA.FMZ R0, R0, R1, R2", (math.nan, 0.0, 2.5), 2.5),
        ("FMUL.M8 R0, R0, R1", (1.5, 3.0), 36.0),
        ("FMUL.D4 R0, R0, -R1", (1.5, 3.0), -1.125),
        ("FADD R0, -|R0|, 2.NEG", (3.0,), -5.0),
        ("FFMA32I R0, -R1, 4, -R0", (1.0, 2.0), -9.0),
        ("ISETP.EQ.AND P0, PT, R2, RZ, PT; FMNMX R0, R0, R1, P0", (1.0, 2.0, 7), 2.0),
        ("RRO.EX2 R0, -R0; MUFU.EX2.SAT R0, R0", (-3.0,), 1.0),
        ("MUFU.SQRT R0, |R0|", (-6.25,), 2.5),
        ("F2F.F32.F16 R0, -R0.H1", (halves(1, 2.5),), -2.5),
        ("I2F.F32.S32 R0, -R0", (-(2**31),), 2.0**31),
        ("I2F.F32.U32.RM R0, -R0", (2**24 + 1,), -(2.0**24) - 2),
        ("I2F.F32.S8 R0, |R0.B2|", (0x00F90000,), 7.0),
        ("I2I.S32.S32.SAT R0, |R0|", (-(2**31),), 2**31 - 1),
        ("I2I.U16.S16.SAT R0, -R0.H1", (0x00050000,), 0),
        ("HADD2 R0, R0.H1_H1, -|R1|", (halves(9, 1), halves(-2, 4)), halves(-1, -3)),
        ("HADD2.F32 R0, -RZ, R0.H1_H1", (halves(9, 0.75),), 0.75),
        ("HMUL2.MRG_H1 R0, R1.F32, R2", (halves(7, 8), 1.5, halves(2, 4)), halves(7, 6)),
        ("HMUL2.MRG_H0 R0, R1, 3, -2", (halves(7, 8), halves(2, 4)), halves(-4, 8)),
        ("HFMA2_32I R0, R1, 3, 0.5, -R0", (halves(1, 1), halves(4, 4)), halves(1, 11)),
        ("HSETP2.GT.H_AND.AND P0, P1, R0, R1, PT; SEL R0, R2, RZ, P1", (halves(2, 0), 0, 9), 9),
        ("IADD.PO R0, R0, R1", (4, 5), 10),
        ("IADD3 R0, R0.H1, -R1.H0, -R2", (0x90001, 0x70002, 3), 4),
        ("IADD3 R0, R0, 0xfffff, R1", (10, 20), 29),
        ("IADD3.LS R0, R0, -R1, R2", (5, 2, 7), 0x30007),
        ("ISCADD R0, -R0, R1, 0x4", (2, 100), 68),
        ("IMUL.S32.U32.HI R0, R0, R1", (-2, 2**32 - 1), -2),
        ("IMUL.U32.S32.HI R0, R0, R1", (2**31, -6), -3),
        ("IMAD R0, -R0, R1, R2", (3, 4, 5), -7),
        ("IMAD32I.PO R0, R1, 0x10, R0", (3, 4), 68),
        ("IMADSP.S16H1.U24.S16H0 R0, R0, R1, R2", (0xFFFE0009, 0xFF000003, 0x1FFFF), -7),
        ("XMAD.CHI R0, R0, 0x8000, R1", (2, 0x50001), 0x10005),
        ("SHL.W R0, R0, R1", (1, 33), 2),
        ("SHL R0, R0, 0x20", (1,), 0),
        ("SHR R0, R0, 0x40", (-8,), -1),
        ("SHR.U32.BREV R0, R0, 0x1c", (3,), 0xC),
        ("SHF.R R0, R0, 0x0, R1", (1, 2), 1),
        ("SHF.L R0, R0, 0x0, R1", (1, 2), 2),
        ("SHF.R.S64.HI R0, R0, 0x4, R1", (0, -32), -2),
        ("BFE R0, R0, 0x428", (2**31,), -1),
        ("BFE.U32 R0, R0, 0x428", (-1,), 0),
        ("BFI R0, R0, 0x101c, R1", (0xFF, 1), 0xF0000001),
        ("POPC R0, ~R0", (0xF,), 28),
        ("FLO.U32 R0, ~R0", (0xFFFF0000,), 15),
        ("VADD.S16.S16 R0, R0, 0xfffe, RZ", (7,), 5),
        ("R2P PR, R0.B1, 0x7f; R2P PR, RZ, 0x1; P2R.B2 R0, PR, R1, 0x3f", (0x6B00, 7), 0x2A0007),
        ("R2P CC, R0, 0xf; P2R R0, CC, RZ, R1", (0xD, 0x7), 0x5),
        ("PSET.BF.XOR.AND R0, PT, !PT, PT", (), 1.0),
        ("PSETP.OR.AND P0, P1, PT, PT, PT; SEL R0, R0, RZ, P1", (4,), 4),
        ("LDC.IS R0, c[0x0][R0+0x4]", (0x20000,), 0x22),
        ("LDC.S8 R0, c[0x2][R0+-0x1]", (1,), -0x11),
        ("STL.U16 [0x2], R0; STL.U16 [RZ], R1; LDL R0, [RZ]", (0x11112222, 0x3333), 0x22223333),
    ],
)
def test_instruction_gives(source, inputs, expected):
    literals = struct.pack("<2I", 0xEF, 0x22)
    assert compute(source, [inputs], literals=literals) == [word_of(expected)]


def test_every_lookup_table_gives_its_own_bits():
    tables = range(256)
    for first in tables[::8]:
        source = ";".join(f"LOP3.LUT R{n}, R8, R9, R10, {first + n:#x}" for n in range(8))
        got = compute(f"MOV R8, R0; MOV R9, R1; MOV R10, R2; {source}", [(0xF0, 0xCC, 0x1AA)], 8)
        assert got == [tuple(looked_up(first + n, 0xF0, 0xCC, 0x1AA) for n in range(8))]


@pytest.mark.parametrize(
    ("test", "order", "type"),
    [
        *((name.upper(), name, "s32") for name in ORDERS),
        *zip(("LO", "LS", "HI", "HS"), ("lt", "le", "gt", "ge"), ["u32"] * 4, strict=True),
    ],
)
def test_flags_of_a_subtraction_compare_its_inputs(test, order, type):
    got = compute(f"IADD RZ.CC, R0, -R1; CSET.{test}.AND R0, CC, PT", PAIRS)
    assert got == [word_of(-ORDERS[order](integer(a, type), integer(b, type))) for a, b in PAIRS]


@pytest.mark.parametrize("name", [*ORDERS, *(f"{name}u" for name in ORDERS)])
def test_flags_of_a_float_compare_it_with_zero(name):
    values = [-1.0, -0.0, 0.0, 2.0, math.nan]
    got = compute(f"FADD RZ.CC, R0, RZ; CSET.{name.upper()}.AND R0, CC, PT", [[v] for v in values])
    truths = [ORDERS[name[:2]](v, 0) if v == v else name.endswith("u") for v in values]
    assert got == [word_of(-truth) for truth in truths]


def test_sum_of_three_carries_two():
    source = "IADD3 R0.CC, R0, R1, R2; IADD3.X R0, RZ, RZ, RZ"
    assert compute(source, [(-1, -1, -1), (-1, 1, 0), (1, 1, 1)]) == [2, 1, 0]


def test_move_acts_in_the_named_lanes_of_each_quad():
    assert compute("MOV R0, R1, 0x6", [(1, 2)] * 8) == [1, 2, 2, 1] * 2


def test_guard_is_read_before_the_instruction_changes_it():
    source = """
        ISETP.NE.AND P0, PT, R0, RZ, PT
        @P0 IADD R1, R1, 0x1; @P0 PSETP.AND.AND P0, PT, !PT, PT, PT
        @P0 IADD R1, R1, 0x10; @!P0 IADD R1, R1, 0x100; MOV R0, R1
    """
    assert compute(source, [(1, 0), (0, 0)]) == [0x101, 0x100]


def test_wide_load_may_overwrite_its_own_address():
    source = "MOV R0, R20; MOV R1, R21; LDG.E.64 R0, [R0+0x8]"
    assert compute(source, [(0, 0, 7, 8)], 2) == [(7, 8)]


def test_lone_guarded_instruction_is_a_select_and_a_store_gets_a_branch():
    assert families("@!P0 IADD R0, R1, R2") == ["iadd", "select"]
    assert families("@P0 STS [R0], R1") == ["branch", "store_shared", "jump"]


def test_flags_that_nothing_reads_are_not_computed():
    assert families("IADD R0.CC, R1, R2") == ["iadd", "carry"]


def test_bindless_image_load_takes_its_handle_from_the_register_that_it_names():
    images = tuple(
        Texture(handle, format="r32ui", data=struct.pack("<I", handle * 3)) for handle in (5, 9)
    )
    assert compute("SULD.D.2D.IGN R0, [R2], R5", [(5, 0, 0, 0, 0, 9)], textures=images) == [27]


def test_image_access_outside_is_clamped_unless_it_is_ignored():
    image = Texture(1, format="r32ui", size=(2, 2, 1), data=struct.pack("<4I", 1, 2, 3, 4))
    rows = [(9, -4, 1), (-1, 7, 1), (1, 1, 1)]
    assert compute("SULD.D.2D R0, [R0], R2", rows, textures=(image,)) == [2, 3, 4]
    assert compute("SULD.D.2D.IGN R0, [R0], R2", rows, textures=(image,)) == [0, 0, 4]
    assert compute("TLD.B.LZ.CL R0, R0, R2, 0x0, 2D, 0x1", rows, textures=(image,)) == [2, 3, 4]


def test_image_compare_and_swap_gives_the_old_texel():
    image = Texture(1, format="r32ui", size=(2, 1, 1), data=struct.pack("<2I", 4, 5))
    source = "SUATOM.D.2D.CAS.IGN R6, [R0], R2, R4; SULD.D.2D.IGN R1, [R0], R4; MOV R0, R6"
    rows = [(0, 0, 4, 40, 1), (1, 0, 4, 50, 1)]
    assert compute(source, rows, 2, textures=(image,)) == [(4, 40), (5, 5)]


def test_gather_with_four_offsets_gives_the_texel_at_each():
    texture = Texture(1, format="r32ui", size=(4, 4, 1), data=struct.pack("<16I", *range(16)))
    offsets = struct.unpack("<2I", struct.pack("<8b", 0, 0, 2, 0, -1, 1, 1, 2))
    row = (0.5, 0.5, 0, 0, 1, *offsets)  # the footprint starts at texel (1, 1)
    source = "TLD4.R.B.PTP R0, R0, R4, 0x0, 2D, 0xf"
    assert compute(source, [row], 4, textures=(texture,)) == [(5, 7, 8, 14)]


def test_short_sample_packs_its_results_as_halves():
    texture = Texture(7, format="rgba32f", data=struct.pack("<4f", 1, 2, 3, 4))
    source = "TEXS.F16.LZ R1, R0, RZ, 0x8, 2D, RBA; AST.64 a[0x80], R0; EXIT"
    handles = {2: struct.pack("<32xI", 7)}
    results = run(source, "vertex", vertices=1, textures=(texture,), constant_buffers=handles)
    assert results.outputs["0"][0][:2] == [halves(1, 3), halves(4, 0)]


def test_unknown_word_is_a_placeholder_and_the_code_around_it_stays():
    program, diagnostics = lifted("MOV R0, RZ; .word 0xffffffffffffffff; BAR.SYNC 0x0; EXIT")
    assert [inst.op.family for inst in program] == ["copy", "placeholder", "barrier", "return"]
    assert [(each.severity, each.code, each.address) for each in diagnostics] == [
        ("error", "unknown-instruction", 0x10)
    ]
    assert "0xffffffffffffffff" in diagnostics[0].message


def test_pasted_words_are_shown_without_scheduling_words():
    raw = struct.pack("<2Q", 0xF0A81B8000070000, 2**64 - 1)
    texts = [line.text for line in frontend.decode_words(raw).lines]
    assert texts == ["BAR.SYNC 0x0", ".word 0xffffffffffffffff"]


def test_unsupported_instruction_leaves_its_result_undefined():
    program, diagnostics = lifted("S2R R3, SR_PM0; EXIT")
    assert [each.code for each in diagnostics] == ["unsupported-instruction"]
    assert [repr(inst.args[0]) for inst in program if inst.dest is Register("R3")] == ["undef"]


def test_modifier_that_is_not_honoured_is_named():
    (diagnostic,) = lifted("SHL.X R0, R1, R2; EXIT").diagnostics
    assert (diagnostic.code, diagnostic.address) == ("ignored-modifier", 8)
    assert diagnostic.message.endswith("does not honour .X")


def test_word_that_comes_again_is_warned_about_at_each_address():
    diagnostics = lifted("SHL.X R0, R1, R2; SHL.X R0, R1, R2; SHL.X R0, R1, R2; EXIT").diagnostics
    assert [each.address for each in diagnostics] == [0x8, 0x10, 0x18]


def test_word_that_comes_again_has_its_own_values_and_address():
    program = lifted("IADD3 R0, R0, R1, R2; IADD3 R0, R0, R1, R2; EXIT").program
    first, second, third, fourth, _ = program
    r0, r1, r2 = (Register(name) for name in ("R0", "R1", "R2"))
    assert [inst.address for inst in (first, second, third, fourth)] == [0x8, 0x8, 0x10, 0x10]
    assert (third.args, third.dest) == ((r0, r1), None)
    assert (fourth.args, fourth.dest) == ((third.id, r2), r0)


def test_lifter_that_forgets_a_modifier_is_found_out(monkeypatch):
    def forgetful(ctx, inst):
        ctx.write(inst["d"], ctx.emit(ops.FADD, ctx.source(inst, "a"), ctx.source(inst, "b")))

    source = "FADD.SAT R9, R1, R2; EXIT"
    monkeypatch.setitem(instructions.LIFTERS, "FADD", forgetful)
    assert codes(source) == ["ignored-modifier"]
    monkeypatch.setitem(instructions.LIFTERS, "FADD", floating.add)
    assert codes(source) == []


@pytest.mark.parametrize("stage", ["fragment", "tess_control"])
def test_every_encoding_lifts_to_valid_ir_or_says_why_not(stage):
    rng = random.Random(stage)
    for row in ENCODINGS:
        words = [random_word(rng, row) for _ in range(4)]
        program, diagnostics = lifted(pack([*words, encode("EXIT")]), stage)
        has_placeholder = any(inst.op is ops.PLACEHOLDER for inst in program)
        assert has_placeholder == any(each.severity == "error" for each in diagnostics)
