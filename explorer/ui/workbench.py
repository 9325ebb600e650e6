"""The parts of the window that commands work on."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from explorer.resources import SAMPLES
from explorer.ui.dialogs.files import ask_new_file
from explorer.ui.document import Document
from explorer.ui.views.batch import BatchPanel
from explorer.ui.views.bookmarks import BookmarksPanel
from explorer.ui.views.descriptors import DescriptorsPanel
from explorer.ui.views.diagnostics import DiagnosticsPanel
from explorer.ui.views.graph import FlowPanel
from explorer.ui.views.guest import GuestPanel
from explorer.ui.views.info import InfoPanel
from explorer.ui.views.inspector.panel import InspectorPanel
from explorer.ui.views.ir import IrPanel
from explorer.ui.views.output import OutputPanel
from explorer.ui.views.panel import Panel
from explorer.ui.views.passes import PassesPanel
from explorer.ui.views.results import ResultsPanel
from explorer.ui.views.rewrites import RewritesPanel
from explorer.ui.views.run import RunPanel
from explorer.ui.views.shaders import ShadersPanel
from explorer.ui.widgets.banner import Banner


class Workbench:
    """A new panel is made here and joins one of the groups, which gives it a dock and a key."""

    def __init__(self, window: QWidget) -> None:
        self.window = window
        self.banner = Banner()
        self.recovery_banner = Banner()
        self.document = document = Document(window)
        self.shaders = ShadersPanel(document)
        self.passes = PassesPanel(document)
        self.flow = FlowPanel(document)
        self.inspector = InspectorPanel(document)
        self.ir = IrPanel(document)
        self.guest = GuestPanel(document)
        self.structured = OutputPanel(document, "structured")
        self.glsl = OutputPanel(document, "glsl")
        self.spirv = OutputPanel(document, "spirv")
        self.descriptors = DescriptorsPanel(document)
        self.info = InfoPanel(document)
        self.diagnostics = DiagnosticsPanel(document)
        self.rewrites = RewritesPanel(document)
        self.run = RunPanel(document)
        self.results = ResultsPanel(document)
        self.bookmarks = BookmarksPanel(document)
        self.batch = BatchPanel(document)

        self.single = (self.shaders, self.passes, self.flow, self.inspector)
        self.outputs = (self.structured, self.glsl, self.spirv)
        self.code = (self.ir, self.guest, *self.outputs)
        self.tables = (
            self.descriptors, self.info, self.diagnostics, self.rewrites, self.run, self.results,
            self.bookmarks, self.batch,
        )  # fmt: skip
        self.panels: tuple[Panel, ...] = (*self.single, *self.code, *self.tables)
        self.folder = Path()
        """Where the next file dialog starts."""
        document.opened.connect(self._follow_shader)

    @property
    def focused(self) -> Panel | None:
        widget = self.window.focusWidget()
        return next((each for each in self.panels if widget and each.isAncestorOf(widget)), None)

    def say(self, message: str) -> None:
        self.document.said.emit(message)

    def ask_file(self, title: str, kinds: str = "") -> Path | None:
        name, _ = QFileDialog.getOpenFileName(self.window, title, str(self.folder), kinds)
        return self._remembered(name)

    def ask_folder(self, title: str) -> Path | None:
        return self._remembered(
            QFileDialog.getExistingDirectory(self.window, title, str(self.folder))
        )

    def ask_new_file(self, title: str, kinds: dict[str, str]) -> Path | None:
        return self._remembered(ask_new_file(self.window, title, self._stem, kinds))

    @property
    def _stem(self) -> Path:
        frame = self.document.frame
        return self.folder / (frame.experiment.path.stem if frame else "shaders")

    def _follow_shader(self) -> None:
        if (folder := self.document.shown.experiment.path.parent) != SAMPLES:
            self.folder = folder
        self.flow.graph.export_stem = self._stem

    def _remembered(self, name: str | Path | None) -> Path | None:
        if not name:
            return None
        self.folder = Path(name).parent
        return Path(name)
