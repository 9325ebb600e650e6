"""Integer products."""

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.lift.addition import adder
from explorer.frontends.maxwell.lift.context import Context, Lifter, word
from explorer.frontends.maxwell.lift.flags import write_integer
from explorer.ir import opcodes as ops
from explorer.ir.operands import ZERO, Operand
from explorer.ir.types import S32, U32

_PARTS = {"32": (0, 32), "24": (0, 24), "16H0": (0, 16), "16H1": (16, 16)}


def _product(ctx: Context, inst: Instruction) -> Operand:
    a, b = ctx.source(inst, "a"), ctx.source(inst, "b")
    signed_a, signed_b = inst["signed_a"], inst["signed_b"]
    if not inst["hi"]:
        return ctx.emit(ops.IMUL, a, b)
    if signed_a == signed_b:
        return ctx.emit(ops.MUL_HIGH[S32 if signed_a else U32], a, b)
    # Read as unsigned, a negative factor is 2^32 too large.
    signed, unsigned = (a, b) if signed_a else (b, a)
    excess = ctx.emit(ops.AND, ctx.emit(ops.SHR[S32], signed, 31), unsigned)
    return ctx.emit(ops.ISUB, ctx.emit(ops.MUL_HIGH, a, b), excess)


def multiply(ctx: Context, inst: Instruction) -> None:
    write_integer(ctx, inst, _product(ctx, inst))


def multiply_add(ctx: Context, inst: Instruction) -> None:
    product, c = _product(ctx, inst), ctx.source(inst, "c")
    ctx.write(inst["d"], adder(ctx, inst, product, c, inst["neg_a"], inst["neg_c"]))


def multiply_add_parts(ctx: Context, inst: Instruction) -> None:
    type_a, type_b = inst.choice("type_a"), inst.choice("type_b")
    type_c = ("S" if "S" in type_a + type_b else "U") + inst.choice("width_c")
    a, b, c = (
        ctx.extract(ctx.source(inst, slot), *_PARTS[type[1:]], signed=type[0] == "S")
        for slot, type in zip("abc", (type_a, type_b, type_c), strict=True)
    )
    ctx.write(inst["d"], adder(ctx, inst, ctx.emit(ops.IMUL, a, b), c))


def multiply_add_halves(ctx: Context, inst: Instruction) -> None:
    """XMAD: 16 by 16 bits, with the options that let three of them make a 32-bit product."""
    whole_a, whole_b, c = (ctx.source(inst, slot) for slot in "abc")
    a = ctx.extract(whole_a, 16 * inst["select_a"], 16, bool(inst["signed_a"]))
    b = ctx.extract(whole_b, 16 * inst["select_b"], 16, bool(inst["signed_b"]))
    product: Operand = ctx.emit(ops.IMUL, a, b)
    if inst["psl"]:
        product = ctx.shift_left(product, 16)
    mode = inst.choice("mode")
    if mode in ("CLO", "CHI"):
        c = ctx.extract(c, 16 * (mode == "CHI"), 16)
    elif mode == "CBCC":
        c = ctx.add(c, ctx.shift_left(whole_b, 16))
    elif mode == "CSFU":
        c = ctx.add(c, ctx.add(_sign_fix(ctx, a, whole_b), _sign_fix(ctx, b, whole_a)))
    result = adder(ctx, inst, product, c)
    if inst["mrg"]:
        result = ctx.emit(ops.BIT_INSERT, result, whole_b, 16, 16)
    ctx.write(inst["d"], result)


def _sign_fix(ctx: Context, factor: Operand, partner: Operand) -> Operand:
    """The sign extension of a negative cross product, which the unsigned sum of them lost."""
    negative = ctx.emit(ops.ILT[S32], factor, 0)
    nonzero = ctx.emit(ops.INE, ctx.extract(partner, 0, 16), 0)
    return ctx.select(ctx.combine("AND", negative, nonzero), word(-0x10000), ZERO)


PURE: dict[str, Lifter] = {
    "IMUL IMUL32I": multiply,
    "IMAD IMAD32I": multiply_add,
    "IMADSP": multiply_add_parts,
    "XMAD": multiply_add_halves,
}
