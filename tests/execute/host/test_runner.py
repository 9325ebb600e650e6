import struct

import pytest

from explorer.backends.host import arithmetic
from explorer.engine.check.passes import check
from explorer.engine.running import DRIVER_LANGUAGES
from explorer.engine.settings import Settings
from explorer.execute.host.runner import run_on_driver
from explorer.guest.state import Region, State
from explorer.guest.state_file import read_state
from explorer.ir import opcodes as ops
from explorer.ir.program import Program
from explorer.ir.text.parser import parse
from tests.corpus import case
from tests.execute.running import bits, column, float_rows
from tests.ir_text import translation_of

both = pytest.mark.parametrize("language", DRIVER_LANGUAGES)
QUAD = {"0": float_rows([[1.0], [2.0], [4.0], [16.0]])}


def translated(name):
    one = case(name)
    return Settings(read_state(one.state_path)).open(str(one.binary))


def pixels(body, language, **state):
    text = f"shader stage=fragment; b0:; %v = load_input {{attribute=0}}; {body}"
    text += "; store_output %r {attribute=0}; return"
    state = State(pixels=(2, 2), inputs=QUAD, **state)
    return run_on_driver(parse(text.replace(";", "\n")).program, state, language)


@both
@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("%r = ddx %v", [1, 1, 12, 12]),
        ("%r = ddy %v {coarse}", [3, 3, 3, 3]),
        ('%r = quad_shuffle %v {lanes="3210"}', [16, 4, 2, 1]),
        ("%c = fgt %v, 9.0; %a = quad_any %c; %r = select %a, %v, 0.0", [1, 2, 4, 16]),
        ("%c = flt %v, 1.5; discard %c; %r = ddx %v", [None, 1, 12, 12]),
        ("%r = load_input offset_x=0.25 {attribute=0}", [1.25, 2.25, 4.25, 16.25]),
    ],
)
def test_a_quad_sees_inputs_that_lie_on_no_plane(language, body, wanted):
    assert column(pixels(body, language)) == pytest.approx(wanted)


@both
def test_a_discarded_pixel_has_no_later_effect(language):
    body = """%c = fgt %v, 3.0; discard %c; %r = ddx %v; %at = pack64 0x1000, 0
        %old = atomic_global.f32 %at, %v {operation=add}; %next = pack64 0x1004, 0
        %n = atomic_global %next, 1 {operation=add}"""
    results = pixels(body, language, memory=(Region(0x1000, bytes(8)),))
    assert struct.unpack("<fI", results.memory[0].data) == (3.0, 2)


SLOPE = "%d = ddx %v; store_output %d {attribute=1}"
ENDLESS_FOR_THE_LAST_PIXEL = {
    "discard inside": "jump spin; spin:; discard %last; branch %last, spin, out",
    "discard before": "discard %last; jump spin; spin:; branch %last, spin, out",
    "no exit": "branch %last, spin, out; spin:; discard true; jump spin",
    "nested": """jump outer; outer:; jump spin; spin:; %i = phi [outer: 0], [spin: %j]
        discard %last; %j = iadd %i, 1; %on = ilt %j, 3; branch %on, spin, latch
        latch:; branch %last, outer, out""",
}


@both
@pytest.mark.parametrize("slope", ["before", "after"])
@pytest.mark.parametrize("loop", ENDLESS_FOR_THE_LAST_PIXEL)
def test_a_discarded_pixel_does_not_loop_for_ever(language, loop, slope):
    """llvmpipe gives up on all loops after 65,535 rounds, so there a hang spoils the count."""
    before, after = (SLOPE, "") if slope == "before" else ("", SLOPE)
    body = f"""{before}; %last = fgt %v, 9.0; {ENDLESS_FOR_THE_LAST_PIXEL[loop]}
        out:; jump count; count:; %n = phi [out: 0.0], [count: %r]; %r = fadd %n, 1.0
        %more = flt %r, %v; branch %more, count, end; end:; {after}"""
    assert column(pixels(body, language)) == [1, 2, 4, None]


@both
def test_a_discarded_pixel_finishes_a_loop_that_its_quad_needs(language):
    body = """%last = fgt %v, 9.0; discard %last; jump count
        count:; %n = phi [b0: 0.0], [count: %sum]; %sum = fadd %n, 1.0; %more = flt %sum, %v
        branch %more, count, end; end:; %r = ddx %sum"""
    assert column(pixels(body, language)) == [1, 1, 12, None]


@both
def test_buffers_are_bound_by_the_table_alone(language):
    translation = translated("bit_hash_fields")
    program, state = translation.step().program, translation.shader.state
    rows = [row._replace(source=None) if row.written else row for row in program.descriptors]
    blind = Program(
        program.header, program.blocks, program.next_value, program.next_block, tuple(rows)
    )
    assert run_on_driver(program, state, language).memory != state.memory
    assert run_on_driver(blind, state, language).memory == state.memory


@both
def test_a_long_integer_is_clamped(language):
    text = """shader driver=cuda; b0:; %at = pack64 0x1000, 0; %word = load_global %at
        %long = pack64 0, %word; %low = imax.s64 %long, 5; %both = imin.s64 %low, 9
        %r = low32 %both; store_global %at, %r; return"""
    state = State(groups=(1, 1, 1), memory=(Region(0x1000, struct.pack("<I", 1)),))
    results = run_on_driver(parse(text.replace(";", "\n")).program, state, language)
    assert results.memory[0].data == struct.pack("<I", 9)


def test_a_stage_that_cannot_run_alone_is_refused(command):
    one = case("geom_billboard")
    status, _, err = command("run", one.binary, "--state", one.state_path, "--on", "glsl")
    assert (status, "a driver runs only compute, vertex, fragment shaders" in err) == (2, True)


@pytest.mark.parametrize("name", ["mesh_transform", "foliage_alpha_test", "image_format_split"])
def test_a_check_ends_with_the_emitted_code(name):
    steps = check(translated(name)).passes[-2:]
    assert [each[:2] for each in steps] == [("glsl", "same"), ("spirv", "same")]


def test_a_check_finds_a_fault_in_a_back_end(monkeypatch):
    monkeypatch.setitem(arithmetic._EITHER_SIGN, ops.XOR, "or")
    difference = check(translated("bit_hash_fields")).first_difference
    assert difference.step == "glsl"
    assert difference.address is not None


def test_a_check_does_not_blame_a_driver_for_the_sine_of_a_huge_angle():
    text = """shader driver=cuda; b0:; %at = pack64 0x1000, 0; %angle = load_global %at
        %r = fsin %angle; store_global %at, %r; return"""
    state = State(groups=(1, 1, 1), memory=(Region(0x1000, struct.pack("<f", 1e15)),))
    steps = check(translation_of(text.replace(";", "\n"), state=state)).passes[-2:]
    assert [each.verdict for each in steps] == ["unknown"] * 2
    assert "free to compute otherwise" in steps[0].reason


@pytest.mark.parametrize(
    ("settings", "body", "verdict"),
    [
        ("stage=fragment", "%r = system_value {name=primitive_id}", "unknown"),
        ("stage=fragment", "%r = system_value {name=lane_id}", "unknown"),
        ("stage=fragment", "%r = load_input {attribute=position}", "unknown"),
        ("stage=vertex", "%r = system_value {name=primitive_id}", "unknown"),
        ("stage=fragment", "%r = copy 1; store_output 2.5 {attribute=depth}", "same"),
        ("stage=fragment", "%r = copy 1; store_output 0x0 {attribute=sample_mask}", "same"),
        (
            "stage=fragment early_tests=true",
            "%r = copy 1; store_output 0.25 {attribute=depth}", "same",
        ),
    ],
)  # fmt: skip
def test_a_check_does_not_blame_the_code_for_the_stages_around_it(settings, body, verdict):
    text = f"shader {settings}; b0:; {body}; store_output %r {{attribute=0}}; return"
    steps = check(translation_of(text.replace(";", "\n")), tries=1).passes[-2:]
    assert [each[:2] for each in steps] == [("glsl", verdict), ("spirv", verdict)]


def test_a_check_finds_a_wrong_depth(monkeypatch):
    monkeypatch.setitem(arithmetic._SAME, ops.FMIN, "max")
    text = """shader stage=fragment; b0:; %v = load_input {attribute=0}; %z = fmin %v, 0.5
        store_output %z {attribute=depth}; return"""
    state = State(pixels=(2, 2), inputs=QUAD)
    symptom = check(translation_of(text.replace(";", "\n"), state=state)).first_difference.symptom
    assert (symptom.location, symptom.before, symptom.after) == ("output depth", bits(0.5), bits(1))


def updated(body, language, data, isa="maxwell"):
    """The data after one thread has run. `%at` points to it, and `%wide` is its first 8 bytes."""
    text = f"""shader isa={isa}; b0:; %at = pack64 0x1000, 1; %next = pack64 0x1004, 1
        %low = load_global %at; %high = load_global %next; %wide = pack64 %low, %high
        {body}; return"""
    state = State(groups=(1, 1, 1), memory=(Region(0x1_0000_1000, data),))
    return run_on_driver(parse(text.replace(";", "\n")).program, state, language).memory[0].data


@both
@pytest.mark.parametrize(
    ("pointer", "offset"),
    [(0x10_0001_0000_1000, 8), (0x1_0000_0000, 0x1008), (0xFFFF_F000, 0x2008)],
    ids=["a stride above the address", "from below the region", "with a carry"],
)
def test_a_pointer_is_followed_after_its_offset_is_added(language, pointer, offset):
    body = f"%r = load_pointer %wide, {offset}; store_global %at, %r"
    assert updated(body, language, struct.pack("<QI", pointer, 77), "gcn")[0] == 77


@both
@pytest.mark.parametrize(
    "double", [1 + 2**-11 + 2**-40, -(1 + 3 * 2**-11 - 2**-40), 65520 - 2**-20]
)
def test_a_double_is_rounded_to_a_half_once(language, double):
    body = "%half = fconvert.f16.f64 %wide; %r = pack_halves %half, 0; store_global %at, %r"
    assert updated(body, language, struct.pack("<d", double))[:2] == struct.pack("<e", double)


@both
def test_an_exchange_of_doubles_compares_their_bits(language):
    body = "%old = atomic_global.f64 %at, 5.0, compare=0.0 {operation=compare_exchange}"
    for before, after in ((-0.0, -0.0), (0.0, 5.0)):
        assert updated(body, language, struct.pack("<d", before)) == struct.pack("<d", after)
