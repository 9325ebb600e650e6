"""What the user points at, in terms that every view and every step understands."""

from collections.abc import Iterable
from typing import NamedTuple

from explorer.ir.diagnostics import Diagnostic
from explorer.ir.journal import Declined, Rewrite
from explorer.ir.operands import Value
from explorer.ir.program import Block, Inst, Program


class Selection(NamedTuple):
    """At a step where the value does not exist, its guest addresses stand in for it."""

    value: Value | None = None
    addresses: tuple[int, ...] = ()
    block: int | None = None
    """Set only when a block as a whole is meant."""
    descriptor: int | None = None
    """The row of the descriptor table that is being explained."""

    def __bool__(self) -> bool:
        return self != NOTHING

    def __str__(self) -> str:
        if self.value is not None:
            return repr(self.value)
        if self.block is not None:
            return f"b{self.block}"
        return f"{self.addresses[0]:#x}" if self.addresses else ""

    @property
    def address(self) -> int | None:
        return self.addresses[0] if self.addresses else None

    def inst_in(self, program: Program) -> Inst | None:
        return None if self.value is None else program.definitions.get(self.value)

    def insts_in(self, program: Program) -> list[Inst]:
        """The value's instruction, else the block's, else those of the guest instructions."""
        if inst := self.inst_in(program):
            return [inst]
        if self.block is not None and self.block in program.blocks:
            return list(program.blocks[self.block].insts)
        apart = frozenset(self.addresses).isdisjoint
        return [i for i in program if not apart(i.origin.addresses)] if self.addresses else []


NOTHING = Selection()


def at(value: Value | None = None, address: int | None = None) -> Selection:
    return Selection(value, () if address is None else (address,))


def of_inst(inst: Inst) -> Selection:
    return Selection(inst.id, inst.origin.addresses)


def of_block(block: Block) -> Selection:
    return at(address=block.address)._replace(block=block.id)


def of_record(record: Diagnostic | Rewrite | Declined) -> Selection:
    return at(record.value, record.address)


class Marks(NamedTuple):
    """A set of instructions, for views of the IR and of guest code alike."""

    values: frozenset[Value] = frozenset()
    addresses: frozenset[int] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.values or self.addresses)


def marks_of(selections: Iterable[Selection]) -> Marks:
    values: set[Value] = set()
    addresses: set[int] = set()
    for selection in selections:
        addresses.update(selection.addresses)
        if selection.value is not None:
            values.add(selection.value)
    return Marks(frozenset(values), frozenset(addresses))


class Visit(NamedTuple):
    step: str
    rewrite: int | None
    selection: Selection


class Trail:
    """The places that the user jumped from, as a browser keeps them."""

    def __init__(self) -> None:
        self.behind: list[Visit] = []
        self.ahead: list[Visit] = []

    def leave(self, here: Visit) -> None:
        if self.behind[-1:] != [here]:
            self.behind.append(here)
        self.ahead.clear()

    def back(self, here: Visit) -> Visit | None:
        return _move(self.behind, self.ahead, here)

    def forward(self, here: Visit) -> Visit | None:
        return _move(self.ahead, self.behind, here)


def _move(source: list[Visit], target: list[Visit], here: Visit) -> Visit | None:
    if not source:
        return None
    target.append(here)
    return source.pop()
