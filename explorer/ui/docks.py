"""Holds the panels in docks that can be moved, stacked, floated and closed."""

from functools import partial

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabBar, QTabWidget, QWidget

from explorer.ui.views.panel import Panel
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
        self._tidy = QTimer(self, singleShot=True, interval=0)
        self._tidy.timeout.connect(self._tidy_titles)
        self.docks = {panel: self._dock(panel) for panel in bench.panels}

    def bring_up(self, panel: Panel, focus: bool = False) -> None:
        dock = self.docks[panel]
        dock.show()
        dock.raise_()
        panel.set_on_screen(True)
        if focus:
            dock.activateWindow()
            panel.setFocus()

    def save(self) -> QByteArray:
        return self.saveState(LAYOUT_VERSION)

    def restore(self, state: QByteArray) -> bool:
        restored = self.restoreState(state, LAYOUT_VERSION)
        self._tidy_titles()
        return restored

    def arrange(self, width: int, height: int) -> None:
        """The usual layout, for a window of some size."""
        bench, docks, wide = self._bench, self.docks, width >= WIDE
        for dock in docks.values():
            self.removeDockWidget(dock)
            dock.setFloating(False)
        shaders, passes, flow, inspector = (docks[panel] for panel in bench.single)
        code, tables = docks[bench.ir], docks[bench.descriptors]
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, shaders)
        splits = [(shaders, flow, _ACROSS), (flow, tables, _DOWN), (flow, code, _ACROSS)]
        splits.insert(
            *((1, (flow, inspector, _ACROSS)) if wide else (3, (tables, inspector, _ACROSS)))
        )
        for first, second, direction in (*splits, (shaders, passes, _DOWN)):
            first.show()
            self.splitDockWidget(first, second, direction)
        for top, group in ((code, bench.code), (tables, bench.tables)):
            for panel in group[1:]:
                self.tabifyDockWidget(top, docks[panel])
        for dock in docks.values():
            dock.show()
        code.raise_()
        tables.raise_()
        self._tidy_titles()
        left, right = (300, 340) if wide else (width * 19 // 100, width * 28 // 100)
        middle = width - left - right * wide
        widths = {shaders: left, flow: middle * 36 // 100, code: middle * 64 // 100}
        widths |= {tables: middle - right * (not wide), inspector: right}
        heights = {shaders: height * 25 // 100, passes: height * 75 // 100}
        heights |= {flow: height * 68 // 100, tables: height * 32 // 100}
        for sizes, direction in ((widths, _ACROSS), (heights, _DOWN)):
            self.resizeDocks(list(sizes), list(sizes.values()), direction)

    def _dock(self, panel: Panel) -> QDockWidget:
        dock = QDockWidget(panel.title, self)
        dock.setObjectName(panel.title)
        dock.setWidget(panel)
        panel.retitled.connect(dock.setWindowTitle)
        panel.wanted.connect(partial(self.bring_up, panel))
        dock.visibilityChanged.connect(panel.set_on_screen)
        for signal in (dock.visibilityChanged, dock.topLevelChanged, dock.dockLocationChanged):
            signal.connect(lambda _: self._tidy.start())
        return dock

    def _tidy_titles(self) -> None:
        """A stacked dock is named, and dragged, by its tab: a title bar too would waste a line."""
        for dock in self.docks.values():
            stacked = not dock.isFloating() and any(
                not each.isHidden() for each in self.tabifiedDockWidgets(dock)
            )
            blank = dock.titleBarWidget()
            if stacked and blank is None:
                dock.setTitleBarWidget(QWidget(dock))
            elif blank is not None and not stacked:
                dock.setTitleBarWidget(None)  # type: ignore[arg-type]
                blank.deleteLater()
        for bar in self.findChildren(QTabBar):
            bar.setElideMode(Qt.TextElideMode.ElideNone)
            bar.setUsesScrollButtons(True)
