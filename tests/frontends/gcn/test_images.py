import pytest

from explorer.guest.image_access import sampling_access
from explorer.guest.sharps import ImageSharp, SamplerSharp
from explorer.guest.state import Texture
from explorer.ir import opcodes as ops
from tests.frontends.gcn.running import f32, in_lanes, lift, pack, unpack

ADDRESS = 0x400000
TYPES = {"1d": 8, "2d": 9, "3d": 10, "cube": 11, "cube_array": 11, "1d_array": 12, "2d_array": 13}
SAMPLER = ";".join(
    f"s_mov_b32 s{20 + n}, {word:#x}"
    for n, word in enumerate(SamplerSharp(2, 2, 2, mip_filter=1).words)
)


def on_texture(body, rows, type, size, levels=1):
    """The texture is in s[8:15], a nearest sampler in s[20:23], and each texel is its own index."""
    texture = Texture(None, ADDRESS, type, "r32ui", size, levels)
    texture = texture._replace(data=pack(range(texture.byte_size // 4)))
    depth = size[2] // 6 if "cube" in type else size[2]
    sharp = ImageSharp(ADDRESS >> 8, 0, 4, 4, size[0] - 1, size[1] - 1, last_level=levels - 1)
    sharp = sharp._replace(type=TYPES[type], last_z=depth - 1, last_layer=size[2] - 1)
    rows = [[f32(x) if isinstance(x, float) else x for x in row] for row in rows]
    return in_lanes(f"{SAMPLER}; {body}", rows, user_data=sharp.words, textures=(texture,))


def sample(form, flags=""):
    return f"image_{form}, s[8:15], s[20:23] dmask:0x1 {flags}"


@pytest.mark.parametrize(
    ("body", "address", "type", "size", "texel"),
    [
        (sample("sample_lz v10, v1"), (0.6,), "1d", (4, 1, 1), 2),
        (sample("sample_lz v10, v1", "da"), (0.6, 2.0), "1d_array", (4, 1, 3), 10),
        (sample("sample_lz v10, v1", "unorm"), (2.5, 1.5), "2d", (4, 4, 1), 6),
        (sample("sample_l v10, v1"), (0.6, 0.6, 1.0), "2d", (4, 4, 1), 16 + 3),
        (sample("sample_l v10, v1", "da"), (0.6, 0.1, 1.0, 1.0), "2d_array", (4, 4, 2), 32 + 5),
        (sample("sample_l v10, v1"), (0.6, 0.1, 1.0), "2d_array", (4, 4, 2), 32 + 1),
        (sample("sample_lz v10, v1"), (0.1, 0.6, 0.9), "3d", (2, 2, 2), 6),
        (sample("sample_lz_o v10, v[1:2]"), (0x023F, 0.6, 0.1), "2d", (4, 4, 1), 9),
        (sample("sample_d v10, v[1:3]"), (0.5, 0.0, 0.0, 0.0, 0.6, 0.1), "2d", (4, 4, 1), 17),
        (sample("sample_d_cl v10, v[1:3]"), (0.0,) * 4 + (0.1, 0.6, 1.0), "2d", (4, 4, 1), 18),
        (sample("sample_lz v10, v1", "da"), (1.7, 1.2, 8.0 + 3), "cube_array", (2, 2, 12), 37),
        ("image_load_mip v10, v1, s[8:15] dmask:0x1 da", (1, 0, 1, 1), "2d_array", (4, 4, 2), 37),
        ("image_load v10, v1, s[8:15] dmask:0x1 da", (1, 1, 4), "cube", (2, 2, 6), 19),
        ("image_load_pck v10, v1, s[8:15] dmask:0x1", (1, 2), "2d", (4, 4, 1), 9),
    ],
)
def test_the_image_type_gives_the_address_its_meaning(body, address, type, size, texel):
    got, _ = on_texture(body, [address], type, size, levels=2)
    assert got[0][0] == texel


def test_cube_coordinates_reach_each_texel_of_each_face():
    rows = [(s, t, float(face)) for face in range(6) for t in (1.2, 1.7) for s in (1.3, 1.8)]
    got, _ = on_texture(sample("sample_lz v10, v1", "da"), rows, "cube", (2, 2, 6))
    assert [row[0] for row in got] == list(range(24))


def test_cube_gradients_count_in_the_face():
    rows = [(0.5, 0.0, 0.0, 0.0, 1.3, 1.3, float(face)) for face in range(6)]
    got, _ = on_texture(sample("sample_d v10, v[1:3]", "da"), rows, "cube", (4, 4, 6), levels=3)
    assert [row[0] for row in got] == [96 + 4 * face for face in range(6)]


def test_a_gather_gives_four_texels():
    """Compilers take half a texel off the coordinates of an integer gather, as is done here."""
    got, _ = on_texture(sample("gather4_lz v[10:13], v1"), [(0.25, 0.25)], "2d", (2, 2, 1))
    assert got[0][:4] == [2, 3, 1, 0]


def test_the_channel_mask_packs_the_results():
    body = "image_get_resinfo v[10:12], v1, s[8:15] dmask:0xd da"
    assert on_texture(body, [[1]], "2d_array", (8, 4, 5), levels=3)[0][0][:4] == [4, 5, 3, 0]


def test_a_1d_array_reports_its_layers_as_its_height():
    body = "image_get_resinfo v[10:11], v1, s[8:15] dmask:0x3 da"
    assert on_texture(body, [[0]], "1d_array", (8, 1, 5))[0][0][:2] == [8, 5]


def test_stores_and_atomics_change_their_texels():
    body = (
        "image_store v3, v1, s[8:15] dmask:0x1 unorm; v_mov_b32 v1, 0;"
        "image_atomic_cmpswap v[4:5], v1, s[8:15] dmask:0x3 unorm glc; v_mov_b32 v10, v4"
    )
    got, results = on_texture(body, [(1, 0, 50, 60, 9), (1, 1, 70, 80, 2)], "2d", (2, 2, 1))
    assert [row[0] for row in got] == [0, 2]
    assert unpack(results.textures[0].data) == [0, 50, 80, 70]


@pytest.mark.parametrize(
    ("form", "order"),
    [
        ("sample_c_b_cl_o v0, v[1:4]", "offsets bias compare x y min_lod"),
        ("sample_c_d_cl v0, v[1:4]", "compare dx_dx dy_dx dx_dy dy_dy x y min_lod"),
        ("gather4_c_l_o v[10:13], v[1:3]", "offsets compare x y lod"),
    ],
)
def test_address_words_come_in_the_order_of_the_hardware(form, order):
    program = lift(f"{sample(form)}; s_endpgm").program
    (raw,) = (inst for inst in program if inst.op is ops.RAW_SAMPLE)
    roles = sampling_access(lambda op, word, *_: word, None, raw.named, raw.attrs, "2d").roles
    roles["offsets"] = roles.get("offset_x")
    assert [roles[role].name for role in order.split()] == [
        f"V{n + 1}" for n in range(len(order.split()))
    ]
