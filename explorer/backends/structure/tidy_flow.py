"""Removes the second test of a condition, which predicated code and flow flags are full of."""

from explorer.backends.structure.placement import COOPERATIVE
from explorer.backends.structure.variables import redirect
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Const, Operand, Register, Value
from explorer.ir.program import Block, Program
from explorer.passes.base import Context


def tidy_flow(editor: Editor, context: Context) -> None:
    """An edge into a block that only branches goes straight on, where the outcome is known."""
    program = editor.before
    if program.header.structured or any(block.phis for block in program.blocks.values()):
        return
    threader = _Threader(editor)
    for block in program.flow.order[1:]:
        threader.visit(program.blocks[block])
    if editor.journal.edits:
        reached = editor.flow.rank
        with editor.together():
            for block in program.blocks.keys() - reached.keys():
                editor.remove_block(block, "every way now goes past it")
        _remove_dead_writes(editor, editor.snapshot())


class _Threader:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._program = editor, editor.before
        self._flow = flow = editor.before.flow
        self._sources = {block: dict.fromkeys(each) for block, each in flow.predecessors.items()}
        self._lanes_meet = any(self._program.having(COOPERATIVE))

    def visit(self, block: Block) -> None:
        test, sources = block.terminator, list(self._sources[block.id])
        if len(block.insts) > 1:
            return
        if test.op is ops.JUMP and len(sources) == 1:
            self._bypass(block, {sources[0]: test.targets[0]}, "the block is empty")
        if test.op is not ops.BRANCH or len(sources) < 2:
            return
        rank = self._flow.rank
        if any(rank.get(source, rank[block.id]) >= rank[block.id] for source in sources):
            return
        outcomes = {source: self._outcome(source, block) for source in sources}
        # If only some edges went past it, lanes would meet elsewhere, or not nest as well.
        if None in outcomes.values():
            outcomes = {
                source: truth
                for source, truth in outcomes.items()
                if truth is not None and self._leaves(block, truth)
            }
        targets = {source: test.targets[not truth] for source, truth in outcomes.items()}
        self._bypass(block, targets, "the outcome is known")

    def _bypass(self, block: Block, targets: dict[int, int], reason: str) -> None:
        """Send each of some predecessors to its target instead."""
        for source, target in targets.items():
            redirect(self._editor, self._editor.terminator(source), {block.id: target}, reason)
            self._sources[target][source] = None
        if len(targets) == len(self._sources[block.id]):
            for target in set(block.terminator.targets):
                del self._sources[target][block.id]

    def _leaves(self, block: Block, truth: bool) -> bool:
        """Whether that way out is a return or a continue, which any place can do."""
        target = block.terminator.targets[not truth]
        is_return = self._program.blocks[target].insts[0].op is ops.RETURN
        return is_return or (not self._lanes_meet and self._flow.dominates(target, block.id))

    def _outcome(self, source: int, block: Block) -> bool | None:
        flow, condition = self._flow, block.terminator.args[0]
        if isinstance(condition, Register):
            writes = (
                i for i in reversed(self._program.blocks[source].insts) if i.dest is condition
            )
            last = next(writes, None)
            if last and last.op.base is ops.COPY and isinstance(last.args[0], Const):
                return None if self._lanes_meet else bool(last.args[0].bits)
            return None
        end = self._editor.terminator(source)
        if end.op is ops.BRANCH and end.args[0] == condition and len(set(end.targets)) == 2:
            return end.targets[0] == block.id
        fork = self._program.blocks[flow.immediate_dominator[block.id]].terminator
        if isinstance(condition, Value) and fork.op is ops.BRANCH and fork.args[0] == condition:
            for truth, arm in zip((True, False), fork.targets, strict=True):
                if flow.predecessors[arm] == [fork.block] and flow.dominates(arm, source):
                    return truth if len(set(fork.targets)) == 2 else None
        return None


def _remove_dead_writes(editor: Editor, program: Program) -> None:
    """Those that were only there for a way that no longer exists, and what fed them."""
    live_out = _live_variables(program)
    read_later: set[Operand | None] = set()
    for block in reversed(program.flow.order):
        live = live_out.pop(block)
        for inst in reversed(program.blocks[block].insts):
            is_read = inst.id in live or inst.dest in live or inst.id in read_later
            if is_read or not inst.op.removable or (inst.dest and block == program.entry.id):
                live.discard(inst.dest)
                live.update(inst.args)
            else:
                editor.remove(inst, "nothing reads its value any more")
        read_later |= live


def _live_variables(program: Program) -> dict[int, set[Operand | None]]:
    """Those that may still be read after each block."""
    flow = program.flow
    written: dict[int, set[Operand | None]] = {}
    pending: list[tuple[Register, int]] = []
    for block in flow.order:
        own = written[block] = set()
        for inst in program.blocks[block].insts:
            for operand in inst.args:
                if type(operand) is Register and operand not in own:
                    pending.append((operand, block))
            own.add(inst.dest)
    live: dict[int, set[Operand | None]] = {block: set() for block in flow.order}
    while pending:
        variable, block = pending.pop()
        for source in flow.predecessors[block]:
            if source in live and variable not in live[source]:
                live[source].add(variable)
                if variable not in written[source]:
                    pending.append((variable, source))
    return live
