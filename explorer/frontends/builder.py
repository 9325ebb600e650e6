"""Builds the lifted program, one guest instruction at a time."""

from collections.abc import Iterator, Sequence
from itertools import chain

from explorer.frontends.interface import MOST_INSTRUCTIONS, Lifted
from explorer.ir import opcodes as ops
from explorer.ir.diagnostics import Diagnostic, InputError, Severity
from explorer.ir.op import Op
from explorer.ir.operands import Const, Input, Operand, Register, Value
from explorer.ir.program import Block, Header, Inst, Origin, Program
from explorer.ir.types import U32, Type

_AS_LIFTED = Origin()[1:]


class Builder:
    """Registers are operands. Writes wait until `commit`, as the hardware's write-back does, so an
    instruction reads the old contents of its registers however many it writes.
    """

    def __init__(self) -> None:
        self._blocks: dict[int, tuple[list[Inst], int | None]] = {}
        self._diagnostics: dict[Diagnostic, None] = {}
        self._writes: dict[Register, tuple[Operand, Type]] = {}
        self._origin = Origin()
        self._next_value = self._next_block = self._uncommitted = 0
        self._insts: list[Inst] = []
        self.block = -1
        self.open_block(self.new_block())

    def begin(self, address: int | None) -> None:
        """Commit the last guest instruction, and take what follows to come from this address."""
        if self._writes:
            self.commit()
        self._uncommitted = len(self._insts)
        # Origin(...) would run Python code for each guest instruction.
        self._origin = tuple.__new__(Origin, (() if address is None else (address,), *_AS_LIFTED))

    def emit(self, op: Op, /, *inputs: Input, **named: Input | str | None) -> Value:
        args, attrs = op.bind(inputs, named)
        value = Value(self._next_value)
        self._next_value += 1
        self._insts.append(Inst(value, op, args, attrs, self.block, self._origin))
        return value

    def assign(self, register: Register, op: Op, *inputs: Input) -> None:
        """Emit an instruction that writes a register at once, without waiting for the commit."""
        self.emit(op, *inputs)
        self._insts[-1].dest = register
        self._uncommitted = len(self._insts)

    def write(self, register: Register, source: Input, type: Type = U32) -> None:
        """`type` is that of the copy made when the source is not a result just computed."""
        if not isinstance(source, Operand):
            source = Const(type.encode(source))
        self._writes[register] = source, type

    def commit(self) -> None:
        writes, insts = self._writes, self._insts
        if len(writes) == 1 and len(insts) > self._uncommitted:
            ((register, (source, _)),) = writes.items()
            if insts[-1].id is source:
                insts[-1].dest = register
                writes.clear()
        if writes:
            self._commit_in_parallel()
        self._uncommitted = len(insts)

    def _commit_in_parallel(self) -> None:
        writes = self._writes
        still_read = {source for source, _ in writes.values()}
        for inst in reversed(self._insts[self._uncommitted :]):
            for register, (source, _) in writes.items():
                if source is inst.id and register not in still_read:
                    inst.dest = register
                    del writes[register]
                    break
            still_read.update(inst.args)
        copies = [
            (register, self.emit(ops.COPY[type], source) if source in writes else source, type)
            for register, (source, type) in writes.items()
            if source is not register
        ]
        for register, source, type in copies:
            self.assign(register, ops.COPY[type], source)
        writes.clear()

    def mark(self) -> tuple[int, int]:
        return len(self._insts), len(self._diagnostics)

    def since(self, mark: tuple[int, int]) -> Sequence[Inst] | None:
        """Commit, and give what followed a mark in this block; None if anything was reported."""
        self.commit()
        return self._insts[mark[0] :] if mark[1] == len(self._diagnostics) else None

    def repeat(self, insts: Sequence[Inst]) -> None:
        """Emit again what `since` gave, with new values and the current address."""
        renamed: dict[Operand, Operand] = {}
        for old in insts:
            args = tuple(map(renamed.get, old.args, old.args)) if renamed else old.args
            value = renamed[old.id] = Value(self._next_value)
            self._next_value += 1
            inst = Inst(value, old.op, args, old.attrs, self.block, self._origin, (), old.dest)
            self._insts.append(inst)
        self._uncommitted = len(self._insts)

    def emitted(self) -> Iterator[Inst]:
        return chain.from_iterable(insts for insts, _ in self._blocks.values())

    def new_block(self) -> int:
        self._next_block += 1
        return self._next_block - 1

    def open_block(self, block: int, address: int | None = None) -> None:
        """Blocks are listed in the order in which they are opened."""
        self.block, self._insts, self._uncommitted = block, [], 0
        self._blocks[block] = self._insts, address

    def terminate(self, op: Op, *inputs: Input, targets: tuple[int, ...] = ()) -> None:
        """Commit, then end the block. A register among the inputs is read after the commit."""
        self.commit()
        self.emit(op, *inputs)
        self._insts[-1].targets = targets
        if self._next_value > MOST_INSTRUCTIONS:
            raise InputError(f"the shader lifts to more than {MOST_INSTRUCTIONS:,} instructions")

    def report(self, severity: Severity, code: str, message: str) -> None:
        """A diagnostic at the current guest instruction; repeats are dropped."""
        address = next(iter(self._origin.addresses), None)
        self._diagnostics[Diagnostic(severity, code, address, message)] = None

    def placeholder(self, code: str, text: str, reason: str) -> None:
        self.emit(ops.PLACEHOLDER, text=text)
        self.report("error", code, f"{text}: {reason}")

    def finish(self, header: Header) -> Lifted:
        blocks = {id: Block(id, tuple(insts), at) for id, (insts, at) in self._blocks.items()}
        program = Program(header, blocks, self._next_value, self._next_block)
        return Lifted(program, tuple(self._diagnostics))
