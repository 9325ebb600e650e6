"""The lifter as a whole: real shaders with and without state, every opcode, and bad code."""

import random

import pytest

from explorer.execute.interpreter import interpret
from explorer.frontends.gcn import frontend
from explorer.frontends.gcn.accesses import PAIRS, SCC_BIT, scalar_accesses
from explorer.frontends.gcn.decoder import decode
from explorer.frontends.gcn.lift.table import LIFTERS
from explorer.frontends.gcn.opcodes import BY_NUMBER
from explorer.frontends.gcn.operands import register_name
from explorer.guest.shader import Shader
from explorer.guest.state import State
from explorer.guest.state_file import read_state
from explorer.ir import opcodes as ops
from explorer.ir.operands import Register
from explorer.ir.verify import verify
from tests.corpus import cases, runnable_cases
from tests.frontends.gcn.assembler import assemble
from tests.frontends.gcn.oracle import random_instruction
from tests.frontends.gcn.running import in_lanes, lift
from tests.frontends.gcn.test_decoder import round_trips

END = "s_endpgm"
STAGES = ("vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute", None)


def errors(lifted):
    return [(d.code, d.address) for d in lifted.diagnostics if d.severity == "error"]


def quick(some):
    return [case for case in some if case.name != "uber_large"]


@pytest.mark.parametrize("case", quick(cases("gcn")), ids=str)
def test_a_shader_opens_with_nothing_but_its_code(case):
    lifted = frontend.lift(Shader("dump", "gcn", case.binary.read_bytes()))
    assert lifted.program.header.stage == case.state_json["stage"]
    assert (errors(lifted), verify(lifted.program)) == ([], [])
    assert any("pgm_rsrc2 is not known" in d.message for d in lifted.diagnostics)


@pytest.mark.parametrize("case", quick(runnable_cases("gcn")), ids=str)
def test_guessed_registers_give_the_results_of_the_true_ones(case):
    code, state = case.binary.read_bytes(), read_state(case.state_path)
    guessed = ("pgm_rsrc1", "pgm_rsrc2", "ps_input_addr", "ps_input_ena")
    kept = {name: value for name, value in state.registers.items() if name not in guessed}
    user_data = state.user_data if case.name == "ps4_fetch_mesh" else None  # leads to the code
    vague = state._replace(registers=kept, user_data=user_data)

    def results(known):
        program = frontend.lift(Shader("dump", "gcn", code, state=known)).program
        return interpret(program, state, code).results()._replace(diagnostics=())

    assert results(vague) == results(state)


def test_every_opcode_lifts_to_valid_ir_or_says_that_it_does_not():
    failed = set()
    for raw, _ in round_trips():
        instruction = decode(raw, 0)
        lifted = frontend.lift(Shader("one", "gcn", raw + assemble(END), "fragment"))
        assert verify(lifted.program) == []
        if any("the opcode is not modelled" in d.message for d in lifted.diagnostics):
            failed.add(instruction.opcode.name)
    assert failed == {decode(raw, 0).opcode.name for raw, _ in round_trips()} - LIFTERS.keys()
    assert len(LIFTERS) > 860


def test_the_table_of_scalar_accesses_agrees_with_the_lifted_ir():
    """Liveness rests on that table: a read it lacks, or a write it invents, loses a value."""
    bits = {register_name(code): 1 << code for code in range(124)} | {"scc": SCC_BIT}
    bits |= {f"s{code}_{code + 1}": 1 << PAIRS + code for code in range(0, 104, 2)}
    bits |= {"vcc": 1 << PAIRS + 106}
    read_all = assemble(
        ";".join(f"image_get_resinfo v0, v0, s[{n}:{n + 7}] dmask:0x1" for n in range(0, 104, 8))
        + f"; v_mov_b32 v0, vcc_lo; v_mov_b32 v0, vcc_hi; v_mov_b32 v0, scc; {END}"
    )
    for raw, text in round_trips():
        if text.startswith(("s_endpgm", "s_setpc", "s_branch", "s_cbranch")):
            continue
        lifted = frontend.lift(Shader("one", "gcn", raw + read_all, "compute"))
        own = [inst for inst in lifted.program if inst.address == 0]
        reads, writes = scalar_accesses(decode(raw, 0))
        read = {arg.name.lower() for inst in own for arg in inst.args if type(arg) is Register}
        written = {inst.dest.name.lower() for inst in own if inst.dest}
        assert [name for name in read if bits.get(name, 0) & ~reads] == [], text
        if not errors(lifted):
            must = {name for name, bit in bits.items() if bit & writes & ~reads}
            assert {name for name in must if name[0] in "sv"} <= written, text
            assert [
                name for name in written if bits.get(name, 0) & ~writes & (SCC_BIT | 2**PAIRS - 1)
            ] == [], text


def test_random_code_never_breaks_the_front_end():
    rng = random.Random(0)
    forms = [(encoding, *row) for encoding, table in BY_NUMBER.items() for row in table.items()]
    for _ in range(400):
        code = b"".join(
            rng.randbytes(4)
            if rng.random() < 0.1
            else random_instruction(rng, *rng.choice(forms)).raw
            for _ in range(rng.randrange(30))
        )
        registers = {
            name: rng.getrandbits(32) for name in ("pgm_rsrc1", "pgm_rsrc2", "ps_input_addr")
        }
        state = State(registers=registers if rng.random() < 0.5 else {})
        shader = Shader(
            "noise", "gcn", code[: len(code) - rng.randrange(3)], rng.choice(STAGES), state=state
        )
        assert verify(frontend.lift(shader).program) == []
        listed = {line.address for line in frontend.listing(shader).lines}
        assert {
            address for block in frontend.flow_graph(shader).blocks for address in block
        } <= listed


def test_an_unknown_word_becomes_a_placeholder_and_the_rest_is_lifted():
    lifted = lift(
        f"v_mov_b32 v1, 0; .long 0xffffffff; buffer_store_dword v1, off, s[0:3], 0; {END}"
    )
    assert errors(lifted) == [("unknown-instruction", 4)]
    assert {ops.PLACEHOLDER, ops.STORE_BUFFER} <= {inst.op for inst in lifted.program}


def test_an_opcode_that_is_not_modelled_is_named_at_its_address():
    lifted = lift(f"s_nop 0; ds_gws_barrier v0 gds; v_mov_b32 v1, 0; {END}")
    (error,) = (d for d in lifted.diagnostics if d.severity == "error")
    assert (error.code, error.address) == ("unsupported-instruction", 4)
    assert "ds_gws_barrier" in error.message


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("v_mov_b32 v0, 0", ("outside-code", None)),
        (f"s_branch -5; {END}", ("outside-code", None)),
        (f"s_setpc_b64 s[4:5]; {END}", ("unknown-target", 0)),
        (f"s_swappc_b64 s[0:1], s[0:1]; {END}", ("unknown-target", 0)),
    ],
)
def test_flow_that_cannot_be_followed_is_an_error(source, error):
    assert errors(lift(source)) == [error]


def test_a_scalar_load_in_a_masked_region_happens_even_if_no_lane_is_enabled():
    body = (
        "s_mov_b32 s22, 1; v_cmp_eq_u32 vcc, 9, v1; s_and_saveexec_b64 s[20:21], vcc;"
        "v_mov_b32 v11, 1; s_buffer_load_dword s22, s[8:11], 0x0;"
        "s_mov_b64 exec, s[20:21]; v_mov_b32 v10, s22"
    )
    got, _ = in_lanes(body, [[0], [0]], data=(77).to_bytes(4, "little"))
    assert [row[:2] for row in got] == [[77, 0], [77, 0]]


def test_an_indexed_move_past_the_sgprs_is_not_dropped_silently():
    assert errors(lift(f"s_movreld_b32 vcc_lo, s0; {END}")) == [("unsupported-instruction", 0)]
