"""The structuring pass: marks the regions, and adds the flags that some edges need."""

from explorer.backends.structure.reducible import require_nestable
from explorer.backends.structure.statements import Aim, Body, Fork, Guard, Leave, Loop, Statements
from explorer.backends.structure.variables import declare, restore_dominance
from explorer.backends.trampoline import Call, trampoline
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Op
from explorer.ir.operands import FALSE, TRUE, Register
from explorer.ir.program import Inst
from explorer.ir.types import BOOL
from explorer.passes.base import Context

_NOWHERE = -1


def structure(editor: Editor, context: Context) -> None:
    """Nest a reducible graph without phis. One that nests already keeps its edges."""
    program = editor.before
    if program.header.structured:
        return
    require_nestable(program)
    statements = Statements(program)
    with editor.together():
        wiring = _Wiring(editor, statements)
        trampoline(wiring.body(statements.body, _NOWHERE))
        for block in program.blocks.keys() - wiring.placed:
            editor.remove_block(block, "nothing leads to it any more")
        if statements.flags:
            restore_dominance(editor)
        if wiring.placed != list(program.blocks)[::-1]:
            editor.reorder_blocks(wiring.placed[::-1], "blocks are listed as they are nested")
        editor.set_header(program.header._replace(structured=True), "every region is marked")


class _Wiring:
    """Works from the last statement to the first; each step gives the block at which it starts."""

    def __init__(self, editor: Editor, statements: Statements) -> None:
        self._editor, self._blocks = editor, editor.before.blocks
        self._flags = {
            label: Register(f"REACH{label}" if label >= 0 else f"REPEAT{~label}")
            for label in statements.flags
        }
        self._breaks: list[int] = []
        self._continues: list[int] = []
        self._source = editor.before.entry.terminator
        """The terminator whose edge is being followed."""
        self.placed: list[int] = []
        if self._flags:
            declare(editor, dict.fromkeys(self._flags.values(), BOOL))
        for label, block in statements.flags.items():
            end = self._blocks[block].terminator
            editor.insert(end, ops.COPY[BOOL], FALSE, dest=self._flags[label])
            editor.explain(end, f"an edge to {_name(label)} cannot be an if, a break or a continue")

    def body(self, body: Body, then: int) -> Call[int]:
        for statement in reversed(body):
            match statement:
                case Fork():
                    then = yield from self._fork(statement, then)
                case Loop():
                    then = yield from self._loop(statement, then)
                case Guard():
                    then = yield from self._guard(statement, then)
                case Aim(label) if label in self._flags:
                    jump = self._add_block(self._source, ops.JUMP, targets=(then,))
                    self._editor.insert(jump, ops.COPY[BOOL], TRUE, dest=self._flags[label])
                    then = jump.block
                case Leave("return"):
                    then = self._add_block(self._source, ops.RETURN).block
                case Leave(how):
                    then = self._breaks[-1] if how == "break" else self._continues[-1]
        return then

    def _fork(self, fork: Fork, then: int) -> Call[int]:
        end = self._blocks[fork.block].terminator
        is_switch = end.op is ops.SWITCH and len(fork.arms) > 1
        if is_switch:
            self._breaks.append(then)
        starts = {}
        for target in sorted(fork.arms, key=lambda target: target == fork.rest)[::-1]:
            self._source = end
            starts[target] = yield self.body(fork.arms[target], then)
            if target == fork.rest:
                then = starts[target]
        targets = tuple(starts[target] for target in end.targets)
        if len(set(targets)) == 1 and end.op is not ops.JUMP:
            reason = "every way out leads to the same block"
            self._editor.retarget(end, reason, ops.JUMP, (), targets[:1])
        else:
            if targets != end.targets:
                reason = "an edge must leave its regions one at a time"
                self._editor.retarget(end, reason, end.op, end.args, targets)
            if len(fork.arms) > 1:
                self._mark(end, ops.SWITCH_REGION if is_switch else ops.IF_REGION, then)
        if is_switch:
            self._breaks.pop()
        self.placed.append(fork.block)
        return fork.block

    def _loop(self, loop: Loop, then: int) -> Call[int]:
        self._breaks.append(then)
        self._continues.append(loop.header)
        yield self.body(loop.body, loop.header)
        self._breaks.pop()
        self._continues.pop()
        self._mark(self._editor.block(loop.header).insts[0], ops.LOOP_REGION, then)
        return loop.header

    def _guard(self, guard: Guard, then: int) -> Call[int]:
        start = yield self.body(guard.body, then)
        like = self._blocks[max(guard.label, ~guard.label)].insts[0]
        test = self._editor.add_block(
            like, ops.BRANCH, self._flags[guard.label], targets=(start, then)
        )
        self._mark(test, ops.IF_REGION, then)
        self.placed.append(test.block)
        return test.block

    def _add_block(self, like: Inst, op: Op, targets: tuple[int, ...] = ()) -> Inst:
        end = self._editor.add_block(like, op, targets=targets)
        self.placed.append(end.block)
        return end

    def _mark(self, before: Inst, marker: Op, then: int) -> None:
        self._editor.insert(before, marker, targets=() if then == _NOWHERE else (then,))
        ending = "never ends" if then == _NOWHERE else f"ends at b{then}"
        self._editor.explain(before, f"this {marker.name.removesuffix('_region')} {ending}")


def _name(label: int) -> str:
    return f"b{max(label, ~label)}"
