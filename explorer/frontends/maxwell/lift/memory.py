"""Loads, stores and atomics on constant, global, shared and local memory."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import PT, RZ
from explorer.frontends.maxwell.lift.context import Context, Lifter, Unsupported, word
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import FALSE, TRUE, ZERO, Const, Operand
from explorer.ir.types import F32, S32, S64, U32, U64, Type

ATOMIC_OPERATIONS = {
    "ADD": "add",
    "MIN": "min",
    "MAX": "max",
    "INC": "increment",
    "DEC": "decrement",
    "AND": "and",
    "OR": "or",
    "XOR": "xor",
    "EXCH": "exchange",
}
_ATOMIC_TYPES = {"U32": U32, "S32": S32, "U64": U64, "S64": S64, "F32": F32, "F16x2": U32}
_WINDOW_SIZE = 1 << 24


class Space(NamedTuple):
    load: Op
    store: Op
    atomic: Op | None


GLOBAL = Space(ops.LOAD_GLOBAL, ops.STORE_GLOBAL, ops.ATOMIC_GLOBAL)
SHARED = Space(ops.LOAD_SHARED, ops.STORE_SHARED, ops.ATOMIC_SHARED)
LOCAL = Space(ops.LOAD_LOCAL, ops.STORE_LOCAL, None)
# CUDA maps shared and local memory into the generic address space, below 4 GiB. These offsets of
# c[0] hold the addresses of the two windows.
_WINDOWS = {0x0: SHARED, 0x4: LOCAL}

Access = Callable[[Context, Instruction, Space, Operand], None]


class Size(NamedTuple):
    words: int
    bits: int
    """Of each word."""
    signed: bool


def size_of(inst: Instruction) -> Size:
    name = inst.choice("size").removeprefix("U.")
    bits = int(name.lstrip("US"))
    return Size(max(bits // 32, 1), min(bits, 32), name[0] == "S")


def extended(ctx: Context, value: Operand, size: Size) -> Operand:
    return ctx.extract(value, 0, size.bits, signed=True) if size.signed else value


def report_no_fault(ctx: Context, inst: Instruction) -> None:
    if inst.get("fault", PT) != PT:
        ctx.assume("sparse resources are taken to be resident everywhere")
        ctx.write_predicate(inst["fault"], FALSE)


def _step(ctx: Context, space: Space, address: Operand, distance: int) -> Operand:
    if space is not GLOBAL:
        return ctx.add(address, word(distance))
    return ctx.emit(ops.IADD[U64], address, distance) if distance else address


def _address(ctx: Context, inst: Instruction, space: Space) -> Operand:
    base, offset, wide = inst["a"], inst["offset"], inst["e"]
    if base == RZ and "offset" in inst:
        field = inst.encoding.fields["offset"]
        return Const(offset % (1 << field.mask.bit_count() + 2 * (inst.mnemonic == "ATOMS")))
    if wide:
        return _step(ctx, GLOBAL, ctx.pair(base), offset)
    address = ctx.add(ctx.register(base), word(offset))
    return ctx.emit(ops.PACK64, address, 0) if space is GLOBAL else address


def _load(ctx: Context, inst: Instruction, space: Space, address: Operand) -> None:
    size = size_of(inst)
    for index in range(size.words):
        value = ctx.emit(space.load, _step(ctx, space, address, 4 * index), bits=size.bits)
        ctx.write(inst["d"] + index, extended(ctx, value, size))
    report_no_fault(ctx, inst)


def _store(ctx: Context, inst: Instruction, space: Space, address: Operand) -> None:
    size = size_of(inst)
    for index in range(size.words):
        value = ctx.register(inst["d"] + index)
        ctx.emit(space.store, _step(ctx, space, address, 4 * index), value, bits=size.bits)


def atomic_kind(inst: Instruction) -> tuple[str, Type]:
    operation = ATOMIC_OPERATIONS.get(inst.choice("operation"))
    name = inst.choice("type").partition(".")[0]
    if operation is None or (name[0] == "F" and operation not in ("add", "min", "max")):
        raise Unsupported("this atomic operation is not modelled")
    return f"{operation}_halves" if name == "F16x2" else operation, _ATOMIC_TYPES[name]


def _data(ctx: Context, first: int, type: Type) -> Operand:
    return ctx.pair(first) if type.bits == 64 else ctx.register(first)


def _atomic(ctx: Context, inst: Instruction, space: Space, address: Operand) -> None:
    assert space.atomic
    if "operation" in inst:
        operation, type = atomic_kind(inst)
        compared, value = None, _data(ctx, inst["b" if "b" in inst else "d"], type)
    else:
        operation, type = "compare_exchange", U64 if inst["wide"] else U32
        first, zero = inst["b"], inst.choice("zero")
        second = first if zero == "COMPARED" else first + type.bits // 32
        compared = ZERO if zero == "COMPARED" else _data(ctx, first, type)
        value = ZERO if zero == "NEW" else _data(ctx, second, type)
    old = ctx.emit(space.atomic[type], address, value, operation=operation, compare=compared)
    if compared is not None and inst.is_form("CAST"):
        ctx.write(inst["d"], ctx.emit(ops.SELECT, ctx.emit(ops.IEQ[type], old, compared), 1, 0))
    elif inst.mnemonic != "RED" and inst["d"] != RZ:
        ctx.write_typed(inst["d"], old, type)
    report_no_fault(ctx, inst)


def in_space(access: Access, space: Space) -> Lifter:
    return lambda ctx, inst: access(ctx, inst, space, _address(ctx, inst, space))


def generic(access: Access) -> Lifter:
    """An address is global unless it lies in a window whose base the shader reads."""

    def lift(ctx: Context, inst: Instruction) -> None:
        address = _address(ctx, inst, GLOBAL)
        arms: list[tuple[Operand, Callable[[], None]]] = []
        for slot, space in _WINDOWS.items() if ctx.header.driver == "cuda" else ():
            if (0, slot) in ctx.constants and (space.atomic or access is not _atomic):
                base = ctx.emit(ops.PACK64, ctx.emit(ops.LOAD_CONSTANT, 0, slot), 0)
                offset = ctx.emit(ops.ISUB[U64], address, base)
                inside = ctx.emit(ops.ILT[U64], offset, _WINDOW_SIZE)
                arms.append(
                    (inside, partial(access, ctx, inst, space, ctx.emit(ops.LOW32, offset)))
                )
        if access is _atomic and "operation" in inst:
            atomic_kind(inst)  # refuses before any block is opened
        ctx.first_of([*arms, (TRUE, partial(access, ctx, inst, GLOBAL, address))])

    return lift


def load_constant(ctx: Context, inst: Instruction) -> None:
    bank: Operand = Const(inst["bank"])
    index, offset, mode = ctx.register(inst["a"]), word(inst["offset"]), inst.choice("mode")
    if index is ZERO:
        offset = Const(offset.bits & 0xFFFF)
    if mode == "IL":
        index, offset = ctx.add(index, offset), ZERO
    if mode:
        # The index's high half picks the buffer.
        bank, index = ctx.add(bank, ctx.extract(index, 16, 16)), ctx.extract(index, 0, 16)
    size = size_of(inst)
    for position in range(size.words):
        address = ctx.add(index, word(offset.bits + 4 * position))
        value = ctx.emit(ops.LOAD_CONSTANT, bank, address, bits=size.bits)
        ctx.write(inst["d"] + position, extended(ctx, value, size))


PURE: dict[str, Lifter] = {"LDC": load_constant}
EFFECTS: dict[str, Lifter] = {
    "LDG": in_space(_load, GLOBAL),
    "STG": in_space(_store, GLOBAL),
    "LDS": in_space(_load, SHARED),
    "STS": in_space(_store, SHARED),
    "ATOMS": in_space(_atomic, SHARED),
    "LDL": in_space(_load, LOCAL),
    "STL": in_space(_store, LOCAL),
    "LD": generic(_load),
    "ST": generic(_store),
    "ATOM RED": generic(_atomic),
}
