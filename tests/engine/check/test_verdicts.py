"""What the check says, and when it says that it could not tell."""

import pytest

from explorer.engine.check.passes import check
from explorer.guest.profiles import Host
from explorer.guest.state import Region, State
from explorer.ir import opcodes as ops
from explorer.ir.operands import UNDEF, Const
from explorer.ir.types import S32
from tests.engine.check.plugins import turning, with_pass
from tests.execute.running import DATA, PROLOGUE, RESULTS, bits, pack
from tests.ir_text import translation_of


def shader(body):
    prologue = PROLOGUE.format(threads=4, results=RESULTS, data=DATA)
    return f"shader local_size=[4,1,1]\n{prologue}\n%in = load_global %datum\n{body}\nreturn"


def checked(body, run, data=(1, 2, 3, 4), **options):
    state = State(memory=(Region(RESULTS, bytes(16)), Region(DATA, pack(data))))
    return check(with_pass(shader(body), run, state, **options), drivers=False)


def verdicts(report):
    return [each.verdict for each in report.passes]


def replacing(op, operand):
    def run(editor, context):
        for inst in editor.walk(op):
            editor.replace(inst, operand, "it is known")

    return run


def test_a_difference_has_its_rewrite_address_lane_and_values():
    body = """
      %small = shr %id, 1       @0x10
      %big = shr %in, 28        @0x18
      %later = shr %in, 30      @0x20
      %some = iadd %small, %big
      %sum = iadd %some, %later
      store_global %result, %sum
    """
    run = turning(ops.SHR, ops.SHR[S32])
    report = checked(body, run, (1, 2, 0x9000_0000, 4), then=["simplify"])
    assert verdicts(report) == ["different", "same"]
    found = report.first_difference.to_json()
    assert found | {"value": 0, "writer": 0} == {
        "pass": "mine",
        "rewrite": 1,
        "reason": "shr is shr",
        "address": 0x18,
        "location": f"memory {RESULTS + 8:#x}",
        "lane": 2,
        "before": 1 + 9 + 2,
        "after": (1 - 7 + 2) % 2**32,
        "value": 0,
        "writer": 0,
    }


def test_rewrites_that_leave_the_ir_broken_on_the_way_are_not_parted():
    def run(editor, context):
        (end,) = editor.walk(ops.BRANCH)
        editor.remove_block(end.targets[1], "it is never needed")
        editor.retarget(end, "so the branch has one way", ops.JUMP, (), end.targets[:1])

    body = "%c = ilt %id, 2\nbranch %c, a, b\nb:\nreturn\na:\nstore_global %result, %in"
    assert checked(body, run).first_difference.symptom.lane == 2


def test_a_result_that_becomes_undefined_differs():
    symptom = checked("%x = not %in\nstore_global %result, %x", replacing(ops.NOT, UNDEF))
    assert str(symptom.first_difference.symptom).endswith("was -2 (0xfffffffe) and is undefined")


def test_an_undefined_result_may_become_anything():
    body = f"%x = not undef\nstore_global %result, %x\nstore_global {DATA}, 1"
    assert verdicts(checked(body, replacing(ops.NOT, Const(5)))) == ["same"]


COUNTING = """
  jump head
head:
  %n = phi [entry: 0], [head: %next]
  %next = iadd %n, 1
  %again = ine %next, {}  @0x30
  branch %again, head, end
end:
  store_global %result, %next
"""


def test_a_pass_that_makes_a_loop_endless_differs_and_the_next_cannot_be_told():
    report = checked(COUNTING.format("%in"), replacing(ops.INE, Const(1)), then=["dead-code"])
    assert verdicts(report) == ["different", "unknown"]
    assert report.first_difference.address == 0x30
    assert "no longer finishes" in str(report.first_difference)


def test_a_pass_that_raises_is_unknown():
    report = checked("store_global %result, %in", lambda editor, context: 1 / 0)
    assert (verdicts(report), report.first_difference) == (["unknown"], None)


def test_nothing_is_proved_by_inputs_that_lead_to_no_result():
    body = "%x = not %in\nstore_global 0x999000, %x"
    assert verdicts(checked(body, replacing(ops.NOT, Const(0)))) == ["unknown"]


def test_a_race_is_not_blamed_on_a_pass():
    def reorder(editor, context):
        (end,) = editor.walk(ops.BRANCH)
        first, second = (editor.block(each).insts[0] for each in end.targets)
        editor.update(first.with_args(second.args), "either lane may come last")
        editor.update(second.with_args(first.args), "either lane may come last")

    body = f"""
      %c = ilt %id, 2
      branch %c, a, b
    a:
      store_global {RESULTS}, 1
      return
    b:
      store_global {RESULTS}, 2
    """
    (verdict,) = checked(body, reorder).passes
    assert verdict[1:] == ("unknown", "only results that depend on the order of lanes differ")


def test_after_an_undefined_branch_nothing_is_certain():
    body = "%x = not %in\nstore_global %result, %x\nbranch undef, a, a\na:"
    assert verdicts(checked(body, replacing(ops.NOT, Const(0)))) == ["unknown"]


FLOATS = [bits(n) for n in (0.1, 0.7, 1.3, 2.9)]
ROUNDING_DOWN = turning(ops.FMUL, ops.FMUL, round="zero")
SCALED = "%x = fmul %in, 0.3\n"


@pytest.mark.parametrize(
    ("body", "run", "approximate", "verdict"),
    [
        (SCALED + "store_global %result, %x", ROUNDING_DOWN, False, "different"),
        (SCALED + "store_global %result, %x", ROUNDING_DOWN, True, "same"),
        (SCALED + "store_global %result, %x", turning(ops.FMUL, ops.FADD), True, "different"),
        (
            SCALED + "%y = fsub %x, 0.21000001\n%z = frcp %y\nstore_global %result, %z",
            ROUNDING_DOWN, True, "unknown",
        ),
        ("%x = not %id\nstore_global %result, %x", turning(ops.NOT, ops.INEG), True, "different"),
        ("%x = not %in\nstore_global %result, %x", turning(ops.NOT, ops.INEG), True, "different"),
        (
            SCALED + "%old = atomic_global.f32 %result, %x {operation=add}",
            ROUNDING_DOWN, True, "same",
        ),
    ],
    ids=[
        "undeclared", "declared", "too far", "ill-conditioned", "small integers get no slack",
        "nor those that look like floats", "a float that an atomic adds gets it",
    ],
)  # fmt: skip
def test_a_pass_that_approximates_has_to_say_so(body, run, approximate, verdict):
    assert verdicts(checked(body, run, FLOATS, approximate=approximate)) == [verdict]


@pytest.mark.parametrize("line", ["fmul.f64 %double, 1e-250", "fmax.f64 %double, 1.0"])
def test_doubles_beyond_a_float_are_not_blamed_on_their_lowering(line):
    body = f"%double = pack64 0, %in\n%x = {line}\n%high = high32 %x\nstore_global %result, %high"
    state = State(memory=(Region(RESULTS, bytes(16)), Region(DATA, pack([0x7400_0000] * 4))))
    host = Host(float64=False)
    translation = translation_of(shader(body), "lower-float64", state=state, host=host)
    assert verdicts(check(translation, drivers=False)) == ["unknown"]


def test_blocks_never_reached_are_listed_and_qualify_an_agreement():
    body = """
      store_global %result, %in
      %rare = ieq %in, 77
      branch %rare, rare, end
    rare:  @0x40
      %x = not %in
      store_global %result, %x
      jump end
    end:
    """
    report = checked(body, replacing(ops.NOT, Const(0)))
    assert [address for _, address in report.unreached] == [0x40]
    assert report.passes[0][1:] == ("same", "1 of 1 rewrites lie in blocks never reached")


def test_progress_is_told_and_can_cancel():
    class Cancelled(Exception):
        pass

    def progress(done, total):
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        check(with_pass(shader(""), replacing(ops.NOT, Const(0))), progress, drivers=False)


def test_progress_is_told_at_each_round_of_a_loop_so_a_long_run_can_be_cancelled():
    told = []
    state = State(memory=(Region(RESULTS, bytes(16)),))
    translation = with_pass(shader(COUNTING.format(100)), turning(ops.INE, ops.ILT), state)
    check(translation, lambda done, total: told.append(done), drivers=False)
    assert told.count(0) >= 100 and told.count(1) >= 100
