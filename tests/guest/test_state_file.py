import json

import pytest

from explorer.guest.profiles import Host, parse_host
from explorer.guest.state import Region, State
from explorer.guest.state_file import parse_state, read_state, state_to_json
from explorer.ir.diagnostics import InputError
from tests.corpus import case

CLEAN = (
    '{\n"stage": "compute",\n"groups": [2, 1, 1],\n"memory": [{"address": 256, "data": "0a0b"}]}'
)
MEANT = State(stage="compute", groups=(2, 1, 1), memory=(Region(256, b"\x0a\x0b"),))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.upper().encode(),
        CLEAN.replace("256", '"0x100"').replace("0a0b", "0a 0b").replace(", 1, 1", "").encode(),
    ],
)
def test_a_state_as_people_save_it_means_the_same(content):
    assert parse_state(content) == MEANT


def test_every_key_is_optional():
    assert parse_state("{}") == State()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[", "s.json: not valid JSON"),
        ("[]", "s.json: expected an object"),
        ('{"group": [1]}', "s.json: group: unknown key"),
        ('{"stage": "pixel"}', "stage: expected one of vertex"),
        ('{"stage": "vertex", "Stage": "compute"}', "stage: the key is given twice"),
        ('{"groups": [1, 0]}', "groups[1]: expected a whole number from 1"),
        ('{"vertices": true}', "vertices: expected a whole number"),
        ('{"constant_buffers": {"2": "abc"}}', "constant_buffers.2: expected pairs of hex"),
        ('{"memory": [{"data": ""}]}', "memory[0].address: this key is required"),
        ('{"memory": [{"address": 0, "data": "0000"}, {"address": 1, "data": "00"}]}', "overlap"),
        ('{"textures": [{"handle": 1, "data": "00"}]}', "textures[0].data: has 1 bytes, but"),
        ('{"textures": [{"type": "2d"}]}', "textures[0]: a texture needs a handle"),
        ('{"inputs": {"0": {"values": [[1, "x"]]}}}', "inputs.0.values[0][1]: expected a 32-bit"),
        ('{"registers": {"pgm_rsrc2": []}}', "registers.pgm_rsrc2: expected a whole number"),
    ],
)
def test_errors_name_the_file_and_the_key(text, message):
    with pytest.raises(InputError) as error:
        parse_state(text, "s.json")
    assert message in str(error.value)


@pytest.mark.parametrize("binary", ["maxwell.dksh", "gcn.bin"])
def test_a_state_written_out_reads_back_the_same(binary):
    state = read_state(case("gbuffer_mrt", binary).state_path)
    assert parse_state(json.dumps(state_to_json(state))) == state


def test_the_users_state_wins_key_by_key():
    container = State(local_size=(8, 1, 1), constant_buffers={1: b"own", 2: b"old"})
    merged = container.overlaid(State(groups=(2, 2, 2), constant_buffers={2: b"new"}))
    assert merged == State(
        local_size=(8, 1, 1), groups=(2, 2, 2), constant_buffers={1: b"own", 2: b"new"}
    )


def test_a_host_profile_needs_an_alignment_that_is_a_power_of_two():
    assert parse_host('{"Storage_Alignment": 64, "float64": false}') == Host(64, float64=False)
    with pytest.raises(InputError, match="storage_alignment: expected a power of two"):
        parse_host('{"storage_alignment": 48}')
