"""Works the window as a user does: by keys and clicks, waiting until each has had its effect."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QFileDialog, QLineEdit

from explorer.ui.dialogs.form import Form
from explorer.ui.dialogs.keys import menu_actions
from explorer.ui.widgets.table import as_text

PATIENCE_MS = 120_000
LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.bench, self.document = window, window.bench, window.bench.document
        self._qtbot, self._monkeypatch = qtbot, monkeypatch
        self._actions = {action.text(): action for _, action in menu_actions(window)}

    def wait(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        QApplication.processEvents()
        self.wait(lambda: not self.window.busy)

    def open(self, *paths, given=None, step=None):
        self.window.open([str(path) for path in paths], given, step)
        self.settle()

    def do(self, command, file=None, wait=True):
        """Press the key of a menu entry. `file` is the answer to the dialog that it opens."""
        for dialog in ("getOpenFileName", "getSaveFileName"):
            self._monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(file or ""), ""))
        self._monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(file or ""))
        action, pressed = self._actions[command], []
        connection = action.triggered.connect(lambda: pressed.append(command))
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        QTest.keySequence(self.window.windowHandle(), action.shortcut())
        action.triggered.disconnect(connection)
        assert pressed, f"the key of {command} did not reach it"
        if wait:
            self.settle()

    def is_ticked(self, command):
        return self._actions[command].isChecked()

    def go(self, step):
        self.click_row(self.bench.passes, step)

    def lines(self, panel, column=-1):
        """What a code view lists, with a fold as its banner."""
        rows = map(panel.row, range(panel.view.count))
        return [row.banner or (row.cells[column].text if row.cells[column] else "") for row in rows]

    def cells(self, panel, column=-1):
        rows = map(panel.row, range(panel.view.count))
        return [row.cells[column] for row in rows if row.cells and row.cells[column]]

    def filled(self, panel, fill):
        self.show(panel)
        return [cell.text for cell in self.cells(panel) if cell.fill == fill]

    def show(self, panel):
        self.window.docks.bring_up(panel)
        self.settle()

    def click_line(self, panel, text, word=None):
        self.show(panel)
        row, line = next((n, line) for n, line in enumerate(self.lines(panel)) if text in line)
        panel.view.reveal(row)
        point = panel.view.point_of(row, len(panel.view.columns.titles) - 1, line.find(word or ""))
        QTest.mouseClick(panel.view.viewport(), LEFT, pos=point)
        self.settle()

    def rows(self, panel):
        self.show(panel)
        return list(panel.table.records())[1:]

    def click_row(self, panel, text):
        rows = self.rows(panel)
        exact = [n for n, row in enumerate(rows) if text in row]
        row = (exact or [n for n, row in enumerate(rows) if text in " ".join(row)])[0]
        index = panel.table.model().index(row, 1)
        panel.table.scrollTo(index)
        QTest.mouseClick(panel.table.viewport(), LEFT, pos=panel.table.visualRect(index).center())
        self.settle()

    def follow_link(self, text):
        browser = self.bench.inspector.browser
        cursor = browser.document().find(text)
        browser.anchorClicked.emit(cursor.charFormat().anchorHref())
        self.settle()

    def take(self, offer, banner=None):
        buttons = (banner or self.bench.banner).buttons
        QTest.mouseClick(next(each for text, each in buttons.items() if offer in text), LEFT)
        self.settle()

    def search(self, pattern):
        self.do("Search")
        QTest.keyClicks(self.window.focusWidget(), pattern)
        QTest.keyClick(self.window.focusWidget(), Qt.Key.Key_Return)
        self.settle()

    @property
    def form(self):
        return next((each for each in self.window.findChildren(Form) if each.isVisible()), None)

    def answer(self, text=None, **settings):
        """Fill in the open dialog and press OK."""
        form = self.form
        if text is not None:
            is_line = isinstance(form.content, QLineEdit)
            (form.content.setText if is_line else form.content.setPlainText)(text)
        for key, value in settings.items():
            if isinstance(value, bool):
                boxes = form.findChildren(QCheckBox)
                next(box for box in boxes if key in box.objectName()).setChecked(value)
            else:
                form.findChild(QComboBox, key).setCurrentText(value)
        form.accept()
        self.settle()

    @property
    def step(self):
        return self.document.shown.name

    @property
    def selected(self):
        return str(self.document.selection)

    @property
    def shader(self):
        return self.window.windowTitle().removesuffix(" - Shader Explorer")

    @property
    def status(self):
        return self.window.status.currentMessage()

    @property
    def banner(self):
        return self.bench.banner.label.text() if self.bench.banner.isVisible() else ""

    @property
    def inspector(self):
        return self.bench.inspector.browser.toPlainText()

    @property
    def steps(self):
        """The pass list: the sign in front of each name."""
        return {name: sign for sign, name, *_ in self.rows(self.bench.passes)}

    @property
    def graph_lines(self):
        blocks = self.bench.flow.graph.view.scene.graph.blocks
        return [line.text for block in blocks for line in block.lines]

    def colour_of(self, panel, row, column):
        return as_text(panel.table.model().cells(row)[column]).colour

    def leave(self):
        self.window.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
