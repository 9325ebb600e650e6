"""Picks the command and turns failures into exit statuses."""

import atexit
import gc
import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module

from explorer.ir.diagnostics import InputError
from explorer.version import __version__

_ALLOCATIONS_BETWEEN_COLLECTIONS = 2_000_000

COMMANDS = {
    "disasm": "print the guest listing",
    "passes": "list the steps and what each changed",
    "ir": "print the IR at a step",
    "diff": "show what one pass changed, and why",
    "info": "print the descriptor tables, shader info and diagnostics",
    "why": "trace a descriptor or a value to its source",
    "graph": "export the control flow graph",
    "report": "write every pass into one HTML file",
    "emit": "write GLSL or SPIR-V",
    "run": "execute the shader",
    "check": "find the first pass that changes behaviour",
    "reduce": "shrink a shader while its fault stays",
    "batch": "translate folders and caches, and group failures by cause",
}
"""Each is a module here with `add_arguments(parser)`, `run(args)` and examples in its docstring."""


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    name = arguments.pop(0) if arguments and arguments[0] in COMMANDS else None
    if name and argv is None:
        # The process ends with the command and the IR holds no cycles, so collecting is wasted.
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    command = import_module(f"explorer.cli.{name or 'window'}")
    parser = ArgumentParser(
        prog=f"shader-explorer {name or ''}".strip(),
        description=command.__doc__,
        formatter_class=RawDescriptionHelpFormatter,
    )
    if name is None:
        lines = (f"  {command:8}{summary}" for command, summary in COMMANDS.items())
        parser.epilog = "commands (each has its own --help):\n" + "\n".join(lines)
        parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    command.add_arguments(parser)
    args = parser.parse_intermixed_args(arguments)
    # No cycle is collected at exit, so this saves freeing a large translation piece by piece.
    args.itself = args
    try:
        status: int = command.run(args)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error))
    except BrokenPipeError:
        # The reader has gone. Python flushes standard output again at exit, and must not fail then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("SHADER_EXPLORER_DEBUG"):
            raise
        return _fail(f"{_culprit(error)}: {error!r}; set SHADER_EXPLORER_DEBUG=1 to see where")
    return status


def _culprit(error: Exception) -> str:
    from explorer.engine.plugins import place_in_plugin

    place = place_in_plugin(error)
    return f"a plugin failed at {place}" if place else "internal error"


def _fail(message: str) -> int:
    print(f"shader-explorer: {message}", file=sys.stderr)
    return 2
