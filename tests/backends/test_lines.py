"""Lines of output lead to IR and guest instructions, and back."""

import pytest

from explorer.backends.emit import emit
from explorer.engine.output import output_of
from explorer.engine.selection import Selection
from explorer.engine.settings import Settings
from explorer.guest.state_file import read_state
from explorer.ir import opcodes as ops
from tests.backends.validators import tool
from tests.corpus import case


def program_of(one):
    return Settings(read_state(one.state_path)).open(str(one.binary)).step().program


@pytest.mark.parametrize(
    ("form", "word"), [("structured", "sample"), ("glsl", "texture("), ("spirv", "OpImageSample")]
)
def test_a_sample_leads_to_the_guests_texture_instruction_and_back(form, word):
    one = case("pbr_point_lights")
    listed = [line for line in one.listing.splitlines() if " TEX" in line]
    program = program_of(one)
    output = output_of(program, form)
    rows = [n for n, line in enumerate(output.lines) if word in line.text]
    assert len(rows) == len(listed) == 2
    for row, line in zip(rows, listed, strict=True):
        selection = output.lines[row].selection
        assert f"/*{selection.addresses[0]:04x}*/" in line
        assert row in output.lines_of(selection)


@pytest.mark.parametrize("form", ["structured", "glsl", "spirv"])
def test_every_instruction_with_code_has_a_line(form):
    program = program_of(case("nested_loop_exits"))
    output = output_of(program, form)
    for inst in program:
        if inst.args and inst.op.base not in (ops.COPY, ops.BUFFER_DESCRIPTOR):
            rows = output.lines_of(Selection(inst.id, ()))
            assert rows, inst


@pytest.mark.parametrize("one", [case("nv_half2", "maxwell.cubin"), case("shadow_pcf")], ids=str)
def test_the_spirv_listing_assembles_to_the_module(one):
    emitted = emit(program_of(one), "spirv")
    text = "\n".join(line.text for line in emitted.lines())
    again = tool("spirv-as", "--target-env", "vulkan1.3", "-o", "-", "-", input=text.encode())

    def canonical(module):
        compact = tool("spirv-opt", "--compact-ids", "-o", "-", "-", input=module)
        return compact[20:]

    assert canonical(again) == canonical(emitted.content)
