import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.engine.alignment import Alignment, Folding, roomiest_context
from explorer.engine.diff import BlockPair, Row
from explorer.engine.selection import at, of_inst
from explorer.engine.settings import Settings
from explorer.engine.timeline import Position, Timeline
from explorer.ir.program import Inst
from explorer.ir.text.parser import parse
from tests.corpus import case


def side(alignment, index):
    """The instructions of one column."""
    pairs = ((e, e) if isinstance(e, Inst) else e[-2:] for e in alignment.entries)
    return [pair[index] for pair in pairs if isinstance(pair[index], Inst)]


def test_the_code_of_a_joined_block_stands_beside_itself():
    before = parse(
        "b0:\n%1 = load_constant 0, 0\njump b1 #2\nb1:\n%3 = iadd %1, 1\nreturn #4"
    ).program
    after = parse("b0:\n%1 = load_constant 0, 0\n%3 = iadd %1, 1\nreturn #4").program
    alignment = Alignment(before, after)
    assert alignment.marks == "  --~~"
    assert list(map(type, alignment.entries)) == [BlockPair, Inst, Row, BlockPair, Row, Row]
    assert all(row.before.id == row.after.id for row in alignment.entries[4:])
    assert [alignment.next_change(line, True) for line in (0, 2)] == [2, None]
    assert alignment.line_of(at(2)) == 2


@pytest.mark.parametrize(
    "one", [case("ps4_exec_flow", "gcn.bin"), case("switch_bytecode")], ids=str
)
def test_each_column_holds_its_program_once_at_every_step_and_inside_it(one):
    timeline = Timeline(Settings().open(str(one.binary)))
    for index in range(1, timeline.last + 1):
        rewrites = timeline.reach(index, lambda *_: None).step.journal.rewrites
        for rewrite in (None, *range(0, len(rewrites), 7)):
            alignment = timeline.alignment(Position(index, rewrite))
            assert sorted(i.id for i in side(alignment, 0)) == sorted(alignment.before.definitions)
            assert [i.id for i in side(alignment, 1)] == [i.id for i in alignment.after]
            for inst in list(alignment.before)[::9]:
                assert alignment.inst_at(alignment.line_of(of_inst(inst))).id == inst.id


@given(st.text(" " * 9 + "+", min_size=1, max_size=90), st.data(), st.integers(0, 5))
def test_folds_cover_every_line_once_and_hide_nothing_near_a_change(marks, data, context):
    pinned = data.draw(st.sets(st.integers(0, len(marks) - 1), max_size=2))
    folding = Folding(marks, pinned, context)
    spans = [folding.span_at(row) for row in range(len(folding))]
    assert [line for span in spans for line in span.lines] == list(range(len(marks)))
    assert all(folding.row_of(line) == row for row, s in enumerate(spans) for line in s.lines)
    notable = pinned | {line for line, mark in enumerate(marks) if mark != " "}
    hidden = [line for span in spans if span.folded for line in span.lines]
    assert all(abs(line - other) > context for line in hidden for other in notable)


def test_context_grows_to_fill_the_view():
    marks = " " * 100 + "~" + " " * 100
    assert [roomiest_context(marks, (), rows) for rows in (5, 23, 43)] == [3, 10, 20]
