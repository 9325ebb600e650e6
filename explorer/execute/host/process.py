"""Keeps a driver in a child process, where it may crash or hang without harm."""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import explorer
from explorer.backends.emitted import Language
from explorer.execute.host.job import Abilities, DriverError, Job, Outcome

SECONDS = 240.0
_DEFAULTS = {
    "PYOPENGL_PLATFORM": "egl" if sys.platform == "linux" else "",
    # llvmpipe ends any loop after 65,535 rounds, which a wait for another thread's lock can reach.
    "LP_NUM_THREADS": "1",
    # Filter at full precision, and skip LLVM's optimiser, which takes minutes on a large shader.
    "GALLIVM_PERF": "no_aos_sampling,no_quad_lod,nopt",
}


class DriverProcess:
    """Started when first asked, and again after a failure."""

    def __init__(self, language: Language, seconds: float = SECONDS) -> None:
        self._language, self._seconds = language, seconds
        self._lock = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._abilities: Abilities | None = None
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        atexit.register(self._log.close)
        atexit.register(self.close)

    def abilities(self) -> Abilities:
        with self._lock:
            if self._abilities is None:
                self._child = self._start()
                answer = self._ask(None)
                assert isinstance(answer, Abilities)
                self._abilities = answer
            return self._abilities

    def run(self, job: Job) -> Outcome:
        with self._lock:
            self.abilities()
            answer = self._ask(job)
        assert isinstance(answer, Outcome)
        return answer

    def close(self) -> None:
        child, self._child, self._abilities = self._child, None, None
        if child:
            with suppress(OSError), child:
                child.kill()

    def _start(self) -> "subprocess.Popen[bytes]":
        paths = [str(Path(explorer.__file__).parents[1]), os.environ.get("PYTHONPATH")]
        environment = {name: value for name, value in _DEFAULTS.items() if value} | dict(os.environ)
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        command = [sys.executable, "-P", "-m", "explorer.execute.host.child", self._language]
        self._log.seek(0)
        self._log.truncate()
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._log, env=environment)

    def _ask(self, job: Job | None) -> object:
        child = self._child
        assert child and child.stdin and child.stdout
        watchdog = threading.Timer(self._seconds, child.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            if job:
                pickle.dump(job, child.stdin)
                child.stdin.flush()
            answer = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            answer = DriverError(self._cause_of_death(child))
        finally:
            watchdog.cancel()
        if isinstance(answer, DriverError):
            self.close()
            raise answer
        return answer

    def _cause_of_death(self, child: "subprocess.Popen[bytes]") -> str:
        status = child.wait()
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        return ": ".join(
            [f"it crashed, or ran for over {self._seconds:g} s (status {status})", *last_words]
        )
