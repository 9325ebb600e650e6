from explorer.engine.batch.results import Result
from explorer.engine.batch.summary import Filter, census, compare_runs, group_by_cause
from explorer.ir.diagnostics import Diagnostic


def error(message):
    return Diagnostic("error", "failed", 8, message)


GUESS = Diagnostic("warning", "guess", None, "a guess")
A = Result("a", "error", "maxwell", "vertex", (error("I2F R4 at 0x18"), GUESS), {"I2F": 3}, size=9)
B = Result("b", "error", "maxwell", "compute", (error("I2F R17 at 0x2a8"), error("I2F R0 at 0x8")))
C = Result(
    "c", "error", "maxwell", "vertex", (error("F2I R4 at 0x18"), GUESS), {"I2F": 1, "TEX": 9}
)
D = Result("d", "ok", "maxwell", "fragment", (GUESS,), features=("discard",))
ALL = [A, B, C, D]


def test_causes_ignore_numbers_and_registers_and_put_the_smallest_shader_first():
    groups = [(g.cause.message, [each.name for each in g.shaders]) for g in group_by_cause(ALL)]
    assert groups == [
        ("I2F N at N", ["b", "a"]),
        ("F2I N at N", ["c"]),
        ("a guess", ["c", "d", "a"]),
    ]


def test_the_census_counts_shaders_and_uses():
    counts = census(ALL)
    assert counts.opcodes == [("I2F", 2, 4), ("TEX", 1, 9)]
    assert counts.features == [("discard", 1, 1)]
    assert counts.stages[0] == ("vertex", 2, 2)


def test_filters_combine():
    def names(**wanted):
        return "".join(each.name for each in ALL if Filter(**wanted).accepts(each))

    assert (names(), names(stage="vertex"), names(opcode="tex")) == ("abcd", "ac", "c")
    assert (names(diagnostic="failed"), names(diagnostic="f2i")) == ("abc", "c")
    assert names(stage="vertex", diagnostic="I2F") == "a"


def test_a_comparison_says_what_changed_and_ignores_times():
    old = D._replace(steps={"lift": 9, "ssa": 4, "simplify": 2}, size=5, digest="1")
    new = old._replace(steps={"lift": 9, "ssa": 4, "simplify": 3}, size=4, digest="2", features=())
    fixed = A._replace(status="ok", diagnostics=(GUESS,))
    differences = compare_runs([A, B, C, old], [fixed, C._replace(seconds=9), new])
    assert {each.name: each.changes for each in differences} == {
        "a": ("error -> ok", "- error: I2F N at N [failed]"),
        "b": ("only in the earlier run",),
        "d": ("- feature discard", "the IR differs, first seen in simplify: 5 -> 4 instructions"),
    }
