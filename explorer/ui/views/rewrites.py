"""The journal of the selected step: what the pass did, declined to do, and took away."""

from collections.abc import Sequence

from explorer.engine.history import events_in
from explorer.engine.selection import of_inst, of_record
from explorer.engine.timeline import Position
from explorer.ir.journal import Declined
from explorer.ir.program import Inst
from explorer.ir.text.printer import format_inst
from explorer.ui.document import Document, Frame
from explorer.ui.views.panel import TablePanel
from explorer.ui.widgets.choices import Choices
from explorer.ui.widgets.plain import hex_address
from explorer.ui.widgets.table import Cells, Column, Table, Text

_Entry = int | Declined | Inst
"""The index of a rewrite, something declined, or a removed side effect."""
_COLUMNS = (
    Column("#", right=True),
    Column("Address", code=True),
    Column("Instruction", code=True),
    Column("Reason", stretch=True),
)
REWRITES, DECLINED, EFFECTS = range(3)
_LISTS = ("Rewrites", "Declined", "Removed side effects")
_EMPTY = ("rewrote nothing", "declined nothing", "removed no side effect")


class RewritesPanel(TablePanel[_Entry]):
    title = "Rewrites"
    _frame: Frame

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.choices = Choices(_LISTS, self.invalidate)
        self.set_table(Table(self.title, _COLUMNS, self._describe, self._choose), self.choices)

    def open_list(self, which: int) -> None:
        self.choices.choose(which)
        self.wanted.emit()

    def refresh(self, frame: Frame) -> None:
        self._frame = frame
        journal, which = frame.step.journal, self.choices.chosen
        lists: tuple[Sequence[_Entry], ...] = (
            range(len(journal.rewrites)), journal.declined, frame.summary.removed_effects,
        )  # fmt: skip
        self.choices.show_counts(map(len, lists))
        self.table.show_items(lists[which], f"{frame.step.name} {_EMPTY[which]}.")
        if which == REWRITES:
            self.table.mark(frame.position.rewrite)

    def _describe(self, entry: _Entry) -> Cells:
        step = self._frame.step
        if isinstance(entry, Inst):
            reason = next((e.reason for e in events_in(step, entry.id) if e.kind == "removed"), "")
            return Text("!", "changed"), hex_address(entry.address), format_inst(entry), reason
        record = step.journal.rewrites[entry] if isinstance(entry, int) else entry
        selection = of_record(record)
        inst = selection.inst_in(step.before or step.program) or selection.inst_in(step.program)
        number = Text(f"{entry + 1:,}", "muted") if isinstance(entry, int) else ""
        text = format_inst(inst) if inst else str(selection)
        return number, hex_address(record.address), text, record.reason

    def _choose(self, entry: _Entry) -> None:
        if isinstance(entry, int):
            selection = of_record(self._frame.step.journal.rewrites[entry])
            self.document.go_to(Position(self._frame.position.step, entry), selection)
        else:
            self.document.jump(of_inst(entry) if isinstance(entry, Inst) else of_record(entry))
