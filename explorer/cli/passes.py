"""List the steps, with what each added, removed and changed. The first is the lifted IR.

examples:
  shader-explorer passes shader.dksh
  shader-explorer passes shader.dksh --plugin my_pass.py --verify
"""

import sys
from argparse import ArgumentParser, Namespace

from explorer.cli import common
from explorer.engine.diff import counts


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    common.add_json(parser)


def run(args: Namespace) -> int:
    translation = common.open_translation(args)
    last = translation.step()
    rows = [
        {
            "name": step.name,
            **counts(step.before, step.program)._asdict(),
            "size": step.program.size,
            "milliseconds": round(step.seconds * 1000, 1),
            "failed": step.failure is not None,
        }
        for step in translation.steps
    ]
    if args.json:
        common.print_json(rows)
    else:
        line = "{name:24}{added:>8}{removed:>9}{changed:>9}{size:>8}{milliseconds:>9}"
        print(line.format_map({key: key for key in rows[0]} | {"milliseconds": "ms"}))
        for row in rows:
            print(line.format_map(row) + ("  failed" if row["failed"] else ""))
    for step in translation.steps:
        if step.failure and args.verify:
            print(f"{step.name}: {step.failure}", file=sys.stderr)
    return common.finish(last.diagnostics)
