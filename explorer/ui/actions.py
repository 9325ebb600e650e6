"""Turns the table of commands into menus, and keeps them enabled and ticked as they should be."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractScrollArea, QMenu, QMenuBar

from explorer.ui.menus import Command, Menu


class Actions(dict[str, QAction]):
    """By the text of their commands."""

    def __init__(self, bar: QMenuBar, menus: Mapping[str, Menu]) -> None:
        super().__init__()
        self._commands: dict[str, Command] = {}
        self.menus = {title: bar.addMenu(title) for title in menus}
        for title, commands in menus.items():
            for command in commands:
                if command:
                    self.add(self.menus[title], command)
                else:
                    self.menus[title].addSeparator()

    def add(self, menu: QMenu, command: Command) -> None:
        action = self[command.text] = menu.addAction(command.text)
        self._commands[command.text] = command
        action.setShortcuts([QKeySequence(key) for key in command.keys.split()])
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{command.text.rstrip('…')} ({key})")
        action.setCheckable(command.switch is not None)
        action.triggered.connect(
            lambda on=False: command.run(on) if command.switch else command.run()
        )

    def refresh(self, has_shader: bool) -> None:
        for text, command in self._commands.items():
            self[text].setEnabled(has_shader or command.always)
            if command.switch:
                self[text].setChecked(command.switch())

    def offer_on(self, widget: QAbstractScrollArea, texts: Sequence[str]) -> None:
        """Give a widget a context menu. An empty text is a separator."""
        menu = QMenu(widget)
        for text in texts:
            if text:
                menu.addAction(self[text])
            else:
                menu.addSeparator()
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(
            lambda point: menu.popup(widget.viewport().mapToGlobal(point))
        )
