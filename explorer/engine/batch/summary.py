"""Questions about the results of a batch."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile, zip_longest
from typing import NamedTuple, get_args

from explorer.engine.batch.results import Result
from explorer.ir.diagnostics import Diagnostic, Severity
from explorer.ir.program import Stage

_PARTICULARS = re.compile(r"\b(?:0x[0-9a-fA-F]+|[RPsvb]?\d[\d,.]*\b)")
_LISTS = re.compile(r"N(?:, N)+")
_ENTRY_LABEL = re.compile(r"^\(.*?\): ")


class Cause(NamedTuple):
    severity: Severity
    code: str
    message: str
    """With N for each number and register, which differ from one shader to the next."""


class Group(NamedTuple):
    cause: Cause
    shaders: list[Result]
    """The smallest first, which is the one to debug."""


class Count(NamedTuple):
    name: str
    shaders: int
    uses: int


class Census(NamedTuple):
    stages: list[Count]
    opcodes: list[Count]
    features: list[Count]


class Filter(NamedTuple):
    stage: Stage | None = None
    opcode: str | None = None
    diagnostic: str | None = None
    """A diagnostic's code, or part of its message."""

    def accepts(self, result: Result) -> bool:
        opcode, wanted = (self.opcode or "").lower(), (self.diagnostic or "").lower()
        return (
            self.stage in (None, result.stage)
            and (not opcode or opcode in map(str.lower, result.opcodes))
            and (not wanted or any(_tells_of(each, wanted) for each in result.diagnostics))
        )


class Difference(NamedTuple):
    name: str
    old: Result | None
    new: Result | None
    changes: tuple[str, ...]


def cause_of(diagnostic: Diagnostic) -> Cause:
    message = _PARTICULARS.sub("N", _ENTRY_LABEL.sub("", diagnostic.message))
    return Cause(diagnostic.severity, diagnostic.code, _LISTS.sub("N", message))


def group_by_cause(results: Iterable[Result]) -> list[Group]:
    """Errors first, and among them the cause that costs most shaders."""
    groups: dict[Cause, list[Result]] = {}
    for result in sorted(results, key=lambda each: (each.size, each.name)):
        for cause in _causes(result):
            groups.setdefault(cause, []).append(result)
    severities = get_args(Severity)
    order = sorted(groups, key=lambda c: (severities.index(c.severity), -len(groups[c]), c))
    return [Group(cause, groups[cause]) for cause in order]


def census(results: Iterable[Result]) -> Census:
    rows = list(results)
    return Census(
        _counted(Counter([row.stage] if row.stage else []) for row in rows),
        _counted(Counter(row.opcodes) for row in rows),
        _counted(Counter(row.features) for row in rows),
    )


def compare_runs(old: Iterable[Result], new: Iterable[Result]) -> list[Difference]:
    """Runs with no name in common are taken to be of one folder that was named in two ways."""
    before, after = ({each.name: each for each in run} for run in (old, new))
    if before.keys().isdisjoint(after):
        before, after = _within_their_folder(before), _within_their_folder(after)
    pairs = ((each.name, before.get(key), after.get(key)) for key, each in (before | after).items())
    differences = (Difference(name, a, b, tuple(_changes(a, b))) for name, a, b in pairs)
    return [each for each in differences if each.changes]


def _within_their_folder(run: dict[str, Result]) -> dict[str, Result]:
    paths = [re.split(r"[/\\]", name) for name in run]
    folders = zip(*(parts[:-1] for parts in paths), strict=False)
    start = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    return {"/".join(parts[start:]): each for parts, each in zip(paths, run.values(), strict=True)}


def _tells_of(diagnostic: Diagnostic, wanted: str) -> bool:
    return wanted == diagnostic.code or wanted in diagnostic.message.lower()


def _causes(result: Result) -> dict[Cause, None]:
    return dict.fromkeys(map(cause_of, result.diagnostics))


def _counted(rows: Iterable[Counter[str]]) -> list[Count]:
    shaders: Counter[str] = Counter()
    uses: Counter[str] = Counter()
    for row in rows:
        shaders.update(row.keys())
        uses.update(row)
    counts = (Count(name, shaders[name], uses[name]) for name in shaders)
    return sorted(counts, key=lambda each: (-each.shaders, -each.uses, each.name))


def _changes(old: Result | None, new: Result | None) -> Iterator[str]:
    if old is None or new is None:
        yield "only in the earlier run" if old else "only in this run"
        return
    if old.status != new.status:
        yield f"{old.status} -> {new.status}"
    before, after = _causes(old), _causes(new)
    yield from (f"- {c.severity}: {c.message} [{c.code}]" for c in before if c not in after)
    yield from (f"+ {c.severity}: {c.message} [{c.code}]" for c in after if c not in before)
    yield from (f"- feature {name}" for name in old.features if name not in new.features)
    yield from (f"+ feature {name}" for name in new.features if name not in old.features)
    if old.digest != new.digest and old.digest and new.digest:
        step = _first_unequal_step(old, new)
        since = f", first seen in {step}" if step else ""
        yield f"the IR differs{since}: {old.size} -> {new.size} instructions"


def _first_unequal_step(old: Result, new: Result) -> str | None:
    for (mine, count), (theirs, other) in zip_longest(
        old.steps.items(), new.steps.items(), fillvalue=("", 0)
    ):
        if (mine, count) != (theirs, other):
            return mine if mine and mine not in new.steps else theirs
    return None
