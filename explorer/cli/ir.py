"""Print the IR at a step. Saved as a .ir file it opens again, and the later passes run on it.

examples:
  shader-explorer ir shader.dksh --after lift
  shader-explorer ir shader.dksh --after ssa > shader.ir
"""

from argparse import ArgumentParser, Namespace

from explorer.cli import common
from explorer.ir.text.printer import format_program


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    common.add_after(parser)


def run(args: Namespace) -> int:
    step = common.open_translation(args).step(args.after)
    print(format_program(step.program, step.name), end="")
    return common.finish(step.diagnostics)
