"""Attributes, the program header, and what is guessed without one."""

import struct

import pytest

from explorer.guest.state import InputRows
from explorer.ir import opcodes as ops
from tests.frontends.maxwell.running import codes, lifted, run, word_of


def header(*fields):
    """A program header from (byte, value) pairs."""
    return sum(value << 8 * byte for byte, value in fields).to_bytes(0x50, "little")


def stores(program):
    found = (inst for inst in program if inst.op is ops.STORE_OUTPUT)
    return [
        (inst.attrs["attribute"], inst.attrs["component"], repr(inst.args[0])) for inst in found
    ]


def only(program, op):
    (inst,) = (each for each in program if each.op is op)
    return inst


def test_fragment_outputs_follow_the_enabled_targets():
    program, diagnostics = lifted("EXIT", "fragment", header=header((0x48, 0x20_09), (0x4C, 3)))
    colours = [("0", 0, "R0"), ("0", 3, "R3"), ("3", 1, "R5")]
    assert stores(program) == [*colours, ("sample_mask", 0, "R8"), ("depth", 0, "R9")]
    assert diagnostics == ()


def test_fragment_outputs_are_guessed_from_the_registers_that_nothing_reads():
    source = "MOV R9, RZ; MOV R0, R9; MOV R1, R9; MOV R2, R9; MOV R3, R9; MOV R5, R9; EXIT"
    program, diagnostics = lifted(source, "fragment")
    assert stores(program) == [*(("0", n, f"R{n}") for n in range(4)), ("depth", 0, "R5")]
    assert [each.code for each in diagnostics] == ["guessed-outputs"]


@pytest.mark.parametrize(("bits", "mode"), [(1, "flat"), (2, "perspective"), (3, "linear")])
def test_header_gives_each_component_its_interpolation(bits, mode):
    program, _ = lifted(
        "IPA.PASS R0, a[0x94], RZ; EXIT", "fragment", header=header((0x19, bits << 2))
    )
    load = only(program, ops.LOAD_INPUT).attrs
    assert (load["attribute"], load["component"], load["interpolation"]) == ("1", 1, mode)


def test_interpolation_without_a_header_is_a_marked_guess():
    program, diagnostics = lifted("IPA.CENTROID R0, a[0x80], R1; EXIT", "fragment")
    load = only(program, ops.LOAD_INPUT).attrs
    assert (load["interpolation"], load["at"]) == ("perspective", "centroid")
    assert "guessed-interpolation" in [each.code for each in diagnostics]


def test_discard_that_ends_the_code_ends_the_invocation():
    results = run("MOV R0, RZ; KIL", "fragment", header=header((0x48, 1)), pixels=(2, 2))
    assert results.outputs["0"] == [None] * 4


def test_attribute_is_found_by_an_address_computed_at_run_time():
    source = """
        ALD R0, a[0x2fc]; SHL R0, R0, 0x4; AL2P R1, R0, 0x94; ALD.PHYS R2, a[R1]
        AST a[0x80], R2; EXIT
    """
    inputs = {
        str(location): InputRows("f32", ((0, word_of(float(location)), 0, 0),) * 2)
        for location in (1, 2)
    }
    rows = run(source, "vertex", vertices=2, inputs=inputs).outputs["0"]
    assert [struct.unpack("<f", struct.pack("<I", row[0]))[0] for row in rows] == [1, 2]


def test_geometry_header_gives_the_output_primitives():
    given = header((0x0B, 6), (0x0F, 6), (0x10, 18))
    program, _ = lifted("OUT.EMIT_THEN_CUT R0, RZ, 0x2; EXIT", "geometry", header=given)
    known = program.header
    assert (known.invocations, known.output_topology, known.output_vertices) == (
        6,
        "line_strip",
        18,
    )
    assert only(program, ops.EMIT_VERTEX).attrs == only(program, ops.END_PRIMITIVE).attrs
    assert only(program, ops.EMIT_VERTEX).attrs["stream"] == 2


@pytest.mark.parametrize(
    ("reads", "topology"),
    [
        ("ALD R0, a[0x70]", "points"),
        ("MOV32I R1, 0x5; @P0 EXIT; ISBERD R1, [R1]; ALD R0, a[0x70], R1", "triangles_adjacency"),
        ("MOV R1, RZ; on: ALD R0, a[0x70], R1; IADD R1, R1, 0x1; @P0 BRA on", "triangles"),
    ],
)
def test_geometry_input_has_room_for_every_vertex_read(reads, topology):
    program, diagnostics = lifted(f"{reads}; EXIT", "geometry", header=header())
    assert program.header.input_topology == topology
    assert [each.code for each in diagnostics] == ["guessed-topology"]


def test_pass_through_geometry_shader_emits_its_input_with_the_layer_that_it_sets():
    given = header((0x03, 1), (0x18, 0x10))
    program, _ = lifted("AST a[0x64], R4; EXIT", "geometry", header=given)
    vertex = [("layer", 0), *(("position", n) for n in range(4)), ("1", 0)]
    assert [store[:2] for store in stores(program)] == vertex * 3
    loads = [inst.named["vertex"].bits for inst in program if inst.op is ops.LOAD_INPUT]
    assert loads == [0] * 5 + [1] * 5 + [2] * 5
    assert sum(inst.op is ops.EMIT_VERTEX for inst in program) == 3


def test_control_shader_writes_levels_and_patch_values():
    source = "AST.P.64 a[0x10], R0; AST.P a[0x34], R2; ALD.O R0, a[0x70], R3; EXIT"
    program, diagnostics = lifted(source, "tess_control", header=header((0x0B, 16)))
    assert stores(program) == [
        ("tess_inner", 0, "R0"),
        ("tess_inner", 1, "R1"),
        ("patch1", 1, "R2"),
    ]
    assert repr(only(program, ops.LOAD_OUTPUT).named["vertex"]) == "R3"
    assert (program.header.output_vertices, program.header.tess_domain) == (16, "quads")
    assert diagnostics == ()


def test_instruction_of_another_stage_is_an_error():
    assert codes("IPA R0, a[0x80], R1; EXIT", "vertex") == ["unsupported-instruction"]


@pytest.mark.parametrize(
    ("source", "driver"),
    [
        ("MOV R1, c[0x0][0x20]", "cuda"),
        ("MOV R0, c[0x0][0x140]", "deko3d"),
        ("MOV R0, c[0x0][0x310]", "nvn"),
        ("TLD.LZ R0, R0, 0x8, 1D, 0x1", "nvn"),
        ("TLD.LZ R0, R0, 0x29, 1D, 0x1", "deko3d"),
    ],
)
def test_driver_is_guessed_from_the_constants_and_slots_in_use(source, driver):
    program, diagnostics = lifted(source + ";EXIT", "compute", None)
    assert (program.header.driver, [each.code for each in diagnostics]) == (
        driver,
        ["guessed-driver"],
    )


def test_sizes_that_nothing_gives_are_marked_guesses():
    found = codes("LDS R0, [RZ]; STL [RZ], R0; EXIT", local_size=None)
    assert sorted(found) == ["guessed-local-memory", "guessed-local-size", "guessed-shared-size"]


def test_primitive_type_counts_the_vertices_of_a_patch():
    source = "S2R R0, SR_PRIM_TYPE; AST.P a[0x34], R0; EXIT"
    program, diagnostics = lifted(source, "tess_control", header=header((0x0B, 3)))
    assert only(program, ops.SYSTEM_VALUE).attrs["name"] == "patch_vertices"
    assert only(program, ops.SHL).args[1].bits == 8
    assert "error" not in [each.severity for each in diagnostics]


def test_interpolation_at_a_sample_is_at_the_centre_and_says_so():
    source = "PIXLD.OFFSET R1, [R0]; IPA.PASS.OFFSET R0, a[0x80], RZ, R1; EXIT"
    assert codes(source, "fragment", header=header((0x18, 3))) == ["assumption"]
