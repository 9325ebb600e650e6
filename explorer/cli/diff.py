"""Show what one pass changed and why, and what it declined to do.

Lines are marked + added, - removed, and ~ changed (the old form, then > the new one).

examples:
  shader-explorer diff shader.dksh --pass textures
  shader-explorer diff shader.dksh --pass simplify --json
  shader-explorer diff old.irprogram.txt --against new.irprogram.txt
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from explorer.cli import common
from explorer.engine.diff import MARKS, block_pairs, counts, rows
from explorer.engine.reasons import reasons_by_value
from explorer.engine.translation import Step
from explorer.ir.journal import Journal
from explorer.ir.text.printer import format_inst
from explorer.loaders.matching import renumber


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--pass", dest="step", metavar="PASS", help="a step that `passes` lists")
    subject.add_argument("--against", metavar="OTHER", help="compare with another shader or dump")
    common.add_after(parser)
    common.add_json(parser)


def run(args: Namespace) -> int:
    step = _comparison(args) if args.against else common.open_translation(args).step(args.step)
    changes, totals = list(_changes(step)), counts(step.before, step.program)
    status = common.finish(step.diagnostics) or int(bool(args.against and changes))
    general = [each.reason for each in step.journal.rewrites if each.value is None]
    if args.json:
        declined = [each._asdict() for each in step.journal.declined]
        content = {"name": step.name, **totals._asdict(), "changes": changes, "declined": declined}
        common.print_json(content | {"reasons": general, "failure": step.failure})
        return status
    print(f"{step.name}: {totals.added} added, {totals.removed} removed, {totals.changed} changed")
    for line in (*general, *filter(None, [step.failure])):
        print(f"; {line}")
    block = None
    for change in changes:
        if change["block"] != block:
            block = change["block"]
            print(f"\nb{block}:")
        _print_change(change)
    for reason, value, address in step.journal.declined:
        print(f"declined {value!r}{'' if address is None else f' at {address:#x}'}: {reason}")
    return status


def _comparison(args: Namespace) -> Step:
    """The other shader as a step that follows this one, matched by structure."""
    settings = common.settings_from(args)
    first, second = (settings.open(each).step(args.after) for each in (args.file, args.against))
    journal = Journal()
    journal.diagnostics += second.diagnostics
    return Step(args.against, renumber(second.program, like=first.program), first, journal)


def _changes(step: Step) -> Iterator[dict[str, Any]]:
    reasons = reasons_by_value(step.journal)
    for pair in block_pairs(step.before, step.program):
        for change, old, new in () if pair.untouched else rows(pair, step.before, step.program):
            if change != "same" and (inst := new or old):
                yield {
                    "change": change,
                    "block": inst.block,
                    "value": inst.id,
                    "address": inst.address,
                    "before": old and format_inst(old),
                    "after": new and format_inst(new),
                    "reasons": reasons.get(inst.id, []),
                }


def _print_change(change: dict[str, Any]) -> None:
    address = "" if change["address"] is None else f"{change['address']:04x}"
    first, *second = filter(None, (change["before"], change["after"]))
    lines = [f"{address:6}{MARKS[change['change']]} {first}", *(f"{'':6}> {t}" for t in second)]
    if change["reasons"]:
        lines[-1] = f"{lines[-1]:64} ; {'; '.join(change['reasons'])}"
    print(*lines, sep="\n")
