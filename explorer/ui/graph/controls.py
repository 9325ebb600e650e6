"""The graph panel's actions, their keys, and the toolbar that shows the main ones."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QComboBox, QMenu, QProgressBar, QToolBar, QToolButton

from explorer.graph import walking
from explorer.graph.model import EdgeKind
from explorer.graph.scene import Scene, Spot
from explorer.graph.subjects import GraphKind
from explorer.ui.graph.view import ZOOM_STEP

if TYPE_CHECKING:
    from explorer.ui.graph.panel import GraphPanel

KINDS = {
    GraphKind.IR: ("IR flow", "Shift+I"),
    GraphKind.GUEST: ("Guest flow", "Shift+G"),
    GraphKind.DOMINATORS: ("Dominators", "Shift+D"),
    GraphKind.SOURCES: ("Sources of selection", "Shift+S"),
    GraphKind.USES: ("Uses of selection", "Shift+X"),
}
WALKS: tuple[tuple[str, str, Callable[[Scene, Spot], Spot]], ...] = (
    ("Next Line", "Down J", walking.next_line),
    ("Previous Line", "Up K", walking.previous_line),
    ("Block Below", "PgDown", walking.block_below),
    ("Block Above", "PgUp", walking.block_above),
    ("Block to the Left", "Left", partial(walking.block_beside, rightwards=False)),
    ("Block to the Right", "Right", partial(walking.block_beside, rightwards=True)),
    ("True Edge", "T", partial(walking.along_edge, kind=EdgeKind.TRUE)),
    ("False Edge", "F", partial(walking.along_edge, kind=EdgeKind.FALSE)),
    ("Entry", "Home", lambda scene, spot: Spot(0)),
)


class Controls(QToolBar):
    """Adds the actions to the panel, and most of their keys work only while the focus is in it."""

    def __init__(self, panel: "GraphPanel") -> None:
        super().__init__(panel)
        self._panel = panel
        self._needing_graph: list[QAction] = []
        self._chooser = QComboBox()
        self._kinds: dict[GraphKind, QAction] = {}
        self._add_kinds()
        self.graphviz = self._action("Graphviz Layout", "Shift+V", None, "Graphviz")
        self.graphviz.setCheckable(True)
        self.graphviz.triggered.connect(panel.use_graphviz)
        self._separate()
        fit = self._add_viewing()
        self._submenu("Go To", [self._walk(*row) for row in WALKS])
        fold = self._add_folding()
        self._separate()
        export = self._action("Export Graph…", "Ctrl+E", panel.ask_to_export, "Export")
        for action in (*self._kinds.values(), self.graphviz, export):
            action.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
        self._needing_graph += fit, fold, export

        self.addWidget(self._chooser)
        self.addActions([self.graphviz, fold, fit, export])
        if isinstance(button := self.widgetForAction(fold), QToolButton):
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        progress = QProgressBar(maximum=0, textVisible=False)
        progress.setFixedSize(48, 8)
        self._progress = self.addWidget(progress)

    def show_kind(self, kind: GraphKind) -> None:
        self._kinds[kind].setChecked(True)
        self._chooser.setCurrentIndex(list(KINDS).index(kind))

    def show_busy(self) -> None:
        self._progress.setVisible(True)

    def show_state(self, has_graph: bool) -> None:
        self._progress.setVisible(False)
        for action in self._needing_graph:
            action.setEnabled(has_graph)

    def _add_kinds(self) -> None:
        group = QActionGroup(self)
        for kind, (name, key) in KINDS.items():
            action = self._kinds[kind] = self._action(
                name, key, partial(self._panel.set_kind, kind)
            )
            action.setCheckable(True)
            group.addAction(action)
            self._chooser.addItem(name.removesuffix(" of selection"))
        self._chooser.setAccessibleName("Graph to show")
        self._chooser.activated.connect(self._choose)
        self.show_kind(self._panel.kind)
        self._separate()

    def _choose(self, index: int) -> None:
        self._panel.set_kind(list(KINDS)[index])
        self._panel.setFocus()

    def _add_viewing(self) -> QAction:
        view = self._panel.view
        self._action("Zoom In", "+ =", partial(view.zoom_by, ZOOM_STEP))
        self._action("Zoom Out", "-", partial(view.zoom_by, 1 / ZOOM_STEP))
        self._action("Actual Size", "1", lambda: view.zoom_by(1 / view.camera.zoom))
        fit = self._action("Fit Whole Graph", "0", view.fit, "Fit")
        self._action("Centre on Selection", "C", view.centre_selection)
        minimap = self._action("Minimap", "M", None)
        minimap.setCheckable(True)
        minimap.setChecked(True)
        minimap.toggled.connect(view.show_minimap)
        self._separate()
        return fit

    def _add_folding(self) -> QAction:
        panel = self._panel
        rows = (
            ("Fold or Unfold Block", "Z", panel.fold_block),
            ("Fold or Unfold Loop or Region", "Shift+Z", panel.fold_region),
            ("Fold All Blocks", "Shift+B", panel.fold_all_blocks),
            ("Fold All Loops", "Shift+L", panel.fold_all_loops),
            ("Unfold All", "Shift+U", panel.unfold_all),
        )
        return self._submenu("Fold", [self._action(*row) for row in rows])

    def _walk(self, name: str, keys: str, step: Callable[[Scene, Spot], Spot]) -> QAction:
        return self._action(name, keys, partial(self._panel.view.walk, step))

    def _action(
        self, name: str, keys: str, slot: Callable[[], None] | None, short_name: str = ""
    ) -> QAction:
        action = QAction(name, self._panel)
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.setIconText(short_name or name)
        action.setToolTip(
            f"{name} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        )
        if slot:
            action.triggered.connect(lambda: slot())
        self._panel.addAction(action)
        self._panel.view.addAction(action)
        return action

    def _submenu(self, name: str, actions: list[QAction]) -> QAction:
        menu = QMenu(name, self._panel)
        for action in actions:
            self._panel.removeAction(action)
            menu.addAction(action)
        self._panel.addAction(menu.menuAction())
        return menu.menuAction()

    def _separate(self) -> None:
        separator = QAction(self._panel)
        separator.setSeparator(True)
        self._panel.addAction(separator)
