"""Arithmetic on bytes and halves. It is exact before it saturates, so some of it needs 64 bits."""

from collections.abc import Callable
from typing import NamedTuple

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.lift.comparison import compare_integers, write_predicates
from explorer.frontends.maxwell.lift.context import Context, Lifter
from explorer.frontends.maxwell.lift.conversion import IntegerFormat
from explorer.frontends.maxwell.lift.flags import write_integer
from explorer.ir import opcodes as ops
from explorer.ir.operands import ONE, ZERO, Const, Operand
from explorer.ir.types import S32, S64, U32, U64, Type

_PARTS = {
    "B0": (0, 8), "B1": (8, 8), "B2": (16, 8), "B3": (24, 8), "H0": (0, 16), "H1": (16, 16),
    "W": (0, 32),
}  # fmt: skip
_MERGES = {"MRG_16H": (16, 16), "MRG_16L": (0, 16), "MRG_8B0": (0, 8), "MRG_8B2": (16, 8)}
_SCALES = {"SHR_7": 7, "SHR_15": 15}


class Inputs(NamedTuple):
    a: Operand
    b: Operand
    type: Type
    """One that holds every value of both."""

    @property
    def unsigned(self) -> Type:
        return U64 if self.type is S64 else U32


def _inputs(ctx: Context, inst: Instruction, *, growth: int | None) -> Inputs:
    """`growth` is how many bits the exact result may add; None if only its low word is used."""
    parts = []
    for slot in "ab":
        offset, width = _PARTS[inst.choice(f"select_{slot}") or "H0"]
        signed = bool(inst[f"signed_{slot}"])
        parts.append((ctx.extract(ctx.source(inst, slot), offset, width, signed), width, signed))
    (a, _, signed_a), (b, _, signed_b) = parts
    if growth is None or max(width + (not signed) for _, width, signed in parts) + growth <= 32:
        return Inputs(a, b, S32)
    if not growth and not signed_a and not signed_b:
        return Inputs(a, b, U32)
    return Inputs(ctx.widen(a, signed_a), ctx.widen(b, signed_b), S64)


def _needs_exact_result(inst: Instruction) -> bool:
    return bool(inst["sat"]) or inst.choice("then") in ("MIN", "MAX")


def _finish(ctx: Context, inst: Instruction, value: Operand, type: Type) -> None:
    """Saturate, then combine with `c` or merge into it."""
    then, signed = inst.choice("then"), bool(inst["signed_d"])
    natural = S32 if signed else U32
    if _needs_exact_result(inst) and type not in (natural, S64):
        value, type = ctx.widen(value, type.is_signed), S64
    offset, width = _MERGES.get(then, (0, 32))
    if inst["sat"]:
        limits = IntegerFormat(f"{'US'[signed]}{width}")
        value = ctx.clamp(value, limits.least, limits.most, type)
    c = ctx.source(inst, "c")
    if then in ("MIN", "MAX"):
        op = ops.IMIN if then == "MIN" else ops.IMAX
        value = ctx.emit(op[type], value, ctx.widen(c, signed) if type is S64 else c)
    if type is S64:
        value = ctx.emit(ops.LOW32, value)
    if then == "ACC":
        value = ctx.add(value, c)
    elif then in _MERGES:
        value = ctx.emit(ops.BIT_INSERT, c, value, offset, width)
    write_integer(ctx, inst, value)


def _sum(ctx: Context, type: Type, a: Operand, b: Operand, neg_a: int, neg_b: int) -> Operand:
    if neg_a != neg_b:
        return ctx.emit(ops.ISUB[type], *((b, a) if neg_a else (a, b)))
    total = ctx.emit(ops.IADD[type], a, b)
    return ctx.emit(ops.IADD[type], total, 1) if neg_a else total


def add(ctx: Context, inst: Instruction) -> None:
    inputs = _inputs(ctx, inst, growth=1 if _needs_exact_result(inst) else None)
    total = _sum(ctx, inputs.unsigned, inputs.a, inputs.b, inst["neg_a"], inst["neg_b"])
    _finish(ctx, inst, total, inputs.type)


def absolute_difference(ctx: Context, inst: Instruction) -> None:
    inputs = _inputs(ctx, inst, growth=1)
    difference = ctx.emit(ops.ISUB[inputs.unsigned], inputs.a, inputs.b)
    _finish(ctx, inst, ctx.emit(ops.IABS[inputs.type], difference), inputs.type)


def minimum_or_maximum(ctx: Context, inst: Instruction) -> None:
    a, b, type = _inputs(ctx, inst, growth=0)
    _finish(ctx, inst, ctx.emit((ops.IMAX if inst["mx"] else ops.IMIN)[type], a, b), type)


def shift(ctx: Context, inst: Instruction) -> None:
    a, b, _ = _inputs(ctx, inst, growth=None)
    count = ctx.extract(b, 0, 5) if inst["w"] else ctx.emit(ops.IMIN, b, 32)
    wide = ctx.widen(a, bool(inst["signed_a"]))
    if inst.mnemonic == "VSHR":
        _finish(ctx, inst, ctx.emit(ops.SHR[S64], wide, count), S64)
        return
    shifted: Operand = ctx.emit(ops.SHL[U64], wide, count)
    if _needs_exact_result(inst):
        # The unit keeps 34 bits of a left shift.
        shifted = ctx.emit(ops.SHR[S64], ctx.emit(ops.SHL[U64], shifted, 30), 30)
    _finish(ctx, inst, shifted, S64)


def _test(ctx: Context, inst: Instruction) -> Operand:
    return compare_integers(ctx, inst.choice("test"), *_inputs(ctx, inst, growth=0))


def compare_to_register(ctx: Context, inst: Instruction) -> None:
    _finish(ctx, inst, ctx.select(_test(ctx, inst), ONE, ZERO), U32)


def compare_to_predicates(ctx: Context, inst: Instruction) -> None:
    write_predicates(ctx, inst, _test(ctx, inst))


def multiply_add(ctx: Context, inst: Instruction) -> None:
    scale, saturates = _SCALES.get(inst.choice("scale")), inst["sat"]
    inputs = _inputs(ctx, inst, growth=32 if scale or saturates else None)
    neg_product, neg_c, c = inst["neg_a"], inst["neg_c"], ctx.source(inst, "c")
    signed = bool(inst["signed_a"] or inst["signed_b"] or neg_product != neg_c)
    product = ctx.emit(ops.IMUL[inputs.unsigned], inputs.a, inputs.b)
    if inputs.type is not S64:
        write_integer(ctx, inst, _sum(ctx, U32, product, c, neg_product, neg_c))
        return
    total = _sum(ctx, U64, product, ctx.widen(c, signed), neg_product, neg_c)
    type, limits = (S64, IntegerFormat("S32")) if signed else (U64, IntegerFormat("U32"))
    if scale:
        total = ctx.emit(ops.SHR[type], total, scale)
    if saturates:
        total = ctx.clamp(total, limits.least, limits.most, type)
    write_integer(ctx, inst, ctx.emit(ops.LOW32, total))


def _byte_reader(
    ctx: Context, inst: Instruction, slot: str, usual: str
) -> Callable[[int], Operand]:
    """A selector's digits name bytes of b:a, the highest lane's first."""
    words = (ctx.source(inst, "a"), ctx.source(inst, "b"))
    digits = inst.choice(f"select_{slot}") or usual
    signed = bool(inst[f"signed_{slot}"])

    def read(lane: int) -> Operand:
        source, byte = divmod(int(digits[3 - lane]), 4)
        whole = words[source]
        is_immediate = source and isinstance(whole, Const)
        return ctx.extract(whole, 0 if is_immediate else 8 * byte, 8, signed)

    return read


def absolute_difference_of_bytes(ctx: Context, inst: Instruction) -> None:
    a, b = _byte_reader(ctx, inst, "a", "3210"), _byte_reader(ctx, inst, "b", "7654")
    result, most = ctx.source(inst, "c"), 127 if inst["signed_d"] else 255
    for lane in map("XYZW".index, inst.choice("lanes") or "XYZW"):
        value: Operand = ctx.emit(ops.IABS, ctx.emit(ops.ISUB, a(lane), b(lane)))
        if inst["sat"]:
            value = ctx.emit(ops.IMIN, value, most)
        if inst.choice("then"):
            result = ctx.add(result, value)
        else:
            result = ctx.emit(ops.BIT_INSERT, result, value, 8 * lane, 8)
    write_integer(ctx, inst, result)


PURE: dict[str, Lifter] = {
    "VADD": add,
    "VABSDIFF": absolute_difference,
    "VABSDIFF4": absolute_difference_of_bytes,
    "VMNMX": minimum_or_maximum,
    "VSHL VSHR": shift,
    "VSET": compare_to_register,
    "VSETP": compare_to_predicates,
    "VMAD": multiply_add,
}
