from pathlib import Path

import pytest

from explorer.engine.experiment import Experiment
from explorer.engine.settings import Settings
from explorer.resources import SAMPLES

SHIFT = """shader isa=maxwell stage=compute driver=deko3d local_size=[2,1,1] shared_size=16
b0:
  %1 = system_value.u32 {name=local_id}     @0x8
  %2 = shl.u32 %1, 31                       @0x10
  %3 = shr.u32 %2, 4                        @0x18
  %4 = imul.u32 %1, 4                       @0x28
  %5 = pack64 %4, 1                         @0x28
  store_global.u32 %5, %3                   @0x28
  return
"""
STATE = '{"groups": [1, 1, 1], "memory": [{"address": 4294967296, "data": "0000000000000000"}]}'


def notes(user, column=-1):
    return {cell.text.split()[0]: cell.note for cell in user.cells(user.bench.ir, column)}


@pytest.fixture
def faulty(new_user, tmp_path):
    (tmp_path / "shift.ir").write_text(SHIFT)
    (tmp_path / "state.json").write_text(STATE)
    user = new_user()
    given = Experiment("", Settings(plugins=(Path("faulty_shift"),)), tmp_path / "state.json")
    user.open(tmp_path / "shift.ir", given=given)
    return user


def test_check_marks_each_pass_and_goes_to_the_rewrite_with_both_values(faulty):
    user = faulty
    user.do("Check Passes")
    assert [user.steps[name] for name in ("simplify", "faulty-shift", "textures")] == list("=≠=")
    assert (user.step, user.selected) == ("faulty-shift", "%3")
    assert user.document.shown.position.rewrite == 0
    assert (notes(user, 0)["%3"], notes(user)["%3"]) == ("≠ 0x8000000", f"≠ {-(1 << 27)}")
    found = dict(user.rows(user.bench.run))
    assert found["✖ First difference"] == "faulty-shift at 0x18"
    assert found["Result"] == "memory 0x100000004, lane 1"
    assert found["Before and after"] == "0x08000000 → 0xf8000000"
    user.do("Reload")
    assert user.steps["faulty-shift"] == ""


def test_a_pass_that_failed_could_not_be_told(user, tmp_path):
    plugin = tmp_path / "broken.py"
    plugin.write_text("def register(registry): registry.add_pass('broken', lambda e, c: 1 // 0)")
    user.do("Load Plugin…", plugin)
    user.do("Check Passes")
    assert user.document.verdicts["broken"][0] == "unknown" and user.steps["ssa"] == "="
    assert "▲ Could not tell: broken" in dict(user.rows(user.bench.run))


def test_lane_values_follow_the_lane_the_notation_and_the_step(user):
    user.do("Lane Values")
    assert [notes(user)[value] for value in ("%3", "%16", "%20")] == ["0.0", "0x2", "0.75"]
    user.do("Next Lane")
    assert [notes(user)[value] for value in ("%3", "%16", "%20")] == ["0.25", "0x1", "0.25"]
    user.click_line(user.bench.ir, "%3 =")
    assert "Lane 1: float 0.25" in user.inspector
    for expected in ("0.25", "1048576000", "0x3e800000"):
        user.do("Float, Integer or Hex")
        assert notes(user)["%3"] == expected
    user.do("Previous Lane")
    user.do("Run")
    user.show(user.bench.glsl)
    assert [cell.note for cell in user.cells(user.bench.glsl) if "* 0.25" in cell.text] == ["0x0"]
    user.do("Lane Values")
    assert not any(cell.note for cell in user.cells(user.bench.glsl) if "* 0.25" in cell.text)


def test_an_edited_state_makes_the_shader_read_the_other_buffer(new_user):
    user = new_user()
    user.open(SAMPLES / "ps4_two_sources.bin")
    user.do("Lane Values")
    assert dict(user.rows(user.bench.run))["Memory 0x30000"].endswith("(20)")
    user.do("Edit State…")
    user.answer(user.form.editor.toPlainText().replace('"0x0", "0x1"]', '"0x0", "0x0"]'))
    assert dict(user.rows(user.bench.run))["Memory 0x30000"].endswith("(10)")


def test_a_reduction_is_shown_and_saved(faulty, tmp_path):
    user = faulty
    user.do("Reduce…", tmp_path / "small.ir")
    user.answer()
    text = (tmp_path / "small.ir").read_text()
    assert "shr.u32" in text and "shl.u32" not in text


def test_another_shader_is_not_run_and_shows_its_descriptors(user):
    user.do("Lane Values")
    user.do("Next Lane")
    user.open(SAMPLES / "ps4_two_sources.bin")
    assert not user.is_ticked("Lane Values") and user.bench.descriptors.on_screen
    user.do("Lane Values")
    assert user.bench.run.lane.value() == 0 and user.bench.run.on_screen
