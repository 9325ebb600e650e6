"""Translate folders, caches and zips on all cores, and group the failures by cause.

examples:
  shader-explorer batch dumps/ vulkan.bin
  shader-explorer batch vulkan.bin --list
  shader-explorer batch dumps/ --results before.jsonl
  shader-explorer batch dumps/ --plugin my_pass.py --compare before.jsonl
  shader-explorer batch before.jsonl --census --only-opcode TLD4
"""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from secrets import token_hex
from tempfile import gettempdir
from typing import Any, get_args

from tqdm import tqdm

from explorer.cli import common
from explorer.engine.batch.results import Result, Status, is_results_file, read_results
from explorer.engine.batch.runner import DEFAULT_TIMEOUT, run_batch
from explorer.engine.batch.summary import (
    Census,
    Difference,
    Filter,
    Group,
    census,
    compare_runs,
    group_by_cause,
)
from explorer.engine.plugins import load_plugins
from explorer.engine.settings import Settings
from explorer.ir.diagnostics import InputError
from explorer.ir.program import Stage
from explorer.loaders.catalog import natural_order
from explorer.loaders.listing import Listed, list_shaders
from explorer.loaders.opening import split_location
from explorer.loaders.recognition import loader_named

_EXAMPLES = 3
_INTERRUPTED = 130
_LISTED_KEYS = ("location", "name", "isa", "stage", "problem")
_PROGRESS: dict[str, Any] = {"unit": " shaders", "leave": False, "disable": None}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help="shaders, folders, caches, zips or saved results")
    add("-j", "--jobs", type=_positive(int), metavar="N", help="processes (default: one a core)")
    add(
        "--timeout",
        type=_positive(float),
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="of processor time for each shader (default: %(default)g)",
    )
    add("--results", type=Path, metavar="FILE", help="save here; an interrupted run resumes")
    add("--compare", type=Path, metavar="FILE", help="show what differs from these saved results")
    add("--census", action="store_true", help="count stages, opcodes and features")
    add("--each", action="store_true", help="print a line for each shader")
    add("--list", action="store_true", help="only list the shaders; translate none")
    common.add_json(parser)
    add = parser.add_argument_group("filters").add_argument
    add("--only-stage", type=str.lower, choices=get_args(Stage), help="shaders of this stage")
    add("--only-opcode", metavar="MNEMONIC", help="shaders that use this guest instruction")
    add("--only-diagnostic", metavar="TEXT", help="shaders with this code, or text in a message")
    common.add_settings(parser)


def run(args: Namespace) -> int:
    if args.list:
        return _run_listing(args)
    earlier = read_results(args.compare) if args.compare else None
    journal = args.results or Path(gettempdir(), f"shader-explorer-{token_hex(4)}.jsonl")
    _refuse_overwriting(journal, [*map(Path, args.paths), args.compare])
    results, finished = _gather(args, journal)
    if finished and not args.results:
        journal.unlink(missing_ok=True)
    wanted = Filter(args.only_stage, args.only_opcode, args.only_diagnostic)
    shown = list(filter(wanted.accepts, results))
    differences = [
        each
        for each in ([] if earlier is None else compare_runs(earlier, results))
        if (finished or each.new) and any(map(wanted.accepts, filter(None, (each.old, each.new))))
    ]
    if args.json:
        common.print_json(_as_json(shown, None if earlier is None else differences))
    else:
        if args.each or wanted != Filter():
            _print_shaders(shown)
        if args.census:
            _print_census(census(shown))
        if earlier is None:
            _print_groups(group_by_cause(shown), in_full=bool(args.only_diagnostic))
        else:
            _print_differences(differences)
        _print_totals(shown)
    if not finished:
        again = "the same command resumes" if args.results else f"add --results {journal} to resume"
        print(f"interrupted after {len(results)} shaders; {again}", file=sys.stderr)
        return _INTERRUPTED
    return int(bool(differences) or any(each.status != "ok" for each in shown))


def _run_listing(args: Namespace) -> int:
    if args.results or args.compare or args.census or args.only_opcode or args.only_diagnostic:
        raise InputError("--list translates nothing, so it has no results; --each prints those")
    listed = _list(args.paths, common.settings_from(args))
    shown = [row for row in listed if args.only_stage in (None, row.stage)]
    if args.json:
        rows = [{key: getattr(row, key) for key in _LISTED_KEYS} for row in shown]
        common.print_json({"shaders": rows})
    else:
        for location, name, isa, stage, problem, _ in shown:
            label = name.partition(Path(location).name)[2]
            remark = f": {problem}" if problem else ""
            _show(f"{isa or '':9}{stage or '':13}{location}{label}{remark}")
    return int(any(row.problem for row in shown))


def _refuse_overwriting(results: Path, inputs: list[Path | None]) -> None:
    for path in filter(None, inputs):
        with suppress(OSError):
            if results.samefile(path):
                raise InputError(f"{results}: this is an input, and inputs are never written to")


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not (value := kind(text)) > 0:
            raise ArgumentTypeError(f"{text} is not above 0")
        return value

    return number


def _gather(args: Namespace, journal: Path) -> tuple[list[Result], bool]:
    """The results in the order of the listing, and whether they are all there."""
    saved = [path for path in args.paths if is_results_file(Path(path))]
    results = [each for path in saved for each in read_results(Path(path))]
    results.sort(key=lambda each: natural_order(each.name))  # They were saved as they ended.
    if not (paths := [path for path in args.paths if path not in saved]):
        return results, True
    settings = common.settings_from(args)
    listed = _list(paths, settings)
    fresh: dict[str, Result] = {}
    # A large shader that started last would leave the other cores idle.
    queue = sorted(listed, key=_file_size, reverse=True)
    try:
        with closing(run_batch(queue, settings, args.jobs, args.timeout, journal)) as rows:
            for result in tqdm(rows, total=len(listed), **_PROGRESS):
                fresh[result.name] = result
    except KeyboardInterrupt:
        pass
    results += (fresh[row.location] for row in listed if row.location in fresh)
    return results, len(fresh) == len(listed)


def _file_size(row: Listed) -> int:
    """0 for a container's shaders, which so keep their order."""
    try:
        return Path(row.location).stat().st_size
    except OSError:
        return 0


def _list(paths: list[str], settings: Settings) -> list[Listed]:
    for path in paths:
        try:
            split_location(path)[0].stat()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
    loaders = load_plugins(settings.plugins).loaders
    if settings.format:
        loader_named(settings.format, loaders)
    found = list_shaders(paths, settings.hints, loaders)
    listed = {row.location: row for row in tqdm(found, "listing", delay=1, **_PROGRESS)}
    if not listed:
        raise InputError(f"{', '.join(paths)}: there are no shaders")
    return list(listed.values())


def _as_json(results: list[Result], differences: list[Difference] | None) -> dict[str, object]:
    counts = census(results)._asdict()
    content: dict[str, object] = {
        "shaders": [each.to_json() for each in results],
        "causes": [
            {**cause._asdict(), "shaders": [each.name for each in shaders]}
            for cause, shaders in group_by_cause(results)
        ],
        "census": {kind: [each._asdict() for each in rows] for kind, rows in counts.items()},
    }
    if differences is not None:
        content["differences"] = [{"name": d.name, "changes": d.changes} for d in differences]
    return content


def _show(line: str = "") -> None:
    """Names come from zips and folders, and may hold what a terminal would act on."""
    if not line.isprintable():
        line = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
    print(line)


def _print_shaders(results: list[Result]) -> None:
    for each in results:
        _show(f"{each.status:11}{each.isa or '':9}{each.stage or '':13}{each.name}")
    _show()


def _print_census(counts: Census) -> None:
    for kind, rows in counts._asdict().items():
        _show(f"{kind:32}{'shaders':>9}{'uses':>11}")
        for name, shaders, uses in rows:
            _show(f"  {name:30}{shaders:9}{uses:11}")
        _show()


def _print_groups(groups: list[Group], in_full: bool) -> None:
    """Nearly every dump has warnings, so they get one line a code unless asked for."""
    warned: dict[str, set[str]] = {}
    for (severity, code, message), shaders in groups:
        if severity == "error" or in_full:
            _show(f"{len(shaders):6}  {severity}: {message} [{code}]")
        elif severity == "warning":
            warned.setdefault(code, set()).update(each.name for each in shaders)
        for each in shaders[:_EXAMPLES] if severity == "error" else ():
            _show(f"{'':10}{each.name}")
    for code, names in sorted(warned.items(), key=lambda item: -len(item[1])):
        _show(f"{len(names):6}  warning: {code}")


def _print_differences(differences: list[Difference]) -> None:
    for name, _, _, changes in differences:
        _show(name)
        for change in changes:
            _show(f"  {change}")
    _show(f"{len(differences)} changed")


def _print_totals(results: list[Result]) -> None:
    counts = Counter(each.status for each in results)
    statuses = ", ".join(f"{counts[status]} {status}" for status in get_args(Status))
    _show(f"{len(results)} shader{'s' * (len(results) != 1)}: {statuses}")
