"""A dialog that stays open, and says why, for as long as what was entered cannot be used."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QKeySequence, QPalette, QShortcut
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QVBoxLayout, QWidget

from explorer.ir.diagnostics import InputError
from explorer.ui import theme
from explorer.ui.widgets.plain import plain_label

_Button = QDialogButtonBox.StandardButton


class Form(QDialog):
    """`apply` raises InputError to refuse. Without one, the dialog only shows something."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        hint: str,
        content: QWidget,
        apply: Callable[[], object] | None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.content = content
        self._apply = apply
        self.closes_itself = True
        """False if `apply` only starts the work, whose end closes the dialog or refuses."""
        self.problem = plain_label(wrap=True)
        colours = self.problem.palette()
        colours.setColor(QPalette.ColorRole.WindowText, QColor(theme.current().removed))
        self.problem.setPalette(colours)
        self.problem.hide()
        self.buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel if apply else _Button.Close)
        for button in self.buttons.buttons():
            button.setIcon(QIcon())
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.accept)
        column = QVBoxLayout(self)
        if hint:
            column.addWidget(plain_label(hint, wrap=True))
        column.addWidget(content, 1)
        column.addWidget(self.problem)
        column.addWidget(self.buttons)
        self.setMinimumWidth(380)
        content.setFocus()

    def rename_ok(self, text: str) -> None:
        self.buttons.button(_Button.Ok).setText(text)

    def accept(self) -> None:
        try:
            if self._apply:
                self._apply()
        except InputError as error:
            self.refuse(str(error))
            return
        if self.closes_itself:
            super().accept()

    def refuse(self, problem: str) -> None:
        self.problem.setText(problem and f"✖ {problem}")
        self.problem.setVisible(bool(problem))


def ask_line(
    parent: QWidget, title: str, hint: str, apply: Callable[[str], object], text: str = ""
) -> None:
    line = QLineEdit(text)
    line.selectAll()
    Form(parent, title, hint, line, lambda: apply(line.text())).open()
