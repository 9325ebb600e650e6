import re

import pytest

from explorer.engine.settings import Settings
from explorer.frontends.maxwell import frontend
from explorer.guest.state import State
from explorer.guest.state_file import read_state
from explorer.ir import opcodes as ops
from explorer.ir.verify import verify
from tests.corpus import cases


@pytest.fixture(scope="module", params=cases("maxwell"), ids=str)
def opened(request):
    case = request.param
    return case, Settings(state=read_state(case.state_path)).open(str(case.binary))


def outputs(program):
    stores = (inst for inst in program if inst.op is ops.STORE_OUTPUT)
    return {(inst.attrs["attribute"], inst.attrs["component"], *inst.args) for inst in stores}


def test_listing_is_that_of_nvdisasm_up_to_the_closing_branch(opened):
    case, translation = opened
    theirs = [
        (int(at, 16), text) for at, text in re.findall(r"/\*(\w+)\*/ +(.*?) *;", case.listing)
    ]
    ours = [(line.address, line.text) for line in translation.listing.lines]
    assert ours == theirs[: len(ours)]
    assert re.fullmatch(r"BRA \w+( NOP)*", " ".join(text for _, text in theirs[len(ours) :]))


def test_lifts_to_valid_ir_and_guesses_only_what_no_file_holds(opened):
    step = opened[1].step("lift")
    assert verify(step.program) == []
    assert {each.code for each in step.diagnostics} <= {"guessed-topology"}


def test_stage_and_colour_outputs_are_guessed_from_bare_code(opened):
    translation = opened[1]
    known = translation.step("lift").program
    bare = translation.shader._replace(stage=None, header=b"", state=State())
    guessed, diagnostics = frontend.lift(bare)
    assert guessed.header.stage == known.header.stage
    assert "guessed-stage" in {each.code for each in diagnostics}
    if known.header.stage == "fragment":
        assert outputs(guessed) == outputs(known)


@pytest.mark.parametrize(
    "one", [each for each in cases("maxwell") if each.name.startswith(("geom", "tese"))], ids=str
)
def test_guessed_primitives_are_those_of_the_source(one):
    source = next(one.binary.parent.glob("source.*")).read_text()
    declared = re.search(r"layout *\((points|triangles|quads)", source)[1]
    shader = Settings().open(str(one.binary)).shader
    header = frontend.lift(shader._replace(state=State())).program.header
    assert declared == (header.input_topology if header.stage == "geometry" else header.tess_domain)
