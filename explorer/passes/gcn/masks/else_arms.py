"""A wave runs both arms of an if, one after the other. A lane needs only one of them."""

from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Const, Operand
from explorer.ir.program import Block, Inst
from explorer.ir.types import BOOL
from explorer.passes.base import Context
from explorer.passes.matching import operands_of

_REASON = "a lane that took the first arm skips the second"


class _Turn(NamedTuple):
    """The block between the arms, in which the wave turned from one to the other."""

    block: int
    entry: int
    """The one predecessor whose lanes take the second arm."""
    arm: int
    join: int


def join_else_arms(editor: Editor, context: Context) -> None:
    """Make `if (c) A; if (!c) B` into `if (c) A else B`."""
    flow = editor.flow
    candidates = [
        block
        for block in flow.order
        if len(flow.successors[block]) == 2 and len(flow.predecessors[block]) > 1
    ]
    if not candidates or editor.header.whole_wave:
        return
    arms, joins = _Arms(editor), set()
    for block in candidates:
        if block not in joins and (turn := arms.find(block)):
            with editor.together():
                arms.convert(turn)
            joins.add(turn.join)


class _Arms:
    """It goes by the graph as the pass found it. A conversion keeps what later ones ask of that."""

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.program = editor.before
        self.flow = self.program.flow

    def find(self, block: int) -> _Turn | None:
        flow, sources = self.flow, self.flow.predecessors[block]
        if any(flow.rank.get(each, len(flow.rank)) >= flow.rank[block] for each in sources):
            return None
        targets = {source: self._way_on(source, block) for source in sources}
        if None in targets.values():
            return None
        for arm, join in (flow.successors[block], flow.successors[block][::-1]):
            entries = [source for source in sources if targets[source] == arm]
            is_arm = flow.predecessors[arm] == [block] and flow.frontiers[arm] == {join}
            if is_arm and len(entries) == 1 and flow.rank[join] > flow.rank[arm]:
                turn = _Turn(block, entries[0], arm, join)
                return turn if self._can_bypass(turn) else None
        return None

    def _test(self, block: int) -> tuple[Operand, tuple[int, ...]] | None:
        """A branch's condition without its negations, and where it goes if true and if false."""
        end = self.program.blocks[block].terminator
        if end.op is not ops.BRANCH:
            return None
        condition, targets = end.args[0], end.targets
        while inner := operands_of(self.editor, condition, ops.NOT[BOOL]):
            condition, targets = inner[0], targets[::-1]
        return condition, targets

    def _way_on(self, source: int, block: int) -> int | None:
        """Where a block's branch sends the lanes that came from a predecessor, if that is known."""
        flow, test = self.flow, self._test(block)
        if test is None:
            return None
        condition, targets = test
        if (flag := self.editor.get(condition)) and flag.block == block and flag.targets:
            given = flag.args[flag.targets.index(source)]
            return targets[not given.bits] if isinstance(given, Const) else None
        head = flow.immediate_dominator[block]
        if (first := self._test(head)) and first[0] == condition and len(set(first[1])) == 2:
            for start, target in zip(first[1], targets, strict=True):
                alone = flow.predecessors[start] == [head]
                if (start, source) == (block, head) or (alone and flow.dominates(start, source)):
                    return target
        return None

    def _can_bypass(self, turn: _Turn) -> bool:
        """Only the second arm may need what the block computes, its phis aside."""
        flow, block = self.flow, self.program.blocks[turn.block]
        for source in flow.predecessors[turn.block]:
            if turn.join in self.editor.terminator(source).targets:
                return False
        for source in flow.predecessors[turn.join]:
            if source not in flow.rank or flow.rank[source] >= flow.rank[turn.join]:
                return False
        return all(
            inst.op.pure and not self._outlives(turn, inst)
            for inst in block.insts[len(block.phis) : -1]
        )

    def _outlives(self, turn: _Turn, inst: Inst) -> bool:
        for user in self.program.users(inst.id):
            if user.op.base is not ops.PHI:
                inside = user.block == turn.block or self._in_arm(turn, user.block)
            else:
                ways = zip(user.targets, user.args, strict=True)
                inside = user.block == turn.arm or all(
                    self._in_arm(turn, source) for source, operand in ways if operand == inst.id
                )
            if not inside:
                return True
        return False

    def _in_arm(self, turn: _Turn, block: int) -> bool:
        return block in self.flow.rank and self.flow.dominates(turn.arm, block)

    def convert(self, turn: _Turn) -> None:
        editor = self.editor
        block = editor.block(turn.block)
        values: dict[int, dict[Operand, Operand]] = {
            source: {phi.id: phi.args[phi.targets.index(source)] for phi in block.phis}
            for source in self.flow.predecessors[turn.block]
        }
        in_arm = values.pop(turn.entry)
        for phi in editor.block(turn.join).phis:
            ways = dict(zip(phi.targets, phi.args, strict=True))
            skipped = ways.pop(turn.block)
            ways = {source: in_arm.get(operand, operand) for source, operand in ways.items()}
            ways |= {source: own.get(skipped, skipped) for source, own in values.items()}
            editor.retarget(phi, _REASON, phi.op, ways.values(), ways)
        self._move_phis(turn, block, in_arm, values)
        for source in values:
            end = editor.terminator(source)
            targets = [turn.join if each == turn.block else each for each in end.targets]
            editor.retarget(end, _REASON, end.op, end.args, targets)
        editor.retarget(block.terminator, _REASON, ops.JUMP, (), (turn.arm,))

    def _move_phis(
        self,
        turn: _Turn,
        block: Block,
        in_arm: dict[Operand, Operand],
        values: dict[int, dict[Operand, Operand]],
    ) -> None:
        """The arm reads what its own predecessor brings, and what follows a phi at the join."""
        editor = self.editor
        for phi in block.phis:
            is_read_later = False
            for listed in self.program.users(phi.id):
                if (user := editor.get(listed.id)) is None or phi.id not in user.args:
                    continue
                if user.block == turn.block or self._in_arm(turn, user.block):
                    args = tuple(in_arm.get(operand, operand) for operand in user.args)
                    editor.update(user.with_args(args), _REASON)
                else:
                    is_read_later = True
            later = in_arm[phi.id]
            if is_read_later:
                sources = [each for each in self.flow.predecessors[turn.join] if each != turn.block]
                ways = dict.fromkeys(sources, later)
                ways |= {source: own[phi.id] for source, own in values.items()}
                first = editor.block(turn.join).insts[0]
                later = editor.insert(first, phi.op, *ways.values(), targets=tuple(ways))
            editor.replace(phi, later, _REASON)
