from explorer.engine.breakpoints import Breakpoints
from explorer.engine.history import history, removed_effects
from explorer.engine.timeline import Position, Timeline
from explorer.ir.operands import Value
from explorer.ir.text.parser import parse
from tests.graph.programs import translation
from tests.ir_text import translation_of

COPIED = """b0:
  %1 = load_constant 0, 0
  %2 = copy.u32 %1
  %3 = imul %2, 3
  store_shared.u32 0, %3  #4
  return                  #5
"""


def story(steps, value):
    return [(each.step, each.kind) for each in history(steps, Value(value))]


def test_a_value_is_made_changed_and_removed_with_the_reason_and_the_rewrite():
    steps = translation().steps
    assert story(steps, 1) == [("lift", "made")]
    assert story(steps, 13) == [("tamper", "made")]
    removal, change = (history(steps, Value(value))[-1] for value in (2, 7))
    assert (removal.kind, removal.reason, removal.rewrite) == ("removed", "nothing reads it", 0)
    assert (change.kind, change.reason, change.rewrite) == ("changed", "a <b>loaded</b> step", 1)


def test_a_replaced_value_names_its_successor_and_its_user_the_same_rewrite():
    copied = translation_of(COPIED, "copies")
    copied.step()
    removal, change = (history(copied.steps, Value(value))[-1] for value in (2, 3))
    assert (removal.kind, removal.successor) == ("removed", 1)
    assert (change.kind, change.rewrite, change.successor) == ("changed", removal.rewrite, None)


def test_only_a_lost_write_is_a_removed_side_effect():
    def without(line):
        return parse("\n".join(each for each in COPIED.split("\n") if line not in each)).program

    whole = parse(COPIED).program
    assert [inst.id for inst in removed_effects(whole, without("store"))] == [4]
    assert removed_effects(without("store"), whole) == []
    assert removed_effects(whole, parse(COPIED.replace("0, %3", "4, %1")).program) == []


def test_breakpoints_are_hit_in_the_order_of_the_rewrites():
    _, tamper, idle = translation().steps
    breakpoints = Breakpoints().toggled(Value(7)).toggled(Value(1)).toggled(Value(2))
    hits = [(hit.message, hit.rewrite) for hit in breakpoints.hits(tamper)]
    assert hits == [("tamper removed %2", 0), ("tamper changed %7", 1)]
    assert breakpoints.hits(idle) == []
    assert len(breakpoints.toggled(Value(2)).hits(tamper)) == 1


def test_a_timeline_runs_only_the_passes_that_are_asked_for():
    timeline, told = Timeline(translation_of(COPIED, "copies", "dead-code", "simplify")), []
    summary = timeline.reach(2, lambda *progress: told.append(progress))
    assert (
        told == [(1, 4, "copies"), (2, 4, "dead-code")] and len(timeline.translation.pending) == 1
    )
    assert not summary.eventful and timeline.summaries[1].counts == (0, 1, 1)
    assert Position(1, 0).precedes(Position(1)) and Position(1).precedes(Position(2, 0))
