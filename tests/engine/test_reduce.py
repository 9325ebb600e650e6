"""A reduced shader is a few lines, opens by itself, and still has the same fault."""

import pytest

from explorer.engine.check.passes import check
from explorer.engine.reduce import reduce
from explorer.engine.registry import Registry
from explorer.engine.settings import Settings
from explorer.engine.translation import Translation
from explorer.guest.state import Region, State
from explorer.ir import opcodes as ops
from explorer.ir.diagnostics import InputError
from explorer.ir.operands import Const
from explorer.ir.text.parser import parse
from tests.corpus import case
from tests.engine.check.plugins import with_pass
from tests.ir_text import translation_of

FAULTY_SHIFT = ("--plugin", "faulty_shift")


def opcodes(text):
    return [inst.op.family for inst in parse(text).program]


@pytest.mark.parametrize(
    "shader",
    [
        (case("image_format_split").binary,),
        (case("bit_hash_fields", "gcn.bin").binary, "--stage", "compute"),
        (case("bit_hash_fields").binary, "--state", case("bit_hash_fields").state_path),
    ],
    ids=["maxwell", "gcn", "with a state"],
)
def test_a_difference_is_kept(command, tmp_path, shader):
    small = tmp_path / "small.ir"
    outcome = command("reduce", *shader, *FAULTY_SHIFT, "-o", small, "--json")
    assert (outcome.status, outcome.json["step"]) == (0, "faulty-shift")
    kept = opcodes(small.read_text())
    assert kept.count("shr") == 1
    assert len(kept) <= 6
    state = ["--state", outcome.json["state"]] if outcome.json["state"] else []
    again = command("check", small, *state, *FAULTY_SHIFT, "--no-drivers", "--json")
    first = command("check", *shader, *FAULTY_SHIFT, "--no-drivers", "--json")
    found, original = again.json["first_difference"], first.json["first_difference"]
    assert (found["pass"], found["address"]) == ("faulty-shift", original["address"])
    assert command("check", small, *state, "--no-drivers").status == 0


def test_a_difference_in_control_flow_is_kept():
    def run(editor, context):
        for end in editor.walk(ops.BRANCH):
            editor.retarget(end, "either way will do", end.op, end.args, end.targets[::-1])

    registry = Registry()
    registry.add_pass("mine", run)
    shader = Settings().open(str(case("particle_integrate").binary)).shader
    reduction = reduce(Translation(shader, registry=registry), tries=1)
    kept = opcodes(reduction.text)
    assert (kept.count("branch"), kept.count("store_global")) == (1, 1)
    assert len(kept) <= 6
    assert check(with_pass(reduction.text, run, reduction.state), drivers=False).first_difference


UNTRACED = """
shader stage=vertex after=dead-code
entry:
  %in = load_input {attribute="0"}
  %scale = load_constant 3, 0
  %x = fmul %in, %scale
  %low = load_constant 0, 0x110
  %high = load_constant 0, 0x114
  %address = pack64 %low, %high
  %positive = fgt %x, 0.0
  branch %positive, bindless, end
bindless:
  %word = load_global %address               @0x38
  %image = texture_handle %word              @0x40
  %texel = sample %image, x=%x, y=%in {dim=2d} @0x40
  %red = extract %texel {component=0}
  jump end
end:
  %out = phi [entry: %x], [bindless: %red]
  store_output %out {attribute=position}
  return
"""


def test_a_diagnostic_is_kept_at_its_address():
    reduction = reduce(translation_of(UNTRACED))
    assert (reduction.step, reduction.kept) == ("textures", "reports untraced-handle")
    assert reduction.size_after <= 4
    reported = translation_of(reduction.text, "textures").step().diagnostics
    assert [each[1:3] for each in reported] == [("untraced-handle", 0x40)]


def test_a_warning_can_be_asked_for():
    text = UNTRACED.replace("pack64 %low,", "pack64 %in,")
    reduction = reduce(translation_of(text), code="untraced-address")
    assert opcodes(reduction.text) == ["load_global", "return"]


def test_a_crash_is_kept_and_not_swapped_for_another():
    def run(editor, context):
        if not list(editor.walk(ops.STORE_OUTPUT)):
            raise KeyError("no output")
        for inst in editor.walk(ops.FGT):
            raise ValueError(inst)

    reduction = reduce(with_pass(UNTRACED, run))
    assert sorted(opcodes(reduction.text)) == ["fgt", "return", "store_output"]


def test_a_wrong_value_is_not_swapped_for_an_endless_loop():
    text = """
    entry:
      jump head
    head:
      %n = phi [entry: 0], [head: %next]
      %next = iadd %n, 2
      %again = ilt %next, 9
      branch %again, head, end
    end:
      store_global 0x100, %next
      return
    """

    def run(editor, context):
        for inst in editor.walk(ops.IADD):
            editor.update(inst.with_args((inst.args[0], Const(4))), "strides double")

    state = State(memory=(Region(0x100, bytes(4)),))
    reduction = reduce(with_pass(text, run, state))
    assert opcodes(reduction.text) == ["iadd", "store_global", "return"]
    report = check(with_pass(reduction.text, run, reduction.state), drivers=False)
    assert report.first_difference.symptom.kind == "wrong"


def test_a_sound_shader_has_nothing_to_reduce(command, tmp_path):
    outcome = command("reduce", case("mesh_transform").binary, "-o", tmp_path / "small.ir")
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert "nothing to reduce" in outcome.err
    with pytest.raises(InputError, match="there is no diagnostic nonsense"):
        reduce(Settings().open(str(case("mesh_transform").binary)), code="nonsense")
