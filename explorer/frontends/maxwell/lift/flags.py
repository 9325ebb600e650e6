"""The condition codes: who reads them, how results set them, and the tests on them."""

from collections.abc import Callable

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.extent import TRANSFERS
from explorer.frontends.maxwell.lift.context import Context
from explorer.frontends.maxwell.settings import Survey
from explorer.ir import opcodes as ops
from explorer.ir.operands import FALSE, TRUE, Operand, Register
from explorer.ir.types import BOOL, S32, Type

ZF, SF, CF, OF = FLAGS = tuple(Register(name) for name in ("ZF", "SF", "CF", "OF"))
SECOND_CF = Register("CF2")
"""A sum of three can carry two. Only `IADD3.X` reads this."""

# Each test as the flag combinations that pass it. A float result sets both ZF and SF for a NaN.
_Formula = Register | tuple[str, "_Formula"] | tuple[str, "_Formula", "_Formula"]
_LESS = ("XOR", SF, OF)
_TESTS: dict[str, _Formula] = {
    "LT": ("XOR", ("AND", SF, ("NOT", ZF)), OF),
    "EQ": ("AND", ZF, ("NOT", SF)),
    "LE": ("XOR", SF, ("OR", ZF, OF)),
    "NAN": ("AND", SF, ZF),
    "LTU": _LESS,
    "EQU": ZF,
    "LEU": ("OR", _LESS, ZF),
    "HI": ("AND", CF, ("NOT", ZF)),
    "HS": CF,
    "SFT": SF,
    "OFT": OF,
    "RLE": ("OR", SF, ZF),
}
_OPPOSITES = {
    "GEU": "LT", "NEU": "EQ", "GTU": "LE", "NUM": "NAN", "GE": "LTU", "NE": "EQU", "GT": "LEU",
    "LS": "HI", "LO": "HS", "SFF": "SFT", "OFF": "OFT", "RGT": "RLE",
}  # fmt: skip


def flags_read(survey: Survey) -> frozenset[Register]:
    read = {CF}
    if any(each["x"] for each in survey.all("IADD3")):
        read.add(SECOND_CF)
    if any(each["x"] or each["extend"] for each in survey.all("ISET", "ISETP", "IMNMX")):
        read.add(ZF)
    if (
        survey.has("CSET", "CSETP")
        or any(each.choice("test") for each in survey.all(*TRANSFERS, "KIL"))
        or any(each.choice("file") == "CC" for each in survey.all("P2R"))
    ):
        read.update(FLAGS)
    return frozenset(read)


def set_flags(ctx: Context, values: dict[Register, Callable[[], Operand]]) -> None:
    """Write every flag; those that are not given are cleared."""
    for flag in (*FLAGS, SECOND_CF):
        if flag in ctx.flags:
            ctx.assign(flag, values[flag]() if flag in values else FALSE, BOOL)


def integer_flags(
    ctx: Context, result: Operand, extended: bool = False
) -> dict[Register, Callable[[], Operand]]:
    """An `extended` result is the upper part of a longer one, and is zero only if all of it is."""
    return {
        ZF: lambda: ctx.combine("AND", ctx.emit(ops.IEQ, result, 0), ZF if extended else TRUE),
        SF: lambda: ctx.emit(ops.ILT[S32], result, 0),
    }


def write_integer(ctx: Context, inst: Instruction, result: Operand) -> None:
    if inst["cc"]:
        set_flags(ctx, integer_flags(ctx, result))
    ctx.write(inst["d"], result)


def set_float_flags(ctx: Context, result: Operand, type: Type) -> None:
    set_flags(
        ctx,
        {
            ZF: lambda: ctx.emit(ops.FEQ[type], result, 0, unordered=True),
            SF: lambda: ctx.emit(ops.FLT[type], result, 0, unordered=True),
        },
    )


def test_flags(ctx: Context, test: str) -> Operand:
    if test in ("", "T", "F"):
        return FALSE if test == "F" else TRUE
    if "CSM" in test:
        ctx.assume(f"CC.{test} asks whether the primitive is culled, and is taken to be false")
        return FALSE
    return _evaluate(ctx, _TESTS.get(test) or ("NOT", _TESTS[_OPPOSITES[test]]))


def _evaluate(ctx: Context, formula: _Formula) -> Operand:
    if isinstance(formula, Register):
        return formula
    if len(formula) == 2:
        return ctx.invert(_evaluate(ctx, formula[1]))
    return ctx.combine(formula[0], _evaluate(ctx, formula[1]), _evaluate(ctx, formula[2]))


def condition(ctx: Context, inst: Instruction) -> Operand:
    """Whether a control instruction acts: its guard and its test of the condition codes."""
    return ctx.combine("AND", ctx.predicate(inst.guard), test_flags(ctx, inst.choice("test")))
