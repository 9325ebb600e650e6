"""Inputs and outputs, quads, helper lanes and discard."""

import pytest

from explorer.guest.state import InputRows, Region
from tests.execute.running import codes, column, float_rows, floats, run, unpack

POSITION = """
shader stage=fragment
entry:
  %x = system_value.f32 {name=frag_coord}
  %y = system_value.f32 {name=frag_coord, component=1}
  %xy = fmul %x, %y
"""


def fragment(body, pixels=(4, 2), **state):
    return run(f"{POSITION}\n{body}\nreturn", pixels=pixels, **state)


def centres(width, height):
    return [(x + 0.5, y + 0.5) for y in range(height) for x in range(width)]


@pytest.mark.parametrize("pixels", [(4, 2), (3, 3), (1, 1), (70, 70)])
def test_pixels_come_row_by_row_and_helpers_fill_up_their_quads(pixels):
    results = fragment('%d = ddx %xy\nstore_output %d {attribute="0"}', pixels)
    assert column(results) == [y for _, y in centres(*pixels)]
    assert results.diagnostics == ()


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("ddy %xy", [0.5, 1.5, 2.5, 3.5] * 2),
        ("ddy %xy {coarse}", [0.5, 0.5, 2.5, 2.5] * 2),
        ("ddx %xy {coarse}", [0.5] * 8),
    ],
)
def test_fine_and_coarse_derivatives(op, expected):
    assert column(fragment(f'%d = {op}\nstore_output %d {{attribute="0"}}')) == expected


def test_a_discarded_pixel_has_no_outputs_but_still_helps():
    body = """
      %left = flt %x, 1.0
      discard %left
      %square = fmul %x, %x
      %d = ddx %square
      store_output %d {attribute="0"}
      store_output %y {attribute="3", component=2}
      store_output 0.25 {attribute=depth}
    """
    results = fragment(body)
    assert column(results) == [None, 2, 6, 6] * 2
    assert column(results, "3", 2) == [None, 0.5, 0.5, 0.5, None, 1.5, 1.5, 1.5]
    assert column(results, "depth") == [None, 0.25, 0.25, 0.25] * 2


def test_helpers_and_discarded_pixels_write_no_memory():
    body = """
      %before = atomic_global 0, 1 {operation=add}
      %left = flt %x, 1.0
      discard %left
      %after = atomic_global 4, 1 {operation=add}
    """
    results = fragment(body, (3, 1), memory=(Region(0, bytes(8)),))
    assert unpack(results.memory[0].data) == [3, 2]


def test_a_helper_has_local_memory():
    body = (
        'store_local 0, %xy\n%kept = load_local 0\n%d = ddy %kept\nstore_output %d {attribute="0"}'
    )
    assert column(fragment(body, (1, 1))) == [0.5]


def test_a_derivative_across_a_branch_is_undefined():
    body = """
      %left = flt %x, 1.0
      branch %left, inside, end
    inside:
      %d = ddx %x
      store_output %d {attribute="0"}
      jump end
    end:
    """
    assert codes(fragment(body)) == ["undefined-value"]


def test_a_loop_that_only_a_discard_leaves_ends():
    body = 'store_output 1.0 {attribute="0"}\njump loop\nloop:\ndiscard true\njump loop\nend:'
    results = fragment(body)
    assert (column(results), codes(results)) == ([None] * 8, [])


def test_interpolating_at_an_offset_follows_the_slopes():
    rows = float_rows([[2 * x + 10 * y] for x, y in centres(2, 2)])
    body = """
      %v = load_input offset_x=0.25, offset_y=-0.5 {attribute="1"}
      store_output %v {attribute="0"}
    """
    expected = [2 * (x + 0.25) + 10 * (y - 0.5) for x, y in centres(2, 2)]
    assert column(fragment(body, (2, 2), inputs={"1": rows})) == expected


def test_a_state_can_give_system_values():
    body = """
      %front = system_value {name=front_facing}
      store_output %front {attribute="0"}
    """
    assert fragment(body, (2, 1)).outputs["0"] == [[1, 0, 0, 0]] * 2
    given = fragment(body, (2, 1), inputs={"front_facing": InputRows("u32", ((0,), (1,)))})
    assert given.outputs["0"] == [[0, 0, 0, 0], [1, 0, 0, 0]]


def test_vertices_follow_their_rows_and_missing_components_are_0_0_1():
    lines = [
        f'%c{n} = load_input {{attribute="2", component={n}}}\n'
        f"store_output %c{n} {{attribute=position, component={n}}}"
        for n in range(4)
    ]
    text = "\n".join(["shader stage=vertex", *lines, "return"])
    results = run(text, inputs={"2": float_rows([[n, -n] for n in range(40)])})
    assert [*map(floats, results.outputs["position"])] == [[n, -n, 0, 1] for n in range(40)]
    assert codes(run(text))[0] == "missing-input"


def test_an_index_runs_into_the_next_location():
    text = """
    shader stage=vertex
      %vertex = system_value {name=vertex_index}
      %v = load_input index=%vertex {attribute="0", component=3}
      store_output %v {attribute=point_size}
      return
    """
    inputs = {"0": float_rows([[1, 2, 3, 4]]), "1": float_rows([[5, 6, 7, 8]])}
    assert column(run(text, vertices=3, inputs=inputs), "point_size") == [4, 5, 6]


def test_a_geometry_shader_reads_its_primitive_and_emits_up_to_its_limit():
    emit = "%v{0} = load_input vertex={1} {{attribute=position}}\n"
    emit += "store_output %v{0} {{attribute=position}}\nemit_vertex\n"
    text = "shader stage=geometry input_topology=lines output_vertices=2\n"
    text += emit.format("a", 1) + "end_primitive\n" + emit.format("b", 0) + emit.format("c", 0)
    results = run(text + "return", inputs={"position": float_rows([[1], [2], [3], [4]])})
    assert column(results, "stream0.vertex0.position") == [2, 4]
    assert column(results, "stream0.vertex1.position") == [1, 3]
    assert results.outputs["stream0.vertex0.ends_strip"] == [[1], [1]]
    assert not any("vertex2" in name for name in results.outputs)


def test_a_control_shader_sees_its_neighbours_outputs_after_a_barrier():
    text = """
    shader stage=tess_control output_vertices=2
      %own = system_value {name=invocation_id}
      %v = load_input vertex=%own {attribute="0"}
      store_output %v {attribute="0"}
      barrier
      %other = xor %own, 1
      %w = load_output vertex=%other {attribute="0"}
      store_output %w {attribute="1"}
      return
    """
    assert column(run(text, inputs={"0": float_rows([[1], [2], [3], [4]])}), "1") == [2, 1, 4, 3]
