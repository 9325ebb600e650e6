"""The main window: joins panels, commands and bars, and remembers how they were left."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QVBoxLayout, QWidget

from explorer.engine.experiment import Experiment
from explorer.engine.workspace import SUFFIX
from explorer.resources import ICON
from explorer.syntax.palette import DARK, LIGHT, PALETTES
from explorer.ui import menus, theme
from explorer.ui.actions import Actions
from explorer.ui.bars import Status, Tools
from explorer.ui.commands.batches import Batches
from explorer.ui.commands.comparing import Comparing
from explorer.ui.commands.copying import Copying
from explorer.ui.commands.experiments import Experiments
from explorer.ui.commands.failures import Failures
from explorer.ui.commands.navigation import Navigation
from explorer.ui.commands.opening import Opening
from explorer.ui.commands.running import Running
from explorer.ui.commands.sharing import Sharing
from explorer.ui.commands.stepping import Stepping
from explorer.ui.commands.workspaces import Workspaces
from explorer.ui.dialogs.keys import show_keys
from explorer.ui.docks import Docks
from explorer.ui.jobs import explanation
from explorer.ui.stages import Stages
from explorer.ui.style import SHEET, restyle
from explorer.ui.turns import PaintingTurn
from explorer.ui.views.panel import TablePanel
from explorer.ui.workbench import Workbench

NAME = "Shader Explorer"
_LARGEST_AT_FIRST = QSize(1920, 1080)


class Window(QMainWindow):
    """`home` is the folder for its settings and recovery files. Without one it keeps nothing."""

    def __init__(self, home: Path | None = None, size: tuple[int, int] | None = None) -> None:
        super().__init__()
        self.setWindowTitle(NAME)
        self.setWindowIcon(QIcon(str(ICON)))
        self.setAcceptDrops(True)
        self._settings = home and QSettings(str(home / "window.ini"), QSettings.Format.IniFormat)
        self._laid_out = False
        self._recolouring = Stages(self)
        self.installEventFilter(PaintingTurn(self))
        QApplication.setStyle("Fusion")  # The one that follows a palette on every platform.
        # A look that comes before the widgets is not applied to each of them twice.
        theme.apply(PALETTES.get(str(self._remembered("theme"))) or theme.preferred())
        self.setStyleSheet(SHEET)
        self.bench = bench = Workbench(self)
        self.docks = Docks(bench)
        self.stepping = Stepping(bench)
        self.navigation = Navigation(bench)
        self.comparing = Comparing(bench)
        self.experiments = Experiments(bench)
        self.running = Running(bench)
        self.copying = Copying(bench)
        self.sharing = Sharing(bench)
        self.opening = Opening(bench, self.comparing)
        self.batches = Batches(bench, self.opening)
        self.workspaces = Workspaces(bench, home)
        self.failures = Failures(bench)
        self.commands = Actions(self.menuBar(), menus.menus(self))
        self.tools = Tools(bench.document, self.commands)
        self.status = Status(bench.document, self.commands["Cancel"])
        self._assemble()
        self._add_panel_menus()
        self._connect()
        self._refresh_commands()
        self._restore_size(size)
        self.docks.arrange(self.width())

    @property
    def busy(self) -> bool:
        """Whether anything on screen is still to change."""
        working = self.bench.document.jobs.running.keys() - {"align"}
        graph = self.bench.flow.graph
        parts = graph, graph.view.minimap, self._recolouring, self.copying.stages
        return bool(working) or any(part.busy for part in parts)

    @property
    def preparing(self) -> bool:
        """Whether other steps are being made ready to show."""
        return "align" in self.bench.document.jobs.running or self.bench.flow.graph.preparing

    def open(
        self, paths: list[str], given: Experiment | None = None, step: str | None = None
    ) -> None:
        if not paths:
            self.opening.open_samples(given, step)
        elif len(paths) == 1 and paths[0].lower().endswith(SUFFIX):
            self.workspaces.open(Path(paths[0]), step)
        else:
            self.opening.open_paths(paths, given, step)

    def ask_to_open(self) -> None:
        if path := self.bench.ask_file("Open"):
            self.open([str(path)])

    def start_search(self) -> None:
        self.tools.search.setFocus()
        self.tools.search.selectAll()

    def go_back(self) -> None:
        """In the search box, Esc only leaves it."""
        if self.focusWidget() is self.tools.search:
            next((each for each in self.bench.code if each.on_screen), self.bench.flow).setFocus()
        else:
            self.navigation.back()

    def is_dark(self) -> bool:
        return theme.current() is DARK

    def set_dark(self, dark: bool) -> None:
        theme.apply(DARK if dark else LIGHT)
        self._recolouring.run(self._recolour())
        if self._settings:
            self._settings.setValue("theme", theme.current().name)

    def _recolour(self) -> Iterator[None]:
        self.setUpdatesEnabled(False)
        yield from restyle(self)
        yield
        self.tools.draw_icons()
        yield
        self.setUpdatesEnabled(True)

    def toggle_enlarged(self) -> None:
        self.docks.enlarge(None if self.docks.enlarged else self.bench.focused or self.bench.flow)

    def reset_layout(self) -> None:
        self.docks.arrange(self.width())
        self.docks.apportion(self.docks.width(), self.docks.height())

    def _assemble(self) -> None:
        centre = QWidget()
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.bench.recovery_banner)
        column.addWidget(self.bench.banner)
        column.addWidget(self.docks, 1)
        self.setCentralWidget(centre)
        self.addToolBar(self.tools)
        self.setStatusBar(self.status)

    def _add_panel_menus(self) -> None:
        bench, commands = self.bench, self.commands
        keys = [f"Ctrl+{n}" for n in range(1, 10)] + [f"Alt+{n}" for n in range(1, 10)]
        for panel, key in zip(bench.panels, keys, strict=False):
            bring_up = partial(self.docks.bring_up, panel, focus=True)
            commands.add(
                commands.menus["&View"],
                menus.Command(f"{panel.title} Panel", key, bring_up, always=True),
            )
            if isinstance(panel, TablePanel):
                commands.offer_on(
                    panel.table, menus.PASS_MENU * (panel is bench.passes) + menus.TABLE_MENU
                )
        for code in bench.code:
            commands.offer_on(code.view, menus.CONTEXT_MENU)
        bench.flow.graph.more_actions = [commands[text] for text in menus.CONTEXT_MENU if text]
        # Elsewhere, Space presses a button.
        swap = commands["Swap Guest and IR"]
        swap.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        for panel in (*bench.code, bench.flow):
            panel.addAction(swap)
        self.menuBar().addMenu("Gr&aph").addActions(bench.flow.graph.actions())
        about = menus.Command("Keys and Version", "F1", partial(show_keys, self), always=True)
        commands.add(self.menuBar().addMenu("&Help"), about)

    def _connect(self) -> None:
        bench, document = self.bench, self.bench.document
        self.tools.search.returnPressed.connect(self._search)
        bench.inspector.list_wanted.connect(bench.rewrites.open_list)
        document.jobs.failed.connect(lambda error: bench.banner.fail(explanation(error)))
        bench.flow.graph.failed.connect(bench.banner.fail)
        document.opened.connect(self._retitle)
        for signal in (document.annotated, document.watched):
            signal.connect(self._refresh_commands)

    def _restore_size(self, size: tuple[int, int] | None) -> None:
        geometry = self._remembered("geometry")
        if size:
            self.resize(*size)
        elif not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            room = self.screen().availableSize()
            self.resize(room.boundedTo(_LARGEST_AT_FIRST))
            if room.height() <= _LARGEST_AT_FIRST.height():
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _remembered(self, key: str) -> object:
        return self._settings.value(key) if self._settings else None

    def _refresh_commands(self) -> None:
        has_shader = self.bench.document.frame is not None
        self.commands.refresh(has_shader)
        self.tools.search.setEnabled(has_shader)

    def _retitle(self) -> None:
        self.setWindowTitle(f"{Path(self.bench.document.shown.experiment.location).name} - {NAME}")

    def _search(self) -> None:
        if pattern := self.tools.search.text():
            self.navigation.find(pattern)
        else:
            self.bench.results.clear()
            self.navigation.clear_marks()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._laid_out:
            self._laid_out = True
            self.docks.apportion(self.width(), self.height())
            if isinstance(state := self._remembered("docks"), QByteArray):
                self.docks.restore(state)
            self.bench.ir.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._settings:
            self._settings.setValue("geometry", self.saveGeometry())
            self._settings.setValue("docks", self.docks.save())
            self._settings.sync()
        self.bench.document.jobs.shut_down()
        self.bench.flow.graph.shutdown()
        self.workspaces.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if len(paths) == 1 and paths[0].lower().endswith(".json") and self.bench.document.frame:
            self.experiments.load_state(Path(paths[0]))
        elif paths:
            self.open([str(Path(path)) for path in paths])
