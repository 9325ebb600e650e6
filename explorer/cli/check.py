"""Run every step on the same inputs, and name the first pass and rewrite that change a result.

Without a state that has something to run on, plausible inputs are made up.

examples:
  shader-explorer check shader.dksh
  shader-explorer check shader.dksh --state state.json
  shader-explorer check shader.dksh --plugin faulty_shift --save-state failing.json
"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from explorer.cli import common
from explorer.engine.check.passes import TRIES, check
from explorer.engine.check.report import Difference, Report
from explorer.engine.translation import Translation
from explorer.guest.state import State
from explorer.guest.state_file import state_to_json
from explorer.ir.text.printer import format_inst

_MOST_BLOCKS_SHOWN = 12


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    add_inputs(parser)
    parser.add_argument("--no-drivers", action="store_true", help="do not run the emitted code")
    parser.add_argument(
        "--save-state",
        type=Path,
        metavar="OUT",
        help="write the inputs that show the difference, or else the first ones",
    )
    common.add_json(parser)


def add_inputs(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("made-up inputs").add_argument
    add("--tries", type=common.at_least(1), default=TRIES, metavar="N", help="default: %(default)s")
    add("--seed", type=common.at_least(0), default=0, metavar="N", help="default: %(default)s")


def write_state(args: Namespace, path: Path, state: State) -> None:
    content = json.dumps(state_to_json(state), indent=1).encode()
    common.write_output(Namespace(**{**vars(args), "output": path}), content)


def run(args: Namespace) -> int:
    translation = common.open_translation(args)
    report = check(translation, tries=args.tries, seed=args.seed, drivers=not args.no_drivers)
    difference = report.first_difference
    diagnostics = (*translation.step().diagnostics, *report.diagnostics)
    if args.save_state:
        write_state(args, args.save_state, difference.state if difference else report.states[0])
    if args.json:
        common.print_json(report._replace(diagnostics=diagnostics).to_json())
    else:
        print("\n".join(_lines(translation, report)))
    return common.finish(diagnostics) or int(difference is not None)


def _lines(translation: Translation, report: Report) -> Iterator[str]:
    for name, verdict, reason in report.passes:
        yield f"{name:24}{verdict:11}{reason}".rstrip()
    yield ""
    yield f"inputs: made up, tries: {len(report.states)}" if report.made_up else "inputs: the state"
    if report.unreached:
        names = [f"b{id}" + ("" if at is None else f" ({at:#x})") for id, at in report.unreached]
        more = len(names) - _MOST_BLOCKS_SHOWN
        shown = ", ".join(names[:_MOST_BLOCKS_SHOWN])
        yield f"never reached: {shown}" + (f" and {more} more" if more > 0 else "")
    if report.first_difference:
        yield from _explained(translation, report.first_difference)
    else:
        unknown = ", ".join(each.name for each in report.passes if each.verdict == "unknown")
        yield "no difference found" + (f"; could not tell for {unknown}" if unknown else "")


def _explained(translation: Translation, difference: Difference) -> Iterator[str]:
    yield f"first difference: {difference}"
    if difference.rewrite is None:
        return
    step = translation.step(difference.step)
    yield f"  rewrite {difference.rewrite + 1} of {len(step.journal.rewrites)}: {difference.reason}"
    for mark, count in (("-", difference.rewrite), ("+", difference.rewrite + 1)):
        definitions = step.after_rewrites(count).definitions
        if difference.value in definitions:
            yield f"  {mark} {format_inst(definitions[difference.value])}"
