"""Sampling, against the equations of the OpenGL specification worked one texel at a time."""

import math
import random
import struct
from itertools import product

import pytest

from explorer.guest.state import Texture
from tests.execute.running import codes, column, float_rows, floats, pack, run

AXES = {"1d": "x", "2d": "xy", "3d": "xyz", "1d_array": "x", "2d_array": "xy"}
SIZES = {"1d": (8, 1, 1), "2d": (8, 4, 1), "3d": (4, 2, 4), "1d_array": (4, 1, 3)}
SIZES["2d_array"] = 4, 4, 3


def texel_value(level, x, y, z):
    return 1000 * level + x * x + 10 * y + 100 * z


def level_size(type, size, level):
    shrinking = 3 if type == "3d" else 2
    return [max(n >> level, 1) if axis < shrinking else n for axis, n in enumerate(size)]


def texture(type="2d", size=None, levels=1, **rest):
    size, values = size or SIZES[type], []
    for level in range(levels):
        places = product(*map(range, reversed(level_size(type, size, level))))
        values += [texel_value(level, x, y, z) for z, y, x in places]
    data = struct.pack(f"<{len(values)}f", *values)
    return Texture(7, None, type, "r32f", size, levels, data=data, **rest)


def access(picture, op, roles, rows, attrs="", stage="vertex", **state):
    """Each role that is a bare name gets its value from the row."""
    varying = [role for role in roles if "=" not in role]
    lines = [f'%{role} = load_input {{attribute="{n}"}}' for n, role in enumerate(varying)]
    operands = ", ".join(["%image", *(r if "=" in r else f"{r}=%{r}" for r in roles)])
    lines += [
        "%image = texture_handle 7",
        f"%texel = {op} {operands} {{dim={picture.type}{attrs}}}",
    ]
    for n in range(4):
        lines += [f"%c{n} = extract %texel {{component={n}}}"]
        lines += [f'store_output %c{n} {{attribute="0", component={n}}}']
    inputs = {str(n): float_rows([[row[n]] for row in rows]) for n in range(len(varying))}
    text = "\n".join([f"shader stage={stage}", *lines, "return"])
    results = run(text, textures=(picture,), inputs=inputs, vertices=len(rows), **state)
    assert results.diagnostics == ()
    return results


def wrapped(index, size, mode):
    if mode == "repeat":
        return index % size
    if mode == "mirror":
        return size - 1 - index % size if index // size % 2 else index % size
    if mode == "border":
        return index if 0 <= index < size else None
    return min(max(index, 0), size - 1)


def reference(picture, point, level=0, layer=0, offset=(0, 0, 0)):
    taps = []
    sizes = level_size(picture.type, picture.size, level)
    for coordinate, size, shift in zip(point, sizes, offset, strict=False):
        at = coordinate * size + shift
        if picture.filter == "nearest":
            pairs = [(math.floor(at), 1)]
        else:
            low = math.floor(at - 0.5)
            pairs = [(low, low + 1.5 - at), (low + 1, at - 0.5 - low)]
        taps.append([(wrapped(index, size, picture.wrap), weight) for index, weight in pairs])
    total = 0
    for corner in product(*taps):
        indexes, weights = zip(*corner, strict=True)
        if None not in indexes:
            place = (*indexes, *(0, layer)[len(indexes) - 1 :])
            total += math.prod(weights) * texel_value(level, *place)
    return total


@pytest.mark.parametrize("wrap", ["clamp", "repeat", "mirror", "border"])
@pytest.mark.parametrize("filter", ["nearest", "linear"])
@pytest.mark.parametrize("type", AXES)
def test_filtering_at_a_given_level_with_offsets(type, filter, wrap):
    rng, axes = random.Random(type), AXES[type]
    picture = texture(type, levels=3, filter=filter, wrap=wrap)
    points = [[rng.randrange(-96, 160) / 64 for _ in axes] for _ in range(60)]
    rows = [[*point, rng.uniform(-1, 4), rng.uniform(-1, 4)] for point in points]
    roles = [*axes, "lod", "layer"][: None if "array" in type else -1]
    offset = 1, -2, 3
    roles += [f"offset_{axis}={by}" for axis, by in zip(axes, offset, strict=False)]
    expected = [
        reference(picture, point, *(min(max(round(n), 0), 2) for n in (lod, layer)), offset)
        if "array" in type
        else reference(picture, point, min(max(round(lod), 0), 2), 0, offset)
        for *point, lod, layer in rows
    ]
    assert column(access(picture, "sample", roles, rows)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("step", "extra", "level"),
    [
        (1, [], 0),
        (2, [], 1),
        (4, [], 2),
        (64, [], 3),
        (1, ["bias=2.0"], 2),
        (1, ["min_lod=1.0"], 1),
    ],
)
def test_the_level_comes_from_the_quad(step, extra, level):
    rows = [[x * step / 8, y / 8] for y in (0, 1) for x in (0, 1)]
    picture = texture(size=(8, 8, 1), levels=4)
    results = access(picture, "sample", ["x", "y", *extra], rows, stage="fragment", pixels=(2, 2))
    assert [value // 1000 for value in column(results)] == [level] * 4


def test_the_level_comes_from_the_longer_gradient():
    roles = ["x=0.0", "y=0.0", "dx_dx", "dy_dx", "dx_dy", "dy_dy"]
    rows = [[1 / 8, 0, 0, 1 / 4], [0, 0, 0, 1 / 2], [0.3, 0.8, 0, 0]]
    assert column(access(texture(levels=4), "sample", roles, rows)) == [0, 1000, 2000]


def test_a_level_query_gives_the_level_and_the_unclamped_detail():
    rows = [[x * 4.0, 0] for _ in (0, 1) for x in (0, 1)]
    picture = texture(levels=3)
    results = access(picture, "query_lod", ["x", "y"], rows, stage="fragment", pixels=(2, 2))
    assert floats(results.outputs["0"][0])[:2] == [2, 5]


def test_a_gather_goes_anticlockwise_from_the_lower_left():
    results = access(texture(), "gather", ["x", "y", "offset_x=1"], [[2 / 8, 1 / 4]])
    corners = (2, 1), (3, 1), (3, 0), (2, 0)
    assert floats(results.outputs["0"][0]) == [texel_value(0, x, y, 0) for x, y in corners]
    alpha = access(texture(), "gather", ["x", "y"], [[0, 0]], ", component=3")
    assert floats(alpha.outputs["0"][0]) == [1] * 4


@pytest.mark.parametrize(
    ("compare", "expected"),
    [("less_equal", [1, 1, 0.25, 0]), ("less", [1, 0.25, 0, 0]), ("greater", [0, 0, 0.75, 1])],
)
def test_texels_are_compared_before_they_are_blended(compare, expected):
    picture = texture(filter="linear", compare=compare)
    rows = [[1.75 / 8, 0, reference] for reference in (0, 1, 4, 5)]
    assert column(access(picture, "sample", ["x", "y", "compare"], rows)) == expected


def test_a_gather_compares_each_texel():
    results = access(texture(), "gather", ["x", "y", "compare"], [[2 / 8, 1 / 4, 4]])
    assert floats(results.outputs["0"][0]) == [1, 1, 1, 0]


# The specification's table: the face, and the direction at which s and t are 0.75 and 0.25.
CUBE_DIRECTIONS = [(2, 1, -1), (-2, 1, 1), (1, 2, -1), (1, -2, 1), (1, 1, 2), (-1, 1, -2)]


@pytest.mark.parametrize(("type", "cube"), [("cube", 0), ("cube_array", 1)])
def test_a_direction_picks_a_face_and_a_place_on_it(type, cube):
    picture = texture(type, (2, 2, 6 + 6 * cube))
    roles = ["x", "y", "z", *["layer=1.0"] * cube]
    expected = [texel_value(0, 1, 0, 6 * cube + face) for face in range(6)]
    assert column(access(picture, "sample", roles, CUBE_DIRECTIONS)) == expected


def test_filtering_crosses_the_edge_of_a_cube():
    picture = texture("cube", (2, 2, 6), filter="linear")
    on_plus_x, on_plus_z = texel_value(0, 0, 0, 0), texel_value(0, 1, 0, 4)
    results = access(picture, "sample", ["x", "y", "z"], [[1, 0.5, 1]])
    assert column(results) == [(on_plus_x + on_plus_z) / 2]


@pytest.mark.parametrize(
    ("picture", "roles", "expected"),
    [
        (texture(levels=2), "x=3 y=1 lod=1", texel_value(1, 3, 1, 0)),
        (texture(levels=2), "x=4 y=1 lod=1", 0),
        (texture(levels=2), "x=0 y=1 lod=2", 0),
        (texture(), "x=3 y=1 offset_x=-1", texel_value(0, 2, 1, 0)),
        (texture("3d"), "x=1 y=1 z=3", texel_value(0, 1, 1, 3)),
        (texture("1d_array"), "x=2 layer=2", texel_value(0, 2, 0, 2)),
        (texture("buffer", (300, 1, 1)), "x=299", texel_value(0, 299, 0, 0)),
        (texture()._replace(type="2d_ms", size=(2, 4, 1), samples=4), "x=1 y=2 sample=3", 69),
    ],
)
def test_a_fetch_takes_one_texel_and_zero_outside(picture, roles, expected):
    assert column(access(picture, "fetch", roles.split(), [[]])) == [expected]


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (texture(levels=3), [4, 2, 1, 3]),
        (texture("3d", levels=2), [2, 1, 2, 2]),
        (texture("2d_array", levels=2), [2, 2, 3, 2]),
    ],
)
def test_a_size_query_shrinks_all_but_the_layers(picture, expected):
    assert access(picture, "query_size", ["lod=1"], [[]]).outputs["0"] == [expected]


def test_an_integer_texture_is_not_filtered():
    picture = Texture(7, None, "1d", "r32ui", (2, 1, 1), filter="linear", data=pack([5, -1]))
    assert access(picture, "sample", ["x"], [[0.6]]).outputs["0"] == [[2**32 - 1, 0, 0, 1]]


THROUGH_A_ROW = """
shader stage=vertex
descriptor texture cbuf=2 offset={offset} stride=4 count={count} dim=2d
  %vertex = system_value {{name=vertex_index}}
  %image = image_descriptor %vertex {{row=0}}
  %texel = fetch %image, x=0, y=0 {{dim=2d}}
  %red = extract %texel {{component=0}}
  store_output %red {{attribute="0"}}
  return
"""


def test_a_wrong_row_gives_a_wrong_texture_or_none():
    textures = tuple(Texture(n, format="r32f", data=struct.pack("<f", n)) for n in (1, 2, 3))
    state = {"textures": textures, "constant_buffers": {2: pack([3, 1, 2])}, "vertices": 2}
    assert column(run(THROUGH_A_ROW.format(offset=0, count=2), **state)) == [3, 1]
    assert column(run(THROUGH_A_ROW.format(offset=4, count=2), **state)) == [1, 2]
    assert "missing-texture" in codes(run(THROUGH_A_ROW.format(offset=0, count=1), **state))
