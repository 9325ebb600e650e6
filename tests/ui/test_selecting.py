from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from explorer.resources import SAMPLES

LOAD, SAMPLE = "LDG.E R8, [R2]", "TEX.B.LZ R4, R4, R8, 0x0, 2D, 0x1"


def in_graph(user):
    return user.bench.flow.graph.selected_text().strip()


def bright(user, panel):
    user.show(panel)
    return [cell.text for cell in user.cells(panel) if not cell.dim and cell.text[-1] != ":"]


def test_an_ir_line_is_selected_in_every_view(user):
    bench = user.bench
    user.click_line(bench.ir, "%16 = load_buffer")
    assert in_graph(user).startswith("%16 = load_buffer")
    assert bench.descriptors.table.current.view.source == "c[0][0x140]"
    assert user.filled(bench.guest, "selection") == [LOAD]
    (line,) = user.filled(bench.glsl, "selection")
    assert "buffer_c0_0x140[" in line
    assert any("OpLoad" in line for line in user.filled(bench.spirv, "selection"))


def test_an_output_line_leads_back_to_the_ir_and_the_guest_code(user):
    user.click_line(user.bench.glsl, "* 0.25")
    assert user.filled(user.bench.ir, "selection") == ["%3 = fmul.f32 %2, 0.25"]
    assert "FMUL R4, R4, 0.25" in user.filled(user.bench.guest, "selection")


def test_a_guest_instruction_shows_its_ir_its_bytes_and_its_fields(user):
    user.click_line(user.bench.guest, LOAD)
    assert "eed4200000070208" in user.inspector and "08 02 07 00 00 20 d4 ee" in user.inspector
    assert "7:0\nd\n0x8\nR8" in user.inspector
    assert "%16 = load_buffer.u32 %37, %36" in user.filled(user.bench.ir, "related")


def test_a_values_history_names_each_pass_and_leads_into_it(user):
    user.click_line(user.bench.ir, "%16 = load_buffer")
    history = [line.split(":")[0] for line in user.inspector.splitlines() if " by " in line]
    assert history == ["+ made by lift", "~ changed by ssa", "~ changed by storage-buffers"]
    user.follow_link("storage-buffers")
    assert user.step == "storage-buffers" and user.document.shown.position.rewrite is not None


def test_a_link_into_a_shader_that_has_just_been_replaced_does_nothing(user):
    user.click_line(user.bench.ir, "%16 = load_buffer")
    browser = user.bench.inspector.browser
    link = browser.document().find("storage-buffers").charFormat().anchorHref()
    user.document.opened.connect(lambda: browser.anchorClicked.emit(link))
    user.open(SAMPLES / "ps4_two_sources.bin", step="ssa")
    assert (user.step, user.selected, user.document.trail.behind) == ("ssa", "", [])


def test_a_removed_value_says_which_pass_removed_it(user):
    user.go("ssa")
    user.click_line(user.bench.ir, "%4 = copy")
    user.go("textures")
    assert "does not exist at textures" in user.inspector
    assert "- removed by copies" in user.inspector and "its users read %3" in user.inspector


def test_a_click_on_a_failed_row_shows_both_candidates_and_where_the_trace_stopped(user):
    user.do("Run")
    user.click_row(user.bench.descriptors, "✖ failed")
    assert "✓ source %5 = load_constant 0, 0x690" in user.inspector
    assert "✖ stopped %16" in user.inspector and "when %7 is false" in user.inspector
    assert in_graph(user).startswith("%16 = ")
    assert user.filled(user.bench.guest, "selection") == [LOAD]
    assert user.filled(user.bench.guest, "lit") == ["MOV R8, c[0x0][0x690]", SAMPLE]
    assert len(user.bench.guest.view.ruler.ticks) == 3
    user.follow_link("textures")
    assert user.step == "textures" and "Descriptor 2" in user.inspector
    assert "%30 = phi.u32 [b0: %5], [b1: %16]" in user.filled(user.bench.ir, "lit")


def test_an_instruction_leads_to_its_descriptor(user):
    user.click_line(user.bench.ir, "= sample")
    user.do("Explain Descriptor")
    assert "Descriptor 2: texture" in user.inspector


def test_diagnostics_and_facts_lead_to_their_instructions(user):
    user.do("Run")
    user.click_row(user.bench.diagnostics, "untraced-handle")
    assert user.filled(user.bench.guest, "selection") == [SAMPLE]
    user.click_row(user.bench.info, "local_id.x")
    assert user.filled(user.bench.guest, "selection") == ["S2R R0, SR_TID.X"]


def test_ps4_descriptors_are_a_tree_and_exec_regions_have_bars(new_user):
    user = new_user()
    user.open(SAMPLES / "ps4_two_sources.bin")
    assert [row[1] for row in user.rows(user.bench.descriptors)] == [
        "user_data[0:1]", "├ +0x0 or +0x10", "└ +0x20",
    ]  # fmt: skip
    user.click_row(user.bench.descriptors, "▲ ambiguous")
    assert (
        sum("s_load_dwordx4 s[4:7]" in line for line in user.filled(user.bench.guest, "lit")) == 2
    )
    user.open(SAMPLES / "ps4_exec_flow.bin", step="guest")
    depths = {row.gutter[:4]: row.depth for row in map(user.bench.guest.row, range(30))}
    assert [depths[address] for address in ("000c", "0018", "0050", "0060")] == [0, 1, 2, 3]


def test_definition_uses_back_and_forward(user):
    user.click_line(user.bench.ir, "%30 = phi", word="%16")
    user.do("Go to Definition")
    assert user.selected == "%16"
    user.do("Go to Definition")
    assert user.selected == "%37"
    user.do("Back")
    user.do("Back")
    assert user.selected == "%30"
    user.do("Forward")
    assert user.selected == "%16"
    user.do("List Uses")
    assert [row[2][:9] for row in user.rows(user.bench.results)] == ["%30 = phi"]


def test_before_ssa_a_register_leads_to_every_write_that_reaches_it(user):
    user.go("lift")
    user.click_line(user.bench.ir, "texture_handle", word="R8")
    user.do("Go to Definition")
    assert sorted(row[1] for row in user.rows(user.bench.results)) == ["0x38", "0x70"]


def test_go_to_takes_addresses_values_and_blocks_and_refuses_the_rest(user):
    for place, selected in (("0x74", "0x70"), ("%19", "%19"), ("b1", "b1")):
        user.do("Go To…")
        user.answer(place)
        assert (user.selected, user.form) == (selected, None)
    user.do("Go To…")
    user.answer("0x9000")
    assert "no instruction at 0x9000" in user.form.problem.text()


def test_search_goes_round_its_matches_in_ir_and_guest_code(user):
    user.search("0x15[04]")
    assert [row[:2] for row in user.rows(user.bench.results)] == [
        ["IR", "0x88"], ["IR", "0x90"], ["Guest", "0x88"], ["Guest", "0x90"],
    ]  # fmt: skip
    assert user.selected == "%21"
    user.do("Next Match")
    assert user.selected == "%24"
    user.do("Previous Match")
    user.do("Previous Match")
    assert user.selected == "0x90" and user.bench.guest.on_screen
    user.search("(*")
    assert "not a regular expression" in user.banner


def test_escape_leaves_the_search_box_without_going_back(user):
    user.click_row(user.bench.descriptors, "✖ failed")
    user.do("Search")
    user.do("Back")
    assert (user.bench.focused, user.selected) == (user.bench.ir, "%16")


def test_slices_dim_the_rest_and_follow_the_steps(user):
    user.click_line(user.bench.ir, "%3 = fmul")
    user.do("Backward Slice")
    assert [line[:2] for line in bright(user, user.bench.ir)] == ["%0", "%2", "%3"]
    user.go("lift")
    assert bright(user, user.bench.guest) == [
        "S2R R0, SR_TID.X", "I2F.F32.U32 R4, R0", "FMUL R4, R4, 0.25",
    ]  # fmt: skip
    user.do("Forward Slice")
    assert bright(user, user.bench.guest)[1:] == ["MOV R5, R4", SAMPLE, "STG.E [R2], R4"]
    user.do("Clear Highlights")
    assert len(bright(user, user.bench.guest)) == 16 and user.selected == ""


def test_keys_move_the_selection_and_swap_guest_and_ir(user):
    user.click_line(user.bench.ir, "%1 = shl")
    QTest.keyClick(user.bench.ir.view, Qt.Key.Key_J)
    assert user.selected == "%2"
    user.do("Swap Guest and IR")
    assert user.bench.focused is user.bench.guest
    assert user.bench.guest.row(0).gutter == "0008  f0c8000002170000"
    user.do("Machine Words")
    assert user.bench.guest.row(0).gutter == "0008"
    user.do("Graph Panel")
    user.do("Swap Guest and IR")
    assert in_graph(user) == "0018  I2F.F32.U32 R4, R0"


def test_bookmarks_and_notes_show_in_the_code_and_lead_back(user):
    user.click_line(user.bench.ir, "= sample")
    user.do("Note…")
    user.answer("black on level 3")
    assert "black on level 3" in [cell.note for cell in user.cells(user.bench.ir)]
    user.go("ssa")
    user.do("Clear Highlights")
    user.click_row(user.bench.bookmarks, "black on level 3")
    assert (user.step, user.selected) == ("textures", "%19")
    user.do("Bookmark")
    assert "has a note" in user.status
    user.do("Note…")
    user.answer("")
    user.do("Bookmark")
    assert user.rows(user.bench.bookmarks) == []
