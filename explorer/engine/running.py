"""Runs a step of a translation, in the interpreter or on a driver."""

from typing import Literal

from explorer.engine.translation import Step, Translation
from explorer.execute.interpreter import STEP_LIMIT, Options, interpret
from explorer.execute.results import Results
from explorer.ir.diagnostics import InputError

DRIVER_LANGUAGES: tuple[Literal["glsl", "spirv"], ...] = ("glsl", "spirv")


def run_step(
    translation: Translation,
    step: Step,
    on: Literal["interpreter", "glsl", "spirv"] = "interpreter",
    limit: int = STEP_LIMIT,
) -> Results:
    shader = translation.shader
    if on == "interpreter":
        return interpret(step.program, shader.state, shader.code, Options(limit)).results()
    if not step.program.header.structured:
        raise InputError(f"only the last step runs as {on}, and {step.name} is not structured")
    from explorer.execute.host.runner import run_on_driver

    return run_on_driver(step.program, shader.state, on, shader.code)
