"""A scroll bar that shows where the lit rows are."""

from collections.abc import Callable
from itertools import pairwise

from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollBar

from explorer.ui import theme

_PLACES = 400


class Ruler(QScrollBar):
    def __init__(self) -> None:
        super().__init__()
        self.ticks: set[float] = set()
        """From 0 at the top to 1."""

    def mark(self, count: int, any_lit: Callable[[range], bool]) -> None:
        """Asks about stretches of rows, so the cost does not grow with how many are lit."""
        edges = sorted({count * place // _PLACES for place in range(_PLACES + 1)})
        self.ticks = {first / count for first, end in pairwise(edges) if any_lit(range(first, end))}
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        colour, width, height = QColor(theme.current().exec_mask), self.width(), self.height()
        with QPainter(self) as painter:
            for tick in self.ticks:
                painter.fillRect(2, int(tick * height), width - 4, 2, colour)
