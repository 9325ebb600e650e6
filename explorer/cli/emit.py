"""Write the host shader. The output's suffix chooses the language.

examples:
  shader-explorer emit shader.dksh -o shader.glsl
  shader-explorer emit shader.bin --state state.json --host mobile.json -o shader.spv
"""

from argparse import ArgumentParser, Namespace

from explorer.backends.emit import emit
from explorer.backends.emitted import Language
from explorer.cli import common
from explorer.ir.diagnostics import InputError

_LANGUAGES: dict[str, Language] = {".glsl": "glsl", ".spv": "spirv"}


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    common.add_after(parser)
    common.add_output(parser, ".glsl, .spv, or a suffix that a plugin adds")


def run(args: Namespace) -> int:
    translation = common.open_translation(args)
    suffix, exporters = args.output.suffix.lower(), translation.registry.exporters
    if suffix not in exporters:
        raise InputError(f"{args.output}: the suffix must be one of {', '.join(exporters)}")
    step = translation.step(args.after)
    if suffix not in _LANGUAGES:
        common.write_output(args, exporters[suffix].write(step))
        return common.finish(step.diagnostics)
    emitted = emit(step.program, _LANGUAGES[suffix])
    common.write_output(args, emitted.content)
    return common.finish([*step.diagnostics, *emitted.diagnostics])
