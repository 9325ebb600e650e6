import pytest

from explorer.engine.watch import Watch, reading
from explorer.ir.text.parser import parse
from explorer.ir.types import BOOL, F16, F32, F32X4, F64, S32, U32, U64


@pytest.mark.parametrize(
    ("bits", "type", "notation", "text"),
    [
        (0x3FC00000, F32, "typed", "1.5"),
        (0x3FC00000, F32, "hex", "0x3fc00000"),
        (0x3FC00000, U32, "float", "1.5"),
        (0x3E00, F16, "typed", "1.5"),
        (0x3FF8 << 48, F64, "typed", "1.5"),
        (0xFFFFFFFE, U32, "typed", "0xfffffffe"),
        (0xFFFFFFFE, S32, "typed", "-2"),
        (2**64 - 2, U64, "integer", "-2"),
        (1, BOOL, "float", "true"),
        (0x7FC00000, F32, "typed", "▲ NaN"),
        (0xFF800000, F32, "typed", "▲ -inf"),
        (0x7F800000, F32, "hex", "▲ 0x7f800000 +inf"),
        ((0, 0x3F800000, 0x7FC00000, 0), F32X4, "typed", "0.0 1.0 ▲ NaN 0.0"),
    ],
)
def test_bits_are_read_in_each_notation_and_nan_and_infinity_are_marked(bits, type, notation, text):
    assert reading(bits, type, notation) == (text, "▲" in text)


def test_a_value_that_differs_from_the_other_side_is_marked():
    text = "b0:\n%1 = load_constant 0, 0\n%2 = iadd %1, 1\n%3 = iadd %1, 2\nreturn #4"
    before, after, other = (parse(text).program for _ in range(3))
    watch = Watch(before, after, {1: 5, 2: 6}, {1: 5, 2: 7, 3: None})
    assert [watch.read(after, inst) for inst in after] == [
        ("0x5", False), ("≠ 0x7", True), ("undef", False), None,
    ]  # fmt: skip
    assert watch.read(other, next(iter(other))) is None
