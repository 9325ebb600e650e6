"""Machine code as people paste it: from a log, a hex editor or a listing."""

import re

from explorer.ir.diagnostics import InputError

_WORD = re.compile(r"(?:0x)?([\da-f]+)(?:u|ull|ul|h)?", re.ASCII | re.IGNORECASE)
_NOT_CODE = re.compile(r"^\s*\w+:|/\*|\*/|[][{},;]", re.MULTILINE)
_WORD_SIZES = {"maxwell": 8, "gcn": 4}


def machine_words(raw: bytes, isa: str) -> str:
    size = _WORD_SIZES[isa]
    return " ".join(raw[at : at + size][::-1].hex() for at in range(0, len(raw), size))


def parse_hex(text: str, isa: str) -> bytes:
    """Pairs of digits are bytes in memory order; longer numbers are little-endian words.

    Digits too many for a 64-bit word are bytes too. `ADDRESS:` at a line's start is skipped.
    """
    code, word_size = bytearray(), _WORD_SIZES[isa]
    for token in _NOT_CODE.sub(" ", text).split():
        word = _WORD.fullmatch(token)
        if word is None:
            raise InputError(f"{token:.40} is not hexadecimal")
        digits = word[1]
        if len(digits) > 16 and len(digits) % 2:
            raise InputError(f"{token:.40} has an odd number of digits")
        if len(digits) > 16:
            code += bytes.fromhex(digits)
        else:
            size = 1 if len(digits) <= 2 else 4 if len(digits) <= 8 else 8
            code += int(digits, 16).to_bytes(size, "little")
    if len(code) % word_size:
        raise InputError(f"{len(code)} bytes are not a whole number of {word_size}-byte words")
    return bytes(code)
