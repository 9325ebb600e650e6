"""A process that translates one shader at a time, and can be lost without losing another."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

from explorer.engine.batch.examine import examine
from explorer.engine.batch.results import Result, decode, encode, failure, stamps
from explorer.engine.plugins import load_plugins
from explorer.engine.settings import Settings
from explorer.ir.diagnostics import InputError
from explorer.loaders.listing import Listed
from explorer.loaders.opening import split_location

SHADERS_IN_A_LIFE = 1000
"""Interned constants and attributes are never freed, so a worker is replaced after this many."""
_MOST_MEMORY = 4 << 30
_READY = b""


class _Clock:
    """Counts a process's own time, so that waiting for a core on a busy machine costs nothing."""

    def __init__(self, pid: int | None) -> None:
        self._pid = pid
        self.restart()

    def restart(self) -> None:
        self._start = self._used = self._read()
        self._last_ran = time.monotonic()

    def is_past(self, limit: float) -> bool:
        """Whether the process has run for so long, or has been blocked for so long."""
        if (used := self._read()) > self._used:
            self._used, self._last_ran = used, time.monotonic()
        return max(self._used - self._start, time.monotonic() - self._last_ran) > limit

    def _read(self) -> float:
        try:
            times = psutil.Process(self._pid).cpu_times()
        except psutil.Error:  # It has died, which its pipe tells.
            return 0.0
        return times.user + times.system


class Worker:
    def __init__(self, settings: Settings, timeout: float) -> None:
        # Forking is not safe in a process with threads, which the window is.
        context = multiprocessing.get_context("spawn")
        self.connection, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, settings), daemon=True)
        self._process.start()
        far_end.close()
        self._timeout = timeout
        self._clock: _Clock | None = None
        """None until the process is ready."""
        self._location = ""
        self.shaders_left = SHADERS_IN_A_LIFE

    def give(self, row: Listed) -> None:
        self._location = row.location
        self.shaders_left -= 1
        if self._clock:
            self._clock.restart()
        with suppress(OSError):  # A worker that has died is noticed by `collect`.
            self.connection.send(row)

    def collect(self) -> Result | None:
        """None while the shader is still being translated."""
        try:
            while self.connection.poll():
                if (line := self.connection.recv_bytes()) != _READY:
                    return decode(line)
                self._clock = _Clock(self._process.pid)
        except (EOFError, OSError):
            self._process.join(1)
            self.stop()
            ending = f"ended with status {self._process.exitcode}"
            if not self._clock:
                raise InputError(f"a worker process {ending} while starting") from None
            return self._lost("crashed", f"the worker process {ending}")
        if self._clock and self._clock.is_past(self._timeout):
            self.stop()
            return self._lost("timed-out", f"not translated within {self._timeout:g} seconds")
        return None

    def _lost(self, code: str, message: str) -> Result:
        path, _ = split_location(self._location)
        return failure(self._location, "error", code, message)._replace(inputs=stamps([path]))

    def stop(self) -> None:
        self.shaders_left = 0
        self._process.kill()
        self._process.join()
        self.connection.close()


def _serve(connection: Connection, settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _cap_memory()
    registry = load_plugins(settings.plugins)
    with suppress(EOFError, ConnectionError):
        connection.send_bytes(_READY)
        while True:
            connection.send_bytes(encode(examine(connection.recv(), settings, registry)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _cap_memory() -> None:
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > _MOST_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, hard))
