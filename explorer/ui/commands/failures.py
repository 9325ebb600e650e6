"""Tells of a pass or a plugin that failed, as the pipeline goes on past it."""

from functools import partial

from explorer.engine.selection import NOTHING
from explorer.engine.timeline import Position
from explorer.ui.workbench import Workbench

_FAILURES = ("plugin-failed", "pass-crashed", "ir-broken")


class Failures:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._document = bench.document
        self._told = False
        bench.document.opened.connect(self._forget)
        bench.document.advanced.connect(self._tell)

    def _forget(self) -> None:
        """Whatever went wrong before, this translation has replaced it."""
        self._told = False
        if self._bench.banner.is_error:
            self._bench.banner.hide()

    def _tell(self) -> None:
        for index, step in enumerate(self._document.shown.timeline.steps):
            for diagnostic in step.journal.diagnostics:
                if diagnostic.code in _FAILURES and not self._told:
                    self._told = True
                    show = partial(self._show, index)
                    self._bench.banner.fail(diagnostic.message, {"Show the Cause": show})

    def _show(self, index: int) -> None:
        self._document.jump(NOTHING, Position(index))
        self._bench.inspector.wanted.emit()
