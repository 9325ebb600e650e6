"""From a program to host code."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from explorer.backends.emitted import AS_IT_IS, Adjustments, Emitted, Language
from explorer.backends.host.builder import Builder
from explorer.backends.host.translator import Translator
from explorer.backends.pipeline import STRUCTURING
from explorer.backends.regions import NestingError
from explorer.guest.profiles import DRIVERS, Host
from explorer.guest.state import State
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ir.editor import Editor
from explorer.ir.program import Program
from explorer.passes.base import Context, Pass

if TYPE_CHECKING:
    from explorer.engine.translation import Step


def emit(program: Program, language: Language, adjustments: Adjustments = AS_IT_IS) -> Emitted:
    """A program from an earlier step is structured first."""
    if not program.header.structured:
        program, _ = after_passes(program, STRUCTURING, Host())
    try:
        return Translator(program, _writer(language), adjustments).translate()
    except NestingError as error:
        raise InputError(f"the program is marked as structured, but {error}") from None


def after_passes(
    program: Program, passes: Iterable[Pass], host: Host
) -> tuple[Program, list[Diagnostic]]:
    context, diagnostics = Context(State(), DRIVERS[program.header.driver], host), []
    for each in passes:
        editor = Editor(program, each.name)
        each.run(editor, context)
        program = editor.finish()
        diagnostics += editor.journal.diagnostics
    return program, diagnostics


def export_glsl(step: "Step") -> bytes:
    return emit(step.program, "glsl").content


def export_spirv(step: "Step") -> bytes:
    return emit(step.program, "spirv").content


def _writer(language: Language) -> type[Builder]:
    if language == "glsl":
        from explorer.backends.glsl.writer import GlslWriter

        return GlslWriter
    from explorer.backends.spirv.writer import SpirvWriter

    return SpirvWriter
