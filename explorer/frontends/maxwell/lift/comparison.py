"""Comparisons, and the logic of predicates and condition codes."""

from collections.abc import Callable

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import PT
from explorer.frontends.maxwell.lift import floating
from explorer.frontends.maxwell.lift.context import PREDICATES, Context, Lifter, word
from explorer.frontends.maxwell.lift.flags import FLAGS, test_flags, write_integer
from explorer.ir import opcodes as ops
from explorer.ir.operands import FALSE, TRUE, ZERO, Const, Operand
from explorer.ir.types import BOOL, F32, S32, U32, Type

_FLOAT_TESTS = {
    "LT": ops.FLT, "EQ": ops.FEQ, "LE": ops.FLE, "GT": ops.FGT, "NE": ops.FNE, "GE": ops.FGE,
}  # fmt: skip
_ORDERINGS = {"LT": ops.ILT, "LE": ops.ILE, "GT": ops.IGT, "GE": ops.IGE}
_CONSTANT_TESTS = {"F": FALSE, "T": TRUE}

Test = Callable[[Context, Instruction], Operand]


def compare_floats(ctx: Context, inst: Instruction, a: Operand, b: Operand, type: Type) -> Operand:
    test, ftz = inst.choice("test"), bool(inst["ftz"])
    if test in _CONSTANT_TESTS:
        return _CONSTANT_TESTS[test]
    if test in ("NUM", "NAN"):
        either = ctx.combine("OR", *(ctx.emit(ops.IS_NAN[type], each) for each in (a, b)))
        return either if test == "NAN" else ctx.invert(either)
    return ctx.emit(_FLOAT_TESTS[test[:2]][type], a, b, unordered=test.endswith("U"), ftz=ftz)


def compare_integers(ctx: Context, test: str, a: Operand, b: Operand, type: Type) -> Operand:
    if test in _CONSTANT_TESTS:
        return _CONSTANT_TESTS[test]
    if test in _ORDERINGS:
        return ctx.emit(_ORDERINGS[test][type], a, b)
    op = ops.IEQ if test == "EQ" else ops.INE
    return ctx.emit(next(each for each in op.variants if each.operands[0].accepts(type)), a, b)


def _compare_upper_words(ctx: Context, test: str, a: Operand, b: Operand, type: Type) -> Operand:
    """Where the upper words are equal, the flags from subtracting the lower ones decide."""
    lower = {"LT": "LO", "LE": "LS", "GT": "HI", "GE": "HS", "EQ": "EQU", "NE": "NE"}[test]
    upper = compare_integers(ctx, test, a, b, type)
    return ctx.select(ctx.emit(ops.IEQ, a, b), test_flags(ctx, lower), upper, BOOL)


def _float_test(ctx: Context, inst: Instruction) -> Operand:
    type = floating.type_of(inst)
    a, b = (floating.operand(ctx, inst, slot, type) for slot in "ab")
    return compare_floats(ctx, inst, a, b, type)


def _integer_test(ctx: Context, inst: Instruction) -> Operand:
    test, type = inst.choice("test"), S32 if inst["signed"] else U32
    extended = inst["x"] and test not in _CONSTANT_TESTS
    compare = _compare_upper_words if extended else compare_integers
    return compare(ctx, test, ctx.source(inst, "a"), ctx.source(inst, "b"), type)


def _flag_test(ctx: Context, inst: Instruction) -> Operand:
    return test_flags(ctx, inst.choice("test"))


def combined(ctx: Context, inst: Instruction, truth: Operand) -> Operand:
    return ctx.combine(inst.choice("combine"), truth, ctx.predicate(inst["source"]))


def write_predicates(ctx: Context, inst: Instruction, truth: Operand) -> None:
    """The second predicate is made in the same way from the opposite result."""
    ctx.write_predicate(inst["p"], combined(ctx, inst, truth))
    if inst["q"] != PT:
        ctx.write_predicate(inst["q"], combined(ctx, inst, ctx.invert(truth)))


def _predicate_test(ctx: Context, inst: Instruction) -> Operand:
    first, second = ctx.predicate(inst["first"]), ctx.predicate(inst["second"])
    return ctx.combine(inst.choice("first_combine"), first, second)


def predicate_logic(ctx: Context, inst: Instruction) -> None:
    """Unlike a comparison's, the second result inverts only the first input."""
    ctx.write_predicate(inst["p"], combined(ctx, inst, _predicate_test(ctx, inst)))
    if inst["q"] != PT:
        first, second = ctx.predicate(inst["first"] ^ 8), ctx.predicate(inst["second"])
        other = ctx.combine(inst.choice("first_combine"), first, second)
        ctx.write_predicate(inst["q"], combined(ctx, inst, other))


def to_predicates(test: Test) -> Lifter:
    return lambda ctx, inst: write_predicates(ctx, inst, test(ctx, inst))


def to_register(test: Test) -> Lifter:
    def lift(ctx: Context, inst: Instruction) -> None:
        true = Const(F32.encode(1.0)) if inst["bf"] else word(-1)
        write_integer(ctx, inst, ctx.select(combined(ctx, inst, test(ctx, inst)), true, ZERO))

    return lift


def _choose(ctx: Context, inst: Instruction, truth: Operand) -> None:
    ctx.write(inst["d"], ctx.select(truth, ctx.source(inst, "a"), ctx.source(inst, "b")))


def select(ctx: Context, inst: Instruction) -> None:
    _choose(ctx, inst, ctx.predicate(inst["source"]))


def select_by_float(ctx: Context, inst: Instruction) -> None:
    _choose(ctx, inst, compare_floats(ctx, inst, ctx.source(inst, "c"), ZERO, F32))


def select_by_integer(ctx: Context, inst: Instruction) -> None:
    test, type = inst.choice("test"), S32 if inst["signed"] else U32
    _choose(ctx, inst, compare_integers(ctx, test, ctx.source(inst, "c"), ZERO, type))


def _bit(ctx: Context, value: Operand, position: int) -> Operand:
    if isinstance(value, Const):
        return TRUE if value.bits >> position & 1 else FALSE
    return ctx.emit(ops.INE, ctx.emit(ops.AND, value, 1 << position), 0)


def _masked_file(ctx: Context, inst: Instruction) -> list[tuple[int, Operand, Operand]]:
    """Each predicate or flag that `b` may pick: its bit, itself, and whether it is picked."""
    mask = ctx.source(inst, "b")
    file = FLAGS if inst.choice("file") == "CC" else PREDICATES[:PT]
    picks = [(position, each, _bit(ctx, mask, position)) for position, each in enumerate(file)]
    return [pick for pick in picks if pick[2] is not FALSE]


def register_to_predicates(ctx: Context, inst: Instruction) -> None:
    value, shift = ctx.source(inst, "a"), 8 * inst["select_a"]
    for position, target, picked in _masked_file(ctx, inst):
        ctx.assign(
            target, ctx.select(picked, _bit(ctx, value, shift + position), target, BOOL), BOOL
        )


def predicates_to_register(ctx: Context, inst: Instruction) -> None:
    result, shift = ctx.source(inst, "a"), 8 * inst["byte"]
    for position, truth, picked in _masked_file(ctx, inst):
        bit = ctx.emit(ops.SELECT, truth, 1, 0)
        result = ctx.select(
            picked, ctx.emit(ops.BIT_INSERT, result, bit, shift + position, 1), result
        )
    ctx.write(inst["d"], result)


PURE: dict[str, Lifter] = {
    "FSET DSET": to_register(_float_test),
    "FSETP DSETP": to_predicates(_float_test),
    "ISET": to_register(_integer_test),
    "ISETP": to_predicates(_integer_test),
    "CSET": to_register(_flag_test),
    "CSETP": to_predicates(_flag_test),
    "PSET": to_register(_predicate_test),
    "PSETP": predicate_logic,
    "SEL": select,
    "FCMP": select_by_float,
    "ICMP": select_by_integer,
    "R2P": register_to_predicates,
    "P2R": predicates_to_register,
}
