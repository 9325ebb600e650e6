"""Tables as text for a bug report or a spreadsheet. The first record holds the titles."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

_MARKUP = re.compile(r"[\\`*<>|\[\]&~]|(?<!\w)_|_(?!\w)")
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d,.]+$)")


def markdown_lines(records: Iterable[Sequence[str]]) -> Iterator[str]:
    for index, record in enumerate(records):
        cells = (" ".join(_MARKUP.sub(r"\\\g<0>", cell).split()) for cell in record)
        yield f"| {' | '.join(cells)} |\n"
        if index == 0:
            yield "| --- " * len(record) + "|\n"


def csv_lines(records: Iterable[Sequence[str]]) -> Iterator[str]:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    for record in records:
        line = io.StringIO()
        cells = (f"'{cell}" if _FORMULA.match(cell) else cell for cell in record)
        csv.writer(line, lineterminator="\n").writerow(cells)
        yield line.getvalue()
