import pytest

from explorer.ir.diagnostics import InputError
from explorer.ir.editor import Editor
from explorer.ir.text.parser import parse
from explorer.ir.verify import verify

DIAMOND = """
%c = ieq R0, 0
branch %c, left, right
left:
%l = not 1
jump join
right:
{right}
jump join
join:
{join}
return
"""


@pytest.mark.parametrize(
    ("right", "join", "message"),
    [
        ("%x = iadd %c, 1", "", "is bool, not u32"),
        ("%x = iadd.u64 1, 1", "%y = phi [left: %l], [right: %x]", "is u64, not u32"),
        ("%x = not %l", "", "does not dominate"),
        ("", "%x = not %l", "does not dominate"),
        ("%x = not %y\n%y = not 1", "", "does not dominate"),
        ("%x = not %x", "", "does not dominate"),
        ("", "%x = phi [left: 1], [right: %l]", "does not dominate"),
        ("", "%x = phi [left: 1]", "one operand for each predecessor"),
        ("", "%y = not 1\n%x = phi [left: 1], [right: 2]", "a phi stands after"),
        ("return", "", "a terminator stands before"),
        ("%x = not.bool R0", "", "R0 is bool here and u32 elsewhere"),
        ("%x = buffer_descriptor 0 {row=0}", "", "has no row 0"),
        ("%x = quad_shuffle 1 {lanes=014}", "", "four digits"),
        ("%x = atomic_shared 0, 1 {operation=compare_exchange}", "", "needs the operand compare"),
        ("%x = load_buffer R1, 0", "", "must be a buffer"),
        ("%x = load_input {attribute=depth, component=1}", "", "no component 1"),
    ],
)
def test_faults_are_found(right, join, message):
    with pytest.raises(InputError, match=message):
        parse(DIAMOND.format(right=right, join=join))


def test_a_value_may_be_read_as_another_type_of_its_width():
    text = DIAMOND.format(right="%x = fadd 1, 2", join="%y = phi [left: %l], [right: %x]")
    assert verify(parse(text).program) == []


def test_a_use_of_a_removed_value_is_found():
    program = parse("%1 = not 1\n%2 = not %1\nreturn").program
    editor = Editor(program, "careless")
    editor.remove(program.entry.insts[0], "by mistake")
    assert list(map(str, verify(editor.finish()))) == [
        "%2 (not.u32) in b0: operand 0: %1 is not defined"
    ]


def test_a_plain_number_among_the_operands_is_found():
    program = parse("%1 = not 1\nreturn").program
    editor = Editor(program, "careless")
    editor.update(program.entry.insts[0].with_args((7,)), "by mistake")
    assert "7 is no value and no constant" in str(verify(editor.finish())[0])
