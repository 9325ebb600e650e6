"""How the GLSL reads."""

import re

import pytest

from tests.backends.validators import assert_valid, glsl_of, main_of
from tests.ir_text import translation_of

INPUTS = "".join(f"%{n} = load_input {{attribute=0, component={c}}};" for c, n in enumerate("xyzw"))


def program_of(body, stage="vertex"):
    """`%r` is the result; a semicolon ends a line."""
    text = f"shader stage={stage}; b0:; {INPUTS} {body}; store_output %r {{attribute=1}}; return"
    passes = "dead-code", "infer-types", "leave-ssa", "tidy-flow", "structure"
    return translation_of(text.replace(";", "\n"), *passes).step().program


def statements(body):
    text = " ".join(main_of(program_of(body))).replace("in_attribute0.", "")
    return re.sub(r"\b(var|[fub])\d+", r"\1", text.replace("out_attribute1.x", "out"))


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("%n = fneg %x; %r = fadd %n, %y", "out = y - x;"),
        ("%r = fadd %x, -0.5", "out = x - 0.5;"),
        ("%s = fadd %x, %y; %r = fmul %s, %z", "precise float f = (x + y) * z; out = f;"),
        ("%s = fmin %x, %y; %r = fmax %s, %s", "float f = min(x, y); out = max(f, f);"),
        ("%c = flt 0.0, %x; %r = select %c, %y, 1.0", "out = x > 0.0 ? y : 1.0;"),
        ("%r = iadd %x, 0xffffffff", "out = uintBitsToFloat(floatBitsToUint(x) - 1u);"),
        ("%r = bit_extract %x, 0, 16", "out = uintBitsToFloat(floatBitsToUint(x) & 0xffffu);"),
        ("%r = bit_extract.s32 %x, 24, 8", "out = intBitsToFloat(floatBitsToInt(x) >> 24u);"),
    ],
)
def test_expressions_are_folded_and_spelt_plainly(body, text):
    assert statements(body) == text


def test_a_loop_has_its_test_on_top_and_its_variables_where_they_start():
    assert (
        statements("""
        jump head
        head:; %i = phi [b0: 0], [body: %next]; %r = phi [b0: %x], [body: %twice]
        %more = ilt %i, 4; branch %more, body, end
        body:; %twice = fmul %r, %y; %next = iadd %i, 1; jump head
        end:
    """)
        == "precise float var = x; uint var = 0u; while (var < 4u) { var *= y; var++; } out = var;"
    )


def test_a_chain_of_tests_is_an_else_if():
    assert statements("""
        %a = flt %x, 1.0; branch %a, one, other
        one:; jump end
        other:; %b = flt %x, 2.0; branch %b, two, three
        two:; jump end
        three:; jump end
        end:; %r = phi [one: 5.0], [two: 6.0], [three: 7.0]
    """).startswith("float var = 0.0; if (x < 1.0) { var = 5.0; } else if (x < 2.0) {")


def test_a_value_is_read_before_its_variable_changes():
    assert "float f = -var; var = y;" in statements("""
        %v = copy.f32 %x -> VAR1; %old = fneg VAR1; %n = copy.f32 %y -> VAR1; %r = fmin %old, VAR1
    """)


def test_text_from_a_file_does_not_reach_the_code(tmp_path):
    program = program_of('placeholder {text="*/ void evil() {}"}; %r = copy %x -> MAIN')
    assert "evil" not in glsl_of(program)
    assert_valid([program], tmp_path)
