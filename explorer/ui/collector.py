"""Collects garbage when nobody is waiting.

A collection stops every thread, for a third of a second over a large shader's IR. One that a
worker set off could also destroy a widget on that thread. The IR holds no cycles, so it is freed
without one, but that too takes long enough to be done in parts.
"""

import gc
from collections import deque
from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, QTimer

_TICK_MS = 500
_SMALL_CROP = 20_000
LARGE_DEBT = 100_000
AWAY_TICKS = 20
_unwanted: deque[object] = deque(maxlen=512)


def let_go(*groups: Iterable[object]) -> None:
    """Have things freed one at a time, the last first. Any thread may call this."""
    for group in groups:
        _unwanted.extend(group)


class Collector(QObject):
    """A small crop of new objects is scanned at once. The rest is frozen until the user is away."""

    def __init__(self, parent: QObject, busy: Callable[[], bool], away: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._busy, self._away = busy, away
        self._debt = self._away_ticks = 0
        gc.disable()
        gc.freeze()
        timer = QTimer(self, interval=_TICK_MS)
        timer.timeout.connect(self.tick)
        timer.start()
        self._freeing = QTimer(self, singleShot=True, interval=5)
        self._freeing.timeout.connect(self._free_one)

    def _free_one(self) -> None:
        if _unwanted:
            _unwanted.pop()
            self._freeing.start()

    def tick(self) -> None:
        crop, busy = gc.get_count()[0], self._busy()
        self._away_ticks = self._away_ticks + 1 if self._away() and not busy else 0
        if self._debt > LARGE_DEBT and self._away_ticks >= AWAY_TICKS:
            self._debt = 0
            gc.unfreeze()
            gc.collect()
        # The count is quick but can be far too low, as freeing an old object lowers it too.
        elif not busy and crop < _SMALL_CROP and len(gc.get_objects(0)) < _SMALL_CROP:
            gc.collect()
        else:
            self._debt += crop
        self._freeing.start()
        gc.freeze()
