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
