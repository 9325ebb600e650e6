from explorer.engine.experiment import Experiment, IrEdit, Slot, edited_program, slots_of
from explorer.guest.profiles import Host
from explorer.ir.text.printer import format_program
from explorer.resources import SAMPLES
from tests.loaders.builders import GCN, write

PLAIN = Experiment(str(SAMPLES / "bindless_material.dksh"))


def test_a_pass_that_is_off_does_not_run_and_a_repeated_one_is_numbered():
    slots = Slot("ssa"), Slot("copies", on=False), Slot("dead-code"), Slot("dead-code")
    assert PLAIN.changed(slots=slots).translate().names == [
        "lift", "ssa", "dead-code", "dead-code-2",
    ]  # fmt: skip


def test_a_changed_pipeline_follows_the_host():
    usual = PLAIN.translate()
    narrow = PLAIN.changed(host=Host(float64=False))
    assert len(narrow.translate().names) > len(usual.names)
    first, *rest = slots_of(PLAIN, usual)
    slots = first._replace(on=False), *rest
    rebased = narrow.changed(slots=slots).rebased(usual)
    assert [slot.name for slot in rebased.slots] == narrow.translate().names[1:]
    assert rebased.changed(host=Host()).rebased(rebased.translate()).slots == slots


def test_an_edit_keeps_the_identity_and_origin_of_what_it_leaves_alone():
    program = PLAIN.translate().step("textures").program
    text = format_program(program).replace(
        "%18 = texture_handle %30", "%mine = copy.u32 %5\n%18 = texture_handle %mine"
    )
    edited = edited_program(program, text)
    fresh = [inst.id for inst in edited if inst is not program.definitions.get(inst.id)]
    assert fresh[0] >= program.next_value and fresh[1:] == [18]
    assert edited.descriptors == program.descriptors


def test_an_edit_drops_those_that_rest_on_the_text_that_it_replaces():
    names = ["lift", "edit", "ssa", "edit-2", "copies"]
    edited = PLAIN.changed(edits=(IrEdit("lift", "one"), IrEdit("ssa", "two")))
    assert [each.text for each in edited.with_edit(IrEdit("ssa", "new"), names).edits] == [
        "one", "new",
    ]  # fmt: skip
    assert edited.with_edit(IrEdit("lift", "new"), names).edits == (IrEdit("lift", "new"),)


def test_the_inputs_include_what_was_read_beside_the_shader(tmp_path):
    files = [write(tmp_path, name, GCN) for name in ("a.bin", "a.fetch.bin")]
    files.append(write(tmp_path, "state.json", '{"stage": "fragment"}'))
    experiment = Experiment(str(files[0]), state_file=files[2]).current()
    assert set(experiment.inputs(experiment.translate())) == set(files)
