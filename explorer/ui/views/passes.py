"""The steps, with what each changed, how long it took and what the check said of it."""

from typing import NamedTuple

from PySide6.QtCore import Qt

from explorer.engine.timeline import GUEST, Position, Summary, Timeline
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
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.terse = False
        self._content: object = None
        self._held: int | None = None
        self._timeline: Timeline | None = None
        document.moved.connect(self._release)
        document.advanced.connect(self.invalidate)
        document.watched.connect(self.invalidate)

    def set_terse(self, terse: bool) -> None:
        self.terse = terse
        self.invalidate()

    def hold(self, slot: int) -> None:
        """While this pass is off and the step stays, it is the marked one, to be switched on."""
        self._held = slot

    def refresh(self, frame: Frame) -> None:
        self._frame, marked = frame, self._marked(frame)
        entries = [each for each in _entries(frame) if each == marked or self._is_listed(each)]
        content = frame.timeline, len(frame.timeline.summaries), self.document.verdicts, entries
        if content != self._content:
            self._content = content
            self.table.show_items(entries)
        self.table.mark(entries.index(marked))

    @property
    def marked_slot(self) -> int | None:
        return self._marked(self.document.shown).slot

    def _marked(self, frame: Frame) -> _Entry:
        entries, held = _entries(frame), _Entry(None, self._held)
        if held in entries:
            return held
        return next(each for each in entries if each.step == self.document.target.step)

    def _is_listed(self, entry: _Entry) -> bool:
        summaries, step = self._frame.timeline.summaries, entry.step
        if not self.terse or step is None or not 0 <= step < len(summaries):
            return True
        return summaries[step].eventful

    def _release(self) -> None:
        timeline = self.document.shown.timeline
        if timeline is self._timeline and self._held is not None:
            self._held = None
            self.invalidate()
        self._timeline = timeline

    def _choose(self, entry: _Entry) -> None:
        if entry.step is None:
            self._held = entry.slot
        else:
            self._held = None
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
    text = str(number) if number < 1000 else f"{number / 1000:.{int(number < 9500)}f}k"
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
