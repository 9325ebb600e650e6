"""Chooses the inputs of a check: the user's state, or made-up ones."""

from collections.abc import Iterator
from itertools import count

from explorer.engine.check.trial import Trial
from explorer.engine.translation import Translation, run_pass
from explorer.execute.invention.inventor import invent_state
from explorer.guest.state import State
from explorer.ir.op import Effect, Op
from explorer.ir.program import Program
from explorer.passes import common

_INSTRUCTIONS_PER_SIZE = 8
_LEAST_INSTRUCTIONS = 30_000


def is_runnable(state: State) -> bool:
    """Whether a state says what to run on, and not only how the shader was set up."""
    return bool(state.memory or state.inputs or state.groups or state.vertices or state.pixels)


def trials(translation: Translation, seed: int = 0) -> Iterator[Trial]:
    """The one with the user's state; failing that, as many made-up ones as are asked for."""
    shader = translation.shader
    if is_runnable(shader.state):
        yield Trial(shader.state, shader.code)
        return
    rows = translation.step().program.descriptors
    program = _clearest_program(translation)
    limit = _INSTRUCTIONS_PER_SIZE * translation.steps[0].program.size + _LEAST_INSTRUCTIONS
    for each in count(seed):
        state, overruns = invent_state(program, shader.state, rows, each, limit, shader.code)
        flaw = "the made-up inputs index past a descriptor array" if overruns else None
        yield Trial(state, shader.code, limit, flaw)


def _clearest_program(translation: Translation) -> Program:
    """The most simplified step in SSA form whose resources are still reached as the guest does."""
    first = translation.steps[0]
    clearest, accesses = None, _accesses(first.program)
    for step in translation.steps:
        program = step.program
        if program.descriptors != first.program.descriptors or not _accesses(program) <= accesses:
            break
        if not any(inst.dest for inst in program):
            clearest = program
    if clearest:
        return clearest
    reachable = run_pass(common.UNREACHABLE_BLOCKS, first, translation.context, verify=False)
    return run_pass(common.SSA, reachable, translation.context, verify=False).program


def _accesses(program: Program) -> set[Op]:
    return {inst.op for inst in program if inst.op.effect in (Effect.READS, Effect.WRITES)}
