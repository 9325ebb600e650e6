"""A program under change. Every primitive edit takes constant time, or that of the block it moves.

The editor makes edits through this class, and replaying a journal repeats them through it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from explorer.ir import indexes
from explorer.ir.flow import Flow
from explorer.ir.journal import Edit
from explorer.ir.op import Op
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Block, Inst, Program


class Draft:
    def __init__(self, program: Program) -> None:
        self.base = program
        self.definitions = program.definitions.copy()
        self.blocks = dict(program.blocks)
        self.tables: dict[str, Any] = {
            "header": program.header,
            "descriptors": program.descriptors,
            "facts": program.facts,
        }
        self.next_value = program.next_value
        self.next_block = program.next_block
        self.forward: dict[Any, Operand] = {}
        """What each replaced value became. Users are brought up to date when they are next read."""
        self.is_current = self.forward.keys().isdisjoint
        """Whether none of some operands has been replaced."""
        self._inserted: defaultdict[int, dict[Value, list[Value]]] = defaultdict(dict)
        """For each block, what is to stand in front of each instruction."""
        self._unindexed: list[Inst] = []
        """The instructions that were added or updated, other than in bulk."""
        self._has_bulk_updates = False
        self._stale: set[int] = set()
        self._flow: Flow | None = None
        self._flow_changed = False

    def insert(self, inst: Inst, before: Value) -> None:
        self.definitions[inst.id] = inst
        self._inserted[inst.block].setdefault(before, []).append(inst.id)
        self._unindexed.append(inst)
        self._stale.add(inst.block)

    def append(self, inst: Inst, _: None = None) -> None:
        block = self.block(inst.block)
        self.definitions[inst.id] = inst
        self._unindexed.append(inst)
        self.blocks[block.id] = Block(block.id, (*block.insts, inst), block.address)
        self._edges_changed()

    def update(self, inst: Inst, _: None = None) -> None:
        if inst.op.terminator and inst.targets != self.definitions[inst.id].targets:
            self._edges_changed()
        self.definitions[inst.id] = inst
        self._unindexed.append(inst)
        self._stale.add(inst.block)

    def update_each(self, insts: Sequence[Inst]) -> None:
        """They keep their opcodes and targets."""
        self._has_bulk_updates = True
        self.definitions.update({inst.id: inst for inst in insts})
        self._stale.update([inst.block for inst in insts])

    def replace(self, value: Value, operand: Operand) -> None:
        self._stale.add(self.definitions.pop(value).block)
        self.forward[value] = operand

    def remove(self, value: Value, _: None = None) -> None:
        self._stale.add(self.definitions.pop(value).block)

    def add_block(self, block: int, address: int | None) -> None:
        self.blocks[block] = Block(block, (), address)
        self._edges_changed()

    def remove_block(self, block: int, _: None = None) -> None:
        for inst in self.block(block).insts:
            del self.definitions[inst.id]
        del self.blocks[block]
        self._edges_changed()

    def split(self, first: Value, into: int) -> None:
        """Move an instruction and the rest of its block to an empty block."""
        source = self.block(self.definitions[first].block)
        at = next(index for index, inst in enumerate(source.insts) if inst.id == first)
        self.blocks[source.id] = source._replace(insts=source.insts[:at])
        self._move(source.insts[at:], into)

    def merge(self, run: Sequence[int], into: int) -> None:
        """Append a run of blocks to another. Only the last terminator remains."""
        for block in (into, *run[:-1]):
            self.remove(self.block(block).terminator.id)
        self._move([inst for block in run for inst in self.block(block).insts], into)
        for block in run:
            del self.blocks[block]

    def reorder(self, order: Sequence[int], _: None = None) -> None:
        self.blocks = {block: self.blocks[block] for block in order}

    def table(self, name: str, content: object) -> None:
        self.tables[name] = content

    def _move(self, insts: Iterable[Inst], into: int) -> None:
        moved = [
            Inst(i.id, i.op, i.args, i.attrs, into, i.origin, i.targets, i.dest) for i in insts
        ]
        block = self.block(into)
        self.definitions.update((inst.id, inst) for inst in moved)
        self.blocks[into] = block._replace(insts=(*block.insts, *moved))
        self._edges_changed()

    def _edges_changed(self) -> None:
        self._flow, self._flow_changed = None, True

    @property
    def flow(self) -> Flow:
        if not self._flow_changed:
            return self.base.flow
        if self._flow is None:
            self._flow = Flow({id: self.block(id).terminator.targets for id in list(self.blocks)})
        return self._flow

    def having(self, opcodes: Iterable[Op]) -> Iterator[Inst]:
        return indexes.with_opcodes(opcodes, self._opcode_index(), self.definitions)

    def _opcode_index(self) -> indexes.Index[Op]:
        index = self.base.opcode_index.copy()
        indexes.extend(index, indexes.by_opcode(self._unindexed))
        return index

    def resolve(self, operand: Operand) -> Operand:
        forward = self.forward
        end = operand
        while end in forward:
            end = forward[end]
        while operand is not end and operand in forward:
            forward[operand], operand = end, forward[operand]
        return end

    def refreshed(self, inst: Inst) -> Inst:
        """The instruction with every replaced operand exchanged for what it became."""
        forward, args = self.forward, inst.args
        if self.is_current(args):
            return inst
        args = tuple(map(forward.get, args, args))
        if not self.is_current(args):
            args = tuple(map(self.resolve, inst.args))
        inst = self.definitions[inst.id] = inst.with_args(args)
        self._stale.add(inst.block)
        return inst

    def block(self, id: int) -> Block:
        """The block with its pending insertions, updates and removals applied."""
        block = self.blocks[id]
        if id not in self._stale:
            return block
        self._stale.remove(id)
        order = [inst.id for inst in block.insts]
        if id in self._inserted:
            order = _with_insertions(order, self._inserted.pop(id))
        insts = tuple(filter(None, map(self.definitions.get, order)))
        block = self.blocks[id] = Block(id, insts, block.address)
        return block

    def snapshot(self, is_last: bool = False) -> Program:
        """It inherits what was worked out about the base and still holds.

        The last one takes over the draft's tables, and no edit may follow it.
        """
        known = vars(self.base).copy()
        handed_on: dict[str, object] = {}
        if "user_index" in known and not self._has_bulk_updates:
            handed_on["user_index"] = self._refresh_users()
        elif self.forward:
            is_current = self.is_current
            for inst in [each for each in self.definitions.values() if not is_current(each.args)]:
                self.refreshed(inst)
        for id in list(self._stale):
            self.block(id)
        handed_on["definitions"] = self.definitions if is_last else self.definitions.copy()
        may_write = self._has_bulk_updates or any(inst.dest for inst in self._unindexed)
        if known.get("writes_registers") is False and not may_write:
            handed_on["writes_registers"] = False
        if "opcode_index" in known:
            handed_on["opcode_index"] = self._opcode_index()
        if flow := self._flow if self._flow_changed else known.get("flow"):
            handed_on["flow"] = flow
        program = Program(
            blocks=dict(self.blocks),
            next_value=self.next_value,
            next_block=self.next_block,
            **self.tables,
        )
        vars(program).update(handed_on)
        return program

    def _refresh_users(self) -> indexes.Index[Operand]:
        """Bring the users of each replaced value up to date, and list them under what it became."""
        users = self.base.user_index.copy()
        indexes.extend(users, indexes.by_operand(self._unindexed))
        moved: defaultdict[Operand, list[Value]] = defaultdict(list)
        for value in self.forward:
            ids = users.pop(value, ())
            for inst in filter(None, map(self.definitions.get, ids)):
                self.refreshed(inst)
            if type(successor := self.resolve(value)) is Value:
                moved[successor] += ids
        indexes.extend(users, moved)
        return users


def _with_insertions(order: list[Value], inserted: dict[Value, list[Value]]) -> list[Value]:
    backwards = []
    while order:
        backwards.append(id := order.pop())
        if id in inserted:
            order += inserted[id]
    return backwards[::-1]


def replay(before: Program, after: Program, edits: Iterable[Edit]) -> Program:
    """The program part of the way through a pass, from the first of that pass's edits."""
    draft = Draft(before)
    draft.next_value, draft.next_block = after.next_value, after.next_block
    for kind, first, second in edits:
        getattr(draft, kind)(first, second)
    return draft.snapshot(is_last=True)
