"""Editing or reading a text: the IR, a state, a dump."""

import re
from collections.abc import Callable

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from explorer.syntax.rules import spans
from explorer.ui import theme
from explorer.ui.dialogs.form import Form

_LONGEST_COLOURED = 100_000
"""Qt colours a whole document at once, which stalls on a longer one."""
_LINE_NUMBER = re.compile(r":(\d+):|\bline (\d+)")


class _Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument, language: str) -> None:
        super().__init__(document)
        self._language = language

    def highlightBlock(self, text: str) -> None:
        colours, start = theme.current().tokens, 0
        for piece, style in spans(self._language, text):
            self.setFormat(start, len(piece), QColor(colours[style]))
            start += len(piece)


def code_editor(text: str = "", language: str = "") -> QPlainTextEdit:
    editor = QPlainTextEdit()
    editor.setFont(theme.monospace_font())
    editor.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    editor.setTabChangesFocus(True)
    editor.setPlainText(text)
    if language and len(text) <= _LONGEST_COLOURED:
        _Highlighter(editor.document(), language)
    return editor


class TextForm(Form):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        hint: str,
        text: str,
        language: str = "",
        apply: Callable[[str], object] | None = None,
    ) -> None:
        self.editor = editor = code_editor(text, language)
        editor.setReadOnly(apply is None)
        applied = None if apply is None else lambda: apply(editor.toPlainText())
        super().__init__(parent, title, hint, editor, applied)
        self.resize(820, 560)

    def go_to_line(self, number: int) -> None:
        block = self.editor.document().findBlockByNumber(number - 1)
        if block.isValid():
            self.editor.setTextCursor(QTextCursor(block))
            self.editor.centerCursor()
            self.editor.setFocus()

    def go_to_match(self, pattern: str) -> None:
        text = self.editor.toPlainText()
        if match := re.search(pattern, text):
            self.go_to_line(text.count("\n", 0, match.start()) + 1)

    def refuse(self, problem: str) -> None:
        super().refuse(problem)
        if place := _LINE_NUMBER.search(problem):
            self.go_to_line(int(place[1] or place[2]))
