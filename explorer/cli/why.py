"""Trace a descriptor or a value to its source. Each line feeds the less indented one above it.

examples:
  shader-explorer why shader.dksh --descriptor 0
  shader-explorer why shader.dksh --value 42 --after ssa
"""

from argparse import ArgumentParser, Namespace

from explorer.cli import common
from explorer.engine.why import explain_descriptor, explain_value
from explorer.ir.operands import Value

_MARKS = {"use": "use", "path": "", "source": "source", "rejected": "not", "stopped": "STOP"}
_DEEPEST_INDENT = 24


def value_id(text: str) -> Value:
    return Value(text.lstrip("%#"))


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--descriptor", type=int, metavar="N", help="a row of `info`, from 0")
    subject.add_argument("--value", type=value_id, metavar="ID", help="a value's number in `ir`")
    common.add_after(parser)
    common.add_json(parser)


def run(args: Namespace) -> int:
    step = common.open_translation(args).step(args.after)
    if args.value is None:
        status, summary, steps = explain_descriptor(step.program, args.descriptor)
    else:
        status, summary, steps = explain_value(step, args.value)
    if args.json:
        lines = [each._asdict() for each in steps]
        common.print_json({"status": status, "summary": summary, "steps": lines})
    else:
        print(f"{status}: {summary}")
        for each in steps:
            address = "" if each.address is None else f"{each.address:04x}"
            indent = "  " * min(each.depth, _DEEPEST_INDENT)
            note = f"  ; {each.note}" if each.note else ""
            print(f"{address:6}{_MARKS[each.verdict]:7}{indent}{each.text}{note}")
    return common.finish(step.diagnostics)
