"""What a lifter works with: registers, operands, and IR that leaves out what is already known."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from explorer.frontends.builder import Builder
from explorer.frontends.maxwell import fields
from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import PT, RZ
from explorer.frontends.maxwell.operands import Constant, HalfPair
from explorer.frontends.maxwell.settings import Settings, Survey
from explorer.ir import opcodes as ops
from explorer.ir.operands import FALSE, TRUE, ZERO, Const, Input, Operand, Register
from explorer.ir.program import Inst
from explorer.ir.types import BOOL, S32, U32, U64, Type

REGISTERS: tuple[Operand, ...] = (*(Register(f"R{index}") for index in range(RZ)), *[ZERO] * 9)
"""A run of registers that starts at RZ, or gets there, goes on reading zeros."""
PREDICATES: tuple[Operand, ...] = (*(Register(f"P{index}") for index in range(PT)), TRUE)

_COMBINE = {"AND": ops.AND[BOOL], "OR": ops.OR[BOOL], "XOR": ops.XOR[BOOL]}


class Unsupported(Exception):
    """The instruction cannot be lifted; the message says why."""


def word(number: int) -> Const:
    return Const(number & U32.mask)


class Context:
    def __init__(self, survey: Survey, settings: Settings, flags: frozenset[Register]) -> None:
        self.builder = Builder()
        self.emit = self.builder.emit
        self.survey = survey
        self.header = settings.header
        self.program_header = settings.program_header
        self.flags = flags
        """The condition codes that anything in the shader reads. No others are computed."""
        self.guard = PT
        """A predicate field. A write keeps the old value in the lanes where it is false."""
        self.lifted: dict[tuple[int, int], Sequence[Inst] | None] = {}
        """What a word became under a guard, or None where that may not be repeated."""
        self.attribute_bases: dict[int, int] = {}
        """The constant part of the attribute address that `AL2P` last put in a register."""
        self.shared_scratch = False
        known = settings.program_header
        self.passes_through = bool(
            self.header.stage == "geometry" and known and known.passes_through
        )
        self.held_outputs: dict[int, Register] = {}
        """What a pass-through geometry shader has stored, by attribute address."""

    @cached_property
    def constants(self) -> set[tuple[int, int]]:
        return self.survey.constants()

    # Reading

    def register(self, index: int) -> Operand:
        return REGISTERS[index]

    def registers(self, first: int) -> Iterator[Operand]:
        return map(self.register, range(first, len(REGISTERS)))

    def pair(self, first: int) -> Operand:
        if first >= RZ:
            return ZERO
        return self.emit(ops.PACK64, self.register(first), self.register(first + 1))

    def predicate(self, field: int) -> Operand:
        value = PREDICATES[field & PT]
        return self.invert(value) if field > PT else value

    def source(self, inst: Instruction, slot: str) -> Operand:
        """The 32 bits of an ALU input, before its modifiers."""
        storage = inst.encoding.sources[slot].storage
        if type(storage) is fields.Register:
            return REGISTERS[inst.word >> storage.low & RZ]
        if isinstance(storage, Constant):
            return self.emit(ops.LOAD_CONSTANT, inst["bank"], inst["bank_offset"] & 0xFFFF)
        if isinstance(storage, HalfPair):
            return Const(inst["high"] << 16 | inst["low"])
        return word(storage.read(inst.word))

    def wide_source(self, inst: Instruction, slot: str) -> Operand:
        storage = inst.encoding.sources[slot].storage
        if isinstance(storage, fields.Register):
            return self.pair(storage.read(inst.word))
        if not isinstance(storage, Constant):
            return Const(inst["immediate"] & U64.mask)
        # An offset that is not a multiple of 8 gives the high word alone.
        bank, offset = inst["bank"], inst["bank_offset"] & 0xFFFF
        low = ZERO if offset & 4 else self.emit(ops.LOAD_CONSTANT, bank, offset)
        return self.emit(ops.PACK64, low, self.emit(ops.LOAD_CONSTANT, bank, offset | 4))

    # Writing

    def assign(self, target: Operand, value: Input, type: Type) -> None:
        """Write a register, predicate or flag; writes to RZ and PT go nowhere."""
        if isinstance(target, Register):
            if self.guard != PT:
                arms = (target, value) if self.guard > PT else (value, target)
                value = self.emit(ops.SELECT[type], PREDICATES[self.guard & PT], *arms)
            self.builder.write(target, value, type)

    def write(self, index: int, value: Input) -> None:
        target = REGISTERS[index]
        if self.guard == PT and type(target) is Register:
            self.builder.write(target, value)
        else:
            self.assign(target, value, U32)

    def write_all(self, first: int, values: Iterable[Operand]) -> None:
        for index, value in enumerate(values, first):
            self.write(index, value)

    def write_typed(self, first: int, value: Operand, type: Type) -> None:
        if type.bits == 64:
            self.write_all(first, (self.emit(ops.LOW32, value), self.emit(ops.HIGH32, value)))
        else:
            self.write(first, value)

    def write_predicate(self, index: int, value: Operand) -> None:
        self.assign(PREDICATES[index], value, BOOL)

    def assume(self, message: str) -> None:
        self.builder.report("warning", "assumption", message)

    # Small expressions

    def invert(self, truth: Operand) -> Operand:
        if isinstance(truth, Const):
            return FALSE if truth.bits else TRUE
        return self.emit(ops.NOT[BOOL], truth)

    def combine(self, operation: str, a: Operand, b: Operand) -> Operand:
        neutral = TRUE if operation == "AND" else FALSE
        if a is neutral or b is neutral:
            return b if a is neutral else a
        return self.emit(_COMBINE[operation], a, b)

    def select(self, truth: Operand, a: Operand, b: Operand, type: Type = U32) -> Operand:
        if isinstance(truth, Const):
            return a if truth.bits else b
        return self.emit(ops.SELECT[type], truth, a, b)

    def add(self, a: Operand, b: Operand) -> Operand:
        if a is ZERO or b is ZERO:
            return b if a is ZERO else a
        if isinstance(a, Const) and isinstance(b, Const):
            return word(a.bits + b.bits)
        return self.emit(ops.IADD, a, b)

    def complement(self, value: Operand) -> Operand:
        return word(~value.bits) if isinstance(value, Const) else self.emit(ops.NOT, value)

    def shift_left(self, value: Operand, count: int) -> Operand:
        if isinstance(value, Const):
            return word(value.bits << count)
        return self.emit(ops.SHL, value, count) if count else value

    def extract(self, value: Operand, offset: int, count: int, signed: bool = False) -> Operand:
        if count == 32:
            return value
        if isinstance(value, Const):
            sign = signed << count >> 1
            return word((value.bits >> offset & (1 << count) - 1 ^ sign) - sign)
        return self.emit(ops.BIT_EXTRACT[S32 if signed else U32], value, offset, count)

    def clamp(self, value: Operand, low: int | None, high: int | None, type: Type) -> Operand:
        if low is not None:
            value = self.emit(ops.IMAX[type], value, low)
        return value if high is None else self.emit(ops.IMIN[type], value, high)

    def widen(self, value: Operand, signed: bool) -> Operand:
        return self.emit(ops.PACK64, value, self.emit(ops.SHR[S32], value, 31) if signed else 0)

    def system_value(self, name: str, component: int = 0, type: Type = U32) -> Operand:
        return self.emit(ops.SYSTEM_VALUE[type], name=name, component=component)

    # Branches inside one instruction

    def first_of(self, arms: Sequence[tuple[Operand, Callable[[], None]]]) -> None:
        """Lift the first arm whose condition holds; that of the last is not tested."""
        builder = self.builder
        if len(arms) == 1:
            arms[0][1]()
            return
        after = builder.new_block()
        for truth, lift in arms[:-1]:
            inside, otherwise = builder.new_block(), builder.new_block()
            builder.terminate(ops.BRANCH, truth, targets=(inside, otherwise))
            builder.open_block(inside)
            lift()
            builder.terminate(ops.JUMP, targets=(after,))
            builder.open_block(otherwise)
        arms[-1][1]()
        builder.terminate(ops.JUMP, targets=(after,))
        builder.open_block(after)


Lifter = Callable[[Context, Instruction], None]
