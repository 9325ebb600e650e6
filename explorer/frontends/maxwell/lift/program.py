"""The flow graph to IR blocks, with guards as selects or branches."""

from collections.abc import Sequence
from itertools import groupby

from explorer.frontends.interface import Lifted
from explorer.frontends.maxwell.code import NEVER, following
from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import PT
from explorer.frontends.maxwell.flow import EXIT, LOST, Block, FlowGraph
from explorer.frontends.maxwell.lift.attributes import pass_primitive_through
from explorer.frontends.maxwell.lift.barriers import scratch_address
from explorer.frontends.maxwell.lift.context import Context, word
from explorer.frontends.maxwell.lift.flags import condition, flags_read
from explorer.frontends.maxwell.lift.fragment_outputs import store_outputs
from explorer.frontends.maxwell.lift.instructions import PURE, lift_instruction
from explorer.frontends.maxwell.settings import Settings, Survey
from explorer.ir import opcodes as ops
from explorer.ir.operands import Operand


def lift_program(graph: FlowGraph, survey: Survey, settings: Settings) -> Lifted:
    ctx = Context(survey, settings, flags_read(survey))
    _Blocks(ctx, graph).lift()
    header = ctx.header
    if ctx.shared_scratch:
        header = header._replace(shared_size=scratch_address(ctx) + 4)
    return ctx.builder.finish(header)


class _Blocks:
    def __init__(self, ctx: Context, graph: FlowGraph) -> None:
        self.ctx = ctx
        self.builder = builder = ctx.builder
        self.order = sorted(enumerate(graph.blocks), key=lambda each: each[1].address)
        # The IR's entry has no predecessors, so code that comes back to its start gets a new one.
        self.reenters = any(
            0 in (block.taken, block.next, *(block.cases or {}).values()) for block in graph.blocks
        )
        self.ids = {
            index: builder.new_block() if index or self.reenters else builder.block
            for index, _ in self.order
        }
        self.epilogue = pass_primitive_through if ctx.passes_through else None
        if ctx.header.stage == "fragment":
            self.epilogue = store_outputs
        self.ends: dict[int, int | None] = {}
        """The address of the first instruction that leads to EXIT, and to LOST."""

    def lift(self) -> None:
        builder = self.builder
        if self.reenters:
            builder.terminate(ops.JUMP, targets=(self.ids[0],))
        for index, block in self.order:
            builder.open_block(self.ids[index], block.address)
            _lift_body(self.ctx, block.body)
            self._terminate(block)
        for end, address in self.ends.items():
            builder.open_block(self.ids[end], address)
            builder.begin(address)
            self._end(end)

    def _end(self, end: int) -> None:
        if end == EXIT and self.epilogue:
            self.epilogue(self.ctx)
        if end == LOST:
            self.builder.emit(ops.PLACEHOLDER, text="control goes to an unknown address")
        self.builder.terminate(ops.RETURN)

    def _id(self, target: int, block: Block) -> int:
        if target not in self.ids:
            self.ids[target] = self.builder.new_block()
            self.ends[target] = block.end - 8 if block.end else None
        return self.ids[target]

    def _terminate(self, block: Block) -> None:
        builder, branch = self.builder, block.branch
        builder.begin(block.end - 8 if block.end else None)
        if branch is None:
            assert block.next is not None
            builder.terminate(ops.JUMP, targets=(self._id(block.next, block),))
        elif block.next is None:
            self._take(block, branch)
        else:
            indirect = block.taken is None
            taken = builder.new_block() if block.taken is None else self._id(block.taken, block)
            targets = (taken, self._id(block.next, block))
            if targets[0] == targets[1]:
                builder.terminate(ops.JUMP, targets=targets[:1])
            elif branch.guard > PT and not branch.choice("test"):
                builder.terminate(
                    ops.BRANCH, self.ctx.predicate(branch.guard & PT), targets=targets[::-1]
                )
            else:
                builder.terminate(ops.BRANCH, condition(self.ctx, branch), targets=targets)
            if indirect:
                builder.open_block(taken, branch.address)
                self._take(block, branch)

    def _take(self, block: Block, branch: Instruction) -> None:
        builder = self.builder
        if block.taken == EXIT and not self.epilogue:
            builder.terminate(ops.RETURN)
        elif block.taken is not None:
            builder.terminate(ops.JUMP, targets=(self._id(block.taken, block),))
        elif not block.cases:
            builder.terminate(ops.JUMP, targets=(self._id(LOST, block),))
        else:
            targets = [self._id(target, block) for target in block.cases.values()]
            selector, default = _selector(self.ctx, branch), builder.new_block()
            builder.terminate(ops.SWITCH, selector, *block.cases, targets=(default, *targets))
            builder.open_block(default)
            builder.terminate(ops.UNREACHABLE)


def _selector(ctx: Context, branch: Instruction) -> Operand:
    index = ctx.register(branch["a"]) if "a" in branch else word(0)
    if "bank" not in branch:
        return index
    return ctx.emit(ops.LOAD_CONSTANT, branch["bank"], ctx.add(index, word(branch["offset"])))


def _lift_body(ctx: Context, body: Sequence[Instruction]) -> None:
    """A lone guarded instruction without effects is a select. Anything more gets a branch."""
    begin, position = ctx.builder.begin, 0
    while position < len(body):
        inst = body[position]
        begin(inst.address)
        guard = inst.guard
        run = () if guard in (PT, NEVER) else _guarded_run(body, position)
        if len(run) > 1 or (run and inst.mnemonic not in PURE):
            _lift_branches(ctx, run)
        elif guard != NEVER:
            ctx.guard = guard
            lift_instruction(ctx, inst)
            ctx.guard = PT
        position += len(run) or 1


def _guarded_run(body: Sequence[Instruction], start: int) -> Sequence[Instruction]:
    """The instructions from `start` on that one predicate guards, as an `if` and its `else`."""
    predicate, end = body[start].guard & PT, start + 1
    for guard in (body[start].guard, body[start].guard ^ 8):
        while (
            end < len(body) and body[end].guard == guard and not _writes(body[end - 1], predicate)
        ):
            end += 1
    return body[start:end]


def _writes(inst: Instruction, predicate: int) -> bool:
    results = (inst.get(name, PT) for name in ("p", "q", "fault"))
    return predicate in results or inst.mnemonic == "R2P"


def _lift_branches(ctx: Context, run: Sequence[Instruction]) -> None:
    builder, predicate = ctx.builder, run[0].guard & PT
    arms = {guard: list(arm) for guard, arm in groupby(run, lambda inst: inst.guard)}
    blocks = {guard: builder.new_block() for guard in arms}
    after = builder.new_block()
    targets = (blocks.get(predicate, after), blocks.get(predicate + 8, after))
    builder.terminate(ops.BRANCH, ctx.predicate(predicate), targets=targets)
    for guard, arm in arms.items():
        builder.open_block(blocks[guard], arm[0].address)
        for inst in arm:
            builder.begin(inst.address)
            lift_instruction(ctx, inst)
        builder.terminate(ops.JUMP, targets=(after,))
    builder.open_block(after, following(run[-1].address))
