"""Opening shaders, folders and caches, and opening them again when they change."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import get_args

from PySide6.QtCore import QFileSystemWatcher, QTimer

from explorer.engine.experiment import Experiment
from explorer.engine.plugins import load_plugins
from explorer.engine.workspace import Workspace
from explorer.guest.state_file import STATE_SUFFIX
from explorer.ir.diagnostics import InputError
from explorer.ir.program import Isa
from explorer.loaders.base import AmbiguousFormat
from explorer.loaders.listing import Listed, list_shaders
from explorer.loaders.pass_folder import is_pass_folder
from explorer.loaders.shadps4 import Sibling, siblings
from explorer.resources import FIRST_SAMPLE, FIRST_STEP, SAMPLES
from explorer.ui.commands.comparing import Comparing
from explorer.ui.dialogs.text import TextForm
from explorer.ui.jobs import Job, explanation
from explorer.ui.workbench import Workbench

RELOAD_DELAY_MS = 200
"""An editor may save a file in several writes."""
_SECONDS_BETWEEN_UPDATES = 0.3
_LONGEST_TEXT = 1 << 20

_Offers = dict[str, Callable[[], object]]


class Opening:
    def __init__(self, bench: Workbench, comparing: Comparing) -> None:
        self._bench = bench
        self._document = document = bench.document
        self._comparing = comparing
        self._given = Experiment("")
        """What the listed shaders are opened with."""
        self._watcher = QFileSystemWatcher(document)
        self._reload = QTimer(document, singleShot=True, interval=RELOAD_DELAY_MS)
        self._reload.timeout.connect(self._file_changed)
        self._watcher.fileChanged.connect(lambda _: self._reload.start())
        document.opened.connect(self._watch)
        document.leaving.connect(self._reload.stop)
        document.refused.connect(self._refuse)
        bench.shaders.chosen.connect(self._choose)

    def ask_folder(self) -> None:
        if path := self._bench.ask_folder("Open Folder"):
            self.open_paths([str(path)])

    def open_samples(self, given: Experiment | None = None, step: str | None = None) -> None:
        self.open_paths([str(SAMPLES)], given, step or FIRST_STEP, first=str(FIRST_SAMPLE))

    def open_paths(
        self,
        paths: Sequence[str],
        given: Experiment | None = None,
        step: str | None = None,
        first: str | None = None,
    ) -> None:
        """Lists their shaders, and opens `first` or the first readable one without waiting."""
        frame, shaders = self._document.frame, self._bench.shaders
        chosen = given or (frame.experiment.for_shader("") if frame else Experiment(""))
        self._bench.banner.hide()

        def begin(rows: list[Listed], whole: list[str]) -> None:
            readable = next((row for row in rows if not row.problem), rows[0])
            if len(rows) > 1:
                self._given = chosen
                shaders.replace(rows)
            offers: _Offers = {
                f"Step Through {Path(each).name}": partial(self.open, chosen.at(each), None)
                for each in whole
            }
            self.open(chosen.at(first or readable.location), step, offers)

        def work(job: Job) -> list[Listed]:
            loaders = load_plugins(chosen.settings.plugins).loaders
            found = list_shaders(paths, chosen.current().settings.hints, loaders)
            rows = list(islice(found, 64))
            if not rows:
                raise InputError(f"{', '.join(paths)}: there is no shader in it")
            whole = [p for p in paths if Path(p).is_dir() and is_pass_folder(Path(p), loaders)]
            job.post(partial(begin, rows, whole))
            pending, count, posted = [], len(rows), time.monotonic()
            for row in found:
                pending.append(row)
                if time.monotonic() - posted > _SECONDS_BETWEEN_UPDATES:
                    count += len(pending)
                    job.progress(doing=f"{count:,} so far")
                    job.post(partial(shaders.extend, pending))
                    pending, posted = [], time.monotonic()
            return pending

        self._document.jobs.start("list", "Listing shaders", work, shaders.extend)

    def open(self, experiment: Experiment, step: str | None, dumps: _Offers | None = None) -> None:
        if experiment.path.parent == SAMPLES and not experiment.state_file:
            experiment = experiment._replace(state_file=experiment.path.with_suffix(".json"))
        workspace = self._document.work_on(experiment.location) or Workspace(experiment, step)
        self._document.open(workspace, partial(self._offer_more, dumps or {}))

    def reload(self) -> None:
        self._watch()
        self._document.retranslate(self._document.experiment)

    def offer_siblings(self) -> None:
        experiment = self._document.shown.experiment
        if offers := self._siblings(experiment):
            self._bench.banner.offer(f"There is more beside {experiment.path.name}.", offers)
        else:
            self._bench.say(f"No state or other dump lies beside {experiment.path.name}.")

    def listed_experiment(self, location: str) -> Experiment:
        """With the state that came with the list, and the host and plugins that are in use now."""
        frame = self._document.frame
        if frame is None:
            return self._given.at(location)
        now = frame.experiment
        return self._given.at(location).changed(
            host=now.settings.host, host_file=now.host_file, plugins=now.settings.plugins
        )

    def _choose(self, location: str) -> None:
        frame = self._document.frame
        if frame is None or location != frame.experiment.location:
            self._bench.banner.hide()
            self.open(self.listed_experiment(location), None)

    def _file_changed(self) -> None:
        if self._document.is_opening:
            self._reload.start()
        else:
            self.reload()

    def _watch(self) -> None:
        """A file that is saved by replacing it drops out of the watcher, so all are added anew."""
        frame = self._document.shown
        if watched := self._watcher.files():
            self._watcher.removePaths(watched)
        if paths := [str(path) for path in frame.experiment.inputs(frame.translation)]:
            self._watcher.addPaths(paths)

    def _refuse(self, experiment: Experiment, error: Exception) -> None:
        readings = {}
        if isinstance(error, AmbiguousFormat):
            choices = error.choices.items()
            readings = {text or name: experiment.changed(format=name) for name, text in choices}
        elif "--isa" in str(error):
            readings = {isa: experiment.changed(isa=isa) for isa in get_args(Isa)}
        offers: _Offers = {
            f"Read as {text}": partial(self._document.open, Workspace(each))
            for text, each in readings.items()
        }
        self._bench.banner.fail(explanation(error), offers)
        self._bench.shaders.show_rows()

    def _offer_more(self, dumps: _Offers) -> None:
        banner = self._bench.banner
        if dumps:
            banner.offer(
                "The folder holds several IR dumps, which may be one for each pass.", dumps
            )
        elif banner.isHidden() and self._siblings(self._document.shown.experiment):
            self.offer_siblings()

    def _siblings(self, experiment: Experiment) -> _Offers:
        offers: _Offers = {}
        for state in map(experiment.path.with_suffix, (".json", STATE_SUFFIX)):
            if experiment.path.is_file() and state.is_file() and not experiment.state_file:
                offers[f"Use {state.name} as State"] = partial(self._use_state, state)
        for sibling in siblings(experiment.location) if experiment.path.suffix == ".bin" else ():
            offers[f"{'Compare with' if sibling.opens else 'Show'} {sibling.kind}"] = partial(
                self._show_sibling, sibling
            )
        return offers

    def _use_state(self, path: Path) -> None:
        self._document.retranslate(self._document.experiment._replace(state_file=path))

    def _show_sibling(self, sibling: Sibling) -> None:
        if sibling.opens:
            self._comparing.with_shader(sibling.location)
            return

        def read(job: Job) -> str:
            with Path(sibling.location).open(encoding="utf-8", errors="replace") as stream:
                return stream.read(_LONGEST_TEXT)

        def show(text: str) -> None:
            TextForm(self._bench.window, Path(sibling.location).name, "", text).show()

        self._document.jobs.start("sibling", "Reading", read, show)
