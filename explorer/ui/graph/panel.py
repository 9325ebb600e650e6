"""The graph of the current step, with its toolbar."""

from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QVBoxLayout, QWidget

from explorer.engine.translation import Step, Translation
from explorer.files import write_atomically
from explorer.graph.drawing import Look
from explorer.graph.export import EXPORTERS, exporter_for
from explorer.graph.fold import keys_hiding
from explorer.graph.model import NO_REGION, Focus, Graph, Line
from explorer.graph.scene import Scene, Spot
from explorer.graph.subjects import GraphKind, Graphs, Subject
from explorer.ui.dialogs.files import ask_new_file
from explorer.ui.graph.controls import Controls
from explorer.ui.graph.view import GraphView
from explorer.ui.graph.worker import Order, Result, SceneWorker

BUSY_DELAY_MS = 200


class GraphPanel(QWidget):
    picked = Signal(Line)
    activated = Signal(Line)
    settled = Signal()
    """The graph that was last asked for is on screen."""
    reported = Signal(str)
    failed = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.view = GraphView()
        self.kind = GraphKind.IR
        self.export_stem = Path("graph")
        self.more_actions: list[QAction] = []
        """They head the context menu."""
        self._graphs: Graphs | None = None
        self._position: tuple[Step, int | None] | None = None
        self._slice_root: int | None = None
        self._selection = Focus()
        self._folds: frozenset[str] = frozenset()
        self._by_graphviz = False
        self._shown: Order | None = None
        self._preview: Scene | None = None
        self._whole = Graph()
        self._reveal_when_ready = False

        self._worker = SceneWorker(self)
        self._worker.ready.connect(self._show)
        self._worker.finished.connect(self.reported)
        self._worker.failed.connect(self.failed)
        self.controls = Controls(self)
        self._busy_timer = QTimer(self, singleShot=True, interval=BUSY_DELAY_MS)
        self._busy_timer.timeout.connect(self._show_busy)
        self.view.picked.connect(self._pick)
        self.view.activated.connect(self._activate)
        self.view.fold_requested.connect(self.toggle_fold)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(self._pop_up_menu)
        self.setFocusProxy(self.view)

        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.controls)
        column.addWidget(self.view, 1)
        self.show_message("No shader is open.")

    @property
    def busy(self) -> bool:
        return self._worker.busy

    @property
    def preparing(self) -> bool:
        return self._worker.preparing

    def preview(self, guest: Scene) -> None:
        """Show the guest's graph of the translation that `show_step` is about to be given."""
        self._preview = guest
        self.view.show_scene(guest, hold_still=False)

    def show_step(self, translation: Translation, step: Step, rewrites: int | None = None) -> None:
        if self._graphs is None or self._graphs.translation is not translation:
            if (
                self._graphs is None
                or self._graphs.translation.shader.name != translation.shader.name
            ):
                self._folds, self._slice_root, self._shown = frozenset(), None, None
            self._graphs = Graphs(translation)
        self._position = (step, rewrites)
        self._request()

    def show_message(self, text: str) -> None:
        self._worker.cancel()
        self._graphs = self._position = self._shown = self._preview = None
        self._whole = Graph()
        self.view.show_message(text)
        self.controls.show_state(has_graph=False)

    def set_kind(self, kind: GraphKind) -> None:
        self.kind, self._slice_root = kind, min(self._selection.values, default=None)
        self.controls.show_kind(kind)
        self._request()

    def use_graphviz(self, wanted: bool) -> None:
        self._by_graphviz = wanted
        self._request()

    def set_selection(self, focus: Focus) -> None:
        """Brings its first line into view, unless it is what was selected already."""
        known, self._selection = self._selection, focus
        if focus.addresses == known.addresses and focus.values <= known.values and focus:
            self.view.set_look(self.view.look._replace(chosen=focus))
            return
        if self._reveal_selection() is None and focus:
            self._uncover(focus)
        self._reveal_when_ready = self.busy

    def set_lit(self, focus: Focus) -> None:
        self.view.set_look(self.view.look._replace(lit=focus))

    def set_slice(self, focus: Focus) -> None:
        self.view.set_look(self.view.look._replace(kept=focus))

    def toggle_fold(self, key: str) -> None:
        self._set_folds(self._folds ^ {key})

    def fold_block(self) -> None:
        if spot := self.view.look.selected:
            self.toggle_fold(self.view.scene.graph.blocks[spot.block].key)

    def fold_region(self) -> None:
        """Folds the region around the selection, or opens the one that it stands for."""
        graph, spot = self.view.scene.graph, self.view.look.selected
        if spot is None:
            return
        block = graph.blocks[spot.block]
        if block.stands_for:
            self.toggle_fold(block.key)
        elif block.region != NO_REGION:
            self.toggle_fold(graph.regions[block.region].key)

    def fold_all_blocks(self) -> None:
        self._set_folds(self._folds | {block.key for block in self._whole.blocks})

    def fold_all_loops(self) -> None:
        loops = {region.key for region in self._whole.regions if region.is_loop}
        self._set_folds(self._folds | loops)

    def unfold_all(self) -> None:
        self._set_folds(frozenset())

    def ask_to_export(self) -> None:
        kinds = {suffix: suffix[1:].upper() for suffix in EXPORTERS}
        if path := ask_new_file(self, "Export Graph", self.export_stem, kinds):
            self.export(path)

    def export(self, path: Path) -> None:
        """Saves the graph with its folds and highlights; `reported` or `failed` follows."""
        scene, shown = self.view.scene, self.view.look

        def save() -> str:
            look = Look(shown.palette, lit=shown.lit, kept=shown.kept)
            write_atomically(path, exporter_for(path)(scene, look))
            return f"Saved {path}"

        self._worker.run(save)

    def selected_text(self) -> str:
        """The selected line, or all of the selected block."""
        if (spot := self.view.look.selected) is None:
            return ""
        lines = self.view.scene.graph.blocks[spot.block].lines
        chosen = lines if spot.line is None else [lines[spot.line]]
        return "".join(f"{line.text}\n" for line in chosen)

    def shutdown(self) -> None:
        self._worker.shutdown()

    def _reveal_selection(self) -> Spot | None:
        spot = self.view.scene.find(self._selection)
        self.view.select(spot, self._selection)
        return spot

    def _uncover(self, focus: Focus) -> None:
        """Start the slice there, or unfold what hides it."""
        if self.kind.is_slice and focus.values:
            self.set_kind(self.kind)
        elif self._folds:
            holding = (b for b in self._whole.blocks if focus.first_among(b.lines) is not None)
            if block := next(holding, None):
                self._set_folds(self._folds - keys_hiding(self._whole, block))
                self._reveal_selection()

    def _set_folds(self, folds: frozenset[str]) -> None:
        self._folds = folds
        self._request()

    def _order(self, graphs: Graphs, step: Step, rewrites: int | None = None) -> Order:
        if self.kind is GraphKind.GUEST:
            step, rewrites = graphs.translation.steps[0], None
        root = self._slice_root if self.kind.is_slice else None
        subject = Subject(self.kind, step, rewrites, root)
        return Order(graphs, subject, self._folds, self._by_graphviz)

    def _request(self) -> None:
        if self._graphs is None or self._position is None:
            return
        self._busy_timer.start()
        order, preview, self._preview = (
            self._order(self._graphs, *self._position),
            self._preview,
            None,
        )
        if preview and self.kind is GraphKind.GUEST and not self._by_graphviz:
            self._worker.keep(order, Result(preview.graph, preview))
        self._worker.request(order, self._other_steps())

    def _other_steps(self) -> list[Order]:
        """Nearest first. They are laid out ahead, once no pass needs the processor."""
        graphs = self._graphs
        if graphs is None or self._position is None or graphs.translation.pending:
            return []
        steps, step = graphs.translation.steps, self._position[0]
        if self.kind is not GraphKind.IR or self._by_graphviz or step not in steps:
            return []
        here = steps.index(step)
        nearest = sorted(range(len(steps)), key=lambda index: abs(index - here))
        return [self._order(graphs, steps[index]) for index in nearest[1:]]

    def _show(self, order: Order, result: Result) -> None:
        self._busy_timer.stop()
        last, self._shown, self._whole = self._shown, order, result.whole
        if not result.scene.graph.blocks:
            self.view.show_message(f"No graph: {result.problem}.")
        elif result.scene is not self.view.scene:
            same_picture = last is not None and last.subject.value == order.subject.value
            same_kind = last is not None and last.subject.kind is order.subject.kind
            self.view.show_scene(result.scene, same_picture and (same_kind or self.view.steered))
            if self._reveal_when_ready or not same_picture:
                self._reveal_selection()
            if result.problem:
                self.controls.graphviz.setChecked(False)
                self._by_graphviz = False
                self.reported.emit(result.problem)
        self._reveal_when_ready = False
        self.controls.show_state(has_graph=bool(result.scene.graph.blocks))
        self.settled.emit()

    def _show_busy(self) -> None:
        if self.busy:
            self.controls.show_busy()
            if not self.view.scene.graph.blocks:
                self.view.show_message("Laying out the graph…")

    def _line_at(self, spot: Spot) -> Line | None:
        """A title stands for the first line of its block."""
        block = self.view.scene.graph.blocks[spot.block]
        if not block.lines or block.stands_for:
            return None
        return block.lines[spot.line or 0]

    def _pick(self, spot: Spot) -> None:
        if line := self._line_at(spot):
            values = frozenset(() if line.value is None else (line.value,))
            self._selection = Focus(values, frozenset(line.addresses))
            self.picked.emit(line)

    def _activate(self, spot: Spot) -> None:
        line = self._line_at(spot)
        if line is None:
            self.fold_block()
        elif self.kind.is_slice:
            self.set_kind(self.kind)
        else:
            self.activated.emit(line)

    def _pop_up_menu(self, position: QPoint) -> None:
        self.view.pick_at((position.x(), position.y()))
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self.more_actions)
        menu.addSeparator()
        menu.addMenu("Graph").addActions(self.actions())
        menu.popup(self.view.mapToGlobal(position))
