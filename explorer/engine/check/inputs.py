"""Chooses the inputs of a check: the user's state, or made-up ones."""

from collections.abc import Iterator
from itertools import count

from explorer.engine.check.trial import Trial
from explorer.engine.translation import Translation, run_pass
from explorer.execute.invention.inputs import invent_inputs
from explorer.execute.invention.inventor import invent_state
from explorer.execute.invention.numbers import Numbers
from explorer.execute.invention.purposes import purposes
from explorer.ir.op import Effect, Op
from explorer.ir.program import Program
from explorer.passes import common

_INSTRUCTIONS_PER_SIZE = 8
_LEAST_INSTRUCTIONS = 30_000


def is_runnable(translation: Translation) -> bool:
    """Whether the state says what to run on, and not only how the shader was set up."""
    state = translation.shader.state
    if translation.header.driver == "cuda" and 0 not in state.constant_buffers:
        state = state._replace(memory=())  # a cubin's own variables, without the parameters
    return bool(state.memory or state.inputs or state.groups or state.vertices or state.pixels)


def trials(translation: Translation, seed: int = 0, wary: bool = False) -> Iterator[Trial]:
    """The one with the user's state; failing that, as many made-up ones as are asked for.

    They are made for a simplified step, or, if `wary` of the passes, for the first in SSA form.
    """
    shader = translation.shader
    if is_runnable(translation):
        yield Trial(shader.state, shader.code)
        return
    rows = translation.step().program.descriptors
    program = (None if wary else _clearest_program(translation)) or _in_ssa(translation)
    limit = _INSTRUCTIONS_PER_SIZE * translation.steps[0].program.size + _LEAST_INSTRUCTIONS
    for each in count(seed):
        state, overruns = invent_state(program, shader.state, rows, each, limit, shader.code)
        flaw = "the made-up inputs index past a descriptor array" if overruns else None
        yield Trial(state, shader.code, limit, flaw)


def with_attributes(trial: Trial, program: Program, seed: int) -> Trial:
    """For a program in SSA form that reads as attributes what the one before it had in memory."""
    state = trial.state
    inputs = invent_inputs(program, state, purposes(program), Numbers(seed)) | dict(state.inputs)
    return Trial(state._replace(inputs=inputs), trial.code, trial.limit, trial.flaw)


def _clearest_program(translation: Translation) -> Program | None:
    """The most simplified step in SSA form whose resources are still reached as the guest does."""
    first = translation.steps[0].program
    clearest, accesses = None, _accesses(first)
    for step in translation.steps:
        program, definition = step.program, step.definition
        if program is step.before:
            continue
        if definition and (definition.changes_interface or not definition.builtin):
            break
        if program.descriptors != first.descriptors or not _accesses(program) <= accesses:
            break
        if not any(inst.dest for inst in program):
            clearest = program
    return clearest


def _in_ssa(translation: Translation) -> Program:
    step = translation.steps[0]
    for each in (common.UNREACHABLE_BLOCKS, common.SSA, common.COPIES):
        step = run_pass(each, step, translation.context, verify=False)
    return step.program


def _accesses(program: Program) -> set[Op]:
    return {inst.op for inst in program if inst.op.effect in (Effect.READS, Effect.WRITES)}
