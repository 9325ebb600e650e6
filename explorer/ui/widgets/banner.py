"""A message above the panels that blocks nothing, with buttons for what can be done about it."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QWidget

from explorer.ui import theme
from explorer.ui.widgets.plain import plain_label

_LONGEST_MESSAGE = 600


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.is_error = False
        self.buttons: dict[str, QPushButton] = {}
        self.label = plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(12, 4, 6, 4)
        self._row.addWidget(self.label, 1)
        self.hide()

    def fail(self, message: str, offers: Mapping[str, Callable[[], object]] | None = None) -> None:
        self._show(f"✖  {message}", offers or {}, is_error=True)

    def offer(self, message: str, offers: Mapping[str, Callable[[], object]]) -> None:
        self._show(message, offers, is_error=False)

    def _show(
        self, message: str, offers: Mapping[str, Callable[[], object]], is_error: bool
    ) -> None:
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons, self.is_error = {}, is_error
        self.label.setText(" ".join(message[:_LONGEST_MESSAGE].splitlines()))
        for text, call in {**offers, "Dismiss": self.hide}.items():
            button = self.buttons[text] = QPushButton(text.replace("&", "&&"))
            button.clicked.connect(partial(self._take, call))
            self._row.addWidget(button)
        self.show()
        self.update()

    def _take(self, call: Callable[[], object]) -> None:
        self.hide()
        call()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = theme.current()
        fill, edge = (
            (palette.removed_fill, palette.removed)
            if self.is_error
            else (palette.selection, palette.accent)
        )
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(fill))
            painter.fillRect(0, 0, 4, self.height(), QColor(edge))
