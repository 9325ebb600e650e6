"""The registers of a wave, as the instruction being lifted sees them."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from explorer.frontends.builder import Builder
from explorer.frontends.gcn import operands
from explorer.frontends.gcn.accesses import SCC_BIT, pair_bit
from explorer.frontends.gcn.decoder import LITERAL, Instruction
from explorer.frontends.gcn.operands import EXEC, VCC, VGPR, VGPR_COUNT, register_name
from explorer.frontends.gcn.setup import Setup
from explorer.ir import opcodes as ops
from explorer.ir.fold import fold
from explorer.ir.op import Op
from explorer.ir.operands import ZERO, Const, Input, Operand, Register, Value
from explorer.ir.types import BOOL, F32, F64, S32, S64, U32, U64, Type

SCC = Register("scc")
_WORDS = {
    code: Register(register_name(code)) for code in range(128) if operands.is_scalar_register(code)
}
_PAIRS = {
    code: Register(register_name(code, 2).replace("[", "").replace(":", "_").rstrip("]"))
    for code in _WORDS
    if code % 2 == 0 and code + 1 in _WORDS
}
_VGPRS = [Register(f"v{number}") for number in range(VGPR_COUNT)]
_CONSTANTS = {
    type: {
        code: Const(type.encode(value))
        for code, value in (operands.INLINE_INTEGERS | operands.INLINE_FLOATS).items()
    }
    for type in (U32, U64)
}
_AT_REST: dict[int, Operand] = {**_WORDS, **_CONSTANTS[U32], **dict(enumerate(_VGPRS, VGPR))}
_ROUNDING = ("even", "up", "down", "zero")


class Unsupported(Exception):
    """The instruction cannot be lifted. The message says why."""


class Wave:
    """Vector results wait as plain values while EXEC stays the same, since only enabled lanes can
    tell. `settle` then merges each register's last value with what its disabled lanes held.
    """

    def __init__(self, builder: Builder, setup: Setup) -> None:
        self.builder = builder
        self.setup = setup
        self.emit = builder.emit
        self.address: int | None = None
        self.live = 0
        """The scalar views that are read after the current instruction."""
        self.words = dict(_AT_REST)
        """What an enabled lane reads, by operand code. Literals and conditions are not here."""
        self._waiting: dict[int, int | None] = {}
        """The VGPRs whose value is only in `words` so far, with the address that wrote it."""
        self._active: Value | None = None
        self.guarded = False
        """Whether only the enabled lanes run the current block."""
        self._join = -1

    def begin(self, address: int | None, live: int) -> None:
        self.builder.begin(address)
        self.address, self.live = address, live

    def folded(self, op: Op, *inputs: Input) -> Operand:
        """Emit an opcode, unless its operands are constants."""
        args, attrs = op.bind(inputs, {})
        constants = [arg.bits for arg in args if type(arg) is Const]
        result = fold(op, constants, attrs) if op.plain and len(constants) == len(args) else None
        return self.emit(op, *args) if result is None else Const(result)

    def offset(self, base: Operand, distance: int, type: Type = U32) -> Operand:
        return self.folded(ops.IADD[type], base, distance) if distance else base

    def ignore(self, what: str) -> None:
        self.builder.report("warning", "ignored-modifier", what)

    def residency(self, wanted: int) -> list[Operand]:
        """The status word that `tfe` or `lwe` asks for behind a load's data."""
        if wanted:
            self.setup.assume("all memory is taken to be resident")
        return [ZERO] * wanted

    @cached_property
    def mode(self) -> int:
        """The MODE register, until `s_setreg` assigns another value."""
        return self.setup.mode

    def flushes(self, type: Type) -> bool:
        return not self.mode >> (4 if type is F32 else 6) & 3

    def rounding(self, type: Type) -> str:
        return _ROUNDING[self.mode >> (0 if type is F32 else 2) & 3]

    def rounded(self, op: Op, *inputs: Input) -> Value:
        return self.emit(op, *inputs, round=self.rounding(op.result), ftz=self.flushes(op.result))

    def flushed(self, op: Op, *inputs: Input, **attrs: bool | str) -> Value:
        return self.emit(op, *inputs, ftz=self.flushes(op.operands[0]), **attrs)

    def lane(self) -> Value:
        return self.emit(ops.SYSTEM_VALUE, name="lane_id")

    def word(self, instruction: Instruction, code: int) -> Operand:
        if code in self.words:
            return self.words[code]
        if code == LITERAL and instruction.literal is not None:
            return Const(instruction.literal)
        if code == operands.LDS_DIRECT:
            return self._lds_direct()
        return self.emit(ops.SELECT, self._condition(code), 1, 0)

    def wide(self, instruction: Instruction, code: int, type: Type = U64) -> Operand:
        if code >= VGPR:
            return self.emit(ops.PACK64, *self.vgprs(code - VGPR, 2))
        if code < 128:
            return self.pair(code)
        if code in _CONSTANTS[U64]:
            return _CONSTANTS[U64][code]
        if code != LITERAL or (literal := instruction.literal) is None:
            return self.emit(ops.SELECT[U64], self._condition(code), 1, 0)
        if type is F64:
            return Const(literal << 32)
        return Const((literal ^ 1 << 31) - (1 << 31) & U64.mask if type is S64 else literal)

    def _lds_direct(self) -> Operand:
        """M0 has the address, then the size as a power of two in bits 16-17, then a sign flag."""
        m0 = _WORDS[operands.M0]
        word = self.emit(ops.LOAD_SHARED, self.emit(ops.AND, m0, 0xFFFC))
        low = self.emit(ops.SHL, self.emit(ops.AND, m0, 3), 3)
        bits = self.emit(ops.SHL, 8, self.emit(ops.BIT_EXTRACT, m0, 16, 2))
        fields = (self.emit(ops.BIT_EXTRACT[type], word, low, bits) for type in (S32, U32))
        signed = self.emit(ops.INE, self.emit(ops.AND, m0, 1 << 18), 0)
        return self.emit(ops.SELECT, signed, *fields)

    def _condition(self, code: int) -> Operand:
        if code == operands.SCC:
            return SCC
        if code in (operands.VCCZ, operands.EXECZ):
            return self.emit(ops.IEQ[U64], _PAIRS[VCC if code == operands.VCCZ else EXEC], 0)
        raise Unsupported(f"{register_name(code)} is not an operand that can be read here")

    def sgprs(self, code: int, count: int = 1) -> list[Register]:
        if not all(code + n in _WORDS for n in range(count)):
            raise Unsupported(
                f"there are no {count} scalar registers from {register_name(code)} on"
            )
        return [_WORDS[code + n] for n in range(count)]

    def pair(self, code: int) -> Register:
        if code not in _PAIRS:
            raise Unsupported(f"no aligned pair of registers starts at {register_name(code)}")
        return _PAIRS[code]

    def needs(self, code: int, count: int = 1) -> bool:
        """Whether anything reads these scalar registers later."""
        return bool(self.live & ((1 << count) - 1 << code | pair_bit(code & ~1)))

    @property
    def needs_scc(self) -> bool:
        return bool(self.live & SCC_BIT)

    def write_scc(self, value: Input) -> None:
        self.builder.write(SCC, value, BOOL)

    def write_sgprs(self, code: int, values: Sequence[Input]) -> None:
        registers = self.sgprs(code, len(values))
        new = dict(enumerate(values, code))
        for register, value in zip(registers, values, strict=True):
            self.builder.write(register, value)
        for low in range(code & ~1, code + len(values), 2):
            if self.live & pair_bit(low) and low in _PAIRS:
                halves = (new.get(half, _WORDS[half]) for half in (low, low + 1))
                self.builder.write(_PAIRS[low], self.folded(ops.PACK64, *halves), U64)

    def write_pair(self, code: int, value: Input) -> None:
        self.builder.write(self.pair(code), value, U64)
        for half, op in ((code, ops.LOW32), (code + 1, ops.HIGH32)):
            if self.live >> half & 1:
                self.builder.write(_WORDS[half], self.folded(op, value))

    def vgpr(self, number: int) -> Operand:
        return self.words[VGPR + number] if number in self._waiting else _vgpr(number)

    def vgprs(self, first: int, count: int) -> list[Operand]:
        return [self.vgpr(number) for number in range(first, first + count)]

    def in_all_lanes(self, first: int, count: int = 1) -> list[Register]:
        """VGPRs as disabled lanes see them too. Call this before the instruction writes any."""
        self.settle([number for number in range(first, first + count) if number in self._waiting])
        return [_vgpr(number) for number in range(first, first + count)]

    def write_vgpr(self, number: int, value: Input) -> None:
        """Write the enabled lanes."""
        if self.guarded or number >= VGPR_COUNT:
            self.write_unmasked(number, value)
        else:
            self.words[VGPR + number] = (
                value if type(value) is Value else self.emit(ops.COPY, value)
            )
            self._waiting[number] = self.address

    def write_vgprs(self, first: int, values: Iterable[Input]) -> None:
        for number, value in enumerate(values, first):
            self.write_vgpr(number, value)

    def write_unmasked(self, number: int, value: Input) -> None:
        self.builder.write(_vgpr(number), value)
        self._waiting.pop(number, None)
        self.words[VGPR + number] = _VGPRS[number]

    def halves(self, value: Input) -> list[Operand]:
        return [self.folded(ops.LOW32, value), self.folded(ops.HIGH32, value)]

    def active(self) -> Value:
        """Whether EXEC enables this lane."""
        if self._active is None:
            self._active = self.emit(ops.LANE_BIT, _PAIRS[EXEC])
        return self._active

    def mask_of(self, condition: Input) -> Value:
        return self.emit(ops.BALLOT[U64], self.emit(ops.AND[BOOL], condition, self.active()))

    def settle(self, numbers: Iterable[int] | None = None) -> None:
        builder, words = self.builder, self.words
        for number in list(self._waiting if numbers is None else numbers):
            builder.begin(self._waiting.pop(number))
            register, code = _VGPRS[number], VGPR + number
            builder.assign(register, ops.SELECT, self.active(), words[code], register)
            words[code] = register
        builder.begin(self.address)

    def forget_exec(self) -> None:
        """EXEC has changed, or the block has ended. What was not settled is dropped."""
        self._active = None
        while self._waiting:
            number, _ = self._waiting.popitem()
            self.words[VGPR + number] = _VGPRS[number]

    def guard(self, condition: Input | None = None) -> None:
        """From here on only the enabled lanes run, or those where a narrower condition holds."""
        if not self.guarded:
            body, self._join = self.builder.new_block(), self.builder.new_block()
            chosen = self.active() if condition is None else condition
            self.builder.terminate(ops.BRANCH, chosen, targets=(body, self._join))
            self.builder.open_block(body, self.address)
            self.guarded = True

    def rejoin(self) -> None:
        if self.guarded:
            self.builder.terminate(ops.JUMP, targets=(self._join,))
            self.builder.open_block(self._join, self.address)
            self.guarded = False


def _vgpr(number: int) -> Register:
    if number >= VGPR_COUNT:
        raise Unsupported(f"there is no v{number}")
    return _VGPRS[number]
