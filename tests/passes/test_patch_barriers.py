import pytest

from explorer.engine.settings import Settings
from explorer.ir import opcodes as ops
from tests.corpus import case
from tests.ir_text import assert_becomes

STORE = "store_output 1.0 {attribute=0}"
LOAD = "%other = load_output vertex=0 {attribute=0}"
FIRST = "%id = system_value {name=invocation_id}; %first = ieq %id, 0"


@pytest.mark.parametrize(
    "wanted",
    [
        f"{STORE}; ADDED; {LOAD}",
        f"{STORE}; barrier; {LOAD}",
        f"store_output 1.0 {{attribute=1}}; {LOAD}",
        f"{FIRST}; store_output 1.0, index=%id {{attribute=0}}; ADDED; "
        "%other = load_output vertex=0 {attribute=1}",
        f"{STORE}; ADDED; {LOAD}; ADDED; {STORE}",
        f"{FIRST}; {STORE}; ADDED; branch %first, one, end; one:; {LOAD}; jump end; end:",
        f"{FIRST}; branch %first, one, end; one:; {STORE}; jump end; end:; ADDED; {LOAD}",
        f"{FIRST}; branch %first, one, end; one:; {STORE}; {LOAD}; jump end; end:",
    ],
)
def test_a_barrier_goes_between_accesses_where_all_invocations_pass(wanted):
    text = f"shader stage=tess_control; b0:; {wanted}; return".replace(";", "\n")
    assert_becomes(text.replace("ADDED", ""), ["patch-barriers"], text.replace("ADDED", "barrier"))


def test_the_barrier_that_a_maxwell_compiler_dropped_comes_back():
    one = case("tesc_curved_triangles")
    assert "BAR" not in one.listing
    program = Settings().open(str(one.binary)).step("patch-barriers").program
    marks = [
        inst.op for inst in program if inst.op is ops.BARRIER or inst.attrs.get("attribute") == "1"
    ]
    last_store = max(n for n, op in enumerate(marks) if op is ops.STORE_OUTPUT)
    assert ops.BARRIER in marks[last_store : marks.index(ops.LOAD_OUTPUT)]
