"""Shows raw words, whose type nothing records."""

from explorer.ir.types import F32, S32

_SMALL = 1 << 20
_SPECIAL_FLOATS = (0x7F80_0000, 0x7FC0_0000)


def describe_word(word: int) -> str:
    """As a small integer or an everyday float if it can be one, else in hexadecimal."""
    if abs(S32.decode(word)) < _SMALL:
        return str(S32.decode(word))
    number = F32.decode(word)
    if 1e-9 < abs(number) < 1e9 or word & 0x7FFF_FFFF in _SPECIAL_FLOATS:
        return repr(float(f"{number:.7g}"))
    return f"{word:#010x}"
