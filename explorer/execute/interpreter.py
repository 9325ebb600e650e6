"""Runs a program at any step, on all the lanes of many groups at once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from explorer.execute.definedness import Mask, Tracked, any_within, blend
from explorer.execute.machine import Handler, Machine
from explorer.execute.memo import Memo, computed
from explorer.execute.operations.table import HANDLERS
from explorer.execute.schedule import Schedule, target_of
from explorer.execute.waiting import Sources, Waiting
from explorer.execute.world import World
from explorer.guest.state import State
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.operands import UNDEF, Operand, Value
from explorer.ir.program import Block, Inst, Program

STEP_LIMIT = 1_000_000


class Options(NamedTuple):
    limit: int = STEP_LIMIT
    """The most instructions that a batch of lanes may take."""
    backwards: bool = False
    """Run lanes in another order that is as right, to show the results that depend on it."""
    handlers: Mapping[Op, Handler] = HANDLERS
    """An entry for an opcode that has a meaning takes that meaning's place."""
    observer: Callable[[Machine, Sequence[Inst]], object] | None = None
    """Called after each straight run of instructions, while its lanes are still the active ones."""
    memo: Memo | None = None
    """To share between runs of like programs on the same inputs."""


def interpret(
    program: Program, state: State, code: bytes = b"", options: Options | None = None
) -> World:
    """`code` is the guest code, which a GCN shader may read constants from."""
    world = World(program, state, code)
    run_in(world, options or Options())
    return world


def run_in(world: World, options: Options) -> None:
    schedule = Schedule(world.program, options.backwards)
    shared = _values_read_elsewhere(world.program)
    with np.errstate(all="ignore"):
        for lanes in world.launch.batches():
            if world.stopped is None:
                _Run(Machine(world, lanes, options.backwards), schedule, shared, options).finish()


def _values_read_elsewhere(program: Program) -> set[Operand]:
    """Those that a lane may still need after other lanes have run their block again."""
    found: set[Operand] = set()
    for block in program.blocks.values():
        made = {inst.id for inst in block.insts}
        found |= {arg for inst in block.insts for arg in inst.args} - made
        found.update(arg for phi in block.phis for arg in phi.args)
        if any(inst.op is ops.BARRIER for inst in block.insts):
            found |= made
    return {each for each in found if type(each) is Value}


class _Run:
    def __init__(
        self, machine: Machine, schedule: Schedule, shared: set[Operand], options: Options
    ) -> None:
        self.machine, self.schedule, self.shared, self.options = machine, schedule, shared, options
        self.world = machine.world
        self.blocks = machine.world.program.blocks
        self.executed = 0
        self.waiting = Waiting(schedule, machine.lanes)

    def finish(self) -> None:
        self.waiting.enter(None, self.world.program.entry.id, self.machine.active)
        while self.waiting and self.world.stopped is None:
            (_, block, start), sources = self.waiting.take()
            self._run(self.blocks[block], start, sources)
        self.world.executed = max(self.world.executed, self.executed)

    def _run(self, block: Block, start: int, sources: Sources) -> None:
        machine = self.machine
        active = machine.active = reduce(np.logical_or, sources.values())
        others = bool(self.waiting)
        insts = block.insts[start:-1]
        barrier = (
            next((n for n, i in enumerate(insts) if i.op is ops.BARRIER), None) if others else None
        )
        insts = insts if barrier is None else insts[: barrier + 1]
        kept = self._overwritten(insts) if others else {}
        phis = [] if start else block.phis
        self._assign(phis, [self._phi(phi, sources) for phi in phis])
        self._execute(insts[len(phis) :])
        if self.options.observer:
            self.options.observer(machine, insts)
        for name, old in kept.items():
            machine.values[name] = blend(active, machine.values[name], old)
        self.world.reached.add(block.id)
        self.executed += len(insts) + 1
        if self.executed > self.options.limit:
            message = f"still running in b{block.id} after {self.options.limit:,} instructions"
            self.world.stopped = self.world.report("error", "step-limit", block.terminator, message)
        elif barrier is not None:
            self.waiting.hold(block.id, start + barrier + 1, active)
        else:
            self._leave(block)

    def _overwritten(self, insts: Iterable[Inst]) -> dict[Operand, Tracked]:
        """What the lanes that sit these instructions out have to get back afterwards."""
        values = self.machine.values
        kept: dict[Operand, Tracked] = {}
        for inst in insts:
            if inst.dest is not None and inst.dest not in kept:
                kept[inst.dest] = values.get(inst.dest) or self.machine.undefined(inst.op.result)
            if inst.id in values and inst.id in self.shared:
                kept[inst.id] = values[inst.id]
        return kept

    def _phi(self, phi: Inst, sources: Sources) -> Tracked:
        machine, type = self.machine, phi.op.result
        operands = dict(zip(phi.targets, phi.args, strict=False))
        result = None
        for source, lanes in sources.items():
            value = machine.read(operands.get(source, UNDEF), type)
            result = value if result is None else blend(lanes, value, result)
        return result or machine.undefined(type)

    def _assign(self, insts: Iterable[Inst], results: Iterable[Tracked]) -> None:
        for inst, result in zip(insts, results, strict=True):
            self.machine.values[inst.id] = result
            if inst.dest is not None:
                self.machine.values[inst.dest] = result

    def _execute(self, insts: Iterable[Inst]) -> None:
        machine, handlers, memo = self.machine, self.options.handlers, self.options.memo
        values = machine.values
        for inst in insts:
            handler = handlers.get(inst.op)
            result = handler(machine, inst) if handler else computed(machine, inst, memo)
            if result is not None:
                values[inst.id] = result
                if inst.dest is not None:
                    values[inst.dest] = result

    def _leave(self, block: Block) -> None:
        machine, end = self.machine, block.terminator
        if end.op is ops.UNREACHABLE:
            if (invocation := machine.first_invocation(machine.active)) is not None:
                message = f"invocation {invocation} got to the unreachable end of b{block.id}"
                self.world.stopped = self.world.report("error", "unreachable", end, message)
            return
        for target, lanes in self._edges(end):
            if machine.header.stage == "fragment" and self.schedule.repeats(block.id, target):
                lanes = lanes & self._in_live_quads()
            self.waiting.enter(block.id, target, lanes)

    def _in_live_quads(self) -> Mask:
        """A quad of nothing but helpers ends, or a loop that only a discard leaves never would."""
        machine = self.machine
        span = machine.lanes.width if machine.header.whole_wave else 4
        return any_within(span, machine.lanes.launched & ~machine.helper)

    def _edges(self, end: Inst) -> Iterator[tuple[int, Mask]]:
        machine = self.machine
        if not end.args:
            yield from ((target, machine.active) for target in end.targets)
            return
        selector = machine.operands(end)[0]
        machine.require_steady(end, "the branch's condition", selector)
        for number, lanes in machine.cases(selector.value):
            yield target_of(end, number), lanes
