"""The guest listing: EXEC regions, unreached instructions, and why decoding stopped."""

from explorer.engine.hex_words import machine_words
from explorer.engine.search import line_index
from explorer.engine.selection import at
from explorer.frontends.listing import Line, Listing
from explorer.ir.diagnostics import Diagnostic
from explorer.ui.document import Document, Frame
from explorer.ui.views.diagnostics import SEVERITIES
from explorer.ui.views.panel import CodePanel
from explorer.ui.widgets.code_painter import Cell, CodeRow, Columns
from explorer.ui.widgets.plain import counted


class GuestPanel(CodePanel):
    title = "Guest"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.shows_words = True
        self._listing = Listing((), "", frozenset(), {})
        self._isa = ""
        self._diagnostics: dict[int | None, Diagnostic] = {}

    def set_shows_words(self, shown: bool) -> None:
        self.shows_words = shown
        self._listing = self._listing._replace()
        self.invalidate()

    def refresh(self, frame: Frame) -> None:
        worst_last = sorted(frame.step.diagnostics, key=lambda each: each.severity == "error")
        self._diagnostics = {each.address: each for each in worst_last if each.severity != "note"}
        listing, shader = frame.translation.listing, frame.translation.shader
        if listing is not self._listing:
            self._listing, self._isa = listing, shader.isa
            lines, header = listing.lines, frame.translation.header
            title = f"{header.title} shader, {counted(len(lines), 'instruction')}"
            if listing.exec_depth:
                title += "; bars mark EXEC regions"
            gutter = len(self._gutter(lines[-1])) if lines else 0
            columns = Columns((title,), gutter, max(listing.exec_depth.values(), default=0))
            self.view.set_rows(
                len(lines) and len(lines) + 1, columns, "The file holds no guest code."
            )
        lit = self.document.lit.addresses
        self.view.ruler.mark(
            len(listing.lines) if lit else 0,
            lambda rows: any(listing.lines[row].address in lit for row in rows),
        )
        self.view.viewport().update()

    def find_selection(self, frame: Frame) -> int | None:
        address = self.document.selection.address
        return None if address is None else line_index(self._listing, address)

    def pick(self, index: int, column: int) -> None:
        if index < len(self._listing.lines):
            self.document.select(at(address=self._listing.lines[index].address))

    def row(self, index: int) -> CodeRow:
        listing, document = self._listing, self.document
        if index == len(listing.lines):
            return CodeRow(banner=f"End of code: {listing.end_reason}")
        line = listing.lines[index]
        address = line.address
        fill = "lit" if address in document.lit.addresses else ""
        fill = "selection" if address in document.selection.addresses else fill
        outside = bool(document.slice) and address not in document.slice.addresses
        flag, note, colour = self._remark(address)
        cell = Cell(
            line.text, self._isa, " ", fill, outside or address in listing.unreached, note, colour
        )
        return CodeRow([cell], self._gutter(line), flag, colour, listing.exec_depth.get(address, 0))

    def _gutter(self, line: Line) -> str:
        words = machine_words(line.raw, self._isa)
        width = 17 if self._isa == "gcn" else 16
        return f"{line.address:04x}" + (f"  {words:{width}.{width}}" if self.shows_words else "")

    def _remark(self, address: int) -> tuple[str, str, str]:
        """A sign for the margin, a note, and their colour."""
        for mark in self.document.bookmarks:
            if mark.selection.address == address:
                return "◆", mark.note, "accent"
        if diagnostic := self._diagnostics.get(address):
            sign, colour = SEVERITIES[diagnostic.severity]
            return sign, diagnostic.message, colour
        return "", "unreached" if address in self._listing.unreached else "", "muted"
