"""The shader info at the selected step. A fact leads to the instructions that caused it."""

from explorer.engine.selection import marks_of, of_inst
from explorer.ir.program import Fact, Header
from explorer.ui.document import Document, Frame
from explorer.ui.views.panel import TablePanel
from explorer.ui.widgets.table import Cells, Column, Table, Text

_COLUMNS = (Column("Fact"), Column("Detail"), Column("Instructions", code=True, stretch=True))
_ALWAYS_SHOWN = ("isa", "stage", "driver")
_LISTED_VALUES = 24


class InfoPanel(TablePanel[Fact]):
    title = "Shader info"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.set_table(Table(self.title, _COLUMNS, _describe, self._choose))

    def refresh(self, frame: Frame) -> None:
        program = frame.program
        always = ("stage",) if program.header.guestless else _ALWAYS_SHOWN
        header = [
            Fact(name, _setting(value), ())
            for name, value in program.header._asdict().items()
            if name in always or value != Header._field_defaults[name]
        ]
        pending = "shader-info" in frame.timeline.names[frame.position.step + 1 :]
        hint = [Fact("…", "more after the step shader-info", ())] if pending else []
        self.table.show_items([*header, *program.facts, *hint])

    def _choose(self, fact: Fact) -> None:
        known = self.document.shown.program.definitions
        causes = [of_inst(known[value]) for value in fact.values if value in known]
        self.document.light(marks_of(causes))
        if causes:
            self.document.jump(causes[0])


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return " x ".join(map(str, value)) if type(value) is tuple else str(value)


def _describe(fact: Fact) -> Cells:
    values = " ".join(map(repr, fact.values[:_LISTED_VALUES]))
    more = len(fact.values) - _LISTED_VALUES
    return (
        fact.name,
        fact.detail,
        Text(values + (f" and {more:,} more" if more > 0 else ""), "muted"),
    )
