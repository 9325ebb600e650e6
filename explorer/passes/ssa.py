"""SSA construction: phis at the pruned dominance frontiers, then renaming down the dominator tree.

Sets of registers are integers with a bit for each, so all registers are solved at once.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from operator import attrgetter
from typing import TypeAlias

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Operand, Register, Value
from explorer.ir.program import Inst, Origin, Program
from explorer.ir.types import BOOL, F16, F32X4, U32, U64, Type
from explorer.passes.base import Context

_PHIS = {each.storage: ops.PHI[each] for each in (BOOL, U32, U64, F16, F32X4)}
_Phis: TypeAlias = dict[Register, tuple[Value, dict[int, Operand]]]
"""Those of one block: the id of each, and what each predecessor brings."""


def construct_ssa(editor: Editor, context: Context) -> None:
    """A register that is read before any write becomes `undef`. Unreachable blocks read `undef`."""
    registers = _Registers(editor.before)
    if registers.bits:
        with editor.together():
            _Renamer(editor, registers).run()


class _Registers:
    """Which registers each block reads on entry and writes, and so where they need phis."""

    def __init__(self, program: Program) -> None:
        self.flow = program.flow
        self.bits: dict[Register, int] = {}
        self.types: dict[Register, Type] = {}
        self.exposed: dict[int, int] = {}
        self.written: dict[int, int] = {}
        for id, block in program.blocks.items():
            exposed: set[Operand] = set()
            written: dict[Register, Type] = {}
            for inst in reversed(block.insts):
                if inst.dest:
                    written[inst.dest] = inst.op.result
                    exposed.discard(inst.dest)
                exposed.update(inst.args)
            read = [operand for operand in exposed if type(operand) is Register]
            self.types.update(written)
            self.exposed[id] = self._mask(sorted(read, key=attrgetter("name")))
            self.written[id] = self._mask(list(written))

    def _mask(self, registers: list[Register]) -> int:
        bits, mask = self.bits, 0
        for register in registers:
            mask |= bits.get(register) or bits.setdefault(register, 1 << len(bits))
        return mask

    def live_in(self) -> dict[int, int]:
        flow = self.flow
        live = dict(self.exposed)
        # Latest block first, so that a loop settles before the code above it is looked at.
        pending = list(range(1 - len(flow.order), 1))
        queued = set(flow.order)
        while pending:
            block = flow.order[-heappop(pending)]
            queued.remove(block)
            for earlier in flow.predecessors[block]:
                if gained := live[block] & ~self.written[earlier] & ~live[earlier]:
                    live[earlier] |= gained
                    if earlier not in queued and earlier in flow.rank:
                        queued.add(earlier)
                        heappush(pending, -flow.rank[earlier])
        return live

    def phis(self) -> Iterator[tuple[int, list[Register]]]:
        live, frontiers = self.live_in(), self.flow.frontiers
        needed = dict.fromkeys(self.flow.order, 0)
        pending = list(reversed(self.flow.order))
        while pending:
            block = pending.pop()
            defined = self.written[block] | needed[block]
            for join in frontiers[block]:
                if gained := defined & live[join] & ~needed[join]:
                    needed[join] |= gained
                    pending.append(join)
        by_bit = {bit: register for register, bit in self.bits.items()}
        for block, mask in needed.items():
            registers = []
            while mask:
                registers.append(by_bit[mask & -mask])
                mask &= mask - 1
            if registers:
                yield block, registers


class _Renamer:
    def __init__(self, editor: Editor, registers: _Registers) -> None:
        self.editor = editor
        self.program = editor.before
        self.types = registers.types
        self.renamed: list[Inst] = []
        self.current: dict[Operand, Operand] = dict.fromkeys(registers.bits, UNDEF)
        self.phis: dict[int, _Phis] = {
            block: {register: (editor.new_value(), {}) for register in needed}
            for block, needed in registers.phis()
        }

    def run(self) -> None:
        flow = self.program.flow
        # Leaving a subtree restores what the registers held when it was entered.
        stack: list[int | dict[Operand, Operand]] = [flow.entry]
        stack += [id for id in self.program.blocks if id not in flow.rank]
        while stack:
            item = stack.pop()
            if isinstance(item, dict):
                self.current.update(item)
            else:
                stack.append(self._rename(item))
                stack += reversed(flow.dominator_children.get(item, ()))
        reason = "each register stands for the value last written to it"
        self.editor.update_each(self.renamed, reason)
        for block, phis in self.phis.items():
            self._place_phis(block, phis)

    def _rename(self, block: int) -> dict[Operand, Operand]:
        current, renamed = self.current, self.renamed
        reads_no_register, lookup = current.keys().isdisjoint, current.get
        shadowed: dict[Operand, Operand] = {}
        for register, (value, _) in self.phis.get(block, {}).items():
            shadowed[register], current[register] = current[register], value
        for inst in self.program.blocks[block].insts:
            args, dest = inst.args, inst.dest
            if dest is None and reads_no_register(args):
                continue
            args = tuple(map(lookup, args, args))
            renamed.append(
                Inst(inst.id, inst.op, args, inst.attrs, block, inst.origin, inst.targets)
            )
            if dest is not None:
                shadowed.setdefault(dest, current[dest])
                current[dest] = inst.id
        for successor in self.program.flow.successors[block]:
            for register, (_, sources) in self.phis.get(successor, {}).items():
                sources[block] = current[register]
        return shadowed

    def _place_phis(self, block: int, phis: _Phis) -> None:
        predecessors = tuple(self.program.flow.predecessors[block])
        first = self.program.blocks[block].insts[0]
        origin = Origin(first.origin.addresses[:1], self.editor.origin(first).made_by)
        for register, (value, sources) in phis.items():
            op = _PHIS[self.types[register].storage]
            args, attrs = op.bind(tuple(map(sources.__getitem__, predecessors)), {})
            phi = Inst(value, op, args, attrs, block, origin, predecessors)
            self.editor.place(phi, first)
            self.editor.explain(phi, f"{register.name} depends on the way into b{block}")
