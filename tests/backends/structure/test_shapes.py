"""Flow that was written with ifs and loops comes out as them, and SSA is left correctly."""

import sys

import pytest

from explorer.backends.emit import emit
from explorer.backends.outline import outline
from explorer.backends.regions import events
from explorer.engine.running import DRIVER_LANGUAGES, run_step
from explorer.guest.state import Region, State
from explorer.ir import opcodes as ops
from explorer.ir.diagnostics import InputError
from explorer.ir.operands import UNDEF
from explorer.ir.text.parser import parse
from tests.backends.graphs import words
from tests.execute.running import PROLOGUE, RESULTS
from tests.ir_text import translation_of

THREADS = 8
STRUCTURING = "infer-types", "leave-ssa", "tidy-flow", "single-entry-loops", "structure"


def structured(body):
    """The body has `%id` and stores to `%result`; a semicolon ends a line."""
    prologue = PROLOGUE.format(threads=THREADS, results=RESULTS, data=0)
    text = f"shader local_size=[{THREADS},1,1]\n{prologue}\n{body}".replace(";", "\n")
    state = State(groups=(1, 1, 1), memory=(Region(RESULTS, bytes(4 * THREADS)),))
    translation = translation_of(text, *STRUCTURING, state=state)
    translation.step()
    assert [step.failure for step in translation.steps if step.failure] == []
    return translation


def shape(translation):
    found = events(translation.step().program)[:-1]
    return " ".join(event.word for event in found if event.word != "code")


def copies(translation):
    program = translation.step().program
    return sum(inst.op.base is ops.COPY and inst.args[0] is not UNDEF for inst in program)


def assert_gives(translation, expected):
    for on in ("interpreter", *DRIVER_LANGUAGES):
        found = words(run_step(translation, translation.step(), on))
        assert found == [expected(thread) for thread in range(THREADS)], on


def test_an_if_else_needs_no_flag_and_no_copy():
    translation = structured("""
        %c = ilt %id, 3; branch %c, yes, no
        yes:; %a = iadd %id, 10; jump end
        no:; %b = imul %id, 3; jump end
        end:; %r = phi [yes: %a], [no: %b]; store_global %result, %r; return
    """)
    assert (shape(translation), copies(translation)) == ("if else end", 0)
    assert_gives(translation, lambda t: t + 10 if t < 3 else 3 * t)


def test_a_counted_loop_copies_only_its_first_value():
    translation = structured("""
        jump head
        head:; %i = phi [entry: 0], [body: %next]; %c = ilt %i, %id; branch %c, body, end
        body:; %next = iadd %i, 2; jump head
        end:; store_global %result, %i; return
    """)
    assert (shape(translation), copies(translation)) == ("loop if break end end", 1)
    assert_gives(translation, lambda t: t + t % 2)


def test_swapped_values_stay_apart():
    translation = structured("""
        jump loop
        loop:; %a = phi [entry: 1], [loop: %b]; %b = phi [entry: 2], [loop: %c]
        %c = phi [entry: 3], [loop: %a]; %i = phi [entry: 0], [loop: %next]
        %next = iadd %i, 1; %more = ilt %i, %id; branch %more, loop, end
        end:; store_global %result, %a; return
    """)
    assert_gives(translation, lambda t: 1 + t % 3)


def test_a_value_from_before_the_last_update_is_not_lost():
    translation = structured("""
        jump loop
        loop:; %i = phi [entry: 0], [loop: %next]
        %next = iadd %i, 1; %more = ilt %next, %id; branch %more, loop, end
        end:; store_global %result, %i; return
    """)
    assert_gives(translation, lambda t: max(t - 1, 0))


def test_a_value_computed_in_a_loop_is_that_of_the_lanes_own_last_round():
    translation = structured("""
        jump head
        head:; %i = phi [entry: 0], [body: %next]; %tens = imul %i, 10; jump body
        body:; %next = iadd %i, 1; %more = ilt %next, %id; branch %more, head, end
        end:; store_global %result, %tens; return
    """)
    assert_gives(translation, lambda t: 10 * max(t - 1, 0))


def test_two_tests_of_one_condition_become_one_if():
    translation = structured("""
        %c = ilt %id, 3; branch %c, first, again
        first:; store_global %result, 1; jump again
        again:; branch %c, end, second
        second:; store_global %result, 2; jump end
        end:; return
    """)
    assert shape(translation) == "if else end"
    assert_gives(translation, lambda t: 1 if t < 3 else 2)


def test_a_return_from_an_inner_loop_needs_no_flag():
    translation = structured("""
        jump outer
        outer:; %i = phi [entry: 0], [latch: %i1]; %c = ilt %i, 2; branch %c, inner, end
        inner:; %j = phi [outer: 0], [step: %j1]; %d = ilt %j, 3; branch %d, test, latch
        test:; %s = iadd %i, %j; %hit = ieq %s, %id; branch %hit, found, step
        found:; store_global %result, %i; return
        step:; %j1 = iadd %j, 1; jump inner
        latch:; %i1 = iadd %i, 1; jump outer
        end:; store_global %result, 9; return
    """)
    assert shape(translation) == "loop if break end loop if break end if return end end end"
    assert_gives(translation, lambda t: (0, 0, 0, 1, 9, 9, 9, 9)[t])


def test_nesting_may_be_deeper_than_pythons_stack():
    depth = sys.getrecursionlimit() + 50
    opening = [f"%c{n} = ine %id, {n}; branch %c{n}, in{n}, out{n}; in{n}:" for n in range(depth)]
    closing = [f"jump out{n}; out{n}:; store_global %result, {n}" for n in reversed(range(depth))]
    program = (
        structured(";".join([*opening, "store_global %result, 0", *closing, "return"]))
        .step()
        .program
    )
    assert sum(line.text.lstrip().startswith("if") for line in outline(program)) == depth
    assert emit(program, "glsl").content.count(b"if (") > depth
    assert sum("OpSelectionMerge" in line.text for line in emit(program, "spirv").lines()) > depth


def test_a_program_that_only_claims_to_be_structured_is_refused():
    text = "shader structured=true\nb0:\nbranch undef, b1, b2\nb1:\nreturn\nb2:\nreturn"
    with pytest.raises(InputError, match="the branch of b0 has no marker"):
        emit(parse(text).program, "glsl")
