"""SSA construction: phis at the pruned dominance frontiers, then renaming down the dominator tree.

Sets of registers are integers with a bit for each, so all registers are solved at once.
"""

from collections.abc import Iterator
from heapq import heappop, heappush

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Operand, Register, Value
from explorer.ir.program import Inst, Origin, Program
from explorer.ir.types import BOOL, F16, F32X4, U32, U64, Type
from explorer.passes.base import Context

_PHI_TYPES = {each.storage: each for each in (BOOL, U32, U64, F16, F32X4)}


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
            self.exposed[id] = self._mask(sorted(read, key=lambda register: register.name))
            self.written[id] = self._mask(list(written))

    def _mask(self, registers: list[Register]) -> int:
        bits = self.bits
        return sum(bits.setdefault(register, 1 << len(bits)) for register in registers)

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
        self.current: dict[Operand, Operand] = dict.fromkeys(registers.bits, UNDEF)
        self.phis: dict[int, dict[Register, tuple[Value, dict[int, Operand]]]] = {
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
        for block, phis in self.phis.items():
            for register, (value, sources) in phis.items():
                self._place_phi(block, register, value, sources)

    def _rename(self, block: int) -> dict[Operand, Operand]:
        current, update = self.current, self.editor.update
        reads_no_register, lookup = current.keys().isdisjoint, current.get
        shadowed: dict[Operand, Operand] = {}
        for register, (value, _) in self.phis.get(block, {}).items():
            shadowed[register], current[register] = current[register], value
        for inst in self.program.blocks[block].insts:
            args, dest = inst.args, inst.dest
            if not reads_no_register(args):
                args = tuple(map(lookup, args, args))
            elif dest is None:
                continue
            renamed = Inst(inst.id, inst.op, args, inst.attrs, block, inst.origin, inst.targets)
            update(renamed, "each register stands for the value last written to it")
            if dest is not None:
                shadowed.setdefault(dest, current[dest])
                current[dest] = inst.id
        for successor in self.program.flow.successors[block]:
            for register, (_, sources) in self.phis.get(successor, {}).items():
                sources[block] = current[register]
        return shadowed

    def _place_phi(
        self, block: int, register: Register, value: Value, sources: dict[int, Operand]
    ) -> None:
        op = ops.PHI[_PHI_TYPES[self.types[register].storage]]
        predecessors = tuple(self.program.flow.predecessors[block])
        args, attrs = op.bind(tuple(sources[each] for each in predecessors), {})
        first = self.program.blocks[block].insts[0]
        origin = Origin(first.origin.addresses[:1], self.editor.origin(first).made_by)
        phi = Inst(value, op, args, attrs, block, origin, predecessors)
        self.editor.place(phi, first)
        self.editor.explain(phi, f"{register.name} depends on the way into b{block}")
