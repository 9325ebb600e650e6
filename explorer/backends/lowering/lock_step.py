"""Makes a whole group go through some instructions together, so that barriers can stand there.

Where flow could part the lanes, every lane visits every block in one order. A variable names the
block that the lane wants next, and it sits the others out.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

from explorer.backends.structure.loops import Loops
from explorer.backends.structure.variables import declare
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import TRUE, Const, Operand, Register, Value
from explorer.ir.program import Inst
from explorer.ir.types import U32

Meeting: TypeAlias = Callable[[Inst, Inst, Operand], None]
"""Takes an instruction, a place before it that every lane passes, and whether the lane runs it."""
GroupVote: TypeAlias = Callable[[Inst, Operand], Operand]

_FINISHED = U32.mask
_REASON = "the whole group goes through this block, and the lanes that it is not for sit it out"


class LockStep:
    """For a reducible program without phis. Afterwards dominance needs restoring."""

    def __init__(self, editor: Editor, wanted: Container[Value], meet: Meeting, vote: GroupVote):
        self._editor, self._wanted, self._meet, self._vote = editor, wanted, meet, vote
        self._loops = Loops(editor.flow)
        self._next = Register(f"NEXT{editor.before.next_block}")
        """Named apart from that of an earlier run on the same program."""
        self._is_declared = False

    def run(self) -> None:
        editor, order = self._editor, list(self._loops.in_order())
        for start, end in pairwise(list(self._cuts(order))):
            stretch = order[start:end]
            insts = [i for block in stretch if block >= 0 for i in editor.block(block).insts]
            if any(inst.id in self._wanted for inst in insts):
                self._stretch(stretch, order[end] if end < len(order) else None)

    def _cuts(self, order: Sequence[int]) -> Iterator[int]:
        """The positions that every lane passes once."""
        position = {block: index for index, block in enumerate(order)}
        reach = 0
        for index, block in enumerate(order):
            if reach <= index:
                yield index
            if block >= 0:
                targets = [position[each] for each in self._editor.terminator(block).targets]
                loop_end = position.get(~block, index) + 1
                reach = max(reach, loop_end, *(targets or [len(order)]))
        yield len(order)

    def _stretch(self, blocks: Sequence[int], following: int | None) -> None:
        editor, first = self._editor, blocks[0]
        is_straight = first not in self._loops.headers
        for inst in editor.block(first).insts if is_straight else ():
            if inst.id in self._wanted:
                self._meet(inst, inst, TRUE)
        if len(blocks) == 1:
            return
        if not self._is_declared:
            declare(editor, {self._next: U32})
            self._is_declared = True
        gates = {block: block for block in blocks}
        if not is_straight:
            entry = editor.split_block(editor.block(first).insts[0])
            editor.insert(entry, ops.COPY, first, dest=self._next)
            gates[first] = entry.targets[0]
        if following is None:
            following = editor.add_block(editor.terminator(gates[first]), ops.RETURN).block
        for block in reversed(blocks):
            if block < 0:
                following = self._repeat(~block, gates[~block], following)
                continue
            self._choose_next(editor.terminator(gates[block]), following)
            if block != first or not is_straight:
                self._guard(block, gates[block], following)
            following = gates[block]

    def _repeat(self, header: int, gate: int, following: int) -> int:
        editor = self._editor
        end = editor.add_block(editor.terminator(gate), ops.JUMP, targets=(following,))
        again = self._vote(end, editor.insert(end, ops.IEQ, self._next, header))
        reason = "the loop goes round while any lane of the group needs it"
        editor.retarget(end, reason, ops.BRANCH, (again,), (gate, following))
        return end.block

    def _choose_next(self, end: Inst, following: int) -> None:
        editor, targets = self._editor, end.targets or (_FINISHED,)
        chosen: Operand = Const(targets[0])
        if end.op is ops.BRANCH:
            chosen = editor.insert(end, ops.SELECT, end.args[0], *targets)
        elif end.op is ops.SWITCH:
            for case, target in zip(end.args[1:], targets[1:], strict=True):
                matches = editor.insert(end, ops.IEQ, end.args[0], case)
                chosen = editor.insert(end, ops.SELECT, matches, target, chosen)
        editor.insert(end, ops.COPY, chosen, dest=self._next)
        editor.retarget(end, _REASON, ops.JUMP, (), (following,))

    def _guard(self, label: int, block: int, following: int) -> None:
        """Cut the block before each meeting, and put each piece behind a test."""
        editor, insts = self._editor, self._editor.block(block).insts
        starts = [
            inst
            for inst in insts
            if inst is insts[0] or inst.id in self._wanted or inst.op is ops.BARRIER
        ]
        for inst in reversed(starts):
            gate = block if inst is insts[0] else editor.split_block(inst).targets[0]
            test = editor.split_block(inst)
            active = editor.insert(test, ops.IEQ, self._next, label)
            if inst.op is ops.BARRIER:
                editor.insert(test, ops.BARRIER)
                editor.remove(inst, "every lane passes the barrier")
            elif inst.id in self._wanted:
                self._meet(inst, test, active)
            editor.retarget(test, _REASON, ops.BRANCH, (active,), (test.targets[0], following))
            following = gate
