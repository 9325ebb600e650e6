"""What a step did, in sum."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from explorer.engine.selection import of_record
from explorer.engine.timeline import GUEST, Position
from explorer.ir.journal import Declined, Rewrite
from explorer.ui.views.inspector.sheet import MOST_LISTED, Sheet
from explorer.ui.views.passes import VERDICTS
from explorer.ui.views.rewrites import DECLINED, EFFECTS
from explorer.ui.widgets.plain import counted

_PARTICULARS = re.compile(r"%\d+|\bb\d+|0x[\da-f]+")


def write_step(sheet: Sheet) -> None:
    frame = sheet.frame
    step = frame.step
    sheet.title(frame.name)
    if step.failure:
        sheet.line(sheet.coloured("✖ This step failed, and its changes were dropped.", "removed"))
        sheet.traceback(step.failure)
        return
    for plugin in frame.translation.registry.plugins:
        if plugin.failure:
            sheet.heading(f"Plugin {plugin.name} did not load")
            sheet.traceback(plugin.failure)
    if frame.position.step == GUEST:
        _write_shader(sheet)
    else:
        _write_changes(sheet)


def _write_shader(sheet: Sheet) -> None:
    translation = sheet.frame.translation
    listing, header = translation.listing, translation.header
    guest = f"A {header.title} shader for the {header.driver} driver."
    sheet.line(f"An {header.title} shader." if header.guestless else guest)
    unreached = f", {len(listing.unreached):,} of them unreached" if listing.unreached else ""
    sheet.line(f"{counted(len(listing.lines), 'instruction')}{unreached}.")
    sheet.line(sheet.coloured(f"End of code: {listing.end_reason}"))
    sheet.line(sheet.coloured("F10 goes to the next step, and F5 runs them all."))


def _write_changes(sheet: Sheet) -> None:
    frame = sheet.frame
    step, counts, effects = frame.summary
    if step.definition and step.definition.summary:
        sheet.line(step.definition.summary)
    sheet.line(
        sheet.coloured(f"+{counts.added:,} ", "added"),
        sheet.coloured(f"-{counts.removed:,} ", "removed"),
        sheet.coloured(f"~{counts.changed:,} ", "changed"),
        sheet.coloured(
            f"leaves {counted(step.program.size, 'instruction')} "
            f"in {counted(len(step.program.blocks), 'block')}"
        ),
    )
    if verdict := sheet.verdicts.get(step.name):
        sign, colour = VERDICTS[verdict[0]]
        sheet.line(sheet.coloured(f"{sign} Check: {': '.join(filter(None, verdict))}", colour))
    if effects:
        text = sheet.coloured(f"! Removed {counted(len(effects), 'side effect')}", "changed")
        sheet.line(sheet.link(text, partial(sheet.open_list, EFFECTS)))
    _write_reasons(sheet)


def _write_reasons(sheet: Sheet) -> None:
    journal, index = sheet.frame.step.journal, sheet.frame.position.step

    def rewrite_link(n: int) -> str:
        rewrite = journal.rewrites[n]
        return sheet.jump(rewrite.reason, of_record(rewrite), Position(index, n))

    def declined_link(n: int) -> str:
        return sheet.link(journal.declined[n].reason, partial(sheet.open_list, DECLINED))

    for heading, kinds, link in (
        ("Reasons", _commonest(journal.rewrites), rewrite_link),
        ("Declined", _commonest(journal.declined), declined_link),
    ):
        if kinds:
            sheet.heading(heading)
            sheet.table((sheet.coloured(f"{count:,}"), link(first)) for first, count in kinds)


def _commonest(records: Sequence[Rewrite | Declined]) -> list[tuple[int, int]]:
    """The index of the first of each kind, and their number. Names and addresses do not count."""
    firsts: dict[str, int] = {}
    kinds = (_PARTICULARS.sub("", record.reason) for record in records)
    return Counter(firsts.setdefault(kind, n) for n, kind in enumerate(kinds)).most_common(
        MOST_LISTED
    )
