"""Long work that only the UI thread can do, spread over turns of the event loop."""

from collections.abc import Iterator
from itertools import islice

from PySide6.QtCore import QObject, QTimer


class Stages(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._work: Iterator[None] = iter(())
        self._timer = QTimer(self, singleShot=True, interval=1)
        self._timer.timeout.connect(self._go_on)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def run(self, work: Iterator[None]) -> None:
        """Events are handled wherever it yields. Earlier work that is not over is dropped."""
        self._work = work
        self._go_on()

    def _go_on(self) -> None:
        for _ in islice(self._work, 1):
            self._timer.start()
