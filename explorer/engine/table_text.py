"""Tables as text for a bug report or a spreadsheet. The first record holds the titles."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_MARKUP = re.compile(r"[\\`*<>|\[\]&~]|(?<!\w)_|_(?!\w)")
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d,.]+$)")


def as_markdown(records: Iterable[Sequence[str]]) -> str:
    titles, *rows = (
        [" ".join(_MARKUP.sub(r"\\\g<0>", cell).split()) for cell in record] for record in records
    )
    return "".join(f"| {' | '.join(row)} |\n" for row in (titles, ["---"] * len(titles), *rows))


def as_csv(records: Iterable[Sequence[str]]) -> str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{cell}" if _FORMULA.match(cell) else cell for cell in record] for record in records
    )
    return text.getvalue()
