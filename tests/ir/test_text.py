from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.ir.descriptors import CbufSource, CbufWord, WordsSource
from explorer.ir.diagnostics import InputError
from explorer.ir.text.parser import parse
from explorer.ir.text.printer import format_constant, format_inst, format_program
from explorer.ir.types import F16, F32, F64, S32, S64, U32, U64
from tests.ir_text import canonical

EVERYTHING = """\
shader version=1 isa=gcn stage=fragment driver=ps4 local_size=[8,4,1] whole_wave after="dead-code"
descriptor texture cbuf=2 offset=32 secondary_cbuf=3 secondary_offset=4 secondary_shift=20 dim=2d #3
descriptor sampler label="user_data[0:3]" words=[["user_data",0],7] note="a \\"b\\"; c"
info attribute_loads detail="0.x" #1

b0:  @0x8
  %1 = load_input {attribute=0}                                    @0x8 @0x10
  %2 = image_descriptor 0 {row=0}
  %3 = sample %2, x=%1, y=-0.0, lod=inf {dim=2d}
  %4 = fadd.f32 R1, 1e-07 {round=zero, ftz} -> R0
  switch R0, b7, [1: b2], [0x10: b7]                               #5

b2:
  jump b7                                                          #6

b7:
  %8 = phi.u32 [b0: undef], [b2: 3]
  placeholder {text="FOO R0; // x"}                                #9
  placeholder {text=RTT}                                           #10
  return                                                           #11
"""


def test_text_prints_back_as_it_was_read():
    program, after = parse(EVERYTHING)
    assert format_program(program, after) == EVERYTHING


def test_descriptors_are_read_with_their_sources():
    texture, sampler = parse(EVERYTHING).program.descriptors
    assert texture.source == CbufSource(CbufWord(2, 32), 0, CbufWord(3, 4, shift=20))
    assert sampler.source == WordsSource("user_data[0:3]", (("user_data", 0), 7))
    assert sampler.note == 'a "b"; c'


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  ; remark\n\n"),
        lambda text: text.replace("  ", "\t"),
        str.upper,
    ],
)
def test_text_as_people_type_it_means_the_same(retype):
    text = (
        "top:\n%a = fadd r0, 1.5 {round=up} -> r1\n%b = ieq %a, 0x1f\nbranch %b, x, x\nx:\nreturn"
    )
    assert canonical(parse(retype(text)).program) == canonical(parse(text).program)


def test_decimal_gives_the_number_and_hexadecimal_the_bits():
    inst = parse("%a = fadd 1, 0x40000000\nreturn").program.entry.insts[0]
    assert format_inst(inst) == "%0 = fadd.f32 1.0, 2.0"


@given(st.sampled_from([F16, F32, F64, U32, S32, U64, S64]), st.integers(0, 2**64 - 1))
def test_constants_keep_every_bit(type, bits):
    text = f"%a = copy.{type!r} {format_constant(bits & type.mask, type)}\nreturn"
    assert parse(text).program.entry.insts[0].args[0].bits == bits & type.mask


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "x.ir: there are no instructions"),
        ("frobnicate 1", "x.ir:1: unknown opcode 'frobnicate'"),
        ("\n%a = fsin.f64 1", "x.ir:2: no fsin.f64; there are fsin.f32"),
        ("%a = iadd 1", "x.ir:1: iadd.u32 takes 2 operands, not 1"),
        ("%a = iadd 1, 2, 3", "x.ir:1: iadd.u32 has no operand 2"),
        ("%a = iadd 1, %b\nreturn", "x.ir:1: %b is not defined"),
        ("%a = not 1\n%a = not 2", "x.ir:2: %a is defined twice"),
        ("%a = not 0x100000000", "does not fit u32"),
        ("%a = fneg 1e99", "does not fit f32"),
        ("%a = barrier", "barrier has no value"),
        ("jump nowhere", "x.ir:1: nowhere is not defined"),
        ("%a = not 1", "does not end in a terminator"),
        ("shader stage=pixel", "stage is 'pixel', not one of vertex"),
        ("shader version=2", "needs a newer Shader Explorer"),
        ("shader local_size=[1,2]", "three positive numbers"),
        ("descriptor texture cbuf=1", "needs both cbuf and offset"),
        ("%a = fneg 1 {ftz}", "has no attribute called ftz"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(InputError) as error:
        parse(text, "x.ir")
    assert message in str(error.value)


def test_the_manuals_example_prints_back_as_it_stands():
    page = (Path(__file__).parents[2] / "docs" / "ir.md").read_text("utf-8")
    example = dedent(page[page.index("    shader ") : page.index("## Text form")])
    assert format_program(*parse(example)).split() == example.split()
