"""The queue in which all background work waits for the interpreter.

Python's threads share one processor equally, so three busy workers would make a paint four times
as long. They take turns instead, and none begins while the UI thread has something to show.
"""

import time
from enum import IntEnum
from threading import Condition

from PySide6.QtCore import QEvent, QObject, QTimer, Signal

# A turn lapses, as its holder may be waiting for another process or looping in a plugin.
PAINTING_SECONDS = 0.1
TURN_SECONDS = 0.3
URGENT_TURN_SECONDS = 2.0
"""Against less urgent work."""


class Urgency(IntEnum):
    PAINTING = 0
    SHOWN = 1
    """A view is out of date until it is done."""
    ASKED = 2
    AHEAD = 3
    """It may never be looked at."""


_changed = Condition()
_waiting: list["Turn"] = []
_begun: dict["Turn", float] = {}


class Turn:
    """Entering waits until earlier and more urgent work is over, or until it is cancelled."""

    def __init__(self, urgency: Urgency) -> None:
        self.urgency = urgency
        self.cancelled = False
        self._seconds_left = 0.0

    def __enter__(self) -> None:
        self.give_way()

    def __exit__(self, *_: object) -> None:
        self.end()

    def give_way(self) -> None:
        """To more urgent work, and once the turn is used up, to work that is as urgent."""
        with _changed:
            now = time.monotonic()
            self._seconds_left -= now - _begun.get(self, now)
            self.end()
            if self._seconds_left > 0:
                _waiting.insert(0, self)
            else:
                _waiting.append(self)
                self._seconds_left = TURN_SECONDS
            _waiting.sort(key=lambda turn: turn.urgency)
            try:
                while not self.cancelled and (seconds := self._seconds_to_wait()) > 0:
                    _changed.wait(seconds)
            finally:
                _waiting.remove(self)
            self.begin()

    def begin(self) -> None:
        with _changed:
            _begun[self] = time.monotonic()
            _changed.notify_all()

    def end(self) -> None:
        with _changed:
            _begun.pop(self, None)
            _changed.notify_all()

    def cancel(self) -> None:
        with _changed:
            self.cancelled = True
            _changed.notify_all()

    def _seconds_to_wait(self) -> float:
        if _waiting[0] is not self:
            return URGENT_TURN_SECONDS
        lapses = (began + self._patience_with(holder) for holder, began in _begun.items())
        return max(lapses, default=0) - time.monotonic()

    def _patience_with(self, holder: "Turn") -> float:
        if holder.urgency is Urgency.PAINTING:
            return PAINTING_SECONDS
        return URGENT_TURN_SECONDS if holder.urgency < self.urgency else TURN_SECONDS


class PaintingTurn(QObject):
    """The UI thread's turn. It ends once the events that are posted by now have been handled."""

    _claimed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._turn = turn = Turn(Urgency.PAINTING)
        timer = QTimer(self, singleShot=True, interval=1)
        timer.timeout.connect(turn.end)
        self._claimed.connect(timer.start)

    def claim(self) -> None:
        """Any thread may call this."""
        self._turn.begin()
        self._claimed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """On a window, it claims the turn whenever that is about to be painted."""
        if event.type() == QEvent.Type.UpdateRequest:
            self.claim()
        return False
