import random
import struct

import pytest

from explorer.frontends.maxwell import frontend
from explorer.frontends.maxwell.table import ENCODINGS, control
from explorer.ir import opcodes as ops
from explorer.ir.diagnostics import InputError
from tests.frontends.maxwell.assembler import address_of, assemble, pack
from tests.frontends.maxwell.oracle import random_word
from tests.frontends.maxwell.running import codes, compute, lifted, shader

SWITCH = """
    PBK done; {bound}; SHL R0, R0, 0x2; LDC R0, c[0x1][R0+0x8]; BRX R0 -0x38
    MOV32I R0, 0xa; BRK
    MOV32I R0, 0xb; BRK
    MOV32I R0, 0xc; BRK
    done: EXIT
"""
CLAMPED_SWITCH = SWITCH.format(bound="IMNMX.U32 R0, R0, 0x2, PT")
ARMS = [address_of(index) for index in (5, 7, 9)]


def table(*words):
    return {1: struct.pack(f"<8x{len(words)}I", *words)}


def edges(source, **state):
    return frontend.flow_graph(shader(source, **state)).edges


def case_targets(source, **state):
    return [edge.target for edge in edges(source, **state) if edge.kind == "case"]


def test_break_takes_the_address_of_pbk_and_not_of_a_later_ssy():
    source = "PBK a; SSY b; BRK; b: MOV32I R0, 0xb; BRA end; a: MOV32I R0, 0xa; end: NOP"
    assert compute(source, [[0]]) == [0xA]
    assert frontend.listing(shader(source + ";EXIT")).unreached == {0x28, 0x30}


def test_edges_show_the_stack_on_arrival():
    found = edges("PBK a; SSY b; @P0 SYNC; BRK; b: BRK; a: EXIT")
    assert [(edge.kind, edge.condition, edge.stack) for edge in found if edge.source == 8] == [
        ("false", "P0", "PBK 0x38, SSY 0x30"),
        ("true", "P0", "PBK 0x38"),
    ]


def test_unguarded_branch_on_a_condition_code_keeps_the_code_behind_it():
    source = "IADD RZ.CC, R0, -R1; BRA CC.LT, skip; MOV32I R0, 0x7; skip: NOP"
    assert compute(source, [[1, 2], [2, 2], [-5, 3], [3, -5]]) == [1, 7, 2**32 - 5, 7]
    assert frontend.listing(shader(source + ";EXIT")).unreached == set()


def test_branch_that_is_never_taken_leaves_its_target_unreached():
    for never in ("BRA CC.F, away", "@!PT BRA away"):
        assert frontend.listing(shader(f"{never}; EXIT; away: EXIT")).unreached == {0x18}


def test_code_ends_at_the_closing_branch_after_an_indirect_one_whatever_follows():
    junk = random.Random(2).randbytes(4096)
    code = assemble(CLAMPED_SWITCH)
    for state in ({}, {"constant_buffers": table(*ARMS)}):
        listing = frontend.listing(shader(code + junk, **state))
        assert [listing.lines[-1].text, listing.unreached] == ["EXIT", set()]
        assert listing.end_reason.startswith(f"the branch to itself at {address_of(12):#x}")


def test_code_goes_on_behind_an_exit_and_an_endless_loop():
    listing = frontend.listing(shader("@P0 BRA on; @P1 BRA spin; EXIT; spin: BRA spin; on: EXIT"))
    assert len(listing.lines) == 5


@pytest.mark.parametrize(
    ("tail", "reason"), [(b"", "the data ends"), (bytes(64), "the zero word at 0x28")]
)
def test_code_without_a_closing_branch_says_where_it_ends(tail, reason):
    code = assemble("NOP; NOP; EXIT", close=False) + tail
    assert frontend.listing(shader(code)).end_reason.startswith(reason)


def test_table_is_read_as_far_as_the_index_is_clamped():
    buffers = table(*ARMS, address_of(11))
    assert case_targets(CLAMPED_SWITCH, constant_buffers=buffers) == ARMS
    assert codes(CLAMPED_SWITCH, constant_buffers=buffers) == []


def test_table_without_a_bound_ends_at_other_data_and_is_a_guess():
    source, buffers = SWITCH.format(bound="NOP"), table(*ARMS, 0x3F800000, address_of(11))
    assert case_targets(source, constant_buffers=buffers) == ARMS
    assert codes(source, constant_buffers=buffers) == ["guessed-branch-targets"]


def test_table_without_a_bound_ends_where_the_next_array_starts():
    source = SWITCH.format(bound="LDC R1, c[0x1][R1+0x10]")
    assert case_targets(source, constant_buffers=table(*ARMS)) == ARMS[:2]


@pytest.mark.parametrize("buffers", [{}, table(0, 0, 0)], ids=["absent", "zeroed"])
def test_missing_table_gives_guessed_targets(buffers):
    cases = [
        edge for edge in edges(CLAMPED_SWITCH, constant_buffers=buffers) if edge.kind == "case"
    ]
    assert [(edge.target, edge.guessed) for edge in cases] == [(arm, True) for arm in ARMS]
    assert codes(CLAMPED_SWITCH, constant_buffers=buffers) == ["guessed-branch-targets"]


def test_continue_and_break_leave_nested_loops_at_their_own_addresses():
    source = """
        MOV R1, RZ; PBK done
        outer: PCNT outer; ISETP.EQ.AND P0, PT, R0, RZ, PT; @P0 BRK; MOV R2, R0; PBK next
        inner: PCNT inner; IADD R1, R1, R2; IADD R2.CC, R2, -0x1; BRK CC.EQ; CONT
        next: IADD R0, R0, -0x1; CONT
        done: MOV R0, R1
    """
    assert compute(source, [[n] for n in range(5)]) == [0, 1, 4, 10, 20]


def test_loop_that_pushes_without_popping_has_a_finite_graph():
    source = "again: SSY out; IADD R0.CC, R0, -0x3; BRA CC.GT, again; SYNC; out: NOP"
    assert compute(source, [[10], [3]]) == [2**32 - 2, 0]


def test_branch_to_the_first_instruction_gets_an_entry_in_front():
    program, _ = lifted("top: IADD R0, R0, 0x1; @P0 BRA top; EXIT")
    assert [inst.op for inst in program.entry.insts] == [ops.JUMP]


def test_function_is_inlined_at_each_call_and_listed_once():
    source = (
        "CAL twice; IADD R0, R0, 0x1; CAL twice; BRA end; twice: SHL R0, R0, 0x1; RET; end: NOP"
    )
    assert compute(source, [[5]]) == [22]
    kinds = [edge.kind for edge in edges(source + ";EXIT")]
    assert sorted(kinds) == ["call", "call", "plain", "return", "return"]


@pytest.mark.parametrize(("push", "pop"), [("PRET", "RET"), ("PLONGJMP", "LONGJMP")])
def test_pushed_address_is_reached_from_inside_other_regions(push, pop):
    source = f"{push} end; SSY no; MOV32I R0, 0x1; {pop}; no: MOV32I R0, 0x2; end: NOP"
    assert compute(source, [[0]]) == [1]


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("SYNC", "empty-stack"),
        ("SSY a; BRK; a: EXIT", "empty-stack"),
        ("BRA 0x4000", "bad-branch-target"),
        ("BRA 0xc", "bad-branch-target"),
        ("CAL f; EXIT; f: @P0 RET; CAL f; RET", "recursive-call"),
        ("CAL c[0x1][0x0]; EXIT", "unknown-branch-target"),
    ],
)
def test_control_that_cannot_be_followed_is_an_error_and_a_placeholder(source, code):
    program, diagnostics = lifted(source)
    assert [(each.severity, each.code) for each in diagnostics] == [("error", code)]
    assert ops.PLACEHOLDER in {inst.op for inst in program}


def test_running_off_the_end_is_an_error():
    assert codes(assemble("NOP; NOP; NOP", close=False)) == ["runs-off-code"]


def test_calls_that_double_at_each_level_are_cut_off(monkeypatch):
    monkeypatch.setattr("explorer.frontends.maxwell.flow.MOST_COPIED_INSTRUCTIONS", 1000)
    levels = "".join(f"f{n}: CAL f{n + 1}; CAL f{n + 1}; RET;" for n in range(40))
    program, diagnostics = lifted(f"CAL f0; EXIT; {levels} f40: RET")
    assert [each.code for each in diagnostics] == ["flow-too-complex"]
    assert program.size < 5000


def test_code_too_short_for_an_instruction_is_refused():
    with pytest.raises(InputError, match="test: 12 bytes of code hold no instruction"):
        frontend.lift(shader(bytes(12)))


@pytest.mark.parametrize("stage", ["compute", "fragment", "geometry", "tess_control", None])
def test_random_code_lifts_to_valid_ir(stage):
    rng = random.Random(str(stage))

    def word(index):
        row = rng.choice(rng.choice([ENCODINGS, ENCODINGS, control.ROWS]))
        bits, target = random_word(rng, row), row.fields.get("target")
        if target:
            bits = bits & ~target.mask | target.place(8 * rng.randrange(40) - address_of(index))
        return rng.choice([bits] * 20 + [rng.getrandbits(64)])

    for _ in range(120):
        code = pack([word(index) for index in range(30)])
        arguments = (
            code,
            stage,
            rng.choice(["cuda", None]),
            rng.choice([b"", rng.randbytes(0x50)]),
        )
        listed = {line.address for line in frontend.listing(shader(*arguments)).lines}
        assert {inst.address for inst in lifted(*arguments).program} <= listed | {None}
        blocks, found = frontend.flow_graph(shader(*arguments))
        assert {edge.target for edge in found} <= {block[0] for block in blocks}
