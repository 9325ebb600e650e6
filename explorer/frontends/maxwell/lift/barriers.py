"""Barriers, discards, and instructions that only steer caches and scheduling."""

from math import prod

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import RZ
from explorer.frontends.maxwell.lift.context import Context, Lifter, Unsupported
from explorer.frontends.maxwell.lift.flags import test_flags
from explorer.ir import opcodes as ops
from explorer.ir.operands import Register
from explorer.ir.types import BOOL, U32

_COUNT, _TRUTH = Register("BAR_COUNT"), Register("BAR_TRUTH")
"""What the last `BAR.RED` found, for `B2R.RESULT`."""


def barrier(ctx: Context, inst: Instruction) -> None:
    if inst.is_form("ARV") or inst.is_form("SCAN"):
        raise Unsupported("the IR has only barriers at which the whole group waits")
    warps = -(-prod(ctx.header.local_size) // 32)
    if inst["count"] not in (0, 32 * warps) or ("b" in inst and inst["b"] != RZ):
        ctx.assume("the barrier is taken to be for the whole group")
    ctx.emit(ops.BARRIER)
    if inst.is_form("RED"):
        _reduce(ctx, inst)


def _reduce(ctx: Context, inst: Instruction) -> None:
    """Count in a word behind the shader's own shared memory."""
    ctx.shared_scratch = True
    scratch, reduction = scratch_address(ctx), inst.choice("reduction")
    counted = ctx.predicate(inst["source"] ^ 8 * (reduction == "AND"))
    ctx.emit(ops.STORE_SHARED, scratch, 0)
    ctx.emit(ops.BARRIER)
    ctx.emit(ops.ATOMIC_SHARED, scratch, ctx.emit(ops.SELECT, counted, 1, 0), operation="add")
    ctx.emit(ops.BARRIER)
    count = ctx.emit(ops.LOAD_SHARED, scratch)
    ctx.assign(_COUNT, count, U32)
    ctx.assign(_TRUTH, ctx.emit(ops.IEQ if reduction == "AND" else ops.INE, count, 0), BOOL)


def scratch_address(ctx: Context) -> int:
    return ctx.header.shared_size + 3 & ~3


def barrier_result(ctx: Context, inst: Instruction) -> None:
    if not inst.is_form("RESULT"):
        raise Unsupported("the state of barriers is not modelled")
    ctx.write(inst["d"], _COUNT)
    ctx.write_predicate(inst["p"], _TRUTH)


def memory_barrier(ctx: Context, inst: Instruction) -> None:
    inst.accept("invalidate")
    ctx.emit(ops.MEMORY_BARRIER, scope="group" if inst.choice("scope") == "CTA" else "device")


def discard(ctx: Context, inst: Instruction) -> None:
    if ctx.header.stage != "fragment":
        raise Unsupported(f"a {ctx.header.stage} shader has no pixel to discard")
    guard = ctx.predicate(ctx.guard)
    ctx.emit(ops.DISCARD, ctx.combine("AND", guard, test_flags(ctx, inst.choice("test"))))


def trap(ctx: Context, inst: Instruction) -> None:
    if inst.choice("kind") == "TRAP":
        ctx.assume("the trap ends only the invocation that runs into it")


def cache_control(ctx: Context, inst: Instruction) -> None:
    """The IR's memory has no caches."""
    inst.accept("e")
    if inst.choice("operation") == "QRY1":
        raise Unsupported("the state of caches is not modelled")


def nothing(ctx: Context, inst: Instruction) -> None:
    inst.accept(*inst.encoding.choices)


PURE: dict[str, Lifter] = {
    "NOP DEPBAR SAM RAM": nothing,
    "CCTL CCTLL CCTLT": cache_control,
    "B2R": barrier_result,
    "KIL": discard,
    "BPT": trap,
}
EFFECTS: dict[str, Lifter] = {"BAR": barrier, "MEMBAR": memory_barrier}
