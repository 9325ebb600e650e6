import re

import pytest

from explorer.frontends.gcn.flow import Exit, find_flow
from explorer.frontends.gcn.listing import make_listing
from explorer.frontends.gcn.pointers import Surroundings
from tests.corpus import cases
from tests.frontends.gcn.assembler import assemble
from tests.frontends.gcn.running import in_waves

FETCH = "v_mov_b32 v4, v0; s_setpc_b64 s[0:1]"


def flow_of(source, **known):
    return find_flow(assemble(source), Surroundings(**known))


def straight_path(flow):
    """The mnemonics that run, in code that never branches on a condition."""
    blocks = {block.site: block for block in flow.blocks}
    block, names = flow.blocks[0], []
    while True:
        names += [instruction.opcode.name for instruction in block.instructions]
        if not block.successors:
            return names
        (site,) = block.successors
        block = blocks[site]


def depths(source):
    listing = make_listing(flow_of(source))
    return [listing.exec_depth.get(line.address, 0) for line in listing.lines]


@pytest.mark.parametrize("case", cases("gcn"), ids=str)
def test_listing_agrees_with_the_one_that_llvm_assembled(case):
    def essence(text):
        mnemonic = re.sub(r"_e(32|64)$", "", text.split()[0])
        return [mnemonic, *re.findall(r"\b[vs](?:\d+|\[\d+:\d+\])", text)]

    listing = make_listing(find_flow(case.binary.read_bytes(), Surroundings(True)))
    true = re.findall(r"^ +([a-z].*?)\s+// ([0-9a-f]+):", case.listing, re.MULTILINE)
    assert [(line.address, essence(line.text)) for line in listing.lines] == [
        (int(address, 16), essence(text)) for text, address in true
    ]


def test_code_ends_where_no_path_goes_on():
    source = "s_cbranch_scc0 out; s_endpgm; out:; s_endpgm; .long 0x12345678, 0"
    listing = make_listing(flow_of(source))
    assert [line.address for line in listing.lines] == [0, 4, 8]
    assert listing.end_reason == "no path goes past the s_endpgm at 0x8; 8 bytes of data follow"


def test_code_without_an_end_says_so():
    flow = flow_of("v_mov_b32 v0, 0")
    assert flow.blocks[-1].exit is Exit.OUTSIDE
    assert make_listing(flow).end_reason == "the code runs off the end of the file at 0x4"


def test_data_that_is_jumped_over_is_unreached_and_does_not_swallow_the_code_behind():
    listing = make_listing(flow_of("s_branch over; .long 0xd2820000; over:; s_endpgm"))
    assert [line.text for line in listing.lines[1:]] == [".long 0xd2820000", "s_endpgm"]
    assert listing.unreached == {4}


def test_a_long_jump_through_the_program_counter_is_followed():
    flow = flow_of(
        "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 16; s_addc_u32 s5, s5, 0; s_setpc_b64 s[4:5];"
        "v_nop; s_endpgm"
    )
    assert straight_path(flow)[-2:] == ["s_setpc_b64", "s_endpgm"]


def test_a_pointer_that_was_overwritten_is_not_followed():
    flow = flow_of("s_getpc_b64 s[4:5]; v_readfirstlane_b32 s4, v0; s_setpc_b64 s[4:5]; s_endpgm")
    assert [block.exit for block in flow.blocks] == [Exit.UNKNOWN_JUMP]


def test_a_jump_to_a_bounded_index_is_a_switch():
    body = (
        "s_min_u32 s20, s20, 2; s_lshl_b32 s20, s20, 2; s_getpc_b64 s[22:23];"
        "s_add_u32 s20, s20, 16; s_add_u32 s22, s22, s20; s_addc_u32 s23, s23, 0;"
        "s_setpc_b64 s[22:23]; s_or_b32 s28, s28, 1; s_or_b32 s28, s28, 2; s_or_b32 s28, s28, 4"
    )
    assert [row[0] for row in in_waves(body, [[0], [1], [2], [9]])] == [7, 6, 4, 4]


@pytest.mark.parametrize(
    ("index", "exit"), [("s_and_b32 s20, s20, 4", Exit.SWITCH), ("s_nop 0", Exit.GUESSED_SWITCH)]
)
def test_a_table_in_the_code_gives_the_cases_of_a_switch(index, exit):
    body = (
        f"{index}; s_getpc_b64 s[22:23]; s_branch past; .long 44, 48, 0xffff; past:;"
        "s_add_u32 s22, s22, 4; s_addc_u32 s23, s23, 0; s_load_dword s24, s[22:23], s20;"
        "s_sub_u32 s24, s24, 4; s_add_u32 s22, s22, s24; s_addc_u32 s23, s23, 0;"
        "s_setpc_b64 s[22:23]; s_or_b32 s28, s28, 1; s_or_b32 s28, s28, 2"
    )
    (switch,) = (block for block in flow_of(body).blocks if block.exit is exit)
    assert [site.address for site in switch.successors] == [52, 56]
    assert [row[0] for row in in_waves(body, [[0], [4]])] == [3, 2]


def test_a_subroutine_is_inlined_at_each_call():
    flow = flow_of(
        "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 20; s_addc_u32 s5, s5, 0;"
        "s_swappc_b64 s[6:7], s[4:5]; s_swappc_b64 s[6:7], s[4:5]; s_endpgm;"
        "v_nop; s_setpc_b64 s[6:7]"
    )
    assert straight_path(flow)[3:] == ["s_swappc_b64", "v_nop", "s_setpc_b64"] * 2 + ["s_endpgm"]


def test_endless_recursion_is_cut_off():
    flow = flow_of("s_getpc_b64 s[4:5]; s_swappc_b64 s[6:7], s[4:5]; s_endpgm")
    assert Exit.UNKNOWN_CALL in [block.exit for block in flow.blocks]


def test_a_fetch_shader_at_hand_is_inlined():
    flow = flow_of(
        "s_swappc_b64 s[0:1], s[0:1]; s_endpgm",
        calls_fetch_shader=True,
        fetch_shader=assemble(FETCH),
    )
    assert straight_path(flow) == ["s_swappc_b64", "v_mov_b32", "s_setpc_b64", "s_endpgm"]


def test_a_fetch_shader_is_found_through_a_table_in_memory():
    memory = {0x1008: (0x2_0000_0000).to_bytes(8, "little"), 0x2_0000_0000: assemble(FETCH)}
    flow = flow_of(
        "s_load_dwordx2 s[0:1], s[2:3], 0x2; s_swappc_b64 s[0:1], s[0:1]; s_endpgm",
        user_data=(0, 0, 0x1000, 0),
        memory=tuple(memory.items()),
    )
    assert straight_path(flow)[2:] == ["v_mov_b32", "s_setpc_b64", "s_endpgm"]


def test_exec_regions_nest_and_an_else_side_has_the_depth_of_its_if():
    assert depths(
        "s_and_saveexec_b64 s[0:1], vcc; v_nop;"
        "s_mov_b64 s[2:3], exec; v_cmpx_eq_u32 vcc, 0, v4; v_nop; s_mov_b64 exec, s[2:3];"
        "s_andn2_b64 exec, s[0:1], exec; v_nop;"
        "s_mov_b64 exec, s[0:1]; s_endpgm"
    ) == [0, 1, 1, 1, 2, 1, 1, 1, 0, 0]


def test_whole_quad_mode_is_no_region():
    source = "s_mov_b64 s[0:1], exec; s_wqm_b64 exec, exec; s_and_b64 exec, exec, s[0:1]; s_endpgm"
    assert depths(source) == [0, 0, 0, 0]
