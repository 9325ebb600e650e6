import random

import pytest

from explorer.frontends.maxwell.decoder import REUSE_SHIFT, Instruction
from explorer.frontends.maxwell.table import ENCODINGS
from tests.frontends.maxwell.assembler import encode
from tests.frontends.maxwell.oracle import WORDS


@pytest.fixture(scope="module")
def stored():
    """Random instructions, each with nvdisasm's text for it."""
    rows = (line.split(" ", 3) for line in WORDS.read_text().splitlines())
    return [
        (Instruction(int(word, 16), int(address, 16), int(hint) << REUSE_SHIFT), text)
        for word, hint, address, text in rows
    ]


def test_stored_words_print_as_nvdisasm_prints_them(stored):
    assert len(stored) == 4000
    assert [(ours, text) for ours, text in stored if ours.text != text] == []


def test_stored_words_cover_every_mnemonic(stored):
    assert {ours.mnemonic for ours, _ in stored} == {row.mnemonic for row in ENCODINGS}


def test_valid_words_have_no_reserved_modifier(stored):
    assert [ours for ours, _ in stored if ours.reserved_modifiers()] == []


def test_any_word_has_a_text_and_fields_that_hold_its_bits():
    rng = random.Random(1)
    for _ in range(3000):
        instruction = Instruction(word := rng.getrandbits(64))
        assert instruction.text
        for field in instruction.bit_fields():
            assert word >> field.low & (1 << field.width) - 1 == field.value


def test_fields_name_the_handle_register_of_a_bindless_image_load():
    fields = {field.name: field for field in Instruction(0xEB10028600470201).bit_fields()}
    assert fields["handle"][1:] == (39, 8, 5, "R5")
    assert fields["shape"].meaning == "2D"
    assert fields["opcode"].meaning == "SULD"


def test_unknown_word_is_shown_as_data():
    assert Instruction(2**64 - 1).text == ".word 0xffffffffffffffff"


def test_reserved_modifier_value_is_named():
    assert Instruction(0x5080000000F70201).reserved_modifiers() == ["function"]


def test_modifier_counts_as_unread_until_it_is_read():
    instruction = Instruction(encode("FADD.SAT R1, -R2, R3"))
    assert [choice.name for choice in instruction.unread_modifiers()] == ["sat", "neg_a"]
    assert instruction["sat"] == 1
    assert [choice.name for choice in instruction.unread_modifiers()] == ["neg_a"]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("MOV R1, c[0x0][0x20]", 0x4C98078000870001),
        ("EXIT", 0xE30000000007000F),
        ("NOP", 0x50B0000000070F00),
        ("@!P0 SYNC", 0xF0F800000008000F),
    ],
)
def test_assembler_gives_the_words_that_compilers_give(text, word):
    assert encode(text) == word
