"""Joins the graph to the document."""

from functools import partial
from pathlib import Path

from explorer.engine.selection import Marks, Selection
from explorer.engine.timeline import GUEST
from explorer.frontends.interface import front_end
from explorer.frontends.listing import Listing
from explorer.graph.build.guest import guest_graph
from explorer.graph.model import Focus, Line
from explorer.graph.scene import arrange
from explorer.graph.subjects import GraphKind
from explorer.guest.shader import Shader
from explorer.ir.operands import Value
from explorer.ui.document import Document, Frame
from explorer.ui.graph.panel import GraphPanel
from explorer.ui.jobs import Job
from explorer.ui.views.panel import NOTHING_OPEN, Panel


class FlowPanel(Panel):
    title = "Graph"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.graph = GraphPanel()
        self.fill(self.graph)
        self._at_guest = False
        self.graph.picked.connect(self._pick)
        self.graph.reported.connect(document.said)
        document.preview = self._preview
        document.refused.connect(self._drop_preview)
        document.marked.connect(self._show_marks)
        document.opened.connect(self._show_marks)

    def refresh(self, frame: Frame) -> None:
        at_guest, rewrite = frame.position.step == GUEST, frame.position.rewrite
        if at_guest != self._at_guest:
            self._at_guest = at_guest
            self.graph.set_kind(GraphKind.GUEST if at_guest else GraphKind.IR)
        self.graph.show_step(
            frame.translation, frame.step, None if rewrite is None else rewrite + 1
        )

    def follow_selection(self, frame: Frame) -> None:
        selection = self.document.selection
        inst = selection.inst_in(frame.program)
        if selection.block is not None and selection.block in frame.program.blocks:
            inst = frame.program.blocks[selection.block].insts[0]
        values = frozenset([inst.id] if inst else [])
        self.graph.set_selection(_focus(Marks(values, frozenset(selection.addresses))))

    def chosen_text(self) -> str:
        return self.graph.selected_text()

    def _preview(self, job: Job, shader: Shader, listing: Listing) -> None:
        """Lifting a large shader takes as long again as this."""
        graph = guest_graph(listing, front_end(shader.isa).flow_graph(shader), shader.isa)
        job.post(partial(self.graph.preview, arrange(graph._replace(title=Path(shader.name).name))))

    def _drop_preview(self) -> None:
        if self.document.frame is None:
            self.graph.show_message(NOTHING_OPEN)

    def _show_marks(self) -> None:
        self.graph.set_lit(_focus(self.document.lit))
        self.graph.set_slice(_focus(self.document.slice))

    def _pick(self, line: Line) -> None:
        value = None if line.value is None else Value(line.value)
        if self.document.frame:
            self.document.select(Selection(value, line.addresses))


def _focus(marks: Marks) -> Focus:
    return Focus(marks.values, marks.addresses)
