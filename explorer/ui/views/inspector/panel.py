"""Everything that is known about the selection; with none, about the step."""

from functools import partial

from PySide6.QtCore import QEvent, QUrl, Signal
from PySide6.QtWidgets import QFrame, QTextBrowser

from explorer.ui import theme
from explorer.ui.document import Document, Frame
from explorer.ui.jobs import Job
from explorer.ui.turns import Urgency
from explorer.ui.views.inspector.descriptor import write_descriptor
from explorer.ui.views.inspector.instruction import write_guest, write_instruction
from explorer.ui.views.inspector.sheet import Sheet
from explorer.ui.views.inspector.step import write_step
from explorer.ui.views.panel import Panel


class InspectorPanel(Panel):
    title = "Inspector"
    list_wanted = Signal(int)
    """A link asks for one of the lists of the rewrites panel."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.browser = QTextBrowser()
        self.browser.setAccessibleName(self.title)
        self.browser.setFrameShape(QFrame.Shape.NoFrame)
        self.browser.setOpenLinks(False)
        self.browser.setMinimumSize(140, 60)
        self.browser.document().setDocumentMargin(8)
        self.browser.anchorClicked.connect(self._follow)
        self.browser.setPlaceholderText("What is selected is explained here.")
        self.fill(self.browser)
        self._sheet: Sheet | None = None
        self._subject: object = None
        for signal in (document.selected, document.annotated, document.watched):
            signal.connect(self.invalidate)
        document.jobs.finished.connect(self._after_job)

    def refresh(self, frame: Frame) -> None:
        sheet = Sheet(theme.current(), self.document, self.list_wanted.emit)
        work = partial(_written, sheet)
        self.document.jobs.start("inspect", "", work, self._show, urgency=Urgency.SHOWN)

    def chosen_text(self) -> str:
        return self.browser.textCursor().selection().toPlainText() or self.browser.toPlainText()

    def _after_job(self, key: str) -> None:
        if key == "ahead":
            self.invalidate()

    def _show(self, sheet: Sheet) -> None:
        selection = sheet.selection
        subject = selection if selection.descriptor is None else selection.descriptor
        bar = self.browser.verticalScrollBar()
        scroll = bar.value() if subject == self._subject else 0
        self._sheet, self._subject = sheet, subject
        self.browser.setHtml(sheet.html)
        bar.setValue(scroll)

    def _follow(self, url: QUrl) -> None:
        """For a moment after a new translation, the page is still about the old one."""
        if self._sheet and self._sheet.frame.timeline is self.document.shown.timeline:
            self._sheet.links[int(url.toString())]()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.invalidate()


def _written(sheet: Sheet, job: Job) -> Sheet:
    selection, frame = sheet.selection, sheet.frame
    explained = selection.descriptor
    if frame.step.failure or not selection:
        write_step(sheet)
    elif explained is not None and explained < len(frame.program.descriptors):
        write_descriptor(sheet, explained)
    else:
        write_instruction(sheet)
        job.progress()
        write_guest(sheet)
    return sheet
