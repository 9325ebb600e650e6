import pytest

from tests.ir_text import assert_becomes

TEXT = """
shader stage=fragment
%w = system_value.f32 {{name=frag_coord, component={component}}}
%undo = frcp %w
%input = {source}
%scaled = fmul %input, %w
%value = fmul %undo, %scaled
store_output %value {{attribute=0}}
return
"""
INPUT = "load_input {attribute=1}"


def test_the_multiply_and_divide_by_w_cancel():
    after = f"%input = {INPUT}\nstore_output %input {{attribute=0}}\nreturn"
    assert_becomes(TEXT.format(component=3, source=INPUT), ["perspective", "dead-code"], after)


@pytest.mark.parametrize(("component", "source"), [(2, INPUT), (3, "load_constant 2, 0")])
def test_other_products_stay(component, source):
    text = TEXT.format(component=component, source=source)
    assert_becomes(text, ["perspective"], text)


@pytest.mark.parametrize(
    ("product", "result"),
    [
        ("fmul %down, %scaled", "fneg %input"),
        ("ffma %minus, %down, 2.0", "fadd %input, 2.0"),
    ],
)
def test_a_negated_factor_keeps_its_sign(product, result):
    negations = f"%down = fneg %undo\n%minus = fneg %scaled\n%value = {product}"
    text = TEXT.format(component=3, source=INPUT).replace("%value = fmul %undo, %scaled", negations)
    after = f"%input = {INPUT}\n%value = {result}\nstore_output %value {{attribute=0}}\nreturn"
    assert_becomes(text, ["perspective", "dead-code"], after)
