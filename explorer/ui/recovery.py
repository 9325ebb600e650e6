"""The workspaces that a window keeps on disk, in case it crashes or is closed with work unsaved."""

import os
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from zlib import crc32

from PySide6.QtCore import QDir, QLockFile

from explorer.engine.workspace import SUFFIX, Workspace, save_workspace

_LONGEST_NAME = 60


class Recovery:
    """Files are named WINDOW.CHECKSUM.SHADER.sxw, and a running window holds WINDOW.lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._window = os.urandom(8).hex()
        self._lock = self._lock_of(self._window)
        self._writing = Lock()

    def keep(self, workspace: Workspace, still_wanted: Callable[[], None] = lambda: None) -> None:
        """`still_wanted` raises if not. Where the folder cannot be written, nothing is kept."""
        with self._writing:
            still_wanted()
            if self._lock.isLocked() or (
                QDir().mkpath(str(self._folder)) and self._lock.tryLock(0)
            ):
                save_workspace(workspace, self._path_of(workspace))

    def drop(self, workspace: Workspace) -> None:
        with self._writing:
            if self._lock.isLocked():
                self._path_of(workspace).unlink(missing_ok=True)

    def set_aside(self, workspace: Workspace) -> bool:
        """Make an orphan of what is kept for the same shader, if there is anything."""
        kept = self._path_of(workspace)
        with self._writing:
            if found := kept.exists():
                kept.rename(kept.with_name(os.urandom(4).hex() + kept.name))
        return found

    def newest_orphan(self) -> Path | None:
        """A file whose lock can be taken belongs to a window that is no longer running."""
        kept = sorted(self._folder.glob(f"*.*.*{SUFFIX}"), key=os.path.getmtime, reverse=True)
        return next((p for p in kept if self._lock_of(p.name.split(".")[0]).tryLock(0)), None)

    def close(self) -> None:
        self._lock.unlock()

    def _path_of(self, workspace: Workspace) -> Path:
        location = workspace.experiment.location
        name = Path(location).name[:_LONGEST_NAME]
        return self._folder / f"{self._window}.{crc32(os.fsencode(location)):x}.{name}{SUFFIX}"

    def _lock_of(self, window: str) -> QLockFile:
        lock = QLockFile(str(self._folder / f"{window}.lock"))
        lock.setStaleLockTime(0)
        return lock


def shader_name(kept: Path) -> str:
    return kept.stem.split(".", 2)[2]
