"""Bookmarks with their notes, and breakpoints."""

from explorer.engine.selection import at
from explorer.engine.timeline import Position
from explorer.engine.workspace import Bookmark
from explorer.ir.operands import Value
from explorer.ui.document import Document, Frame
from explorer.ui.views.panel import TablePanel
from explorer.ui.widgets.plain import hex_address
from explorer.ui.widgets.table import Cells, Column, Table, Text

_COLUMNS = (
    Column(""),
    Column("Place", code=True),
    Column("Address", code=True),
    Column("Step"),
    Column("Note", stretch=True),
)
_HINT = "B bookmarks the selection, ; adds a note and F9 sets a breakpoint."


class BookmarksPanel(TablePanel[Bookmark | Value]):
    title = "Bookmarks"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.set_table(Table(self.title, _COLUMNS, _describe, self._choose), message=_HINT)
        document.annotated.connect(self.invalidate)

    def refresh(self, frame: Frame) -> None:
        document = self.document
        entries: list[Bookmark | Value] = [
            *document.bookmarks,
            *sorted(document.breakpoints.values),
        ]
        if entries != self.table.items:
            self.table.show_items(entries, _HINT)

    def _choose(self, entry: Bookmark | Value) -> None:
        if isinstance(entry, Bookmark):
            step = self.document.shown.timeline.index_of(entry.step)
            self.document.jump(entry.selection, None if step is None else Position(step))
        else:
            self.document.jump(at(entry))


def _describe(entry: Bookmark | Value) -> Cells:
    if not isinstance(entry, Bookmark):
        return Text("●", "removed"), repr(entry), "", "", Text("Stop when it changes", "muted")
    selection = entry.selection
    return (
        Text("◆", "accent"),
        str(selection),
        hex_address(selection.address),
        entry.step,
        entry.note,
    )
