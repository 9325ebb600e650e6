"""Starts Qt and the window."""

import os
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QBuffer, QEventLoop, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from explorer.engine.experiment import Experiment
from explorer.files import write_atomically
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ui.collector import Collector
from explorer.ui.jobs import explanation
from explorer.ui.window import NAME, Window

SCREENSHOT_SIZE = (1600, 900)
_SWITCH_SECONDS = 0.0001
"""A paint calls into Qt hundreds of times, and waits this long for a busy worker after each."""
_SETTLING_MS = 30


def start() -> QApplication:
    """Also keeps busy worker threads from stalling the UI thread."""
    existing = QApplication.instance()
    if isinstance(existing, QApplication):
        return existing
    application = QApplication(["shader-explorer"])
    application.setApplicationName(NAME)
    application.setDesktopFileName("shader-explorer")
    sys.setswitchinterval(_SWITCH_SECONDS)
    return application


def open_window(
    paths: list[str],
    given: Experiment,
    step: str | None = None,
    home: Path | None = None,
    size: tuple[int, int] | None = None,
) -> Window:
    start()
    window = Window(home, size)
    Collector(window, lambda: window.busy or window.preparing, _user_is_away)
    window.show()
    window.open(paths, given, step)
    return window


def _user_is_away() -> bool:
    return QApplication.activeWindow() is None


def show_window(paths: list[str], given: Experiment, step: str | None, home: Path) -> int:
    window = open_window(paths, given, step, home)

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        window.bench.banner.fail(explanation(error))
        if os.environ.get("SHADER_EXPLORER_DEBUG"):
            traceback.print_exception(error)

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda number, frame: QTimer.singleShot(0, window.close))
    window.workspaces.offer_recovery()
    return start().exec()


def take_screenshot(
    paths: list[str], given: Experiment, step: str | None, output: Path
) -> list[Diagnostic]:
    """Uses and changes none of the user's settings. Returns the shown step's diagnostics."""
    # The offscreen platform warns of each thing that a real one would do.
    qInstallMessageHandler(lambda kind, context, message: None)
    window = open_window(paths, given, step, size=SCREENSHOT_SIZE)
    problems: list[Exception] = []
    document = window.bench.document
    document.jobs.failed.connect(problems.append)
    document.refused.connect(lambda _, error: problems.append(error))
    try:
        _settle(window)
        if problems:
            raise problems[0]
        if document.frame is None:
            raise InputError(f"{paths[0]}: the workspace loads plugins, which needs an answer")
        document.frame.refuse_overwriting(output)
        picture = QBuffer()
        window.grab().save(picture, "PNG")
        write_atomically(output, bytes(picture.data().data()))
        return document.frame.step.diagnostics
    finally:
        window.close()


def _settle(window: Window) -> None:
    loop, calm = QEventLoop(), 0
    while calm < 2:
        QTimer.singleShot(_SETTLING_MS, loop.quit)
        loop.exec()
        calm = 0 if window.busy else calm + 1
