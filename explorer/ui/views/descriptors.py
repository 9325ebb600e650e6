"""The descriptor table at the selected step. A click on a row explains it."""

from collections.abc import Sequence

from explorer.engine.descriptor_tree import Branch, descriptor_tree
from explorer.engine.descriptors import descriptor_views
from explorer.engine.selection import at, marks_of
from explorer.engine.why import explain_descriptor
from explorer.ui.document import Document, Frame
from explorer.ui.views.panel import TablePanel
from explorer.ui.widgets.table import Cells, Column, Table, Text

STATUSES = {"resolved": ("✓", "added"), "ambiguous": ("▲", "changed"), "failed": ("✖", "removed")}

_COLUMNS = (
    Column("#", right=True),
    Column("Source", code=True),
    Column("Kind"),
    Column("Status"),
    Column("In the state", code=True),
    Column("Details", stretch=True),
)


class DescriptorsPanel(TablePanel[Branch]):
    title = "Descriptors"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.set_table(Table(self.title, _COLUMNS, _describe, self._choose))
        document.moved.connect(lambda: self.show_count(len(document.shown.program.descriptors)))
        document.advanced.connect(self.invalidate)

    def refresh(self, frame: Frame) -> None:
        views = descriptor_views(frame.program, frame.translation.shader.state)
        branches = [Branch("", view.source, view, (view.row,)) for view in views]
        if frame.program.header.isa == "gcn":
            branches = descriptor_tree(views)
        self.table.show_items(branches, _why_empty(frame))
        self.follow_selection(frame)

    def follow_selection(self, frame: Frame) -> None:
        explained = self.document.selection.descriptor
        inst = self.document.selection.inst_in(frame.program)
        for index, (_, _, view, _) in enumerate(self.table.items):
            if view and (
                view.row == explained
                or (explained is None and inst and inst.id in view.descriptor.uses)
            ):
                self.table.mark(index)
                return
        if not self.table.hasFocus():
            self.table.mark(None)

    def _choose(self, branch: Branch) -> None:
        explain(self.document, branch.rows, own=branch.view is not None)


def explain(document: Document, rows: Sequence[int], own: bool = True) -> None:
    """Light the traces of some rows. A row's own explanation starts where its trace stopped."""
    program = document.shown.program
    steps = [step for row in rows for step in explain_descriptor(program, row).steps]
    document.light(marks_of(at(step.value, step.address) for step in steps))
    if own:
        first = next(
            (step for step in steps if step.verdict == "stopped"), steps[0] if steps else None
        )
        place = at(first.value, first.address) if first else at()
        document.jump(place._replace(descriptor=rows[0]))


def _why_empty(frame: Frame) -> str:
    timeline = frame.timeline
    first = next((step.name for step in timeline.steps if step.program.descriptors), None)
    if first:
        return f"No rows yet. The first are added by {first}."
    if frame.translation.shader.final:
        return "The dump holds no descriptor table, and no pass runs on it."
    finished = len(timeline.summaries) > timeline.last
    return (
        "The shader uses no descriptors." if finished else "No rows yet. F5 runs the other passes."
    )


def _describe(branch: Branch) -> Cells:
    label, view = branch.lines + branch.label, branch.view
    if view is None:
        return "", label, Text("table", "muted"), "", "", ""
    row = view.descriptor
    sign, colour = STATUSES[row.status]
    return (
        Text(str(view.row), "muted"),
        Text(label, tip=view.source),
        row.kind.replace("_", " "),
        Text(f"{sign} {row.status}", colour),
        Text(
            view.value if len(view.value) < 24 else view.value.split(",")[0] + ", …", tip=view.value
        ),
        "; ".join(filter(None, (view.details, row.note))),
    )
