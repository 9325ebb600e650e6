"""Emits a program and runs it on a driver."""

from functools import cache

from explorer.backends.emit import emit
from explorer.backends.emitted import Language
from explorer.execute.host.binding import Resources
from explorer.execute.host.fitting import fitted
from explorer.execute.host.job import DriverError, Job
from explorer.execute.host.process import DriverProcess
from explorer.execute.host.stages import STAGES, Run
from explorer.execute.results import Results
from explorer.execute.world import World
from explorer.guest.state import GIVEN_SYSTEM_VALUES, State
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ir.program import Program

_APIS = {"glsl": "OpenGL 4.5", "spirv": "Vulkan 1.3"}
_process = cache(DriverProcess)


class DriverUnavailable(InputError):
    """There are no bindings, no driver, or no way to run this stage alone."""


def run_on_driver(program: Program, state: State, language: Language, code: bytes = b"") -> Results:
    """A run that fails gives the state back unchanged, with an error."""
    if program.header.stage not in STAGES:
        raise DriverUnavailable(f"a driver runs only {', '.join(STAGES)} shaders")
    if given := [name for name in state.inputs if name in GIVEN_SYSTEM_VALUES]:
        raise InputError(f"the state sets {given[0]}, which a driver chooses for itself")
    process = _process(language)
    try:
        abilities = process.abilities()
    except DriverError as error:
        advice = "install shader-explorer[drivers] and a driver"
        raise DriverUnavailable(f"{_APIS[language]} cannot be opened ({error}); {advice}") from None
    world = World(program, state, code)
    program, notes, adjustments, supplied = fitted(world, abilities)
    emitted = emit(program, language, adjustments)
    diagnostics = (*notes, *emitted.diagnostics)
    unchanged = Results(state.memory, state.textures, {}, abilities.name)
    if any(each.severity == "error" for each in diagnostics):
        return unchanged._replace(diagnostics=diagnostics)
    try:
        resources = Resources(world, emitted.bindings, abilities.alignment, supplied)
        stage = STAGES[program.header.stage](Run(world, language, emitted, resources))
        bound = resources.ranges, resources.textures, resources.images, resources.image_uses
        outcome = process.run(Job(stage.shaders, stage.launch, resources.memory.buffers, *bound))
    except DriverError as error:
        failure = Diagnostic("error", "driver-failed", None, f"{abilities.name} failed: {error}")
        return unchanged._replace(diagnostics=(*diagnostics, failure))
    return Results(
        resources.memory.regions_after(outcome.buffers)[: len(state.memory)],
        resources.textures_after(outcome.images),
        stage.outputs(outcome),
        abilities.name,
        (*diagnostics, *resources.diagnostics),
    )
