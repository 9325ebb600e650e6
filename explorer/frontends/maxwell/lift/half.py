"""Arithmetic on pairs of 16-bit floats."""

from collections.abc import Sequence

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.lift.comparison import combined, compare_floats
from explorer.frontends.maxwell.lift.context import Context, Lifter, word
from explorer.frontends.maxwell.lift.floating import signed
from explorer.frontends.maxwell.operands import Constant
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import ZERO, Const, Operand
from explorer.ir.types import F16, F32, Type

_HALVES_READ = {"": (0, 1), "H0_H0": (0, 0), "H1_H1": (1, 1)}
_HALVES_WRITTEN = {"": (0, 1), "F32": (0,), "MRG_H0": (0,), "MRG_H1": (1,)}


def half_of(ctx: Context, value: Operand, half: int) -> Operand:
    if isinstance(value, Const):
        return Const(value.bits >> 16 * half & 0xFFFF)
    return ctx.emit(ops.HIGH_HALF if half else ops.LOW_HALF, value)


def _swizzle(inst: Instruction, slot: str) -> str:
    """A constant-buffer operand is one 32-bit float."""
    if isinstance(inst.encoding.sources[slot].storage, Constant):
        return "F32"
    return inst.choice(f"select_{slot}")


def _inputs(
    ctx: Context, inst: Instruction, halves: Sequence[int]
) -> tuple[list[list[Operand]], Type]:
    """The operands for each of `halves`. They are all widened if one of them is a 32-bit float."""
    swizzles = {slot: _swizzle(inst, slot) for slot in inst.encoding.sources}
    type = F32 if "F32" in swizzles.values() else F16
    inputs: list[list[Operand]] = [[] for _ in halves]
    for slot, swizzle in swizzles.items():
        whole = ctx.source(inst, slot)
        for half, operands in zip(halves, inputs, strict=True):
            value = whole
            if swizzle != "F32":
                value = half_of(ctx, whole, _HALVES_READ[swizzle][half])
                if type is F32:
                    value = ctx.emit(ops.FCONVERT[F32, F16], value)
            operands.append(signed(ctx, value, type, inst[f"abs_{slot}"], inst[f"neg_{slot}"]))
    return inputs, type


def arithmetic(op: Op, zero_wins: Op) -> Lifter:
    def lift(ctx: Context, inst: Instruction) -> None:
        merge, ftz = inst.choice("merge"), bool(inst["ftz"] or inst["denormals"])
        inputs, type = _inputs(ctx, inst, _HALVES_WRITTEN[merge])
        chosen = zero_wins if inst.choice("denormals") == "FMZ" else op
        results: list[Operand] = [ctx.emit(chosen[type], *each, ftz=ftz) for each in inputs]
        if inst["sat"]:
            results = [ctx.emit(ops.FSAT[type], each) for each in results]
        if type is F32:
            results = [ctx.emit(ops.FCONVERT[F16, F32], each, ftz=ftz) for each in results]
        ctx.write(inst["d"], _merged(ctx, inst, merge, results))

    return lift


def _merged(ctx: Context, inst: Instruction, merge: str, results: list[Operand]) -> Operand:
    if merge == "F32":
        return ctx.emit(ops.FCONVERT[F32, F16], *results)
    if merge:
        kept = int(merge == "MRG_H0")
        results.insert(kept, half_of(ctx, ctx.register(inst["d"]), kept))
    return ctx.emit(ops.PACK_HALVES, *results)


def _tests(ctx: Context, inst: Instruction) -> list[Operand]:
    inputs, type = _inputs(ctx, inst, (0, 1))
    return [compare_floats(ctx, inst, a, b, type) for a, b in inputs]


def compare_to_register(ctx: Context, inst: Instruction) -> None:
    true = F16.encode(1.0) if inst["bf"] else 0xFFFF
    halves = [
        ctx.select(combined(ctx, inst, truth), word(true << 16 * half), ZERO)
        for half, truth in enumerate(_tests(ctx, inst))
    ]
    ctx.write(inst["d"], ctx.emit(ops.OR, *halves))


def compare_to_predicates(ctx: Context, inst: Instruction) -> None:
    first, second = _tests(ctx, inst)
    if inst["h_and"]:
        first = ctx.combine("AND", first, second)
        second = ctx.invert(first)
    ctx.write_predicate(inst["p"], combined(ctx, inst, first))
    ctx.write_predicate(inst["q"], combined(ctx, inst, second))


PURE: dict[str, Lifter] = {
    "HADD2 HADD2_32I": arithmetic(ops.FADD, ops.FADD),
    "HMUL2 HMUL2_32I": arithmetic(ops.FMUL, ops.FMULZ),
    "HFMA2 HFMA2_32I": arithmetic(ops.FFMA, ops.FFMAZ),
    "HSET2": compare_to_register,
    "HSETP2": compare_to_predicates,
}
