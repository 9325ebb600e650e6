"""`run` and `check`."""

import json

import pytest

from tests.corpus import case
from tests.corpus.results import assert_true_results

HASH, FOLIAGE = case("bit_hash_fields"), case("foliage_alpha_test", "gcn.bin")


@pytest.mark.parametrize("one", [HASH, FOLIAGE], ids=str)
def test_run_prints_the_results_as_json(command, one):
    outcome = command("run", one.binary, "--state", one.state_path, "--after", "ssa", "--json")
    assert (outcome.status, outcome.json["driver"]) == (0, None)
    assert_true_results(outcome.json, one.state_json)


def test_run_lists_outputs_and_discards(command):
    lines = command("run", FOLIAGE.binary, "--state", FOLIAGE.state_path).out.splitlines()
    rows = FOLIAGE.state_json["expect"]["outputs"]["0"]["values"][:16]
    assert lines[0] == "output 0"
    assert [line.endswith("discarded") for line in lines[1:17]] == [row is None for row in rows]


def test_run_stops_at_its_limit(command):
    outcome = command("run", HASH.binary, "--state", HASH.state_path, "--limit", 5)
    assert outcome.status == 1
    assert "still running in b0" in outcome.err


def test_a_bad_state_is_refused_by_its_key(command, tmp_path):
    (state := tmp_path / "state.json").write_text(json.dumps({"inputs": {"colour": {}}}))
    outcome = command("run", HASH.binary, "--state", state)
    assert outcome.status == 2
    assert "state.json: inputs.colour: " in outcome.err


def test_check_agrees_without_the_plugin(command):
    outcome = command("check", HASH.binary, "--no-drivers", "--json")
    assert (outcome.status, outcome.json["first_difference"]) == (0, None)
    assert {each["verdict"] for each in outcome.json["passes"]} == {"same"}
    assert "faulty-shift" not in outcome.out


def test_check_blames_the_tutorial_plugin_and_saves_the_inputs(command, tmp_path):
    state, options = tmp_path / "failing.json", ["--plugin", "faulty_shift", "--no-drivers"]
    outcome = command("check", HASH.binary, *options, "--save-state", state, "--json")
    found = outcome.json["first_difference"]
    assert (outcome.status, found["pass"]) == (1, "faulty-shift")
    (guest,) = (line for line in HASH.listing.splitlines() if f"/*{found['address']:04x}*/" in line)
    assert "SHR.U32" in guest
    again = command("check", HASH.binary, *options, "--state", state).out
    assert f"first difference: faulty-shift at {found['address']:#x}: {found['location']}" in again
    assert f"(lane {found['lane']})" in again
    assert "  - %" in again
    assert "shr.s32" in again.splitlines()[-1]
