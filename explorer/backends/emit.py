"""From a program to host code."""

from typing import TYPE_CHECKING

from explorer.backends.emitted import Emitted, Language
from explorer.backends.host.builder import Builder
from explorer.backends.host.translator import Translator
from explorer.backends.pipeline import NESTING, STRUCTURING, SUBGROUPS
from explorer.backends.regions import NestingError
from explorer.guest.profiles import DRIVERS, Host
from explorer.guest.state import State
from explorer.ir.diagnostics import InputError
from explorer.ir.editor import Editor
from explorer.ir.program import Program
from explorer.passes.base import Context

if TYPE_CHECKING:
    from explorer.engine.translation import Step


def emit(
    program: Program, language: Language, first_binding: int = 0, subgroup_size: int | None = None
) -> Emitted:
    """A program from an earlier step is structured first.

    With `subgroup_size` it is also fitted to a driver whose subgroups have that many lanes.
    """
    context = Context(State(), DRIVERS[program.header.driver], Host(subgroup_size=subgroup_size))
    diagnostics = []
    for each in (SUBGROUPS, NESTING) if program.header.structured else STRUCTURING:
        is_done = each is NESTING and program.header.structured
        if is_done or (each.when and not each.when(context.host)):
            continue
        editor = Editor(program, each.name)
        each.run(editor, context)
        program = editor.finish()
        diagnostics += editor.journal.diagnostics
    try:
        emitted = Translator(program, _writer(language), first_binding).translate()
    except NestingError as error:
        raise InputError(f"the program is marked as structured, but {error}") from None
    return emitted._replace(diagnostics=(*diagnostics, *emitted.diagnostics))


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
