"""Collects garbage when nobody is waiting.

A collection stops every thread, and over a large shader's IR it takes most of a second. One that
a worker set off could also destroy a widget on that thread.
"""

import gc
import time
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

_TICK_MS = 500
_SMALL_CROP = 20_000
LARGE_DEBT = 100_000
QUIET_TICKS = 6
_QUIET_SECONDS = 0.004
"""The UI thread uses less than this in a tick unless it is painting or answering the user."""


class Collector(QObject):
    """A small crop of new objects is scanned at once. The rest is frozen until a quiet spell."""

    def __init__(self, parent: QObject, busy: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._busy = busy
        self._debt = self._quiet_ticks = 0
        self._used = time.thread_time()
        gc.disable()
        gc.freeze()
        timer = QTimer(self, interval=_TICK_MS)
        timer.timeout.connect(self.tick)
        timer.start()

    def tick(self) -> None:
        crop, busy = gc.get_count()[0], self._busy()
        quiet = not busy and time.thread_time() - self._used < _QUIET_SECONDS
        self._quiet_ticks = self._quiet_ticks + 1 if quiet else 0
        if self._debt > LARGE_DEBT and self._quiet_ticks >= QUIET_TICKS:
            self._debt = 0
            gc.unfreeze()
            gc.collect()
        elif crop < _SMALL_CROP and not busy:
            gc.collect()
        else:
            self._debt += crop
        gc.freeze()
        self._used = time.thread_time()
