"""Votes and shuffles between the lanes of a warp."""

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import PT, RZ
from explorer.frontends.maxwell.lift.context import Context, Lifter
from explorer.ir import opcodes as ops
from explorer.ir.operands import TRUE, ZERO, Const, Operand
from explorer.ir.types import S32


def vote(ctx: Context, inst: Instruction) -> None:
    mode = inst.choice("mode")
    if inst.is_form("VTG"):
        return  # It feeds the culling state that the CSM tests read, and they are not modelled.
    truth = ctx.predicate(inst["source"])
    if inst["d"] != RZ:
        ctx.write(inst["d"], ctx.emit(ops.BALLOT, truth))
    if inst["p"] != PT:
        result: Operand = ctx.emit(ops.VOTE_ANY if mode == "ANY" else ops.VOTE_ALL, truth)
        if mode == "EQ":
            result = ctx.combine("OR", result, ctx.invert(ctx.emit(ops.VOTE_ANY, truth)))
        ctx.write_predicate(inst["p"], result)


def _source_lane(ctx: Context, mode: str, b: Operand, bounds: Operand) -> tuple[Operand, Operand]:
    """The lane to read, and whether the wanted one was in range; if not, it is the lane's own.

    Bits 8-12 of `bounds` are the bits that a lane shares with its segment, and bits 0-4 give the
    segment's last lane (its first, going up).
    """
    shared, last = ctx.extract(bounds, 8, 5), ctx.extract(bounds, 0, 5)
    lane = ZERO if mode == "IDX" and shared is ZERO else ctx.system_value("lane_id")

    def in_segment(position: Operand) -> Operand:
        if shared is ZERO:
            return position
        if isinstance(position, Const) and isinstance(shared, Const):
            own: Operand = Const(position.bits & ~shared.bits)
        else:
            own = ctx.emit(ops.AND, position, ctx.complement(shared))
        return ctx.emit(ops.OR, ctx.emit(ops.AND, lane, shared), own)

    step = {"UP": ops.ISUB, "DOWN": ops.IADD, "BFLY": ops.XOR}.get(mode)
    wanted = ctx.emit(step, lane, b) if step else in_segment(b)
    if _stays_in_segment(mode, b, shared, last):
        return wanted, TRUE
    valid = ctx.emit((ops.IGE if mode == "UP" else ops.ILE)[S32], wanted, in_segment(last))
    return ctx.select(valid, wanted, ctx.system_value("lane_id") if lane is ZERO else lane), valid


def _stays_in_segment(mode: str, b: Operand, shared: Operand, last: Operand) -> bool:
    if not (
        isinstance(shared, Const) and isinstance(last, Const) and shared.bits | last.bits == 31
    ):
        return False
    crosses = b.bits & shared.bits if isinstance(b, Const) else shared.bits
    return mode == "IDX" or (mode == "BFLY" and not crosses)


def shuffle(ctx: Context, inst: Instruction) -> None:
    mode, value = inst.choice("mode"), ctx.register(inst["a"])
    b = Const(inst["lane"]) if "lane" in inst else ctx.extract(ctx.register(inst["b"]), 0, 5)
    bounds = Const(inst["bounds"]) if "bounds" in inst else ctx.register(inst["c"])
    source, valid = _source_lane(ctx, mode, b, bounds)
    ctx.write(inst["d"], ctx.emit(ops.SHUFFLE, value, source))
    ctx.write_predicate(inst["p"], valid)


EFFECTS: dict[str, Lifter] = {"VOTE": vote, "SHFL": shuffle}
