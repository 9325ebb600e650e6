"""Shrink a shader to a few lines of IR on which a pass still goes wrong in the same way.

It keeps the first difference that `check` finds, or else the first error that a pass reports.

examples:
  shader-explorer reduce shader.dksh --plugin faulty_shift -o small.ir
  shader-explorer reduce shader.dksh --diagnostic untraced-address -o small.ir
"""

from argparse import ArgumentParser, Namespace

from explorer.cli import common
from explorer.cli.check import add_inputs, write_state
from explorer.engine.reduce import reduce
from explorer.guest.state_file import STATE_SUFFIX


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    common.add_output(parser, "an .ir file")
    parser.add_argument(
        "--diagnostic", type=str.lower, metavar="CODE", help="keep this diagnostic instead"
    )
    add_inputs(parser)
    common.add_json(parser)


def run(args: Namespace) -> int:
    translation = common.open_translation(args)
    common.refuse_overwriting_inputs(args)
    reduction = reduce(translation, code=args.diagnostic, tries=args.tries, seed=args.seed)
    common.write_output(args, reduction.text.encode())
    state_path = None
    if reduction.state is not None:
        state_path = args.output.with_suffix(STATE_SUFFIX)
        write_state(args, state_path, reduction.state)
    if args.json:
        common.print_json({**reduction._asdict(), "state": state_path and str(state_path)})
        return 0
    sizes = f"{reduction.size_before} instructions to {reduction.size_after}"
    print(f"{args.output}: from {sizes}, and {reduction.step} still {reduction.kept}")
    if state_path:
        print(f"open it with --state {state_path}")
    return 0
