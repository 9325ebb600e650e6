"""Storage images, and the formats of their texels."""

import struct

import pytest

from explorer.guest.state import Texture
from tests.execute.running import bits, compute, floats, pack, unpack, words

SRGB_OF_HALF = round(255 * (1.055 * 0.5 ** (1 / 2.4) - 0.055))
# What is written, the bytes that it becomes, and what is then read.
FORMATS = {
    "rgba8": ((0.2, 2.0, -1.0, 0.4), bytes([51, 255, 0, 102]), (0.2, 1, 0, 0.4)),
    "r8": ((float("nan"), 1.0, 1.0, 0.0), b"\0", (0, 0, 0, 1)),
    "rg16_snorm": ((-3.0, 0.25, 0.0, 0.0), struct.pack("<2h", -32767, 8192), (-1, 0.25, 0, 1)),
    "rgba16f": ((1.5, -2.0, 1e9, 0.0), b"\0\x3e\0\xc0\0\x7c\0\0", (1.5, -2, float("inf"), 0)),
    "rg32f": ((1e-30, -7.0, 3.0, 3.0), struct.pack("<2f", 1e-30, -7), (1e-30, -7, 0, 1)),
    "rgb10a2": ((1.0, 0.0, 1 / 3, 2 / 3), pack([1023 | 341 << 20 | 2 << 30]), (1, 0, 1 / 3, 2 / 3)),
    "r11g11b10f": ((1.0, -1.0, 3.0, 0.0), pack([15 << 6 | (16 << 5 | 16) << 22]), (1, 0, 3, 1)),
    "rgba8_srgb": ((0.0, 1.0, 0.5, 0.2), bytes([0, 255, SRGB_OF_HALF, 51]), (0, 1, 0.5029, 0.2)),
    "rg8ui": ((300, 7, 9, 9), bytes([255, 7]), (255, 7, 0, 1)),
    "rg16i": ((-40000, -2, 9, 9), struct.pack("<2h", -32768, -2), (-32768, -2, 0, 1)),
}


def on_image(body, picture, threads=4):
    return compute(f"%image = texture_handle 7\n{body}", threads, textures=(picture,))


@pytest.mark.parametrize("format", FORMATS)
def test_a_texel_is_converted_both_ways(format):
    written, stored, read = FORMATS[format]
    is_float = isinstance(written[0], float)
    data = ", ".join(hex(bits(each) if is_float else each % 2**32) for each in written)
    body = f"""
      image_write %image, {data}, x=1, y=0 {{dim=2d}}
      %texel = image_read %image, x=1, y=0 {{dim=2d}}
    """
    for n in range(4):
        body += f"%c{n} = extract %texel {{component={n}}}\nstore_global {0x10000 + 4 * n}, %c{n}\n"
    results = on_image(body, Texture(7, format=format, size=(2, 1, 1)))
    assert results.textures[0].data == bytes(len(stored)) + stored
    if is_float:
        assert floats(words(results)) == pytest.approx(read, rel=1e-4, abs=0)
    else:
        assert words(results) == [each % 2**32 for each in read]


@pytest.mark.parametrize(
    ("type", "size", "roles", "first"),
    [
        ("1d", (3, 1, 1), "", 0),
        ("buffer", (3, 1, 1), "", 0),
        ("2d", (3, 2, 1), ", y=1", 3),
        ("3d", (3, 2, 2), ", y=1, z=1", 9),
        ("1d_array", (3, 1, 3), ", layer=2", 6),
        ("2d_array", (3, 2, 2), ", y=0, layer=1", 6),
    ],
)
def test_writes_land_on_their_texel_and_none_outside(type, size, roles, first):
    body = f"%n = iadd %id, 1\nimage_write %image, %n, 0, 0, 0, x=%id{roles} {{dim={type}}}"
    stored = unpack(on_image(body, Texture(7, None, type, "r32ui", size)).textures[0].data)
    assert {at: n for at, n in enumerate(stored) if n} == {first: 1, first + 1: 2, first + 2: 3}


def test_image_atomics_take_turns():
    body = """
      %x = and %id, 1
      %old = image_atomic %image, 10, x=%x {dim=1d, operation=add}
      store_global %result, %old
    """
    results = on_image(body, Texture(7, None, "1d", "r32ui", (2, 1, 1), data=pack([1, 2])), 5)
    assert (words(results), unpack(results.textures[0].data)) == ([1, 2, 11, 12, 21], [31, 22])


def test_a_raw_access_counts_bytes_and_converts_nothing():
    body = """
      %x = shl %id, 1
      %texel = image_read %image, x=%x {dim=1d, raw=16, bytes}
      %word = extract %texel {component=0}
      store_global %result, %word
    """
    picture = Texture(7, None, "1d", "rgba8", (2, 1, 1), data=bytes(range(1, 9)))
    assert words(on_image(body, picture, 5)) == [0x201, 0x403, 0x605, 0x807, 0]
