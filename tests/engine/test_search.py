import pytest

from explorer.engine.search import Match, locate, search
from explorer.engine.selection import NOTHING, Trail, Visit, at
from explorer.engine.settings import Settings
from explorer.ir.diagnostics import InputError
from explorer.resources import SAMPLES

LINES = [
    Match("Guest", text, NOTHING) for text in ("MOV R0, c[0x2][0x8]", "LDG.E R2, [R4]", "EXIT")
]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [(r"r[02],", [0, 1]), ("^exit$", [2]), ("c[0x2]", [0]), ("[R4", [1]), ("STG", [])],
)
def test_a_pattern_is_a_regular_expression_or_plain_text_in_any_case(pattern, found):
    assert search(pattern, LINES) == [LINES[index] for index in found]


@pytest.mark.parametrize(
    "pattern", ["(R0", "(?a)(?u)R0", "R{99999999999999999999}", "(" * 9999], ids=range(4)
)
def test_a_broken_pattern_that_is_no_text_either_is_refused(pattern):
    with pytest.raises(InputError, match="not a regular expression"):
        search(pattern, LINES)


def test_a_pattern_that_would_backtrack_for_ever_is_refused():
    with pytest.raises(InputError, match="takes too long"):
        search(r"(.|.)*\d{9}", [Match("IR", "x" * 80, NOTHING)])


def test_places_are_named_as_the_views_print_them():
    translation = Settings().open(str(SAMPLES / "bindless_material.dksh"))

    def place(name):
        return locate(name, translation.steps[0].program, translation.listing)

    assert {place(name).address for name in ("0x70", " 0070 ", "@0x77", "L_0070", "%16")} == {0x70}
    assert (place("B1").block, place("0xa8").address) == (1, 0xA8)
    for name in ("0x20", "0xb00", "%999", "b9", "R8", ""):
        with pytest.raises(InputError):
            place(name)


def test_a_jump_after_going_back_forgets_the_way_forward():
    first, second, third = (Visit("lift", None, at(value)) for value in (1, 2, 3))
    trail = Trail()
    trail.leave(first)
    assert (trail.back(second), trail.back(first)) == (first, None)
    assert (trail.forward(first), trail.back(second)) == (second, first)
    trail.leave(first)
    assert trail.forward(third) is None
