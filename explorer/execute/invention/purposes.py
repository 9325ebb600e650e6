"""Works out what a program does with each word that it loads, from the uses backwards."""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple, TypeAlias

from explorer.execute.schedule import Schedule
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import Const, Operand, Value
from explorer.ir.program import Inst, Program
from explorer.ir.types import F32, F64, U32


class Kind(IntEnum):
    """A later kind is harder to satisfy by chance, and wins over an earlier one."""

    FLOAT = auto()
    BITS = auto()
    HALVES = auto()
    DOUBLE_HIGH = auto()
    COMPARED = auto()
    SHIFT = auto()
    INDEX = auto()
    LOOP_COUNT = auto()
    POINTER_HIGH = auto()
    POINTER_LOW = auto()
    LINK = auto()
    """The low word of a pointer that a loop may follow, and that is sometimes null to end it."""
    HANDLE = auto()
    SAMPLER_SHARP = auto()
    IMAGE_SHARP = auto()
    BUFFER_SHARP = auto()


class Purpose(NamedTuple):
    kind: Kind = Kind.FLOAT
    word: int = 0
    """Which word of a sharp."""
    sharp: Inst | None = None


Half: TypeAlias = tuple[Operand, int]
"""A word: a 32-bit value and 0, or the low (0) or high (1) half of a 64-bit one."""

_SHARPS = {
    ops.BUFFER_SHARP: Kind.BUFFER_SHARP,
    ops.IMAGE_SHARP: Kind.IMAGE_SHARP,
    ops.SAMPLER_SHARP: Kind.SAMPLER_SHARP,
}
_POINTER_USERS = (ops.LOAD_GLOBAL, ops.STORE_GLOBAL, ops.ATOMIC_GLOBAL, ops.LOAD_POINTER)
_INDEXED: dict[Op, slice] = {
    **dict.fromkeys((ops.LOAD_SHARED, ops.STORE_SHARED, ops.ATOMIC_SHARED), slice(1)),
    **dict.fromkeys((ops.LOAD_LOCAL, ops.STORE_LOCAL), slice(1)),
    **dict.fromkeys((ops.BUFFER_DESCRIPTOR, ops.IMAGE_DESCRIPTOR), slice(1)),
    **dict.fromkeys((ops.SAMPLER_DESCRIPTOR, ops.SWITCH), slice(1)),
    **dict.fromkeys((ops.LOAD_BUFFER, ops.STORE_BUFFER, ops.ATOMIC_BUFFER), slice(1, 2)),
    **dict.fromkeys((ops.LOAD_FORMATTED, ops.STORE_FORMATTED, ops.LOAD_POINTER), slice(1, 2)),
    ops.LOAD_CONSTANT: slice(2),
}
_SHIFTS: dict[Op, slice] = {
    **dict.fromkeys((ops.SHL, ops.SHR, ops.BIT_EXTRACT), slice(1, None)),
    ops.BIT_INSERT: slice(2, None),
}
_COMPARISONS = (ops.IEQ, ops.INE, ops.ILT, ops.ILE, ops.IGT, ops.IGE)
_BIT_USERS = (
    ops.AND, ops.XOR, ops.SHR, ops.BIT_EXTRACT, ops.BIT_REVERSE, ops.POPCOUNT, ops.FIND_MSB,
    ops.FIND_LSB, ops.MUL_HIGH, ops.IMUL, ops.CARRY,
)  # fmt: skip
_MOVES: dict[Op, slice] = {
    **dict.fromkeys((ops.COPY, ops.PHI), slice(None)),
    **dict.fromkeys((ops.SHUFFLE, ops.READ_LANE, ops.READ_FIRST_LANE, ops.EXTRACT), slice(1)),
    ops.SELECT: slice(1, 3),
    ops.WRITE_LANE: slice(2),
}
_INDEX_BITS = 14
_SCALING = (ops.ISUB, ops.INEG, ops.IMUL, ops.SHL, ops.IMIN, ops.IMAX, ops.IABS, ops.BIT_INSERT)


def purposes(program: Program) -> dict[Half, Purpose]:
    """The program is in SSA form. A word that is left out is a float."""
    schedule = Schedule(program)
    pending = [seed for inst in program for seed in _seeds(inst, schedule.in_loop(inst.block))]
    pending.sort(key=lambda seed: seed[1].kind)
    found: dict[Half, Purpose] = {}
    while pending:
        (operand, half), purpose = pending.pop()
        inst = program.definitions.get(operand) if type(operand) is Value else None
        known = found.get((operand, half))
        if inst and (known is None or known.kind < purpose.kind):
            found[operand, half] = purpose
            spilled = _spilled(program, inst)
            pending += (
                _sources(inst, half, purpose) if spilled is None else [((spilled, 0), purpose)]
            )
    return found


def landmarks(program: Program) -> list[int]:
    """The constants that integers are compared with, which chance would seldom hit."""
    tests = (inst for inst in program if inst.op.base in (*_COMPARISONS, ops.SWITCH))
    return sorted(
        {arg.bits & U32.mask for inst in tests for arg in inst.args if type(arg) is Const}
    )


def _seeds(inst: Inst, in_loop: bool) -> Iterator[tuple[Half, Purpose]]:
    op = inst.op.base
    if op in _SHARPS:
        yield from (((a, 0), Purpose(_SHARPS[op], n, inst)) for n, a in enumerate(inst.args))
    elif op is ops.TEXTURE_HANDLE:
        yield (inst.args[0], 0), Purpose(Kind.HANDLE)
    elif op in _POINTER_USERS:
        yield (inst.args[0], 0), Purpose(Kind.POINTER_LOW)
        yield (inst.args[0], 1), Purpose(Kind.POINTER_HIGH)
    elif op in _COMPARISONS:
        kind = Kind.LOOP_COUNT if in_loop else Kind.COMPARED
        yield from (((arg, 0), Purpose(kind)) for arg in inst.args)
    elif op in _BIT_USERS:
        yield from (((arg, half), Purpose(Kind.BITS)) for arg in inst.args for half in (0, 1))
    elif op in (ops.LOW_HALF, ops.HIGH_HALF):
        yield (inst.args[0], 0), Purpose(Kind.HALVES)
    elif F64 in inst.op.operands:
        yield from (((arg, 1), Purpose(Kind.DOUBLE_HIGH)) for arg in inst.args)
    yield from (((arg, 0), Purpose(Kind.SHIFT)) for arg in inst.args[_SHIFTS.get(op, slice(0))])
    whole = [arg for role, arg in inst.named.items() if inst.op.roles[role] is not F32]
    for index in (*inst.args[_INDEXED.get(op, slice(0))], *whole):
        yield (index, 0), Purpose(Kind.INDEX)


def _spilled(program: Program, read: Inst) -> Operand | None:
    """The scalar that was written to the lane that an instruction reads."""
    if read.op is not ops.READ_LANE:
        return None
    vector, lane = read.args
    while type(vector) is Value and (write := program.definitions[vector]).op is ops.WRITE_LANE:
        vector, scalar, written = write.args
        if written is lane:
            return scalar
    return None


def _sources(inst: Inst, half: int, purpose: Purpose) -> list[tuple[Half, Purpose]]:
    """The words that must suit a purpose if an instruction's result is to."""
    op, kind = inst.op.base, purpose.kind
    if op is ops.PACK64:
        return [((inst.args[half], 0), purpose)]
    if op in (ops.LOW32, ops.HIGH32):
        return [((inst.args[0], int(op is ops.HIGH32)), purpose)]
    if op is ops.PHI and kind is Kind.POINTER_LOW:
        purpose = Purpose(Kind.LINK)
    if op in _MOVES:
        return [((arg, half), purpose) for arg in inst.args[_MOVES[op]]]
    locates = kind >= Kind.POINTER_HIGH
    if op in (ops.IADD, ops.OR) or (locates and op is ops.AND):
        return [((arg, half), purpose) for arg in inst.args]
    if op in _SCALING or _is_factor(inst) or (kind is Kind.INDEX and _stays_large(inst)):
        scaled = Purpose(Kind.INDEX) if locates and kind is not Kind.HANDLE else purpose
        return [((arg, half), scaled) for arg in inst.args]
    return []


def _is_factor(inst: Inst) -> bool:
    """Maxwell multiplies by 16 bits and GCN by 24. A narrower field is small in any word."""
    return inst.op.base is ops.BIT_EXTRACT and inst.args[2] in (Const(16), Const(24))


def _stays_large(inst: Inst) -> bool:
    """Whether a mask or a division would leave a random word too large for an index."""
    op, last = inst.op.base, inst.args[-1] if inst.args else None
    if not isinstance(last, Const):
        return False
    wide_mask = op is ops.AND and last.bits >> _INDEX_BITS != 0
    return wide_mask or op is ops.MUL_HIGH or (op is ops.SHR and last.bits < 32 - _INDEX_BITS)
