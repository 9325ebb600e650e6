"""Bitwise logic."""

from functools import cache
from typing import NamedTuple

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import PT
from explorer.frontends.maxwell.lift.context import Context, Lifter, word
from explorer.frontends.maxwell.lift.flags import ZF, integer_flags, set_flags
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import FALSE, TRUE, ZERO, Operand

_OPERATIONS = {"AND": ops.AND, "OR": ops.OR, "XOR": ops.XOR}
_INPUT_TABLES = (0xF0, 0xCC, 0xAA)
"""The truth tables of a, b and c themselves."""


def bits(ctx: Context, inst: Instruction, slot: str, inversion: str) -> Operand:
    value = ctx.source(inst, slot)
    return ctx.complement(value) if inst[inversion] else value


def _finish(ctx: Context, inst: Instruction, result: Operand) -> None:
    if inst["cc"]:
        set_flags(ctx, integer_flags(ctx, result, bool(inst["x"])))
    test = inst.choice("test")
    if inst.get("p", PT) != PT:
        truth: Operand = TRUE if test else FALSE
        if test == "Z":
            truth = integer_flags(ctx, result)[ZF]()
        elif test == "NZ":
            truth = ctx.emit(ops.INE, result, 0)
        ctx.write_predicate(inst["p"], truth)
    ctx.write(inst["d"], result)


def logic(ctx: Context, inst: Instruction) -> None:
    a, b = bits(ctx, inst, "a", "inv_a"), bits(ctx, inst, "b", "inv_b")
    op = _OPERATIONS.get(inst.choice("operation"))
    _finish(ctx, inst, ctx.emit(op, a, b) if op else b)


class _Step(NamedTuple):
    """One operation on the functions with these truth tables, and the total that it takes."""

    cost: int
    op: Op
    tables: tuple[int, ...]


def _cost(table: int) -> int:
    return 0 if table in (0, 0xFF, *_INPUT_TABLES) else _cheapest(table).cost


@cache
def _cheapest(table: int) -> _Step:
    """Split a function on one input; what remains does not depend on that input."""
    if table ^ 0xFF in _INPUT_TABLES:
        return _Step(1, ops.NOT, (table ^ 0xFF,))
    ways: list[tuple[Op, int, int]] = []
    for input, distance in zip(_INPUT_TABLES, (4, 2, 1), strict=True):
        clear, set = table & ~input, table & input
        if_clear, if_set = clear | clear << distance, set | set >> distance
        if if_clear == if_set:
            continue
        if if_clear in (0, 0xFF):
            ways.append((ops.OR, input ^ 0xFF, if_set) if if_clear else (ops.AND, input, if_set))
        elif if_set in (0, 0xFF):
            ways.append((ops.OR, input, if_clear) if if_set else (ops.AND, input ^ 0xFF, if_clear))
        else:
            ways.append((ops.XOR, if_clear, input & (if_clear ^ if_set)))
    steps = (_Step(1 + _cost(left) + _cost(right), op, (left, right)) for op, left, right in ways)
    return min(steps, key=lambda step: step.cost)


def lookup_table(ctx: Context, inst: Instruction) -> None:
    known: dict[int, Operand] = {0: ZERO, 0xFF: word(-1)}
    known.update(zip(_INPUT_TABLES, (ctx.source(inst, slot) for slot in "abc"), strict=True))

    def build(table: int) -> Operand:
        if table not in known:
            step = _cheapest(table)
            known[table] = ctx.emit(step.op, *map(build, step.tables))
        return known[table]

    _finish(ctx, inst, build(inst["table"]))


PURE: dict[str, Lifter] = {"LOP LOP32I": logic, "LOP3": lookup_table}
