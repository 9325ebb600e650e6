"""The list of keys, read from the menus themselves."""

from collections.abc import Iterator

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from explorer.ui.dialogs.form import Form
from explorer.ui.widgets.table import Column, Table
from explorer.version import __version__

_COLUMNS = (Column("Menu"), Column("Command", stretch=True), Column("Keys"))


def menu_actions(window: QMainWindow) -> Iterator[tuple[str, QAction]]:
    """Each command with the title of its menu."""
    pending = [(each.text().replace("&", ""), each) for each in window.menuBar().actions()][::-1]
    while pending:
        title, action = pending.pop()
        if isinstance(menu := action.menu(), QMenu):
            pending += ((title, each) for each in reversed(menu.actions()))
        elif not action.isSeparator():
            yield title, action


def show_keys(window: QMainWindow) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    rows = [
        (title, action.text(), "   ".join(key.toString(native) for key in action.shortcuts()))
        for title, action in menu_actions(window)
    ]
    table: Table[tuple[str, str, str]] = Table("Keys", _COLUMNS, lambda row: row, lambda row: None)
    table.show_items(rows)
    hint = "The keys that zoom, walk and fold the graph work while it has the focus."
    form = Form(window, f"Shader Explorer {__version__}", hint, table, None)
    form.resize(520, 620)
    form.show()
