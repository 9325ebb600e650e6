"""Patterns from emulators' bug reports, as machine code under NVN's conventions."""

from struct import pack

import pytest

from explorer.engine.translation import Translation
from explorer.execute.interpreter import interpret
from explorer.guest.shader import Shader
from explorer.guest.state import Region, State, Texture
from explorer.ir import opcodes as ops
from tests.frontends.maxwell.assembler import address_of, assemble

STORE_RESULT = "STS [RZ], R4; EXIT"
SAMPLE = f"TEX.B R4, R0, R8, 0x0, 2D, 0x1; {STORE_RESULT}"
PROLOGUE = "S2R R0, SR_TID.X; MOV R1, RZ; ISETP.NE.AND P0, PT, R0, RZ, PT"


def translated(source):
    shader = Shader("report", "maxwell", assemble(f"{PROLOGUE}; {source}"), "compute", "nvn")
    return Translation(shader, verify=True).step()


def rows(step):
    return [row for row in step.program.descriptors if row.kind != "constant_buffer"]


def test_a_handle_loaded_from_memory_fails_at_the_load():
    step = translated(f"LDS R8, [R0]; {SAMPLE}")
    (row,) = rows(step)
    assert [each.address for each in row.trace if each.verdict == "stopped"] == [address_of(3)]
    errors = [(d.code, d.address) for d in step.diagnostics if d.severity == "error"]
    assert errors == [("untraced-handle", address_of(4))]


def test_texture_and_sampler_may_lie_in_different_constant_buffers():
    (row,) = rows(translated(f"MOV R8, c[0x4][0x10]; LOP.OR R8, R8, c[0x3][0x20]; {SAMPLE}"))
    assert str(row.source) == "c[3][0x20] | c[4][0x10]"


def test_a_phi_of_equal_reads_does_not_hide_the_handle():
    arms = "@P0 BRA other; MOV R8, c[0x3][0x8]; BRA join; other: MOV R8, c[0x3][0x8]"
    (row,) = rows(translated(f"{arms}; join: {SAMPLE}"))
    assert (row.status, str(row.source)) == ("resolved", "c[3][0x8]")


def test_packed_pointers_are_not_read_as_records_with_a_size():
    step = translated("MOV R2, c[0x3][0x8]; MOV R3, c[0x3][0xc]; STG.E [R2], R0; EXIT")
    (row,) = rows(step)
    assert (str(row.source), row.size) == ("c[3][0x8]", 0)
    assert "no size follows it" in row.note


def test_a_choice_between_two_buffers_is_searched_at_run_time_with_both_explained():
    step = translated(
        """MOV R2, c[0x0][0x310]; MOV R3, c[0x0][0x314]
        SEL R2, R2, c[0x0][0x320], P0; SEL R3, R3, c[0x0][0x324], P0; STG.E [R2], R0; EXIT"""
    )
    (row,) = rows(step)
    assert (row.status, row.count, row.written) == ("ambiguous", 16, True)
    assert sum(each.verdict == "source" for each in row.trace) == 2


def test_the_base_does_not_depend_on_the_order_of_the_operands():
    for index, base in (("R2", "R6"), ("R6", "R2")):
        step = translated(
            f"""MOV {index}, c[0x3][0x0]; MOV {base}, c[0x0][0x330]; IADD R2.CC, R2, R6
            IADD.X R3, RZ, c[0x0][0x334]; STG.E [R2], R0; EXIT"""
        )
        assert [str(row.source) for row in rows(step)] == ["c[0][0x330]"]


def test_a_store_under_a_condition_that_only_looks_constant_stays():
    step = translated(
        """MOV R2, RZ
        again: ISETP.NE.AND P1, PT, R2, RZ, PT; @P1 STS [RZ], R2
        IADD R2, R2, 0x1; ISETP.LT.AND P1, PT, R2, 0x4, PT; @P1 BRA again; EXIT"""
    )
    assert [inst.address for inst in step.program if inst.op is ops.STORE_SHARED] == [address_of(5)]


@pytest.mark.parametrize(
    ("joining", "source"),
    [
        ("LOP3.LUT R8, R8, 0xfff, R9, 0xe2", "c[3][0x0] & 0xfff | c[4][0x0] & 0xfffff000"),
        ("PRMT R8, R8, 0x7610, R9", "c[3][0x0] & 0xffff | c[4][0x0] & 0xffff0000"),
        ("STL [0x10], R9; MOV R9, RZ; LDL R8, [0x10]", "c[4][0x0]"),
    ],
)
def test_a_handle_is_found_behind_a_blend_a_permutation_and_a_spill(joining, source):
    (row,) = rows(translated(f"MOV R8, c[0x3][0x0]; MOV R9, c[0x4][0x0]; {joining}; {SAMPLE}"))
    assert str(row.source) == source


@pytest.mark.parametrize(
    "load",
    [
        "@P1 SHL R8, R0, 0x3; @P1 LDC R8, c[0x2][R8+0x20]; MOV R2, RZ",
        """SHL R8, R0, 0x3; @P0 BRA other; LDC R8, c[0x2][R8+0x20]; BRA join
        other: IMNMX R9, R0, 0x64, PT; SHL R9, R9, 0x3; LDC R8, c[0x2][R9+0x20]
        join: MOV R2, RZ""",
    ],
)
def test_an_array_entry_that_was_loaded_under_a_condition_is_the_one_that_is_used(load):
    source = f"""{PROLOGUE}; ISETP.LT.AND P1, PT, R0, 0x4, PT; {load}
        @P1 TLD.B.LZ R4, R2, R8, 0x0, 1D, 0x1
        ISCADD R6.CC, R0, c[0x0][0x310], 0x2; IADD.X R7, RZ, c[0x0][0x314]; STG.E [R6], R4; EXIT"""
    handles = (5, 9, 2, 7)
    state = State(
        local_size=(4, 1, 1),
        constant_buffers={0: pack("<784xQI", 0x1000, 16), 2: pack("<32x8Q", *handles, 0, 0, 0, 0)},
        memory=(Region(0x1000, bytes(16)),),
        textures=tuple(Texture(h, None, "1d", "r32ui", data=pack("<I", 10 * h)) for h in handles),
    )
    shader = Shader("report", "maxwell", assemble(source), "compute", "nvn", state=state)
    step = Translation(shader, verify=True).step("constant-buffers")
    assert (str(rows(step)[1].source), rows(step)[1].count) == ("c[2][0x20] + 8 * n", 8)
    assert interpret(step.program, state).results().memory[0].data == pack("<4I", 50, 90, 20, 70)
