"""What a step did, in sum."""

from collections import Counter
from functools import partial

from explorer.engine.selection import of_record
from explorer.engine.timeline import GUEST, Position
from explorer.ui.views.inspector.sheet import MOST_LISTED, Sheet
from explorer.ui.views.passes import VERDICTS
from explorer.ui.views.rewrites import DECLINED, EFFECTS
from explorer.ui.widgets.plain import counted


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
    sheet.line(f"A {header.isa} {header.stage} shader for the {header.driver} driver.")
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
    reasons = Counter(rewrite.reason for rewrite in journal.rewrites)
    firsts = {each.reason: n for n, each in reversed(list(enumerate(journal.rewrites)))}

    def first_rewrite(reason: str) -> str:
        rewrite = firsts[reason]
        return sheet.jump(reason, of_record(journal.rewrites[rewrite]), Position(index, rewrite))

    if reasons:
        sheet.heading("Reasons")
        common = reasons.most_common(MOST_LISTED)
        sheet.table((sheet.coloured(f"{n:,}"), first_rewrite(reason)) for reason, n in common)
    if declined := Counter(each.reason for each in journal.declined):
        sheet.heading("Declined")
        sheet.table(
            (sheet.coloured(f"{n:,}"), sheet.link(reason, partial(sheet.open_list, DECLINED)))
            for reason, n in declined.most_common(MOST_LISTED)
        )
