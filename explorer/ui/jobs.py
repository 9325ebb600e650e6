"""Work off the UI thread, with progress and cancel."""

import ctypes
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Thread
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from explorer.ir.diagnostics import InputError
from explorer.ui.turns import PaintingTurn, Turn, Urgency

Result = TypeVar("Result")

GRACE_MS = 2000
"""How long cancelled work may take to notice, before it is interrupted."""


class Cancelled(BaseException):
    """Not an Exception, so that the guards around passes and plugins let it through."""


class Job:
    def __init__(
        self, title: str, urgency: Urgency, post: Callable[["Job", Callable[[], None]], None]
    ) -> None:
        self.title = title
        """Empty for work that the user did not ask for and is not told about."""
        self.turn = Turn(urgency)
        self.state = (0, 0, "")
        self.thread = Thread()
        self._post = post

    @property
    def cancelled(self) -> bool:
        return self.turn.cancelled

    def progress(self, done: int = 0, total: int = 0, doing: str = "") -> None:
        """Other work gets its turn here, so hold no lock that it may want."""
        self.state = done, total, doing
        self.turn.give_way()
        self.stop_if_cancelled()

    def stop_if_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled

    def post(self, call: Callable[[], None]) -> None:
        """Make a call on the UI thread, unless the job has been cancelled by then."""
        self._post(self, call)


class Jobs(QObject):
    """A job replaces the running one of the same key, whose result is then never delivered."""

    changed = Signal()
    finished = Signal(str)
    failed = Signal(Exception)
    _posted = Signal(Job, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: dict[str, Job] = {}
        self._threads: list[Thread] = []
        self._posted.connect(self._deliver)
        self._painting = PaintingTurn(self)

    def start(
        self,
        key: str,
        title: str,
        work: Callable[[Job], Result],
        done: Callable[[Result], object],
        failed: Callable[[Exception], object] | None = None,
        urgency: Urgency = Urgency.ASKED,
    ) -> None:
        self.cancel(key)
        job = self.running[key] = Job(title, urgency, self._post)

        def finish(call: Callable[[], object]) -> None:
            del self.running[key]
            call()
            self.finished.emit(key)
            self.changed.emit()

        def outcome() -> Callable[[], object]:
            try:
                return partial(done, work(job))
            except Exception as error:
                return partial(failed or self.failed.emit, error)

        def run() -> None:
            with suppress(Cancelled), job.turn:
                if not job.cancelled:
                    job.post(partial(finish, outcome()))

        self._painting.claim()
        job.thread = Thread(target=run, name=key, daemon=True)
        self._threads = [thread for thread in self._threads if thread.is_alive()] + [job.thread]
        job.thread.start()
        self.changed.emit()

    def cancel(self, *keys: str) -> None:
        for job in [self.running.pop(key) for key in keys if key in self.running]:
            job.turn.cancel()
            if job.title:
                QTimer.singleShot(GRACE_MS, self, partial(_interrupt, job.thread))
            self.changed.emit()

    def cancel_shown(self) -> None:
        self.cancel(*(key for key, job in self.running.items() if job.title))

    def shut_down(self) -> None:
        self.cancel(*self.running)
        deadline = time.monotonic() + GRACE_MS / 1000
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
            _interrupt(thread)

    def _post(self, job: Job, call: Callable[[], None]) -> None:
        if not job.cancelled:
            self._posted.emit(job, call)
            self._painting.claim()

    def _deliver(self, job: Job, call: Callable[[], None]) -> None:
        if not job.cancelled:
            call()


def _interrupt(thread: Thread) -> None:
    """The only way out of a plugin's endless loop."""
    if thread.is_alive() and thread.ident:
        raised = ctypes.py_object(Cancelled)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), raised)


def explanation(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError | OSError) else f"internal error: {error!r}"
