"""What a stage needs of its host code, where no run on Mesa would show the lack."""

import re

import pytest

from explorer.backends.emit import emit
from explorer.engine.settings import Settings
from explorer.guest.state_file import read_state
from explorer.ir.text.parser import parse
from tests.backends.validators import assert_valid, glsl_of, main_of, tool
from tests.corpus import case


def program_of(stage, body):
    text = f"shader stage={stage} output_vertices=4; b0:; {body}; return"
    return parse(text.replace(";", "\n")).program


def test_a_demoted_lane_returns_from_a_loop(tmp_path):
    body = """%x = load_input {attribute=0}; %c = flt %x, 0.0; jump loop
        loop:; discard %c; branch %c, loop, end; end:"""
    program = program_of("fragment", body)
    listing = tool("spirv-dis", "-", input=emit(program, "spirv").content).decode()
    in_loop = " ".join(listing.partition("OpLoopMerge")[2].split())
    test = r"(%\d+) = OpLoad %bool %discarded OpSelectionMerge \S+ None OpBranchConditional \1"
    assert re.search(rf"OpDemote.* {test} (%\d+) \S+ \2 = OpLabel OpReturn", in_loop)
    assert_valid([program], tmp_path)


def vertices(program):
    """Runs straight GLSL that only copies, on a host that forgets its outputs at each vertex."""
    values, emitted = {}, []
    for line in main_of(program):
        if line == "EmitVertex();":
            outputs = [name for name in values if name.startswith(("out_", "gl_"))]
            emitted.append({name: values.pop(name) for name in outputs})
        else:
            name, value = re.fullmatch(r"(?:\w+ )?(\S+) = (\S+);", line).groups()
            values[name] = values.get(value, value)
    return emitted


def test_an_output_keeps_its_value_for_the_next_vertex(tmp_path):
    body = """store_output 0x3 {attribute=layer}; store_output 1.0 {attribute=0}
        store_output 5.0 {attribute=0, component=1}; emit_vertex
        store_output 2.0 {attribute=0}; emit_vertex"""
    program = program_of("geometry", body)
    assert vertices(program) == [
        {"gl_Layer": "3", "out_attribute0.x": x, "out_attribute0.y": "5.0"} for x in ("1.0", "2.0")
    ]
    assert_valid([program], tmp_path)


def test_an_output_is_read_back_after_a_vertex():
    body = """store_output 1.0 {attribute=0}; emit_vertex; %old = load_output {attribute=0}
        store_output %old {attribute=0}; emit_vertex"""
    assert vertices(program_of("geometry", body)) == [{"out_attribute0.x": "1.0"}] * 2


@pytest.mark.parametrize("index", ["", ", index=%i"])
def test_an_output_that_is_set_before_a_loop_is_set_again_in_it(index, tmp_path):
    body = f"""%i = system_value {{name=primitive_id}}; store_output 1.0{index} {{attribute=0}}
        jump loop; loop:; %n = phi [b0: 0], [loop: %next]; emit_vertex; %next = iadd %n, 1
        %more = ilt %next, 4; branch %more, loop, end; end:"""
    program = program_of("geometry", body)
    in_loop = " ".join(main_of(program)).partition("while")[2].partition("EmitVertex")[0]
    assert "out_attribute0.x = " in in_loop
    assert_valid([program], tmp_path)


def test_outputs_that_each_vertex_sets_are_not_copied():
    body = "; ".join(f"store_output {x} {{attribute=0}}; emit_vertex" for x in (1.0, 2.0))
    assert len(main_of(program_of("geometry", body))) == 4


@pytest.mark.parametrize("binary", ["maxwell.dksh", "gcn.bin"])
@pytest.mark.parametrize(
    ("name", "vgt_tf_param"),
    [("tese_curved_triangles", 0b011_000_01), ("tese_terrain_quads", 0b010_011_10)],
)
def test_the_tessellator_is_set_up_as_in_the_source(name, vgt_tf_param, binary):
    one = case(name, binary)
    state = read_state(one.state_path)
    if one.isa == "gcn":
        state = state._replace(registers={**state.registers, "vgt_tf_param": vgt_tf_param})
    declared = re.search(r"layout\(.*\) in;", (one.binary.parent / "source.tese").read_text())
    assert declared[0] in glsl_of(Settings(state).open(str(one.binary)).step().program)


@pytest.mark.parametrize(
    ("settings", "layout"),
    [
        ("tess_spacing=fractional_odd tess_output=cw", "fractional_odd_spacing, cw"),
        ("tess_spacing=fractional_even", "fractional_even_spacing, ccw"),
        ("tess_output=points", "equal_spacing, point_mode"),
    ],
)
def test_the_tessellator_has_the_modes_that_glslang_gives_it(settings, layout, tmp_path):
    def modes(module):
        listing = tool("spirv-dis", "-", input=module).decode()
        return set(re.findall(r"OpExecutionMode \S+ (\w+)", listing))

    program = program_of(f"tess_eval {settings}", "")
    assert f"layout(triangles, {layout}) in;" in glsl_of(program)
    source, theirs = tmp_path / "a.tese", tmp_path / "a.spv"
    source.write_text(glsl_of(program))
    tool("glslangValidator", "-V", source, "-o", theirs)
    assert modes(emit(program, "spirv").content) == modes(theirs.read_bytes())


@pytest.mark.parametrize("is_early", [False, True])
def test_a_dksh_file_says_whether_the_tests_come_first(is_early, tmp_path):
    module = bytearray(case("gbuffer_mrt").binary.read_bytes())
    program = int.from_bytes(module[16:20], "little")
    module[program + 25] = is_early
    (path := tmp_path / "a.dksh").write_bytes(module)
    glsl = glsl_of(Settings().open(str(path)).step().program)
    assert ("layout(early_fragment_tests) in;" in glsl) == is_early
