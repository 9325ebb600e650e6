"""Where a descriptor or a value comes from."""

from collections import deque
from typing import NamedTuple

from explorer.engine.translation import Step
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import TraceStep, Verdict
from explorer.ir.diagnostics import InputError
from explorer.ir.operands import UNDEF, Register, Value
from explorer.ir.program import Inst, Program
from explorer.ir.text.printer import format_inst

MOST_STEPS = 400


class Explanation(NamedTuple):
    status: str
    summary: str
    steps: tuple[TraceStep, ...]


def explain_descriptor(program: Program, row: int) -> Explanation:
    """The record that the tracking pass made; for a row read from IR text, its uses."""
    if not 0 <= row < len(program.descriptors):
        count = len(program.descriptors)
        raise InputError(f"there is no descriptor {row}; the table has {count} rows, from 0")
    descriptor = program.descriptors[row]
    uses = filter(None, map(program.definitions.get, descriptor.uses))
    steps = descriptor.trace or tuple(
        TraceStep(use.id, use.address, format_inst(use), 0, "use") for use in uses
    )
    parts = (descriptor.kind, descriptor.source and f"from {descriptor.source}")
    summary = " ".join(filter(None, parts)) + (f": {descriptor.note}" if descriptor.note else "")
    return Explanation(descriptor.status, summary, steps)


def explain_value(step: Step, value: Value) -> Explanation:
    """What a value is computed from, at the latest step up to this one that has it."""
    while value not in step.program.definitions:
        if step.previous is None:
            raise InputError(f"there is no value {value!r} at this step or before it")
        step = step.previous
    definitions = step.program.definitions
    root = definitions[value]
    feeds = _nearest_inputs(step.program, root)
    steps, stack = [], [(root, 0, "")]
    while stack:
        inst, depth, way = stack.pop()
        inputs = [operand for operand in inst.args if isinstance(operand, Value)]
        notes = [way] if way else []
        if UNDEF in inst.args:
            notes.append("an operand is undefined")
        registers = any(isinstance(operand, Register) for operand in inst.args)
        if registers:
            notes.append("registers are followed only in SSA form")
        if inputs and inst.id not in feeds:
            notes.append("not followed further; ask about this value")
        line = TraceStep(inst.id, inst.address, format_inst(inst), depth, "path", "; ".join(notes))
        ending: Verdict = "stopped" if registers else "source"
        steps.append(line if inputs else line._replace(verdict=ending))
        stack += [(each, depth + 1, _way(inst, each)) for each in reversed(feeds.get(inst.id, ()))]
    made = f"{value!r} at {step.name}, made by {root.origin.made_by}"
    return Explanation("resolved", made, tuple(steps))


def _nearest_inputs(program: Program, root: Inst) -> dict[Value, list[Inst]]:
    """A breadth-first tree, so that a limit on its size cuts off what is farthest away."""
    feeds: dict[Value, list[Inst]] = {}
    seen, pending = {root.id}, deque([root])
    while pending and len(seen) < MOST_STEPS:
        inst = pending.popleft()
        fresh = [v for v in dict.fromkeys(inst.args) if isinstance(v, Value) and v not in seen]
        seen.update(fresh)
        feeds[inst.id] = [program.definitions[v] for v in fresh if v in program.definitions]
        pending += feeds[inst.id]
    return feeds


def _way(user: Inst, source: Inst) -> str:
    position = user.args.index(source.id)
    if user.op.base is ops.PHI:
        return f"from b{user.targets[position]}"
    if user.op.base is ops.SELECT and position:
        return f"when {user.args[0]!r} is {'true' if position == 1 else 'false'}"
    return ""
