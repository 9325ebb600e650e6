import pytest

import explorer
from explorer.engine.diff import block_pairs, rows
from explorer.engine.registry import Registry
from explorer.engine.settings import Settings
from explorer.ir.diagnostics import InputError
from explorer.ir.text.printer import format_inst
from tests.corpus import case
from tests.ir_text import run_passes, translation_of

TEXT = "%a = load_shared 0 @0x8\n%b = iadd %a, 0 @0x10\nstore_shared 0, %b @0x18\nreturn"


def with_pass(run, **options):
    registry = Registry()
    registry.add_pass("mine", run, **options)
    return translation_of(TEXT, registry=registry)


def test_a_pass_runs_only_when_its_step_is_asked_for():
    translation = Settings().open(str(case("mesh_transform").binary))
    assert [step.name for step in translation.steps] == ["lift"]
    assert translation.advance().name == translation.names[1]
    assert translation.step("ssa") is translation.steps[-1]
    assert len(translation.steps) < len(translation.names)


def test_a_pass_that_raises_is_marked_and_the_rest_still_run():
    def crash(editor, context):
        editor.remove(next(editor.walk()), "half done")
        raise KeyError("oops")

    translation = with_pass(crash)
    last, failed = translation.step(), translation.step("mine")
    assert failed.program is failed.before
    assert "Traceback" in failed.failure
    assert [(d.severity, d.code) for d in last.diagnostics] == [("error", "pass-crashed")]
    assert last.program.facts


def test_a_plugin_that_breaks_the_ir_is_caught_even_without_verify():
    translation = with_pass(lambda editor, _: editor.remove(next(editor.walk()), "careless"))
    translation.verify = False
    (error,) = translation.step().diagnostics
    assert (error.code, error.address) == ("ir-broken", 8)
    assert "mine broke the IR" in error.message


def test_a_plugin_pass_goes_where_it_asks_to():
    assert with_pass(lambda *_: None, after="lift").names[:2] == ["lift", "mine"]
    names = with_pass(lambda *_: None, after="simplify-2").names
    assert names[names.index("mine") - 1] == "simplify-2"
    with pytest.raises(InputError, match="after nothing, which is not a step"):
        with_pass(lambda *_: None, after="nothing")


def test_a_chosen_pipeline_may_repeat_passes():
    names = translation_of(TEXT, "dead-code", "simplify", "dead-code").names
    assert names == ["lift", "dead-code", "simplify", "dead-code-2"]


def test_rows_are_aligned_by_identity():
    step = run_passes(TEXT, "simplify")
    (pair,) = block_pairs(step.before, step.program)
    shown = [
        (change, before and format_inst(before), after and format_inst(after))
        for change, before, after in rows(pair, step.before, step.program)
    ]
    assert shown == [
        ("same", "%0 = load_shared.u32 0", "%0 = load_shared.u32 0"),
        ("removed", "%1 = iadd.u32 %0, 0", None),
        ("changed", "store_shared.u32 0, %1", "store_shared.u32 0, %0"),
        ("same", "return", "return"),
    ]


def test_the_library_loads_translates_and_lists_descriptors():
    one = case("shadow_pcf")
    translation = explorer.translate(explorer.load(one.binary, state=one.state_path))
    assert [step.name for step in translation.steps] == translation.names
    texture = explorer.descriptors(translation)[0]
    assert (texture["kind"], texture["depth"], texture["format"]) == ("texture", True, "d32f")
    with pytest.raises(explorer.InputError, match=r"missing\.dksh"):
        explorer.load("missing.dksh")


@pytest.mark.parametrize("hint", ["isa", "stage", "driver"])
def test_the_library_refuses_a_hint_that_it_does_not_know(hint):
    with pytest.raises(explorer.InputError, match=f"{hint} is 'other', not one of"):
        explorer.load(case("shadow_pcf").binary, **{hint: "other"})


def test_a_driver_of_the_other_instruction_set_is_warned_of():
    shader = explorer.load(case("shadow_pcf").binary, driver="ps4")
    assert "foreign-driver" in [each.code for each in explorer.translate(shader).step().diagnostics]
