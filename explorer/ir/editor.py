"""The only way for a pass to change a program. Each change is journalled with its reason."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count, repeat

from explorer.ir.descriptors import Descriptor
from explorer.ir.diagnostics import Diagnostic, Severity
from explorer.ir.draft import Draft
from explorer.ir.flow import Flow
from explorer.ir.journal import Declined, EditKind, Journal, Rewrite
from explorer.ir.op import Op
from explorer.ir.opcodes import JUMP
from explorer.ir.operands import NUMBERS, Const, Input, Operand, Register, Value
from explorer.ir.program import Block, Fact, Header, Inst, Origin, Program

_rewrite = partial(tuple.__new__, Rewrite)
"""`Rewrite(...)` would run Python code, and a pass may rewrite every instruction."""


class Editor:
    """Calls that take a reason complete a rewrite; the others prepare the next one.

    Instructions are immutable: one that was read before a change does not show that change.
    """

    def __init__(self, program: Program, pass_name: str) -> None:
        self.before = program
        self.journal = Journal()
        self._pass_name = pass_name
        self._draft = Draft(program)
        self._definitions = self._draft.definitions
        self._is_current = self._draft.is_current
        self._settled = True

    # Reading

    @property
    def header(self) -> Header:
        header: Header = self._draft.tables["header"]
        return header

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        descriptors: tuple[Descriptor, ...] = self._draft.tables["descriptors"]
        return descriptors

    @property
    def flow(self) -> Flow:
        """Computed again after edges change, so read it outside loops that change them."""
        return self._draft.flow

    def block(self, id: int) -> Block:
        for inst in self._draft.block(id).insts if self._draft.forward else ():
            self._draft.refreshed(inst)
        return self._draft.block(id)

    def terminator(self, block: int) -> Inst:
        """Unlike `block`, this takes constant time."""
        draft = self._draft
        return draft.refreshed(self._definitions[draft.blocks[block].terminator.id])

    def get(self, operand: Operand) -> Inst | None:
        """The instruction that defines an operand; None for a constant or a removed value."""
        inst = self._definitions.get(operand) if type(operand) is Value else None
        if inst is None or self._is_current(inst.args):
            return inst
        return self._draft.refreshed(inst)

    def resolve(self, operand: Operand) -> Operand:
        """What an operand stands for after the replacements so far."""
        return self._draft.resolve(operand)

    def walk(self, *families: Op) -> Iterator[Inst]:
        """The reachable instructions, or those of some families, down the dominator tree.

        Each is given as it stands when its turn comes. What is inserted on the way is not visited.
        """
        draft, current = self._draft, self._definitions.get
        is_current = self._is_current
        wanted = {op for family in families for op in family.variants}
        blocks = {inst.block for inst in draft.having(wanted)} if wanted else set(draft.blocks)
        for id in filter(blocks.__contains__, self.flow.dominator_order) if blocks else ():
            insts: Sequence[Inst] = draft.block(id).insts if id in draft.blocks else ()
            for listed in [inst for inst in insts if inst.op in wanted] if wanted else insts:
                if inst := current(listed.id):
                    yield inst if is_current(inst.args) else draft.refreshed(inst)

    def snapshot(self) -> Program:
        """The program as it stands. It takes time in the size of the program."""
        return self._draft.snapshot() if self.journal.edits else self.before

    # Instructions

    def insert(
        self,
        before: Inst,
        op: Op,
        /,
        *inputs: Input,
        targets: tuple[int, ...] = (),
        dest: Register | None = None,
        **named: Input | str | None,
    ) -> Value:
        """Add an instruction in front of another, whose guest addresses it takes."""
        block = self._definitions[before.id].block
        args, attrs = op.bind(inputs, named)
        inst = Inst(self.new_value(), op, args, attrs, block, self.origin(before), targets, dest)
        self.place(inst, before)
        return inst.id

    def rewrite(
        self, inst: Inst, reason: str, op: Op, /, *inputs: Input, **named: Input | str | None
    ) -> None:
        """Make an instruction compute its value in another way. It keeps its id."""
        args, attrs = op.bind(inputs, named)
        block = self._definitions[inst.id].block
        self.update(Inst(inst.id, op, args, attrs, block, inst.origin, (), inst.dest), reason)

    def retarget(
        self, inst: Inst, reason: str, op: Op, inputs: Iterable[Input], targets: Iterable[int]
    ) -> None:
        """Give a terminator or a phi new operands and blocks."""
        args, attrs = op.bind(tuple(inputs), inst.attrs if op is inst.op else {})
        block = self._definitions[inst.id].block
        self.update(Inst(inst.id, op, args, attrs, block, inst.origin, tuple(targets)), reason)

    def update(self, inst: Inst, reason: str) -> None:
        """Put a new version of an instruction in place of the one with its id."""
        self._draft.update(inst)
        self.journal.edits.append(("update", inst, None))
        self.explain(inst, reason)

    def update_each(self, insts: Sequence[Inst], reason: str) -> None:
        """As `update`, for many instructions that keep their opcodes and targets."""
        journal = self.journal
        ends = count(len(journal.edits) + 1)
        self._draft.update_each(insts)
        journal.edits += zip(repeat("update"), insts, repeat(None))
        journal.rewrites += map(_rewrite, zip(repeat(reason), insts, ends, repeat(self._settled)))

    def replace(self, inst: Inst, source: Input, reason: str) -> None:
        """Remove an instruction and let its users read another operand."""
        if type(source) in NUMBERS:
            source = Const(inst.op.value_type.encode(source))  # type: ignore[arg-type]
        operand = self._draft.resolve(source)  # type: ignore[arg-type]
        if operand == inst.id:
            raise ValueError(f"{inst.id!r} cannot be replaced by itself")
        self._draft.replace(inst.id, operand)
        self.journal.edits.append(("replace", inst.id, operand))
        self.explain(inst, reason)

    def remove(self, inst: Inst, reason: str) -> None:
        self._draft.remove(inst.id)
        self.journal.edits.append(("remove", inst.id, None))
        self.explain(inst, reason)

    def new_value(self) -> Value:
        """An id for an instruction that must be named before it can be built, as a phi is."""
        self._draft.next_value += 1
        return Value(self._draft.next_value - 1)

    def origin(self, inst: Inst) -> Origin:
        """The origin of something that this pass makes on account of an instruction."""
        return Origin(inst.origin.addresses, self._pass_name, inst.id)

    def place(self, inst: Inst, before: Inst) -> None:
        """Add an instruction built around `new_value` in front of another."""
        self._draft.insert(inst, before.id)
        self.journal.edits.append(("insert", inst, before.id))

    # Blocks. The caller keeps phis in step with the edges, except where a method says otherwise.

    def add_block(self, like: Inst, op: Op, *inputs: Input, targets: tuple[int, ...] = ()) -> Inst:
        """Add a block that holds only a terminator, and return that terminator."""
        block = self._new_block(like.address)
        return self._terminate(block, like, op, inputs, targets)

    def split_block(self, first: Inst) -> Inst:
        """Move `first` and what follows it to a new block, phis of its successors included.

        Returns the jump to it that now ends the old block.
        """
        source = self._definitions[first.id].block
        block = self._new_block(first.address)
        self._edit("split", first.id, block)
        self._rename_predecessor(source, block)
        return self._terminate(source, first, JUMP, (), (block,))

    def merge_blocks(self, run: Sequence[int], into: int, reason: str) -> None:
        """Join a straight run of blocks without phis to the block before it.

        The phis of its successors are kept in step.
        """
        jump = self._draft.block(into).terminator
        self._edit("merge", tuple(run), into)
        self._rename_predecessor(run[-1], into)
        self.explain(jump, reason)

    def remove_block(self, id: int, reason: str) -> None:
        first = self._draft.block(id).insts[0]
        self._edit("remove_block", id, None)
        self.explain(first, reason)

    def reorder_blocks(self, order: Sequence[int], reason: str) -> None:
        """Set the order in which all the blocks are printed."""
        self._edit("reorder", tuple(order), None)
        self.explain(None, reason)

    # Tables

    def add_descriptors(self, descriptors: Iterable[Descriptor]) -> int:
        """Returns the row of the first."""
        first = len(self.descriptors)
        self._edit("table", "descriptors", (*self.descriptors, *descriptors))
        return first

    def set_descriptors(self, descriptors: Iterable[Descriptor], reason: str) -> None:
        self._edit("table", "descriptors", tuple(descriptors))
        self.explain(None, reason)

    def set_header(self, header: Header, reason: str) -> None:
        self._edit("table", "header", header)
        self.explain(None, reason)

    def set_facts(self, facts: Iterable[Fact], reason: str) -> None:
        self._edit("table", "facts", tuple(facts))
        self.explain(None, reason)

    # The record

    def explain(self, inst: Inst | None, reason: str) -> None:
        """Complete a rewrite out of the edits made since the last one."""
        journal = self.journal
        journal.rewrites.append(_rewrite((reason, inst, len(journal.edits), self._settled)))

    @contextmanager
    def together(self) -> Iterator[None]:
        """Rewrites made inside are right only as a whole, so the pass check does not part them."""
        outer, self._settled = self._settled, False
        rewrites = self.journal.rewrites
        first = len(rewrites)
        yield
        self._settled = outer
        if len(rewrites) > first:
            rewrites[-1] = rewrites[-1]._replace(settled=outer)

    def decline(self, inst: Inst, reason: str) -> None:
        """Record why the pass left an instruction as it was."""
        self.journal.declined.append(Declined(reason, inst.id, inst.address))

    def report(self, severity: Severity, code: str, inst: Inst | None, message: str) -> None:
        value, address = (inst.id, inst.address) if inst else (None, None)
        self.journal.diagnostics.append(Diagnostic(severity, code, address, message, value))

    def finish(self) -> Program:
        journal = self.journal
        if len(journal.edits) > (journal.rewrites[-1].end if journal.rewrites else 0):
            self.explain(None, "added without a rewrite that uses it")
        return self._draft.snapshot(is_last=True) if journal.edits else self.before

    def _edit(self, kind: EditKind, first: object, second: object) -> None:
        getattr(self._draft, kind)(first, second)
        self.journal.edits.append((kind, first, second))

    def _new_block(self, address: int | None) -> int:
        block = self._draft.next_block
        self._draft.next_block += 1
        self._edit("add_block", block, address)
        return block

    def _terminate(
        self, block: int, like: Inst, op: Op, inputs: tuple[Input, ...], targets: tuple[int, ...]
    ) -> Inst:
        args, attrs = op.bind(inputs, {})
        inst = Inst(self.new_value(), op, args, attrs, block, self.origin(like), targets)
        self._edit("append", inst, None)
        return inst

    def _rename_predecessor(self, old: int, new: int) -> None:
        for successor in dict.fromkeys(self._draft.block(new).terminator.targets):
            for phi in self._draft.block(successor).phis:
                renamed = phi.with_args(phi.args)
                renamed.targets = tuple(new if each == old else each for each in phi.targets)
                self._edit("update", renamed, None)
