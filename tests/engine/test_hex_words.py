import pytest

from explorer.engine.hex_words import machine_words, parse_hex
from explorer.ir.diagnostics import InputError

MOVE = bytes([0x01, 0x00, 0x27, 0x00, 0x80, 0x07, 0x98, 0x5C])


@pytest.mark.parametrize(
    "text",
    [
        "0x5c98078000270001",
        "/* 0x5C98078000270001ULL */",
        "00000008: 01 00 27 00 80 07 98 5c\r\n",
        "{0x00270001, 0x5c980780};",
    ],
)
def test_the_ways_that_people_paste_a_word(text):
    assert parse_hex(text, "maxwell") == MOVE


def test_a_long_run_of_digits_is_bytes_in_memory_order():
    assert parse_hex(MOVE.hex() * 2, "maxwell") == MOVE * 2


@pytest.mark.parametrize(
    ("text", "cause"), [("MOV", "not hexadecimal"), ("1" * 17, "odd"), ("bf810000", "8-byte")]
)
def test_other_text_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_hex(text, "maxwell")


def test_words_are_shown_in_the_size_of_the_instruction_set():
    assert machine_words(MOVE, "maxwell") == "5c98078000270001"
    assert machine_words(MOVE, "gcn") == "00270001 5c980780"
