"""Shifts, bit fields and byte permutations.

Unless it wraps (`.W`), a Maxwell shift by the width or more moves everything out. IR shifts wrap.
"""

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.lift.context import Context, Lifter, word
from explorer.frontends.maxwell.lift.flags import write_integer
from explorer.frontends.maxwell.lift.logic import bits
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import ZERO, Const, Operand
from explorer.ir.types import S32, S64, U32, U64

# The byte selectors that the low two bits of `b` stand for in each of PRMT's special modes.
_PERMUTATIONS = {
    "F4E": (0x3210, 0x4321, 0x5432, 0x6543),
    "B4E": (0x5670, 0x6701, 0x7012, 0x0123),
    "RC8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ECL": (0x3210, 0x3211, 0x3222, 0x3333),
    "ECR": (0x0000, 0x1110, 0x2210, 0x3210),
    "RC16": (0x1010, 0x3232, 0x1010, 0x3232),
}


def _at_most(ctx: Context, value: Operand, limit: int) -> Operand:
    if isinstance(value, Const):
        return Const(min(value.bits, limit))
    return ctx.emit(ops.IMIN, value, limit)


def _shift(ctx: Context, op: Op, value: Operand, count: Operand, wraps: int) -> Operand:
    type = op.result
    if wraps:
        return ctx.emit(op, value, count)
    if type.is_signed:
        return ctx.emit(op, value, _at_most(ctx, count, type.bits - 1))
    if isinstance(count, Const):
        return ctx.emit(op, value, count) if count.bits < type.bits else ZERO
    return ctx.select(ctx.emit(ops.ILT, count, type.bits), ctx.emit(op, value, count), ZERO, type)


def _maybe_reversed(ctx: Context, inst: Instruction) -> Operand:
    value = ctx.source(inst, "a")
    return ctx.emit(ops.BIT_REVERSE, value) if inst["brev"] else value


def shift(ctx: Context, inst: Instruction) -> None:
    op = ops.SHL if inst.mnemonic == "SHL" else ops.SHR[S32 if inst["signed"] else U32]
    value = _maybe_reversed(ctx, inst)
    write_integer(ctx, inst, _shift(ctx, op, value, ctx.source(inst, "b"), inst["w"]))


def funnel_shift(ctx: Context, inst: Instruction) -> None:
    """c:a is shifted. Going left gives the high word; going right, the low one unless `.HI`."""
    low, count, high = (ctx.source(inst, slot) for slot in "abc")
    left, width, wraps = inst.is_form("L"), inst.choice("width"), inst["w"]
    takes_high = left or (inst.word >> 48 & 3 == 1 and inst.choice("extend") == "HI")
    if not width:
        count = ctx.extract(count, 0, 5) if wraps else _at_most(ctx, count, 32)
    if not width and isinstance(count, Const) and takes_high == left:
        right = 32 - count.bits if left else count.bits
        result = (low, high)[right // 32]
        if right % 32:
            result = ctx.emit(
                ops.OR, ctx.shift_left(high, 32 - right), ctx.emit(ops.SHR, low, right)
            )
    else:
        op = ops.SHL[U64] if left else ops.SHR[S64 if width == "S64" else U64]
        whole = _shift(ctx, op, ctx.emit(ops.PACK64, low, high), count, wraps or not width)
        result = ctx.emit(ops.HIGH32 if takes_high else ops.LOW32, whole)
    write_integer(ctx, inst, result)


def _field(ctx: Context, inst: Instruction, last_offset: int) -> tuple[Operand, Operand]:
    """The offset and count in the two low bytes of `b`, cut off at the end of the word."""
    packed = ctx.source(inst, "b")
    offset, count = _at_most(ctx, ctx.extract(packed, 0, 8), last_offset), ctx.extract(packed, 8, 8)
    if isinstance(offset, Const):
        return offset, _at_most(ctx, count, 32 - offset.bits)
    return offset, ctx.emit(ops.IMIN, count, ctx.emit(ops.ISUB, 32, offset))


def extract(ctx: Context, inst: Instruction) -> None:
    # A signed field that starts past the word is made of its sign bit.
    type, last_offset = (S32, 31) if inst["signed"] else (U32, 32)
    value, field = _maybe_reversed(ctx, inst), _field(ctx, inst, last_offset)
    write_integer(ctx, inst, ctx.emit(ops.BIT_EXTRACT[type], value, *field))


def insert(ctx: Context, inst: Instruction) -> None:
    base, value = ctx.source(inst, "c"), ctx.source(inst, "a")
    write_integer(ctx, inst, ctx.emit(ops.BIT_INSERT, base, value, *_field(ctx, inst, 32)))


def find_leading_one(ctx: Context, inst: Instruction) -> None:
    op = ops.FIND_MSB[S32 if inst["signed"] else U32]
    index: Operand = ctx.emit(op, bits(ctx, inst, "b", "inv_b"))
    if inst["sh"]:
        index = ctx.select(ctx.emit(ops.IEQ, index, -1), word(-1), ctx.emit(ops.ISUB, 31, index))
    write_integer(ctx, inst, index)


def count_ones(ctx: Context, inst: Instruction) -> None:
    ctx.write(inst["d"], ctx.emit(ops.POPCOUNT, bits(ctx, inst, "b", "inv_b")))


def _selectors(ctx: Context, inst: Instruction) -> Operand:
    given, mode = ctx.source(inst, "b"), inst.choice("mode")
    if not mode:
        return given
    table, choice = _PERMUTATIONS[mode], ctx.extract(given, 0, 2)
    if isinstance(choice, Const):
        return Const(table[choice.bits])
    result: Operand = Const(table[0])
    for index in (1, 2, 3):
        result = ctx.select(ctx.emit(ops.IEQ, choice, index), Const(table[index]), result)
    return result


def _selected_byte(ctx: Context, words: tuple[Operand, Operand], selector: Operand) -> Operand:
    """A selector's low three bits pick one of eight bytes; the fourth spreads the byte's sign."""
    if isinstance(selector, Const):
        source, offset = words[selector.bits >> 2 & 1], 8 * (selector.bits & 3)
        if selector.bits & 8:
            return ctx.extract(source, offset + 7, 1, signed=True)
        return ctx.extract(source, offset, 8)
    second, spreads = (ctx.emit(ops.INE, ctx.emit(ops.AND, selector, bit), 0) for bit in (4, 8))
    position = ctx.shift_left(ctx.extract(selector, 0, 2), 3)
    byte = ctx.emit(ops.BIT_EXTRACT[S32], ctx.select(second, words[1], words[0]), position, 8)
    return ctx.select(spreads, ctx.emit(ops.SHR[S32], byte, 7), byte)


def permute(ctx: Context, inst: Instruction) -> None:
    words, selectors = (ctx.source(inst, "a"), ctx.source(inst, "c")), _selectors(ctx, inst)
    result, *rest = (_selected_byte(ctx, words, ctx.extract(selectors, 4 * n, 4)) for n in range(4))
    for position, byte in enumerate(rest, 1):
        result = ctx.emit(ops.BIT_INSERT, result, byte, 8 * position, 8)
    ctx.write(inst["d"], result)


PURE: dict[str, Lifter] = {
    "SHL SHR": shift,
    "SHF": funnel_shift,
    "BFE": extract,
    "BFI": insert,
    "FLO": find_leading_one,
    "POPC": count_ones,
    "PRMT": permute,
}
