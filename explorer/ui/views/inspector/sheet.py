"""A page about one moment of the document, with the links that all pages use."""

from collections.abc import Callable, Sequence
from functools import partial

from explorer.engine.selection import Selection, of_inst
from explorer.engine.timeline import Position
from explorer.ir.program import Inst
from explorer.ir.text.printer import format_inst
from explorer.syntax.palette import Palette
from explorer.ui.document import Document
from explorer.ui.widgets.page import Html, Page

MOST_LISTED = 12
_LONGEST_TRACEBACK = 60


class Sheet(Page):
    """It copies what it shows when it is made, and touches the document only through links."""

    def __init__(self, palette: Palette, document: Document, open_list: Callable[[int], object]):
        super().__init__(palette)
        self.document = document
        self.open_list = open_list
        self.frame = document.shown
        self.selection = document.selection
        self.watch = document.watch
        self.bookmarks = document.bookmarks
        self.verdicts = document.verdicts

    def jump(self, text: str, selection: Selection, position: Position | None = None) -> Html:
        return self.link(text, partial(self.document.jump, selection, position))

    def step_link(self, name: str, selection: Selection, rewrite: int | None = None) -> Html:
        index = self.frame.timeline.index_of(name)
        return (
            self.coloured(name)
            if index is None
            else self.jump(name, selection, Position(index, rewrite))
        )

    def instructions(self, heading: str, insts: Sequence[Inst]) -> None:
        if insts:
            self.heading(heading)
        for inst in insts[:MOST_LISTED]:
            self.line(self.jump(self.code(format_inst(inst), "ir"), of_inst(inst)))
        if len(insts) > MOST_LISTED:
            self.line(self.coloured(f"and {len(insts) - MOST_LISTED:,} more"))

    def traceback(self, text: str) -> None:
        """The cause comes first, as the end of a traceback may be out of view."""
        lines = text.strip().splitlines()
        if lines[0].startswith("Traceback"):
            self.line(self.coloured(self.code(lines.pop()), "removed"))
        for line in lines[-_LONGEST_TRACEBACK:]:
            self.line(self.code(line))
