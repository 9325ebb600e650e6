"""A process that translates one shader at a time, and can be lost without losing another."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from explorer.engine.batch.examine import examine
from explorer.engine.batch.results import Result, decode, encode, failure
from explorer.engine.plugins import load_plugins
from explorer.engine.settings import Settings
from explorer.ir.diagnostics import InputError

SHADERS_IN_A_LIFE = 1000
"""Interned constants and attributes are never freed, so a worker is replaced after this many."""
_MOST_MEMORY = 4 << 30
_READY = b""


class Worker:
    def __init__(self, settings: Settings, timeout: float) -> None:
        # Forking is not safe in a process with threads, which the window is.
        context = multiprocessing.get_context("spawn")
        self.connection, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, settings), daemon=True)
        self._process.start()
        far_end.close()
        self._timeout = timeout
        self._ready = False
        self._since = 0.0
        self._location = ""
        self.shaders_left = SHADERS_IN_A_LIFE

    def give(self, location: str) -> None:
        self._location, self._since = location, time.monotonic()
        self.shaders_left -= 1
        with suppress(OSError):  # A worker that has died is noticed by `collect`.
            self.connection.send(location)

    def collect(self) -> Result | None:
        """None while the shader is still being translated."""
        try:
            while self.connection.poll():
                if (line := self.connection.recv_bytes()) != _READY:
                    return decode(line)
                self._ready, self._since = True, time.monotonic()
        except (EOFError, OSError):
            self._process.join(1)
            self.stop()
            ending = f"ended with status {self._process.exitcode}"
            if not self._ready:
                raise InputError(f"a worker process {ending} while starting") from None
            return failure(self._location, "error", "crashed", f"the worker process {ending}")
        if self._ready and time.monotonic() - self._since > self._timeout:
            self.stop()
            message = f"not translated within {self._timeout:g} seconds"
            return failure(self._location, "error", "timed-out", message)
        return None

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
