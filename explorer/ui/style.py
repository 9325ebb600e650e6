"""Flattens Fusion's bevels, so that the frame recedes behind the code."""

from collections.abc import Iterator
from string import Template

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

_WIDGETS_AT_ONCE = 50
_ROLES = {
    "window": "palette(window)",
    "border": "palette(mid)",
    "header": "palette(midlight)",
    "selection": "palette(highlight)",
    "accent": "palette(accent)",
    "surface": "palette(base)",
    "muted": "palette(placeholder-text)",
    "text": "palette(text)",
}
"""Where `theme.apply` puts the colours. With them, one sheet serves both themes."""

SHEET = Template("""
QToolBar { background: $window; border: none; spacing: 1px; padding: 1px 2px }
QToolBar::separator { background: $border; width: 1px; margin: 5px 5px }
QToolButton { border: 1px solid transparent; border-radius: 4px; padding: 2px 3px }
QToolButton:hover, QToolButton:focus { border-color: $border; background: $header }
QToolButton:checked, QToolButton:pressed { background: $selection }
QToolButton::menu-indicator { image: none }
QMainWindow::separator { background: $window; width: 4px; height: 4px }
QMainWindow::separator:hover { background: $accent }
QDockWidget { border: 1px solid $muted }
QLineEdit {
    background: $surface; border: 1px solid $border; border-radius: 3px; padding: 2px 3px
}
QLineEdit:focus { border-color: $accent }
QTabBar { qproperty-drawBase: 0 }
QTabBar::tab {
    background: $window; color: $muted; padding: 5px 8px 3px; border-bottom: 2px solid $window
}
QTabBar::tab:hover { color: $text }
QTabBar::tab:selected { background: $surface; color: $text; border-bottom-color: $accent }
QTabBar QToolButton { background: $window; padding: 0 }
QMenu { border: 1px solid $border }
QCheckBox::indicator:unchecked, QListView::indicator:unchecked {
    border: 1px solid $muted; width: 12px; height: 12px
}
QTableView { outline: 0 }
QHeaderView { background: $header }
QHeaderView::section { background: $header; color: $text; border: none; padding: 3px 3px }
QScrollBar { background: $surface; border: none; width: 12px; height: 12px }
QScrollBar::handle { background: $border; border-radius: 3px; margin: 3px }
QScrollBar::handle:vertical { min-height: 28px }
QScrollBar::handle:horizontal { min-width: 28px }
QScrollBar::handle:hover { background: $muted }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0 }
QScrollBar::add-page, QScrollBar::sub-page { background: none }
QAbstractScrollArea::corner { background: $surface; border: none }
QSlider::groove { background: $border; height: 4px; border-radius: 2px }
QSlider::sub-page:enabled { background: $accent; border-radius: 2px }
QSlider::handle { background: $accent; width: 12px; margin: -4px 0; border-radius: 6px }
QSlider::handle:disabled { background: $border }
QProgressBar { background: $header; border: none }
QProgressBar::chunk { background: $accent }
QStatusBar::item { border: none }
""").substitute(_ROLES)


def restyle(window: QWidget) -> Iterator[None]:
    """Qt looks up a sheet's colours once for each widget. Each step has some of them ask again."""
    for count, widget in enumerate([window, *window.findChildren(QWidget)], 1):
        if isValid(widget):
            widget.style().unpolish(widget)
            widget.style().polish(widget)
        if count % _WIDGETS_AT_ONCE == 0:
            yield
