"""Holds the panels in docks that can be moved, stacked, floated and closed."""

from functools import partial

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabBar, QTabWidget

from explorer.ui.views.panel import Panel
from explorer.ui.widgets.title_bar import TitleBar
from explorer.ui.workbench import Workbench

LAYOUT_VERSION = 1
WIDE = 1800
"""From this width on, the inspector has a column of its own."""

_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Docks(QMainWindow):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        options = QMainWindow.DockOption
        self.setDockOptions(
            options.AllowNestedDocks | options.AllowTabbedDocks | options.GroupedDragging
        )
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.setDocumentMode(True)
        self._bench = bench
        self._wide = False
        self._unenlarged: QByteArray | None = None
        self._titles: dict[QDockWidget, TitleBar] = {}
        self._tidy = QTimer(self, singleShot=True, interval=0)
        self._tidy.timeout.connect(self._tidy_titles)
        self.docks = {panel: self._dock(panel) for panel in bench.panels}

    def bring_up(self, panel: Panel, focus: bool = False) -> None:
        dock = self.docks[panel]
        if dock.isHidden():
            self.enlarge(None)
        dock.show()
        dock.raise_()
        panel.set_on_screen(True)
        if focus:
            dock.activateWindow()
            panel.setFocus()

    @property
    def enlarged(self) -> bool:
        return self._unenlarged is not None

    def enlarge(self, panel: Panel | None) -> None:
        """Give a panel and the tabs beside it the whole window; with none, undo that."""
        state, self._unenlarged = self._unenlarged, None
        if state is not None:
            self.restore(state)
        if panel is not None:
            self._unenlarged = self.save()
            self.docks[panel].setFloating(False)
            kept = [self.docks[panel], *self.tabifiedDockWidgets(self.docks[panel])]
            for dock in self.docks.values():
                if dock not in kept:
                    dock.hide()

    def save(self) -> QByteArray:
        return self.saveState(LAYOUT_VERSION) if self._unenlarged is None else self._unenlarged

    def restore(self, state: QByteArray) -> bool:
        restored = self.restoreState(state, LAYOUT_VERSION)
        self._tidy_titles()
        return restored

    def arrange(self, width: int) -> None:
        """The usual layout, for a window of some width."""
        bench, docks = self._bench, self.docks
        self._wide, self._unenlarged = width >= WIDE, None
        for dock in docks.values():
            if dock.isFloating():
                dock.setFloating(False)  # Qt ignores this for a dock that has been removed.
            self.removeDockWidget(dock)
        shaders, passes, flow, inspector = (docks[panel] for panel in bench.single)
        code, tables = docks[bench.ir], docks[bench.descriptors]
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, shaders)
        splits = [(shaders, flow, _ACROSS), (flow, tables, _DOWN), (flow, code, _ACROSS)]
        if self._wide:
            splits.insert(1, (flow, inspector, _ACROSS))
        else:
            splits.append((tables, inspector, _ACROSS))
        for first, second, direction in (*splits, (shaders, passes, _DOWN)):
            first.show()
            self.splitDockWidget(first, second, direction)
        for top, group in ((code, bench.code), (tables, bench.tables)):
            for panel in group[1:]:
                self.tabifyDockWidget(top, docks[panel])
        for dock in docks.values():
            dock.show()
        self._tidy_titles()

    def apportion(self, width: int, height: int) -> None:
        """The usual sizes. Qt heeds them, and which tab is on top, only once it is shown."""
        bench, docks, wide = self._bench, self.docks, self._wide
        shaders, passes, flow, inspector = (docks[panel] for panel in bench.single)
        code, tables = docks[bench.ir], docks[bench.descriptors]
        code.raise_()
        tables.raise_()
        left, right = (290, 380) if wide else (width * 19 // 100, width * 32 // 100)
        middle = width - left - right * wide
        widths = {shaders: left, flow: middle * 38 // 100, code: middle * 62 // 100}
        widths |= {tables: middle - right * (not wide), inspector: right}
        heights = {shaders: height * 27 // 100, passes: height * 73 // 100}
        heights |= {flow: height * 66 // 100, tables: height * 34 // 100}
        for sizes, direction in ((widths, _ACROSS), (heights, _DOWN)):
            self.resizeDocks(list(sizes), list(sizes.values()), direction)

    def _dock(self, panel: Panel) -> QDockWidget:
        dock = QDockWidget(panel.title, self)
        dock.setObjectName(panel.title)
        self._titles[dock] = TitleBar(dock)
        dock.setTitleBarWidget(self._titles[dock])
        dock.setWidget(panel)
        panel.retitled.connect(dock.setWindowTitle)
        panel.wanted.connect(partial(self.bring_up, panel))
        dock.visibilityChanged.connect(panel.set_on_screen)
        dock.topLevelChanged.connect(partial(_outline, dock))
        for signal in (dock.visibilityChanged, dock.topLevelChanged, dock.dockLocationChanged):
            signal.connect(lambda _: self._tidy.start())
        return dock

    def _tidy_titles(self) -> None:
        """A stacked dock is named, and dragged, by its tab: a title bar too would waste a line."""
        for dock in self.docks.values():
            stacked = not dock.isFloating() and any(
                not each.isHidden() for each in self.tabifiedDockWidgets(dock)
            )
            self._titles[dock].collapse(stacked)
        for bar in self.findChildren(QTabBar):
            bar.setElideMode(Qt.TextElideMode.ElideNone)
            bar.setUsesScrollButtons(True)


def _outline(dock: QDockWidget, floating: bool) -> None:
    """With a title bar of our own Qt draws no frame, and the panel melts into those behind it."""
    dock.setAttribute(Qt.WidgetAttribute.WA_StyledBackground, floating)
