"""Filters a list of shaders by what a user types: `stage:fragment opcode:TLD4 shadow`."""

from collections.abc import Iterable, Mapping

from explorer.engine.batch.results import Result
from explorer.engine.batch.summary import Filter
from explorer.loaders.listing import Listed

KEYS = ("stage", "opcode", "diagnostic", "feature", "status")
"""All but the first need the results of a batch."""


def matching(rows: Iterable[Listed], results: Mapping[str, Result], query: str) -> list[Listed]:
    """Every word must hold. One without a key is looked for in the name."""
    found = list(rows)
    for word in query.lower().split():
        key, colon, wanted = word.partition(":")
        if not colon or key not in KEYS:
            found = [row for row in found if word in row.name.lower()]
        elif wanted:
            found = [row for row in found if _holds(key, wanted, row, results.get(row.location))]
    return found


def _holds(key: str, wanted: str, row: Listed, result: Result | None) -> bool:
    if key == "stage":
        return ((result and result.stage) or row.stage or "").startswith(wanted)
    if result is None:
        return False
    if key == "status":
        return result.status == wanted
    if key == "feature":
        return wanted in result.features
    return (Filter(opcode=wanted) if key == "opcode" else Filter(diagnostic=wanted)).accepts(result)
