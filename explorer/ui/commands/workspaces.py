"""Saving and opening workspaces, and offering one again after a crash."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import gettempdir
from typing import NamedTuple

from PySide6.QtCore import QTimer

from explorer.engine.workspace import SUFFIX, Workspace, load_workspace, save_workspace
from explorer.ui.jobs import Job
from explorer.ui.recovery import Recovery, shader_name
from explorer.ui.workbench import Workbench

AUTOSAVE_DELAY_MS = 2000
_WORKSPACES = {SUFFIX: "Workspace"}
_NO_COPIES = ". It holds no copy of the shader's files: they are too large, or gone."


class _Saved(NamedTuple):
    path: Path
    typed: tuple[object, ...]


class Workspaces:
    """`home` is a folder of the user's. Without one, nothing is kept for recovery."""

    def __init__(self, bench: Workbench, home: Path | None) -> None:
        self._bench = bench
        self._document = document = bench.document
        self._spare = (home or Path(gettempdir())) / "shaders"
        self._saved: dict[str, _Saved] = {}
        """By the location of the shader."""
        self._recovery = home and Recovery(home / "recovery")
        self._autosave = QTimer(document, singleShot=True, interval=AUTOSAVE_DELAY_MS)
        self._autosave.timeout.connect(self._keep)
        document.leaving.connect(self._leave)
        for signal in (document.moved, document.annotated):
            signal.connect(self._autosave.start)

    def ask_to_open(self) -> None:
        if path := self._bench.ask_file("Open Workspace", f"Workspace (*{SUFFIX})"):
            self.open(path)

    def open(self, path: Path, step: str | None = None) -> None:
        """Plugins are programs, and a workspace may be a stranger's: they run only when asked."""

        def show(workspace: Workspace) -> None:
            experiment = workspace.experiment
            workspace = workspace._replace(step=step or workspace.step)
            saved = {experiment.location: _Saved(path, workspace.typed)}
            whole = partial(self._show, workspace, partial(self._saved.update, saved))
            if plugins := experiment.settings.plugins:
                bare = workspace._replace(
                    experiment=experiment.changed(plugins=(), slots=None, edits=()), step=None
                )
                offers = {
                    "Run the Plugins": whole,
                    "Open without Them": partial(self._show, bare),
                }
                self._bench.banner.offer(
                    f"{path.name} loads {', '.join(map(str, plugins))}.", offers
                )
            else:
                whole()

        self._load(path, show)

    def _show(self, workspace: Workspace, then: Callable[[], object] = lambda: None) -> None:
        """Unsaved work on the same shader is offered, and Save forgets the file that it went to."""

        def shown() -> None:
            self._saved.pop(workspace.experiment.location, None)
            displaced = self._recovery and self._recovery.set_aside(workspace)
            then()
            if displaced:
                self.offer_recovery()

        self._document.open(workspace, shown)

    def _load(self, path: Path, show: Callable[[Workspace], object]) -> None:
        self._bench.banner.hide()
        self._document.jobs.start(
            "workspace", f"Opening {path.name}", lambda _: load_workspace(path, self._spare), show
        )

    def save(self) -> None:
        if saved := self._saved.get(self._document.shown.experiment.location):
            self._save(saved.path)
        else:
            self.save_as()

    def save_as(self) -> None:
        if path := self._bench.ask_new_file("Save Workspace", _WORKSPACES):
            self._save(path)

    def _save(self, path: Path) -> None:
        frame, workspace = self._document.shown, self._document.workspace

        def work(job: Job) -> bool:
            frame.refuse_overwriting(path)
            return save_workspace(workspace, path)

        def done(has_copies: bool) -> None:
            self._saved[workspace.experiment.location] = _Saved(path, workspace.typed)
            self._bench.say(f"Saved {path}{'' if has_copies else _NO_COPIES}")

        self._document.jobs.start("save", f"Saving {path.name}", work, done)

    def offer_recovery(self) -> None:
        path = self._recovery and self._recovery.newest_orphan()
        if not path:
            return

        def discard() -> None:
            path.unlink(missing_ok=True)
            self.offer_recovery()

        def restore(workspace: Workspace) -> None:
            self._show(workspace, discard)

        offers: dict[str, Callable[[], object]] = {
            "Restore": partial(self._load, path, restore),
            "Discard": discard,
        }
        message = f"There is unsaved work on {shader_name(path)} from earlier."
        self._bench.recovery_banner.offer(message, offers)

    def close(self) -> None:
        if self._recovery:
            if self._document.frame:
                self._leave()
            self._recovery.close()

    def _keep(self) -> None:
        recovery, workspace = self._recovery, self._document.workspace
        if recovery:

            def work(job: Job) -> None:
                recovery.keep(workspace, job.stop_if_cancelled)

            self._document.jobs.start("autosave", "", work, lambda _: None)

    def _leave(self) -> None:
        """What was typed and not saved outlives the shader's turn, and the window."""
        self._autosave.stop()
        self._document.jobs.cancel("autosave")
        workspace = self._document.workspace
        saved = self._saved.get(workspace.experiment.location)
        unsaved = any(workspace.typed) and not (saved and saved.typed == workspace.typed)
        if self._recovery and unsaved:
            self._recovery.keep(workspace)
        elif self._recovery:
            self._recovery.drop(workspace)
