import pytest

from explorer.guest.profiles import Host
from explorer.ir.descriptors import CbufSource, CbufWord
from tests.ir_text import assert_becomes, canonical, run_passes

PASSES = ("storage-buffers", "simplify", "dead-code")
HEAD = """
shader stage=compute driver=nvn
top:
%i = load_shared 0
%c = ieq %i, 0
%low = load_constant 0, 0x320
%high = load_constant 0, 0x324
%first = pack64 %low, %high
%low2 = load_constant 0, 0x310
%high2 = load_constant 0, 0x314
%second = pack64 %low2, %high2
%index = pack64 %i, 0
"""


def traced(body, **options):
    return run_passes(f"{HEAD}{body}\nreturn", "storage-buffers", **options)


def sources(step):
    return [str(row.source) for row in step.program.descriptors]


@pytest.mark.parametrize(
    ("access", "rewritten"),
    [
        ("store_global %at, %i {bits=8}", "store_buffer %b, %o, %i {bits=8}"),
        (
            "%v = load_global %at {bits=16}\nstore_local 0, %v",
            "%v = load_buffer %b, %o {bits=16}\nstore_local 0, %v",
        ),
        (
            "%v = atomic_global.s32 %at, 7, compare=%i {operation=compare_exchange}",
            "%v = atomic_buffer.s32 %b, %o, 7, compare=%i {operation=compare_exchange}",
        ),
    ],
)
def test_an_access_becomes_buffer_and_offset_from_the_rounded_base(access, rewritten):
    assert_becomes(
        f"{HEAD}%at = iadd.u64 %index, %first\n{access}\nreturn",
        PASSES,
        f"""
        descriptor storage_buffer cbuf=0 offset=0x320
        %i = load_shared 0
        %low = load_constant 0, 0x320
        %slack = and %low, 63
        %o = iadd %slack, %i
        %b = buffer_descriptor 0 {{row=0}}
        {rewritten}
        return
        """,
        host=Host(storage_alignment=64),
    )


def test_rows_are_sorted_merged_and_written_if_any_use_writes():
    step = traced("%v = load_global %first\nstore_global %first, 1\n%w = load_global %second")
    rows = [(str(row.source), row.written, len(row.uses)) for row in step.program.descriptors]
    assert rows == [("c[0][0x310]", False, 1), ("c[0][0x320]", True, 2)]


@pytest.mark.parametrize("order", ["%offset, %low", "%low, %offset"])
def test_an_index_from_a_constant_buffer_is_not_taken_for_the_base(order):
    step = traced(
        f"%offset = load_constant 0, 0x310\n%sum = iadd {order}\n%at = pack64 %sum, %high\n"
        "store_global %at, 1"
    )
    assert sources(step) == ["c[0][0x320]"]
    verdicts = {each.verdict: each.text for each in step.program.descriptors[0].trace}
    assert verdicts["source"].endswith("0x320")
    assert verdicts["rejected"].endswith("0x310")


def test_a_pointer_that_a_loop_advances_keeps_its_base():
    step = traced(
        """jump loop
        loop:
        %p = phi.u64 [top: %first], [loop: %next]
        store_global %p, 1
        %next = iadd.u64 %p, 4
        branch %c, loop, end
        end:"""
    )
    assert sources(step) == ["c[0][0x320]"]


def test_a_choice_between_two_buffers_is_declined_with_both_named():
    step = traced("%at = select.u64 %c, %first, %second\nstore_global %at, 1")
    assert sources(step) == []
    assert "c[0][0x310] or c[0][0x320]" in step.journal.declined[0].reason


def test_a_base_on_only_one_path_is_no_base():
    step = traced("%p = load_shared.u64 8\n%at = select.u64 %c, %first, %p\nstore_global %at, 1")
    assert sources(step) == []


def test_the_condition_of_the_access_settles_a_choice():
    step = traced(
        "%at = select.u64 %c, %first, %second\nbranch %c, end, use\n"
        "use:\nstore_global %at, 1\njump end\nend:"
    )
    assert sources(step) == ["c[0][0x310]"]
    (rejected,) = [each for each in step.program.descriptors[0].trace if each.verdict == "rejected"]
    assert "cannot be so at the use" in rejected.note


def test_the_condition_says_nothing_about_an_earlier_iteration():
    step = traced(
        """jump loop
        loop:
        %at = phi.u64 [top: %first], [latch: %next]
        %n = load_shared 4
        %odd = ieq %n, 1
        %next = select.u64 %odd, %first, %second
        branch %odd, use, latch
        use:
        store_global %at, 1
        jump latch
        latch:
        branch %c, loop, end
        end:"""
    )
    assert sources(step) == []


def test_packed_pointers_in_a_games_buffer_are_marked_as_having_no_size():
    step = traced(
        "%l = load_constant 3, 8\n%h = load_constant 3, 12\n%at = pack64 %l, %h\n"
        "store_global %at, 1\nstore_global %first, 1"
    )
    assert [(str(row.source), "no size" in row.note) for row in step.program.descriptors] == [
        ("c[0][0x320]", False),
        ("c[3][0x8]", True),
    ]


def test_an_indexed_record_is_an_array_to_the_end_of_the_drivers_table():
    step = traced(
        """%n = shl %i, 4
        %a = iadd %n, 0x3d0
        %b = iadd %n, 0x3d4
        %l = load_constant 0, %a
        %h = load_constant 0, %b
        %at = pack64 %l, %h
        store_global %at, 1"""
    )
    (row,) = step.program.descriptors
    assert (row.source, row.count) == (CbufSource(CbufWord(0, 0x3D0), 16), 4)
    assert any(" = imin.u32 " in line and line.endswith(", 3") for line in canonical(step.program))


def test_constant_buffers_are_listed_with_how_much_is_read():
    body = "%n = and %i, 0x3c\n%v = load_constant 3, %n\n%w = load_constant 4, %i\nreturn"
    rows = run_passes(HEAD + body, "constant-buffers").program.descriptors
    assert [(row.source.primary.cbuf, row.size) for row in rows] == [
        (0, 0x330),
        (3, 64),
        (4, 65536),
    ]


def test_a_pointer_that_was_spilled_to_the_stack_keeps_its_base():
    step = traced(
        """%stack = load_constant 0, 0x20
        %above = iadd %stack, 4
        store_local %stack, %low
        store_local %above, %high
        %l = load_local %stack
        %h = load_local %above
        %at = pack64 %l, %h
        store_global %at, 1"""
    )
    assert sources(step) == ["c[0][0x320]"]


def test_a_pointer_keeps_its_base_however_often_an_unrolled_loop_advances_it():
    lines = [f"%p{n + 1} = iadd.u64 %p{n}, %index" for n in range(2500)]
    step = traced("\n".join(["%p0 = copy.u64 %first", *lines, "store_global %p2500, 1"]))
    assert sources(step) == ["c[0][0x320]"]


def test_a_long_sum_still_says_where_its_trace_stopped():
    lines = [f"%p{n + 1} = iadd.u64 %index, %p{n}" for n in range(40)]
    step = traced("\n".join(["%p0 = load_shared.u64 8", *lines, "store_global %p40, 1"]))
    assert "loaded from shared memory" in step.journal.declined[0].reason
