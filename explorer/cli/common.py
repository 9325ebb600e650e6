"""Options and output that the commands share."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import get_args

from explorer.engine.settings import Settings
from explorer.engine.translation import Translation
from explorer.files import write_atomically
from explorer.guest.profiles import DRIVERS, Host, read_host
from explorer.guest.state import State
from explorer.guest.state_file import read_state
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ir.program import Isa, Stage


def add_settings(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("translation").add_argument
    add("--state", type=Path, metavar="FILE", help="machine state (JSON)")
    add("--isa", type=str.lower, choices=get_args(Isa), help="for code that does not say")
    add("--stage", type=str.lower, choices=get_args(Stage), help="for code that does not say")
    add("--driver", type=str.lower, choices=DRIVERS, help="the guest driver's conventions")
    add("--format", type=str.lower, help="the loader, for a file that can be read in two ways")
    add("--host", type=Path, metavar="FILE", help="host profile (JSON)")
    add(
        "--plugin",
        type=Path,
        metavar="FILE",
        action="append",
        default=[],
        help="a plugin file, or a bundled plugin's name",
    )
    add("--pipeline", metavar="PASS,...", help="run these passes in place of the usual ones")
    add("--verify", action="store_true", help="verify the IR after every pass")


def add_shader(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a shader; FILE#N picks one in a container")
    add_settings(parser)


def add_after(parser: ArgumentParser) -> None:
    parser.add_argument("--after", metavar="PASS", help="the step to use (default: the last)")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_output(parser: ArgumentParser, kinds: str) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", required=True, help=kinds)


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"expected a whole number from {least} up, not {text!r}")
        return int(text)

    return number


def settings_from(args: Namespace) -> Settings:
    pipeline = args.pipeline and args.pipeline.replace(",", " ").split()
    return Settings(
        state=read_state(args.state) if args.state else State(),
        isa=args.isa,
        stage=args.stage,
        driver=args.driver,
        format=args.format,
        host=read_host(args.host) if args.host else Host(),
        plugins=tuple(args.plugin),
        pipeline=None if pipeline is None else tuple(pipeline),
        verify=args.verify,
    )


def open_translation(args: Namespace) -> Translation:
    translation = args.translation = settings_from(args).open(args.file)
    return translation


def refuse_overwriting_inputs(args: Namespace) -> None:
    """After `open_translation`, which finds out what is read beside the named file."""
    for path in filter(None, [*args.translation.shader.files, args.state, args.host, *args.plugin]):
        if path.is_file() and args.output.exists() and args.output.samefile(path):
            raise InputError(f"{args.output}: this is an input, and inputs are never written to")


def write_output(args: Namespace, content: bytes) -> None:
    refuse_overwriting_inputs(args)
    write_atomically(args.output, content)


def print_json(content: object) -> None:
    print(json.dumps(content, indent=1))


def status_of(diagnostics: Iterable[Diagnostic]) -> int:
    return int(any(each.severity == "error" for each in diagnostics))


def finish(diagnostics: Iterable[Diagnostic]) -> int:
    """Print the errors and warnings to standard error, and give the exit status."""
    shown = [each for each in diagnostics if each.severity != "note"]
    for diagnostic in shown:
        print(diagnostic, file=sys.stderr)
    return status_of(shown)
