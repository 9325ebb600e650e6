"""The steps, with what each changed, how long it took and what the check said of it."""

from typing import NamedTuple

from explorer.engine.timeline import GUEST, Position, Summary
from explorer.ui.document import Document, Frame
from explorer.ui.views.panel import TablePanel
from explorer.ui.widgets.plain import counted
from explorer.ui.widgets.table import Cells, Column, Table, Text

VERDICTS = {"same": ("=", "added"), "different": ("≠", "removed"), "unknown": ("?", "changed")}


class _Entry(NamedTuple):
    step: int | None
    """None for a pass that is switched off."""
    slot: int | None
    """Its place in the pipeline; None for a step that is not a pass."""


_COLUMNS = (
    Column(""),
    Column("Step", stretch=True),
    Column("+", right=True),
    Column("-", right=True),
    Column("~", right=True),
    Column("ms", right=True),
)


class PassesPanel(TablePanel[_Entry]):
    title = "Passes"
    _frame: Frame

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.set_table(Table(self.title, _COLUMNS, self._describe, self._choose, padding=7))
        document.advanced.connect(self.invalidate)
        document.watched.connect(self.invalidate)

    def refresh(self, frame: Frame) -> None:
        self._frame = frame
        entries = _entries(frame)
        self.table.show_items(entries)
        self.table.mark([entry.step for entry in entries].index(self.document.target.step))

    @property
    def marked_slot(self) -> int | None:
        entry = self.table.current
        return entry.slot if entry else None

    def _choose(self, entry: _Entry) -> None:
        if entry.step is not None:
            self.document.go_to(Position(entry.step))

    def _describe(self, listed: _Entry) -> Cells:
        timeline, entry = self._frame.timeline, listed.step
        if entry is None:
            name = (self._frame.experiment.slots or ())[listed.slot or 0].name
            tip = "Switched off. Ctrl+D switches it on again."
            return (
                Text("⊘", "muted", tip),
                Text(name, "muted", tip),
                "",
                "",
                "",
                Text("off", "muted"),
            )
        name = timeline.name_of(entry)
        if entry == GUEST:
            count = len(timeline.translation.listing.lines)
            return "", Text(name, tip="The decoded guest code"), _amount(count, ""), "", "", ""
        if entry >= len(timeline.summaries):
            return Text("○", "muted"), Text(name, "muted", "Not run yet"), "", "", "", ""
        summary = timeline.summaries[entry]
        step = summary.step
        tip = f"{name}: {step.definition.summary}" if step.definition else name
        colour = "removed" if step.failure else "" if summary.eventful else "muted"
        milliseconds = step.seconds * 1000
        return (
            self._sign(summary),
            Text(name, colour, tip),
            *map(_amount, summary.counts, ("added", "removed", "changed")),
            Text(f"{milliseconds:.0f}" if milliseconds >= 1 else "<1", "muted"),
        )

    def _sign(self, summary: Summary) -> Text:
        step = summary.step
        if step.failure:
            return Text("✖", "removed", "The pass failed, and its changes were dropped")
        if verdict := self.document.verdicts.get(step.name):
            return Text(*VERDICTS[verdict[0]], ": ".join(filter(None, verdict)))
        if any(each.severity == "error" for each in step.journal.diagnostics):
            return Text("✖", "removed", "The step reported an error")
        if effects := summary.removed_effects:
            return Text("!", "changed", f"Removed {counted(len(effects), 'side effect')}")
        return Text("")


def _amount(number: int, colour: str) -> Text:
    text = (
        f"{number / 1000:.0f}k"
        if number >= 9500
        else f"{number / 1000:.1f}k"
        if number >= 1000
        else str(number)
    )
    return Text(text if number else "", colour, f"{number:,} {colour}")


def _entries(frame: Frame) -> list[_Entry]:
    timeline, slots = frame.timeline, frame.experiment.slots or ()
    off = {place for place, slot in enumerate(slots) if not slot.on}
    entries, place = [], 0
    for index in range(timeline.first, timeline.last + 1):
        if not timeline.is_pass(index):
            entries.append(_Entry(index, None))
            continue
        while place in off:
            entries.append(_Entry(None, place))
            place += 1
        entries.append(_Entry(index, place))
        place += 1
    return entries + [_Entry(None, rest) for rest in range(place, len(slots))]
