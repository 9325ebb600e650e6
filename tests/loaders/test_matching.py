import random
import re

import pytest

from explorer.engine.diff import Counts, counts
from explorer.engine.settings import Settings
from explorer.ir.text.parser import parse
from explorer.ir.text.printer import format_program
from explorer.ir.verify import verify
from explorer.loaders.matching import renumber
from tests.corpus import case
from tests.ir_text import canonical

DIAMOND = """
entry:
  %x = load_constant 0, 0
  %small = ilt.u32 %x, 4
  branch %small, left, right
left:
  %a = iadd.u32 %x, 1
  %b = iadd.u32 %a, 1
  %c = iadd.u32 %b, 1
  jump join
right:
  %d = imul.u32 %x, 3
  jump join
join:
  %e = phi.u32 [left: %c], [right: %d]
  store_shared.u32 0, %e
  return
"""


def changes(text):
    before, after = parse(DIAMOND).program, parse(text).program
    matched = renumber(after, before)
    assert (canonical(matched), verify(matched)) == (canonical(after), [])
    return counts(before, matched)


def translated(name, binary):
    return Settings().open(str(case(name, binary).binary)).step("ssa").program


@pytest.mark.parametrize("binary", ["maxwell.dksh", "gcn.bin"])
def test_shuffled_numbers_are_no_difference(binary):
    program = translated("nested_loop_exits", binary)
    numbers = random.Random(1).sample(range(100_000), max(program.next_value, program.next_block))
    text = format_program(program)
    text = re.sub(r"([%#]|\bb)(\d+)\b", lambda m: f"{m[1]}{numbers[int(m[2])]}", text)
    assert counts(program, renumber(parse(text).program, program)) == Counts()


def test_a_changed_constant_marks_its_instruction_and_not_all_that_follow():
    assert changes(DIAMOND.replace("load_constant 0, 0", "load_constant 0, 4")) == Counts(changed=1)


def test_an_inserted_instruction_is_one_addition_and_one_changed_use():
    text = DIAMOND.replace("%b = iadd.u32 %a, 1", "%n = not.u32 %a\n%b = iadd.u32 %n, 1")
    assert changes(text) == Counts(added=1, changed=1)


def test_blocks_match_in_any_order():
    left, right = re.search(r"(?s)(left:\n.*)(right:\n.*)join:", DIAMOND).groups()
    assert changes(DIAMOND.replace(left + right, right + left)) == Counts()


def test_an_instruction_is_followed_into_another_block():
    line = "  %d = imul.u32 %x, 3\n"
    assert changes(DIAMOND.replace(line, "").replace("  branch", line + "  branch")) == Counts(
        changed=1
    )


def test_unrelated_shaders_stay_themselves():
    one, other = translated("shadow_pcf", "gcn.bin"), translated("switch_bytecode", "maxwell.dksh")
    matched = renumber(other, one)
    assert (canonical(matched), verify(matched)) == (canonical(other), [])
    assert matched.next_value > max(*matched.definitions, *one.definitions)
