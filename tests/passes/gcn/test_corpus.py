"""Every GCN case through the passes: its rows, its shader info, and what is left of the wave."""

import re

import pytest

from explorer.engine.descriptors import descriptor_json, info_json
from explorer.engine.settings import Settings
from explorer.guest.state_file import read_state
from tests.corpus import cases
from tests.passes.gcn.translating import WAVE_WIDE, codes, families, final

USES_THE_WAVE = (
    r"v_mbcnt|s_bcnt1_i32_b64|s_ff1_i32_b64|ds_swizzle_b32 .*offset:(?!0x80|swizzle\(QUAD)"
)
PICTURES = ("texture", "image")
BY_MNEMONIC = {
    "gathers": r"image_gather4",
    "fp64": r"_f64",
    "shared_atomics_64": r"ds_(add|max|min)_\w*64",
    "buffer_atomics_64": r"buffer_atomic_\w+_x2",
    "buffer_float_min_max": r"buffer_atomic_fm",
    "image_float_min_max": r"image_atomic_fm",
    "storage_images": r"image_(store|atomic)",
    "image_queries": r"image_get_",
}
BY_SOURCE = {"discard": r"\bdiscard\b|a kill mask"}


@pytest.mark.parametrize("one", [one for one in cases("gcn") if one.name != "uber_large"], ids=str)
def test_a_case_gets_its_rows_and_facts_and_runs_per_thread(one):
    translation = Settings(read_state(one.state_path), verify=True).open(str(one.binary))
    program, state = final(translation), one.state_json
    assert codes(translation, "error") == []

    source = next(one.binary.parent.glob("source.*")).read_text()
    info = info_json(program.facts)
    for patterns, text in ((BY_MNEMONIC, one.listing), (BY_SOURCE, source)):
        assert {name: info[name] for name in patterns} == {
            name: bool(re.search(pattern, text)) for name, pattern in patterns.items()
        }

    assert not program.header.whole_wave
    if not re.search("GL_ARB_shader_(ballot|group_vote)", source) and not re.search(
        USES_THE_WAVE, one.listing
    ):
        assert not WAVE_WIDE & families(program).keys()

    if "expect" in state:
        rows = [descriptor_json(row, translation.shader.state) for row in program.descriptors]
        assert_rows_lead_to_the_resources([row for row in rows if row.get("addresses")], state)


def assert_rows_lead_to_the_resources(rows, state):
    def reaching(resource):
        start, size = resource["address"], len(resource["data"]) // 2
        return [row for row in rows if any(0 <= at - start < size for at in row["addresses"])]

    for texture in state["textures"]:
        found = reaching(texture)
        assert found
        assert all(row["kind"] in PICTURES for row in found)
        assert "filter" not in texture or not any(row["written"] for row in found)
    for resource in state["expect"]["memory"] + state["expect"]["textures"]:
        assert any(row["written"] for row in reaching(resource))
    if "code_address" not in state:
        reached = [row for each in state["memory"] + state["textures"] for row in reaching(each)]
        assert all(row in reached for row in rows)
