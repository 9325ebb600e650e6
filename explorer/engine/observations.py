"""What a run or a check found, as rows that lead to instructions."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from explorer.engine.check.report import Report, Symptom
from explorer.engine.lane_values import LaneRun
from explorer.engine.selection import NOTHING, Selection, at, of_record
from explorer.engine.watch import Notation, reading
from explorer.execute.words import describe_word
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.types import U32

MOST_WORDS = 2000


class Observation(NamedTuple):
    subject: str
    text: str
    tone: Literal["", "good", "doubtful", "bad"] = ""
    selection: Selection = NOTHING
    step: str | None = None
    rewrite: int | None = None


def of_check(report: Report) -> list[Observation]:
    rows = []
    unknown = [each for each in report.passes if each.verdict == "unknown"]
    if found := report.first_difference:
        place = at(found.value, found.address), found.step, found.rewrite
        where = "" if found.address is None else f" at {found.address:#x}"
        rows.append(Observation("First difference", found.step + where, "bad", *place))
        if found.rewrite is not None:
            rows.append(Observation(f"Rewrite {found.rewrite + 1}", found.reason, "", *place))
        rows += (Observation(what, text, "", *place) for what, text in _symptom(found.symptom))
    elif not report.passes:
        rows.append(Observation("Nothing to compare", "there is only one step", "doubtful"))
    else:
        same = f"{len(report.passes) - len(unknown)} of {len(report.passes)} steps agree"
        rows.append(Observation("No difference", same, "doubtful" if unknown else "good"))
    tries = f"{len(report.states)} made up" if report.made_up else "those of the state"
    rows.append(Observation("Inputs", tries))
    rows += (
        Observation(f"Could not tell: {name}", why, "doubtful", step=name)
        for name, _, why in unknown
    )
    rows += (
        Observation(f"On the driver: {name}", f"{verdict} {why}".strip())
        for name, verdict, why in report.passes
        if name in ("glsl", "spirv") and verdict != "unknown"
    )
    rows += (
        Observation(
            "Never reached", f"b{block}", "doubtful", at(address=address)._replace(block=block)
        )
        for block, address in report.unreached
    )
    return rows + list(map(_of_diagnostic, report.diagnostics))


def _symptom(symptom: Symptom) -> Iterator[tuple[str, str]]:
    yield "Result", symptom.location + ("" if symptom.lane is None else f", lane {symptom.lane}")
    if symptom.before is not None:
        after = "undefined" if symptom.after is None else _word(symptom.after, "typed")
        yield "Before and after", f"{_word(symptom.before, 'typed')} → {after}"


def of_run(run: LaneRun, lane: int, notation: Notation) -> list[Observation]:
    """The lane's outputs, and the memory that any lane changed."""
    rows = list(map(_of_diagnostic, run.results.diagnostics))
    for name, lanes in run.results.outputs.items():
        if lane < len(lanes):
            words = lanes[lane]
            text = "discarded" if words is None else "  ".join(_word(w, notation) for w in words)
            rows.append(Observation(f"Output {name}", text))
    rows += islice(_changed_words(run, notation), MOST_WORDS)
    for old, new in zip(run.state.textures, run.results.textures, strict=False):
        if new.data != (old.data or bytes(len(new.data))):
            rows.append(Observation(f"Image {old.handle or old.address or 0:#x}", "written"))
    return rows


def _changed_words(run: LaneRun, notation: Notation) -> Iterator[Observation]:
    for before, after in zip(run.state.memory, run.results.memory, strict=False):
        old, new = (
            np.frombuffer(each.data, "<u4", len(each.data) // 4) for each in (before, after)
        )
        for index in np.flatnonzero(old != new).tolist():
            change = f"{_word(int(old[index]), notation)} → {_word(int(new[index]), notation)}"
            yield Observation(f"Memory {before.address + 4 * index:#x}", change)


def _word(word: int, notation: Notation) -> str:
    """Memory and outputs have no type, so the bits come with their likeliest reading."""
    if notation != "typed":
        return reading(word, U32, notation).text
    described = describe_word(word)
    return described if described.startswith("0x") else f"{word:#010x} ({described})"


def _of_diagnostic(diagnostic: Diagnostic) -> Observation:
    tone: Literal["bad", "doubtful"] = "bad" if diagnostic.severity == "error" else "doubtful"
    return Observation(diagnostic.code, diagnostic.message, tone, of_record(diagnostic))
