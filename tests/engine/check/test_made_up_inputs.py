"""Without a state, the check has to reach the shader's code and must not cry wolf."""

import json

import pytest

from explorer.engine.check.inputs import trials
from explorer.engine.check.passes import check
from explorer.engine.lane_values import run_lane
from explorer.engine.settings import Settings
from explorer.guest.state import Region, State
from explorer.guest.state_file import parse_state, state_to_json
from explorer.ir import opcodes as ops
from explorer.ir.operands import Const
from tests.corpus import case
from tests.engine.check.plugins import turning, with_pass
from tests.ir_text import translation_of


def bare(one):
    return Settings(stage=one.state_json["stage"]).open(str(one.binary))


@pytest.mark.parametrize(
    "one",
    [
        case("sampler_array_decals"),
        case("switch_bytecode"),
        case("image_format_split"),
        case("geom_billboard"),
        case("subgroup_ballot_compact"),
        case("tese_terrain_quads"),
        case("nv_texture_surface", "maxwell.cubin"),
        case("ps4_nested_tables", "gcn.bin"),
        case("ps4_dynamic_constants", "gcn.bin"),
        case("ps4_lane_reduce", "gcn.bin"),
        case("ps4_fetch_mesh", "gcn.bin"),
        case("buffer_array_history", "gcn_llvm.bin"),
        case("texel_buffer_gather", "gcn.bin"),
    ],
    ids=str,
)
def test_every_block_is_reached_and_every_pass_agrees(one):
    report = check(bare(one), drivers=False)
    assert report.made_up
    assert [each for each in report.passes if each.verdict != "same"] == []
    assert report.unreached == ()
    assert not {"missing-texture", "lost-write"} & {each.code for each in report.diagnostics}


def test_nothing_is_compared_across_a_pass_that_moves_the_inputs():
    report = check(bare(case("geom_billboard", "gcn.bin")), tries=1, drivers=False)
    assert [each.name for each in report.passes if each.verdict != "same"] == ["rings"]
    assert report.first_difference is None


@pytest.mark.parametrize("one", [case("sampler_array_decals"), case("ps4_exec_flow", "gcn.bin")])
def test_a_seed_gives_the_same_state_and_it_can_be_saved(one):
    first, again, other = (next(trials(bare(one), seed)).state for seed in (2, 2, 3))
    saved = state_to_json(first)
    assert saved == state_to_json(again) != state_to_json(other)
    assert state_to_json(parse_state(json.dumps(saved))) == saved


VERTEX = """
shader stage=vertex
  %in = load_input {{attribute="0"}}
  {}
  store_output %out {{attribute="0"}}
  return
"""


def test_special_floats_are_tried():
    def run(editor, context):
        for inst in editor.walk(ops.FSUB):
            editor.replace(inst, Const(0), "a float minus itself is 0")

    report = check(with_pass(VERTEX.format("%out = fsub %in, %in"), run), drivers=False)
    assert report.first_difference.symptom.before & 0x7FFF_FFFF == 0x7FC0_0000


def test_the_constants_that_a_shader_compares_with_are_tried():
    body = "%magic = ieq %in, 0xc0ffee\n%x = iadd %in, %in\n%out = select %magic, %x, 0"
    translation = with_pass(VERTEX.format(body), turning(ops.IADD, ops.OR))
    assert check(translation, drivers=False).first_difference.symptom.after == 0xC0FFEE


def test_back_faces_are_tried():
    text = """
    shader stage=fragment
      %front = system_value {name=front_facing}
      %out = ineg %front
      store_output %out {attribute="0"}
      return
    """

    def run(editor, context):
        editor.replace(next(editor.walk(ops.INEG)), Const(2**32 - 1), "faces are front faces")

    assert check(with_pass(text, run), drivers=False).first_difference.symptom.before == 0


def test_a_list_in_memory_has_valid_links_and_an_end():
    text = """
    shader driver=cuda
    entry:
      %low = load_constant 0, 0x140
      %high = load_constant 0, 0x144
      jump head
    head:
      %at = phi [entry: %low], [head: %next]
      %sum = phi [entry: 0], [head: %more]
      %node = pack64 %at, %high
      %field = iadd.u64 %node, 8
      %next = load_global %node
      %value = load_global %field
      %more = xor %sum, %value
      %again = ine %next, 0
      branch %again, head, end
    end:
      store_global %field, %more
      return
    """
    report = check(translation_of(text), drivers=False)
    assert (report.unreached, report.diagnostics, len(report.states)) == ((), (), 3)


@pytest.mark.parametrize("narrowing", ["bit_extract %word, 0, 24", "shr %word, 2", "and %word, -4"])
def test_a_word_that_is_narrowed_on_its_way_to_an_index_is_small(narrowing):
    text = f"""
    shader isa=gcn
      %base = user_data {{register=0}}
      %word = user_data {{register=1}}
      %buffer = buffer_sharp %base, 0, 1024, 0x27fac
      %index = {narrowing}
      %offset = shl %index, 2
      store_buffer %buffer, %offset, 0x1234
      return
    """
    translation = translation_of(text)
    lane = run_lane(translation, translation.steps[0].program, 0)
    assert b"\x34\x12\0\0" in lane.results.memory[0].data[:16]


def test_inputs_that_read_one_sharp_as_two_types_prove_nothing():
    words = ", ".join(f"%w{n}" for n in range(8))
    text = "shader isa=gcn\n" + "".join(f"%w{n} = user_data {{register={n}}}\n" for n in range(8))
    for dim in ("2d", "3d"):
        text += f"%i{dim} = image_sharp {words}\n"
        text += f"image_write %i{dim}, 1.0, 1.0, 1.0, 1.0, x=0, y=0 {{dim={dim}}}\n"
    assert next(trials(translation_of(text + "return", "dead-code"))).flaw
    assert not next(trials(translation_of(text.replace("=3d", "=2d") + "return", "dead-code"))).flaw


def test_what_a_container_knows_is_kept():
    text = """
    shader driver=cuda
      %low = load_constant 4, 0
      %high = load_constant 4, 4
      %variable = pack64 %low, %high
      %recorded = load_constant 5, 8
      %old = atomic_global %variable, %recorded {operation=add}
      return
    """
    known = State(
        constant_buffers={4: (1 << 40).to_bytes(8, "little")},
        constant_words={(5, 8): 3},
        memory=(Region(1 << 40, b"\x09\0\0\0"),),
    )
    translation = translation_of(text, state=known)
    lane = run_lane(translation, translation.steps[0].program, 0)
    assert lane.made_up
    assert lane.results.memory[-1].data[0] == 9 + 3 * lane.lanes


def test_a_lane_has_the_values_that_it_last_computed():
    text = """
    shader local_size=[4,1,1]
    b0:
      %0 = system_value {name=local_id}
      %1 = unpack_10_11_11 0
      jump b1
    b1:
      %2 = phi [b0: 0], [b1: %3]
      %3 = iadd %2, 1
      %4 = ile %3, %0
      branch %4, b1, b2
    b2:
      %5 = iadd %3, undef
      return
    b3:
      %6 = not %0
      return
    """
    translation = translation_of(text, state=State(groups=(1, 1, 1)))
    lane = run_lane(translation, translation.steps[0].program, 2)
    assert [lane.values[n] for n in range(5)] == [2, (0, 0, 0, 0x3F80_0000), 2, 3, 0]
    assert (lane.undefined, 6 in lane.values, lane.lanes, lane.made_up) == ({5}, False, 4, False)
