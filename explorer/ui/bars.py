"""The toolbar and the status bar."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLineEdit,
    QProgressBar,
    QSizePolicy,
    QSlider,
    QStatusBar,
    QToolBar,
    QToolButton,
    QWidget,
)

from explorer.engine.timeline import Position, Timeline
from explorer.guest.state import State
from explorer.ui.document import Document
from explorer.ui.menus import TOOLBAR
from explorer.ui.widgets import icons
from explorer.ui.widgets.plain import plain_label

_GROUP_STARTS = ("First Step", "Previous Rewrite", "Check Passes")
_PROGRESS_INTERVAL_MS = 150
_MESSAGE_MS = 10_000


class Tools(QToolBar):
    def __init__(self, document: Document, actions: Mapping[str, QAction]) -> None:
        super().__init__("Toolbar")
        self._document, self._actions = document, actions
        self.setMovable(False)
        self.toggleViewAction().setVisible(False)
        self.setIconSize(QSize(icons.SIZE, icons.SIZE))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for text, (_, label) in TOOLBAR.items():
            if text in _GROUP_STARTS:
                self.addSeparator()
            actions[text].setIconText(label)
            actions[text].setIconVisibleInMenu(False)
            self.addAction(actions[text])
            if not label and isinstance(button := self.widgetForAction(actions[text]), QToolButton):
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        self.addSeparator()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setEnabled(False)
        self.slider.setAccessibleName("Step")
        self.slider.setMaximumWidth(260)
        self.slider.valueChanged.connect(lambda index: document.go_to(Position(index)))
        self.place = plain_label()
        self.place.setIndent(8)
        self.place.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.search = QLineEdit(placeholderText="Search (regex)   /", clearButtonEnabled=True)
        self.search.setAccessibleName("Search")
        self.search.setFixedWidth(200)
        rest = QWidget()
        row = QHBoxLayout(rest)
        row.setContentsMargins(6, 0, 4, 0)
        row.addWidget(self.slider, 1)
        row.addWidget(self.place, 1)
        row.addWidget(self.search)
        rest.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(rest)
        self.draw_icons()
        document.moved.connect(self._show_position)

    def draw_icons(self) -> None:
        for text, (name, _) in TOOLBAR.items():
            self._actions[text].setIcon(icons.icon(name))

    def _show_position(self) -> None:
        frame = self._document.shown
        timeline, (index, rewrite) = frame.timeline, frame.position
        with QSignalBlocker(self.slider):
            self.slider.setEnabled(True)
            self.slider.setRange(timeline.first, timeline.last)
            self.slider.setValue(index)
        inside = (
            ""
            if rewrite is None
            else f", rewrite {rewrite + 1:,} of {len(frame.step.journal.rewrites):,}"
        )
        self.place.setText(f"{index + 1}/{timeline.last + 1}  {frame.name}{inside}")


class Status(QStatusBar):
    """Progress shows only for work that outlasts a blink."""

    def __init__(self, document: Document, cancel: QAction) -> None:
        super().__init__()
        self._document = document
        self._timeline: Timeline | None = None
        self.setSizeGripEnabled(False)
        self.doing = plain_label()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedSize(140, 10)
        self.cancel = QToolButton(autoRaise=True)
        self.cancel.setDefaultAction(cancel)
        self.about = plain_label()
        for widget in (self.doing, self.progress, self.cancel, self.about):
            self.addPermanentWidget(widget)
        self.setFixedHeight(self.sizeHint().height())
        self.setMinimumWidth(1)  # or a long file name would widen the window
        self._poll = QTimer(self, interval=_PROGRESS_INTERVAL_MS)
        self._poll.timeout.connect(self._show_progress)
        self._show_progress()
        document.jobs.changed.connect(self._jobs_changed)
        document.said.connect(lambda message: self.showMessage(message, _MESSAGE_MS))
        document.moved.connect(self._describe)

    def _jobs_changed(self) -> None:
        if not any(job.title for job in self._document.jobs.running.values()):
            self._show_progress()
        elif not self._poll.isActive():
            self._poll.start()

    def _show_progress(self) -> None:
        job = next((each for each in self._document.jobs.running.values() if each.title), None)
        for widget in (self.doing, self.progress, self.cancel):
            widget.setVisible(job is not None)
        if job is None:
            self._poll.stop()
            return
        done, total, doing = job.state
        self.doing.setText(f"{job.title}: {doing}" if doing else job.title)
        self.progress.setRange(0, total)
        self.progress.setValue(done)

    def _describe(self) -> None:
        frame = self._document.shown
        if frame.timeline is self._timeline:
            self.clearMessage()
        self._timeline = frame.timeline
        experiment, header = frame.experiment, frame.translation.header
        edited = "no state" if experiment.settings.state == State() else "own state"
        parts = [
            header.title,
            *filter(None, [header.guest_driver]),
            f"state {experiment.state_file.name}" if experiment.state_file else edited,
            *(plugin.name for plugin in frame.translation.registry.plugins),
            *["changed pipeline"] * (experiment.slots is not None),
            *["edited IR"] * bool(experiment.edits),
            *["comparing"] * bool(frame.baseline),
        ]
        self.about.setText("  ·  ".join(parts) + " ")
