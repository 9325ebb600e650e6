"""Moves and system registers."""

from collections.abc import Callable
from math import prod

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.lift.context import Context, Lifter, Unsupported, word
from explorer.frontends.maxwell.settings import GUESSED_INPUT_VERTICES
from explorer.frontends.maxwell.table.movement import system_register_name
from explorer.ir import opcodes as ops
from explorer.ir.operands import ZERO, Const, Operand
from explorer.ir.types import F32

_ONE = F32.encode(1.0)
# State of the machine that no dump records, and the value that stands in for it.
_ASSUMED = {
    **dict.fromkeys(("SR_Y_DIRECTION", "SR_WSCALEFACTOR_XY", "SR_WSCALEFACTOR_Z"), _ONE),
    **dict.fromkeys(("SR_AFFINITY", "SR_ORDERING_TICKET", "SR_VIRTID", "SR_VIRTCFG"), 0),
    **dict.fromkeys(("SR_CLOCK", "SR_CLOCKLO", "SR_CLOCKHI"), 0),
    **dict.fromkeys(("SR_GLOBALTIMERLO", "SR_GLOBALTIMERHI"), 0),
}


def move(ctx: Context, inst: Instruction) -> None:
    value, index = ctx.source(inst, "b"), inst["d"]
    if inst.choice("lanes"):
        lane = ctx.extract(ctx.system_value("lane_id"), 0, 2)
        moves = ctx.emit(ops.INE, ctx.emit(ops.BIT_EXTRACT, inst["lanes"], lane, 1), 0)
        value = ctx.select(moves, value, ctx.register(index))
    ctx.write(index, value)


def _lane(ctx: Context) -> Operand:
    # A control shader finds its patch's outputs from its lane. The IR has one patch at a time.
    if ctx.header.stage == "tess_control" and not ctx.survey.has("SHFL", "VOTE"):
        return ctx.system_value("invocation_id")
    return ctx.system_value("lane_id")


def _lane_mask(bits: int, inverted: bool = False) -> Callable[[Context], Operand]:
    def read(ctx: Context) -> Operand:
        mask = ctx.emit(ops.SHL, bits, ctx.system_value("lane_id"))
        return ctx.complement(mask) if inverted else mask

    return read


def _component(name: str, component: int = 0) -> Callable[[Context], Operand]:
    return lambda ctx: ctx.system_value(name, component)


def _packed_thread_id(ctx: Context) -> Operand:
    x, y, z = (ctx.system_value("local_id", axis) for axis in range(3))
    return ctx.emit(ops.BIT_INSERT, ctx.emit(ops.BIT_INSERT, x, y, 16, 10), z, 26, 6)


def _invocation_info(ctx: Context) -> Operand:
    """Bits 0-7 number the warp's primitives: here 0. Bits 16-23 count a primitive's vertices."""
    if ctx.header.stage in ("tess_control", "tess_eval"):
        return ctx.shift_left(ctx.system_value("patch_vertices"), 16)
    return word(GUESSED_INPUT_VERTICES << 16) if ctx.header.stage == "geometry" else ZERO


def _primitive_type(ctx: Context) -> Operand:
    """Bits 8-15 count a patch's vertices. Compilers read nothing else, so the rest is left 0."""
    if ctx.header.stage not in ("tess_control", "tess_eval"):
        raise Unsupported("the primitive type is known only for patches")
    return ctx.shift_left(ctx.system_value("patch_vertices"), 8)


def _is_helper(ctx: Context) -> Operand:
    if ctx.header.stage != "fragment":
        return ZERO
    return ctx.emit(ops.INEG, ctx.system_value("helper_lane"))


_SYSTEM_REGISTERS: dict[str, Callable[[Context], Operand]] = {
    **{f"SR_TID.{name}": _component("local_id", axis) for axis, name in enumerate("XYZ")},
    **{f"SR_CTAID.{name}": _component("group_id", axis) for axis, name in enumerate("XYZ")},
    "SR_TID": _packed_thread_id,
    "SR_NTID": lambda ctx: Const(prod(ctx.header.local_size)),
    "SR_SMEMSZ": lambda ctx: Const(ctx.header.shared_size),
    "SR_LMEMHIOFF": lambda ctx: ZERO,  # the stack's lower bound
    "SR_LANEID": _lane,
    "SR_EQMASK": _lane_mask(1),
    "SR_GEMASK": _lane_mask(-1),
    "SR_GTMASK": _lane_mask(-2),
    "SR_LTMASK": _lane_mask(-1, inverted=True),
    "SR_LEMASK": _lane_mask(-2, inverted=True),
    "SR_INVOCATION_ID": _component("invocation_id"),
    "SR_INVOCATION_INFO": _invocation_info,
    "SR_PRIM_TYPE": _primitive_type,
    "SR_THREAD_KILL": _is_helper,
}


def system_register(ctx: Context, inst: Instruction) -> None:
    name = system_register_name(inst["register"])
    if name in _SYSTEM_REGISTERS:
        ctx.write(inst["d"], _SYSTEM_REGISTERS[name](ctx))
    elif name in _ASSUMED:
        ctx.assume(f"{name} is taken to be {'1.0' if _ASSUMED[name] else '0'}")
        ctx.write(inst["d"], _ASSUMED[name])
    else:
        raise Unsupported("this system register is not modelled")


def program_counter(ctx: Context, inst: Instruction) -> None:
    ctx.assume("the code is taken to be loaded at address 0")
    ctx.write(inst["d"], inst.address)


MOVES: dict[str, Lifter] = {"MOV MOV32I": move}
PURE: dict[str, Lifter] = {
    "S2R CS2R": system_register,
    "LEPC": program_counter,
}
