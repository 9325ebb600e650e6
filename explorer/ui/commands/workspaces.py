"""Saving and opening workspaces, and offering one again after a crash."""

from collections.abc import Callable
from functools import partial
from os.path import getmtime
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4

from PySide6.QtCore import QDir, QLockFile, QTimer

from explorer.engine.workspace import SUFFIX, Workspace, load_workspace, save_workspace
from explorer.ui.jobs import Job
from explorer.ui.workbench import Workbench

AUTOSAVE_DELAY_MS = 2000
_WORKSPACES = {SUFFIX: "Workspace"}


class Workspaces:
    """`home` is a folder of the user's. Without one, nothing is kept for recovery."""

    def __init__(self, bench: Workbench, home: Path | None) -> None:
        self._bench = bench
        self._document = document = bench.document
        self._spare = (home or Path(gettempdir())) / "shaders"
        self._saved: tuple[str, Path] | None = None
        """The shader whose workspace has a file, and that file."""
        self._recovery = home and home / "recovery" / f"{uuid4().hex}{SUFFIX}"
        self._autosave = QTimer(document, singleShot=True, interval=AUTOSAVE_DELAY_MS)
        self._autosave.timeout.connect(self.keep_for_recovery)
        self._lock = self._recovery and _lock_of(self._recovery)
        for signal in (document.moved, document.annotated) if home else ():
            signal.connect(self._autosave.start)

    def ask_to_open(self) -> None:
        if path := self._bench.ask_file("Open Workspace", f"Workspace (*{SUFFIX})"):
            self.open(path)

    def open(self, path: Path, step: str | None = None) -> None:
        """Plugins are programs, and a workspace may be a stranger's: they run only when asked."""

        def show(workspace: Workspace) -> None:
            experiment = workspace.experiment
            workspace = workspace._replace(step=step or workspace.step)
            self._saved = experiment.location, path
            if plugins := experiment.settings.plugins:
                bare = workspace._replace(
                    experiment=experiment.changed(plugins=(), slots=None, edits=()), step=None
                )
                offers = {
                    "Run the Plugins": partial(self._document.open, workspace),
                    "Open without Them": partial(self._document.open, bare),
                }
                self._bench.banner.offer(
                    f"{path.name} loads {', '.join(map(str, plugins))}.", offers
                )
            else:
                self._document.open(workspace)

        self._load(path, show)

    def _load(self, path: Path, show: Callable[[Workspace], object]) -> None:
        self._bench.banner.hide()
        self._document.jobs.start(
            "workspace", f"Opening {path.name}", lambda _: load_workspace(path, self._spare), show
        )

    def save(self) -> None:
        if self._saved and self._saved[0] == self._document.shown.experiment.location:
            self._save(self._saved[1])
        else:
            self.save_as()

    def save_as(self) -> None:
        if path := self._bench.ask_new_file("Save Workspace", _WORKSPACES):
            self._save(path)

    def _save(self, path: Path) -> None:
        workspace = self._document.workspace

        def work(job: Job) -> None:
            workspace.experiment.refuse_overwriting(path)
            save_workspace(workspace, path)

        def done(_: None) -> None:
            self._saved = workspace.experiment.location, path
            self._bench.say(f"Saved {path}")

        self._document.jobs.start("save", f"Saving {path.name}", work, done)

    def keep_for_recovery(self) -> None:
        workspace, path, lock = self._document.workspace, self._recovery, self._lock
        if (
            path
            and lock
            and (lock.isLocked() or (QDir().mkpath(str(path.parent)) and lock.tryLock(0)))
        ):
            self._document.jobs.start(
                "autosave", "", lambda _: save_workspace(workspace, path), lambda _: None
            )

    def offer_recovery(self) -> None:
        """A file whose lock can be taken belongs to a window that is no longer running."""
        kept = (
            sorted(self._recovery.parent.glob(f"*{SUFFIX}"), key=getmtime) if self._recovery else []
        )
        path = next((each for each in reversed(kept) if _lock_of(each).tryLock(0)), None)
        if path is None:
            return

        def restore(workspace: Workspace) -> None:
            self._document.open(workspace, partial(path.unlink, missing_ok=True))

        offers: dict[str, Callable[[], object]] = {
            "Restore": partial(self._load, path, restore),
            "Discard": partial(path.unlink, missing_ok=True),
        }
        self._bench.banner.offer(
            "The window did not close properly last time. Its work was kept.", offers
        )

    def close(self) -> None:
        self._autosave.stop()
        if self._recovery and self._lock and self._lock.isLocked():
            self._recovery.unlink(missing_ok=True)
            self._lock.unlock()


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)
    return lock
