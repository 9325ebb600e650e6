from threading import Event

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from explorer.engine.translation import Translation
from explorer.ui.views.rewrites import DECLINED


def computed(user):
    return [step.name for step in user.document.shown.translation.steps]


def marked(user, column=-1):
    return [f"{c.mark} {c.text}" for c in user.cells(user.bench.ir, column) if c.mark != " "]


def test_steps_drive_the_engine_one_pass_at_a_time_and_skip_the_idle_ones(user):
    user.do("Restart")
    assert (user.step, computed(user)) == ("guest", ["lift"])
    assert "0070  LDG.E R8, [R2]" in user.graph_lines
    user.do("Step")
    assert (user.step, computed(user)) == ("lift", ["lift"])
    assert user.steps["ssa"] == "○"
    user.do("Step")
    assert (user.step, computed(user)) == ("ssa", ["lift", "unreachable-blocks", "ssa"])
    assert "+ %30 = phi.u32 [b0: %5], [b1: %16]" in marked(user)
    assert "%30 = phi.u32 [b0: %5], [b1: %16]" in user.graph_lines
    user.do("Skip Unchanged Passes")
    user.do("Step Back")
    assert user.step == "unreachable-blocks"
    user.do("Run")
    assert user.step == "structure"
    user.do("Run")
    assert "last step" in user.status
    user.do("First Step")
    assert (user.step, user.status) == ("guest", "")


def test_presses_of_step_add_up_while_a_pass_is_running(user, monkeypatch):
    user.do("Restart")
    user.do("Step")
    gate, advance = Event(), Translation.advance
    monkeypatch.setattr(Translation, "advance", lambda self: gate.wait() and advance(self))
    for _ in range(3):
        user.do("Step", wait=False)
    gate.set()
    user.settle()
    assert user.step == "simplify"


def test_the_slider_and_the_pass_list_choose_a_step(user):
    user.window.tools.slider.setValue(2)
    user.settle()
    assert user.step == "ssa"
    user.go("copies")
    assert marked(user, 0)[0] == "- %4 = copy.u32 %3"
    assert user.window.tools.slider.value() == 3
    QTest.keyClick(user.bench.passes.table, Qt.Key.Key_Up)
    assert user.step == "ssa"


def test_unchanged_passes_are_dimmed_or_hidden(user):
    rows = user.rows(user.bench.passes)
    assert [row[1:5] for row in rows[:3]] == [
        ["guest", "16", "", ""], ["lift", "30", "", ""], ["unreachable-blocks", "", "", ""],
    ]  # fmt: skip
    assert [user.colour_of(user.bench.passes, row, 1) for row in (1, 2)] == ["", "muted"]
    user.do("Hide Unchanged Passes")
    assert list(user.steps)[:3] == ["guest", "lift", "ssa"]


def test_rewrites_are_stepped_both_ways_and_across_passes(user):
    user.go("simplify")
    user.do("Next Rewrite")
    assert (marked(user, 0), marked(user)) == (["~ %7 = ieq.u32 0, %6"], ["~ %7 = ieq.u32 %6, 0"])
    assert user.selected == "%7" and "%15 = pack64 %10, %14" in user.graph_lines
    user.do("Next Rewrite")
    assert user.selected == "%15" and "%15 = pack64 %10, %14" not in user.graph_lines
    user.do("Previous Rewrite")
    user.do("Previous Rewrite")
    assert (user.step, user.selected) == ("copies", "%4")
    user.go("simplify")
    user.click_row(user.bench.rewrites, "0x98")
    assert "rewrite 3 of 3" in user.window.tools.place.text()


def test_a_breakpoint_stops_at_each_change_of_a_value_both_ways(user):
    user.click_line(user.bench.ir, "= load_buffer")
    user.do("Breakpoint on Value")
    user.do("Run Back")
    assert (user.step, user.status) == ("storage-buffers", "Stopped: storage-buffers changed %16")
    user.do("Run Back")
    assert user.step == "ssa"
    user.do("Run")
    assert user.step == "storage-buffers"
    user.do("Clear Breakpoints")
    user.do("Run Back")
    assert user.step == "guest"


def test_a_run_stops_where_a_diagnostic_appears(user):
    user.do("Restart")
    user.do("Break on Diagnostics")
    user.do("Run")
    assert (user.step, user.document.selection.address) == ("textures", 0x78)
    assert computed(user)[-1] == "textures"


def test_the_descriptor_table_is_that_of_the_step(user):
    user.go("storage-buffers")
    assert [row[2] for row in user.rows(user.bench.descriptors)] == ["storage buffer"] * 2
    user.go("ssa")
    assert user.rows(user.bench.descriptors) == []
    assert "storage-buffers" in user.bench.descriptors.table.message


def test_what_a_pass_declined_leads_to_the_instruction(user):
    user.bench.rewrites.open_list(DECLINED)
    user.click_row(user.bench.rewrites, "storage buffer")
    assert user.selected == "%19"


def test_the_selected_line_keeps_its_place_on_screen(user):
    def place():
        return user.bench.ir.view.cursor_row - user.bench.ir.view.top

    user.do("Fold Unchanged Lines")
    user.click_line(user.bench.ir, "%19 = sample")
    before = place()
    user.go("simplify")
    assert (user.selected, place()) == ("%19", before)


def test_folds_side_by_side_and_moving_from_change_to_change(user):
    ir = user.bench.ir
    user.go("copies")
    assert any("unchanged lines" in line for line in user.lines(ir))
    user.do("Next Change")
    assert user.selected == "%4"
    user.do("Next Change")
    assert user.selected == "%19"
    user.do("Previous Change")
    assert user.selected == "%4"
    user.do("Fold Unchanged Lines")
    assert len(user.lines(ir)) == 31 + 3
    assert ir.view.columns.titles == ("Before copies", "After copies")
    user.do("Side by Side")
    assert ir.view.columns.titles == ("After copies",)
    assert marked(user)[0] == "- %4 = copy.u32 %3"
