import pytest

from explorer.engine.running import DRIVER_LANGUAGES, run_step
from explorer.guest.profiles import Host
from explorer.guest.state import Region, State
from explorer.ir import opcodes as ops
from explorer.ir.op import Effect
from tests.backends.graphs import Graph, words
from tests.execute.running import PROLOGUE, RESULTS, pack
from tests.ir_text import run_passes, translation_of

NARROW = Host(subgroup_size=8)
THREADS = 100


def compute(body, threads=THREADS, settings=""):
    prologue = PROLOGUE.format(threads=threads, results=RESULTS, data=0)
    header = f"shader isa=gcn driver=ps4 local_size=[{threads},1,1] shared_size=512 {settings}"
    state = State(groups=(1, 1, 1), memory=(Region(RESULTS, bytes(4 * threads)),))
    text = f"{header}\n{prologue}\n{body}\nstore_global %result, %r\nreturn"
    return translation_of(text, state=state, host=NARROW)


def assert_gives(translation, wanted):
    last = translation.step()
    assert not any(inst.op.effect is Effect.LANES for inst in last.program)
    for on in ("interpreter", *DRIVER_LANGUAGES):
        assert words(run_step(translation, last, on)) == wanted, on


ODD = "%bit = and %id, 1\n%odd = ine %bit, 0\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "%n = xor %id, 33\n%l = and %n, 35\n%r = shuffle %id, %l",
            lambda t: t & 64 | (t ^ 33) & 35,
        ),
        ("%r = read_lane %id, 35", lambda t: t & 64 | 35),
        ('%r = quad_shuffle %id {lanes="3012"}', lambda t: t & ~3 | t - 1 & 3),
        (f"{ODD}%m = ballot.u64 %odd\n%r = high32 %m", lambda t: 0xAAAAAAAA if t < 64 else 0xA),
        ("%p = ieq %id, 70\n%v = vote_any %p\n%r = select %v, 1, 0", lambda t: int(t >= 64)),
        ("%p = ine %id, 70\n%v = vote_all %p\n%r = select %v, 1, 0", lambda t: int(t < 64)),
        ("%p = ieq %id, 70\n%v = quad_any %p\n%r = select %v, 1, 0", lambda t: int(t // 4 == 17)),
        (
            "%p = igt %id, 40\nbranch %p, some, end\nsome:\n%f = read_first_lane %id\njump end\n"
            "end:\n%r = phi [some: %f], [entry: 7]",
            lambda t: 7 if t <= 40 else 41 if t < 64 else 64,
        ),
    ],
)
def test_lanes_of_a_wave_reach_each_other_on_a_narrow_host(body, expected):
    assert_gives(compute(body), [expected(thread) for thread in range(THREADS)])


def test_the_lanes_that_fill_a_wave_up_take_part_where_they_matter():
    body = """%real = system_value {name=launched}
        %mark = iadd %real, 5
        %r = read_lane %mark, 63
        %is = ine %real, 0
        branch %is, store, end
        end:
        return
        store:"""
    assert_gives(compute(body, settings="whole_wave=true"), [6] * 64 + [5] * (THREADS - 64))


def test_a_group_of_one_wave_gets_the_barriers_that_its_compiler_dropped():
    body = "store_shared %id4, %id\n%other = xor %id4, 252\n%r = load_shared %other"
    assert_gives(compute(body, threads=64), [63 - thread for thread in range(64)])


def test_a_program_that_was_lowered_can_be_lowered_again_for_the_driver():
    body = f"""{ODD}store_shared %id4, 1
        %other = xor %id4, 252
        branch %odd, write, read
        write:
        store_shared %id4, %id
        %seen = load_shared %id4
        jump end
        read:
        %mine = load_shared %id4
        jump end
        end:
        %own = phi [write: %seen], [read: %mine]
        %theirs = load_shared %other
        %r = iadd %own, %theirs"""
    assert_gives(compute(body, threads=64), [t + 1 if t % 2 else 64 - t for t in range(64)])


def test_a_shader_with_all_its_barriers_is_left_alone():
    body = "store_shared %id4, %id\nbarrier\n%r = load_shared 4\nstore_shared 0, %r"
    step = compute(body).step("lower-subgroups")
    assert step.program is step.before


@pytest.mark.parametrize("seed", range(16))
def test_ballots_in_any_flow_see_the_same_lanes(seed):
    translation = Graph(seed, votes=True).translation(NARROW)
    last = translation.step()
    wanted = words(run_step(translation, translation.step("single-entry-loops")))
    assert not any(inst.op is ops.BALLOT for inst in last.program)
    assert words(run_step(translation, last, "spirv" if seed < 3 else "interpreter")) == wanted


@pytest.mark.parametrize(
    ("header", "width", "line", "found"),
    [
        ("stage=fragment", 8, "read_lane 1, 31", [("error", "subgroup-too-narrow")]),
        ("stage=fragment", 8, "read_lane 1, 7", []),
        ("stage=fragment", 8, "ballot true", []),
        ("stage=vertex", 8, "shuffle 1, undef", [("warning", "lane-may-be-missing")]),
        ("stage=fragment", 64, "ballot true", [("error", "subgroup-too-wide")]),
        ("stage=compute shared_size=32768", 8, "ballot true", [("error", "subgroup-too-narrow")]),
        ("stage=compute", 32, "ballot true", []),
    ],
)
def test_what_cannot_be_made_up_for_is_said_at_the_instruction(header, width, line, found):
    text = f"shader {header}\nb0:\n%1 = {line} @0x18\nreturn"
    step = run_passes(text, "lower-subgroups", host=Host(subgroup_size=width))
    assert [(d.severity, d.code, d.address) for d in step.diagnostics] == [
        (*f, 0x18) for f in found
    ]


def test_a_resource_keeps_its_entry_when_the_index_moves_on_before_a_meeting():
    text = """
        shader driver=cuda local_size=[32,1,1]
        descriptor storage_buffer cbuf=0 offset=0 stride=8 count=3 written=true
        entry:
        jump head
        head:
        %i = phi [entry: 0], [head: %next]
        %buffer = buffer_descriptor %i {row=0}
        %next = iadd %i, 1
        %seen = read_lane %next, 9
        store_buffer %buffer, 0, %seen
        %more = ilt %next, 2
        branch %more, head, end
        end:
        return
    """
    pointers = pack([RESULTS, 0, RESULTS + 4, 0, RESULTS + 8, 0])
    state = State(constant_buffers={0: pointers}, memory=(Region(RESULTS, bytes(12)),))
    translation = translation_of(text, "leave-ssa", "lower-subgroups", state=state, host=NARROW)
    assert words(run_step(translation, translation.step())) == [1, 2, 0]
