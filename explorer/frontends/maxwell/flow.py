"""The flow graph of Maxwell code.

`SYNC`, `BRK`, `CONT` and `RET` take their address from a stack, so a block is an address together
with the stack on arrival. Compiled code reaches each address with one stack; a function that is
called from two places has two, and that is what inlines it.
"""

from typing import NamedTuple

from explorer.frontends.maxwell.code import (
    ENTRY,
    Code,
    direct_target,
    following,
    instruction_address,
    is_never_taken,
    is_unconditional,
)
from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.extent import CALLS, CONTROL, JUMPS, PUSHES, TRANSFERS, Extent
from explorer.frontends.maxwell.jump_tables import ConstantReader
from explorer.ir.diagnostics import Diagnostic

MOST_STACK_DEPTH = 256
MOST_COPIED_INSTRUCTIONS = 100_000

EXIT = -1
"""In place of a block: the invocation ends."""
LOST = -2
"""In place of a block: where control goes is not known, and a diagnostic says why."""


class Entry(NamedTuple):
    popped_by: str
    target: int | None
    pushed_at: int


Stack = tuple[Entry, ...]


class Block:
    """Control goes to `taken` (or one of `cases`) if `branch` acts, and otherwise to `next`."""

    def __init__(self, address: int, stack: Stack) -> None:
        self.address = address
        self.stack = stack
        self.end = 0
        self.body: list[Instruction] = []
        self.branch: Instruction | None = None
        self.taken: int | None = None
        self.cases: dict[int, int] | None = None
        self.next: int | None = None


class FlowGraph:
    def __init__(self, code: Code, read_constant: ConstantReader) -> None:
        self.code = code
        self.extent = Extent(self.code, read_constant)
        self.blocks: list[Block] = []
        self.reached: set[int] = set()
        self._problems: dict[tuple[int, str], Diagnostic] = {}
        self._indices: dict[tuple[int, Stack], int] = {}
        self._budget = self.extent.end // 8 + MOST_COPIED_INSTRUCTIONS
        self._indices[ENTRY, ()] = 0
        self.blocks.append(Block(ENTRY, ()))
        for block in self.blocks:  # grows as successors are found
            self._fill(block)
        self.diagnostics = [*self.extent.diagnostics, *self._problems.values()]

    def _fill(self, block: Block) -> None:
        code, leaders, end = self.code, self.extent.leaders, self.extent.end
        address, stack = block.address, block.stack
        while address < end and (instruction := code[address]).word:
            self.reached.add(address)
            block.end = address + 8
            self._budget -= 1
            mnemonic = instruction.mnemonic
            if mnemonic not in CONTROL:
                block.body.append(instruction)
            elif mnemonic in PUSHES:
                stack = self._push(stack, instruction)
            elif is_never_taken(instruction):
                pass
            elif mnemonic in TRANSFERS or mnemonic in CALLS:
                self._end_with(block, instruction, stack)
                return
            else:
                block.body.append(instruction)
                if self.extent.halts(instruction):
                    block.branch, block.taken = instruction, EXIT
                    return
            address = following(address)
            if address in leaders:
                block.next = self._block_at(address, stack, instruction)
                return
        reason = "execution runs past the end of the code" if address >= end else "a zero word"
        block.next = self._lose(min(address, end), "runs-off-code", f"{reason} at {address:#x}")

    def _end_with(self, block: Block, branch: Instruction, stack: Stack) -> None:
        block.branch = branch
        if branch.mnemonic in CALLS:
            block.taken = self._call(branch, stack)
        elif branch.mnemonic not in JUMPS:
            block.taken = self._pop(branch, stack)
        elif "target" in branch:
            block.taken = self._go(self._target(branch), stack, branch)
        else:
            cases = self.extent.cases[branch.address]
            self._budget -= len(cases)
            block.cases = {key: self._block_at(to, stack, branch) for key, to in cases.items()}
            if not cases:
                self._lose(branch.address, "unknown-branch-target", "no target could be found")
        if not is_unconditional(branch):
            block.next = self._block_at(following(branch.address), stack, branch)

    def _target(self, instruction: Instruction) -> int | None:
        if "target" not in instruction:
            return None
        if instruction.mnemonic in ("JMP", "JCAL"):
            message = "the absolute address is taken to count from the first code word"
            diagnostic = Diagnostic("warning", "absolute-target", instruction.address, message)
            self._problems[instruction.address, diagnostic.code] = diagnostic
        return direct_target(instruction)

    def _push(self, stack: Stack, push: Instruction) -> Stack:
        # A loop may come back to its own push without popping; the earlier entry is then stale.
        for depth in reversed(range(len(stack))):
            if stack[depth].pushed_at == push.address:
                stack = stack[:depth]
                break
        if len(stack) > MOST_STACK_DEPTH:
            return stack
        return (*stack, Entry(PUSHES[push.mnemonic], self._target(push), push.address))

    def _call(self, call: Instruction, stack: Stack) -> int:
        if any(entry.pushed_at == call.address for entry in stack):
            return self._lose(call.address, "recursive-call", "a recursive call cannot be inlined")
        back = Entry("RET", following(call.address), call.address)
        return self._go(self._target(call), (*stack, back), call)

    def _pop(self, pop: Instruction, stack: Stack) -> int:
        """Each kind takes its own newest entry, and drops whatever was pushed after that."""
        for depth in reversed(range(len(stack))):
            if stack[depth].popped_by == pop.mnemonic:
                return self._go(stack[depth].target, stack[:depth], pop)
        if pop.mnemonic in ("EXIT", "RET"):
            return EXIT
        message = f"no address was pushed for this {pop.mnemonic}"
        return self._lose(pop.address, "empty-stack", message)

    def _go(self, target: int | None, stack: Stack, source: Instruction) -> int:
        if target is None:
            message = "the address comes from a constant buffer"
            return self._lose(source.address, "unknown-branch-target", message)
        if not self.code.holds(target):
            message = f"{target:#x} is not the address of an instruction"
            return self._lose(source.address, "bad-branch-target", message)
        return self._block_at(instruction_address(target), stack, source)

    def _block_at(self, address: int, stack: Stack, source: Instruction) -> int:
        index = self._indices.get((address, stack))
        if index is not None:
            return index
        if len(stack) > MOST_STACK_DEPTH:
            message = f"the control stack grows past {MOST_STACK_DEPTH} entries"
            return self._lose(source.address, "flow-too-complex", message)
        if self._budget < 0:
            message = f"inlining copies more than {MOST_COPIED_INSTRUCTIONS} instructions"
            return self._lose(ENTRY, "flow-too-complex", message)
        index = self._indices[address, stack] = len(self.blocks)
        self.blocks.append(Block(address, stack))
        return index

    def _lose(self, address: int, code: str, message: str) -> int:
        self._problems.setdefault((address, code), Diagnostic("error", code, address, message))
        return LOST
