"""A dock's title. Qt's own cannot be hidden, and its buttons vanish on a dark ground."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDockWidget, QVBoxLayout, QWidget

from explorer.ui import theme

_MARGIN = 6


class TitleBar(QWidget):
    """What it ignores goes to the dock, which moves on a drag and floats on a double click."""

    def __init__(self, dock: QDockWidget) -> None:
        super().__init__(dock)
        self._dock = dock
        # Qt asks for the size thousands of times, so a layout answers, which needs no Python.
        self._room = QVBoxLayout(self)
        self.collapse(False)
        dock.windowTitleChanged.connect(lambda _: self.update())

    def collapse(self, collapsed: bool) -> None:
        self._room.setContentsMargins(0, 0 if collapsed else self.fontMetrics().height() + 10, 0, 0)

    @property
    def close_button(self) -> QRect:
        return QRect(self.width() - self.height(), 0, self.height(), self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, title = theme.current(), self._dock.windowTitle()
        with QPainter(self) as painter:
            painter.setPen(QColor(palette.text))
            room = self.rect().adjusted(_MARGIN, 0, -self.height(), 0)
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, title)
            painter.setPen(QColor(palette.muted))
            painter.drawText(self.close_button, Qt.AlignmentFlag.AlignCenter, "✕")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.close_button.contains(event.position().toPoint()):
            self._dock.close()
        else:
            event.ignore()
