import pytest

from explorer.guest.sharps import BufferSharp, ImageSharp, SamplerSharp
from tests.corpus import case


def test_sharps_in_user_data_describe_the_states_resources():
    state = case("ps4_sprite_quad_edges", "gcn.bin").state_json
    words, (texture,) = state["user_data"], state["textures"]
    image, buffer = ImageSharp.from_words(words[:8]), BufferSharp.from_words(words[12:])
    assert (image.address, image.dim, image.format) == tuple(
        texture[k] for k in ("address", "type", "format")
    )
    assert list(image.size[:2]) == texture["size"][:2]
    assert (buffer.address, buffer.size) in [
        (m["address"], len(m["data"]) // 2) for m in state["memory"]
    ]


@pytest.mark.parametrize(
    ("kind", "field", "word", "low", "width"),
    [
        (BufferSharp, "stride", 1, 16, 14),
        (BufferSharp, "swizzle", 1, 31, 1),
        (BufferSharp, "data_format", 3, 15, 4),
        (BufferSharp, "index_stride", 3, 21, 2),
        (BufferSharp, "add_lane", 3, 23, 1),
        (ImageSharp, "min_lod", 1, 8, 12),
        (ImageSharp, "last_y", 2, 14, 14),
        (ImageSharp, "last_level", 3, 16, 4),
        (ImageSharp, "last_pitch", 4, 13, 14),
        (ImageSharp, "last_layer", 5, 13, 13),
        (SamplerSharp, "compare", 0, 12, 3),
        (SamplerSharp, "truncate", 0, 27, 1),
        (SamplerSharp, "max_lod", 1, 12, 12),
        (SamplerSharp, "mip_filter", 2, 26, 2),
        (SamplerSharp, "border", 3, 30, 2),
    ],
)
def test_a_field_lies_where_the_hardware_has_it(kind, field, word, low, width):
    words = [0] * (8 if kind is ImageSharp else 4)
    words[word] = (1 << width) - 1 << low
    sharp = kind.from_words(words)
    assert {name: value for name, value in sharp._asdict().items() if value} == {
        field: (1 << width) - 1
    }
    assert list(sharp.words) == words


def test_scratch_interleaves_the_words_of_64_lanes():
    scratch = BufferSharp.from_words((0, 1 << 31, 0xFFFFFFFF, 0xEA7000))
    assert scratch.is_per_lane
    assert scratch.locate(0, 22, 0x1000, lane=3) == (0x1000 + 22 // 4 * 256 + 4 * 3 + 22 % 4, True)
