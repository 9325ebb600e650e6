"""Every case through every pass: the IR stays sound, and the tables lead to the true resources."""

import pytest

from explorer.engine.descriptors import descriptor_json
from explorer.engine.settings import Settings
from explorer.guest.state_file import read_state
from explorer.ir.draft import replay
from explorer.ir.text.parser import parse
from explorer.ir.text.printer import format_program
from tests.corpus import case, cases, runnable_cases

PICTURES = ("texture", "texture_buffer", "image", "image_buffer")


def translated(one, verify=False):
    translation = Settings(read_state(one.state_path), verify=verify).open(str(one.binary))
    translation.step()
    return translation


@pytest.mark.parametrize("one", cases("maxwell"), ids=str)
def test_a_maxwell_case_verifies_after_every_pass(one):
    steps = translated(one, verify=True).steps
    assert [(step.name, step.failure) for step in steps if step.failure] == []
    assert [each for each in steps[-1].diagnostics if each.severity == "error"] == []


@pytest.mark.parametrize(
    "one",
    [
        case("switch_bytecode"),
        case("sampler_array_decals"),
        case("tesc_terrain_quads"),
        case("nv_texture_surface", "maxwell.cubin"),
        case("ps4_nested_tables", "gcn.bin"),
        case("nested_loop_exits", "gcn_llvm.bin"),
    ],
    ids=str,
)
def test_every_step_prints_parses_and_replays_to_itself(one):
    for step in translated(one).steps:
        text = format_program(step.program, step.name)
        assert format_program(*parse(text)) == text
        if step.before:
            replayed = replay(step.before, step.program, step.journal.edits)
            assert format_program(replayed, step.name) == text


@pytest.mark.parametrize("one", runnable_cases("maxwell"), ids=str)
def test_maxwell_descriptors_lead_to_the_states_resources(one):
    translation, state = translated(one), one.state_json
    table = translation.steps[-1].program.descriptors
    rows = [descriptor_json(row, translation.shader.state) for row in table]
    written = {}
    for row in rows:
        if row["kind"] != "constant_buffer":
            reached = resources_of(row, state)
            assert reached, f"{row} leads nowhere"
            written |= {key: written.get(key) or row["written"] for key in reached}
    assert {texture["handle"] for texture in state["textures"]} <= written.keys()
    assert not any(written[each["handle"]] for each in state["textures"] if "filter" in each)
    changed = state["expect"]["memory"] + state["expect"]["textures"]
    assert all(written[each.get("handle") or each["address"]] for each in changed)


def resources_of(row, state):
    source, size = row["source"], 4 if row["kind"] in PICTURES else 8
    data = bytes.fromhex(state["constant_buffers"][str(source["cbuf"])])
    offsets = [source["offset"] + entry * source["stride"] for entry in range(row["count"])]
    found = {int.from_bytes(data[at : at + size], "little") for at in offsets}
    if row["kind"] in PICTURES:
        return found & {texture["handle"] for texture in state["textures"]}
    return found & {region["address"] for region in state["memory"]}
