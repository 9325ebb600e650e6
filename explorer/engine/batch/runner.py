"""Hands shaders to the workers and gives their results as they come."""

import hashlib
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from multiprocessing.connection import wait
from pathlib import Path

from explorer.engine.batch.results import Result, ResultsFile, failure
from explorer.engine.batch.worker import Worker
from explorer.engine.plugins import load_plugins
from explorer.engine.settings import Settings
from explorer.loaders.listing import Listed
from explorer.version import __version__

DEFAULT_TIMEOUT = 60.0
_MOST_JOBS = 60
"""Windows cannot wait for more pipes than about this."""
_POLL_SECONDS = 0.1


def run_batch(
    listed: Iterable[Listed],
    settings: Settings,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    results: Path | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Generator[Result, None, None]:
    """One result for each row, in the order that they end. Closing the generator cancels too.

    `results` is written as the run goes. If it holds an interrupted run, that run's results are
    given again and their shaders are not translated, unless their files have changed.
    """
    load_plugins(settings.plugins)  # A broken plugin is the run's fault, and no shader's.
    with ExitStack() as stack:
        pool = stack.enter_context(closing(_Pool(settings, jobs or _cores(), timeout)))
        saved = results and stack.enter_context(closing(ResultsFile(results, _digest(settings))))
        earlier = saved.earlier if saved else {}
        for result in _results(listed, earlier, pool, cancelled):
            if saved and result.name not in earlier:
                saved.add(result)
            yield result
        if saved and not cancelled():
            saved.finish()


class _Pool:
    def __init__(self, settings: Settings, jobs: int, timeout: float) -> None:
        self._settings = settings
        self._timeout = timeout
        self._jobs = min(jobs, _MOST_JOBS)
        self._idle: list[Worker] = []
        self.busy: list[Worker] = []

    @property
    def full(self) -> bool:
        return len(self.busy) >= self._jobs

    def give(self, row: Listed) -> None:
        self.busy.append(self._idle.pop() if self._idle else Worker(self._settings, self._timeout))
        self.busy[-1].give(row)

    def collect(self) -> Iterator[Result]:
        wait([worker.connection for worker in self.busy], _POLL_SECONDS)
        for worker in self.busy.copy():
            if result := worker.collect():
                self.busy.remove(worker)
                if worker.shaders_left > 0:
                    self._idle.append(worker)
                else:
                    worker.stop()
                yield result

    def close(self) -> None:
        for worker in (*self.busy, *self._idle):
            worker.stop()


def _results(
    listed: Iterable[Listed], earlier: dict[str, Result], pool: _Pool, cancelled: Callable[[], bool]
) -> Iterator[Result]:
    for row in listed:
        while pool.full and not cancelled():
            yield from pool.collect()
        if cancelled():
            return
        if row.location in earlier:
            yield earlier[row.location]
        elif row.problem:
            yield failure(row.location, "unreadable", "unreadable", row.problem)
        else:
            pool.give(row)
    while pool.busy and not cancelled():
        yield from pool.collect()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _digest(settings: Settings) -> str:
    plugins = [path.read_bytes() for path in settings.plugins if path.is_file()]
    described = repr((__version__, settings, plugins)).encode()
    return hashlib.blake2b(described, digest_size=8).hexdigest()
