"""Editing or reading a text: the IR, a state, a dump."""

import re
from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QKeySequence,
    QSyntaxHighlighter,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from explorer.syntax.rules import spans
from explorer.ui import theme
from explorer.ui.dialogs.form import Form

PIECE = 100_000
"""Qt takes in this many characters without a stall. A longer text goes in by pieces, uncoloured."""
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


def code_editor(text: str) -> QPlainTextEdit:
    editor = QPlainTextEdit()
    editor.setFont(theme.monospace_font())
    editor.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    editor.setTabChangesFocus(True)
    editor.setPlainText(text)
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
        self.editor = editor = code_editor("")
        self._rest, self._line, self._editable = text, 1, apply is not None
        applied = None if apply is None else lambda: apply(editor.toPlainText() + self._rest)
        super().__init__(parent, title, hint, editor, applied)
        self.resize(820, 560)
        self._take_piece()
        if language and not self._rest:
            _Highlighter(editor.document(), language)

    def go_to_line(self, number: int) -> None:
        self._line = number
        block = self.editor.document().findBlockByNumber(number - 1)
        if block.isValid():
            self.editor.setTextCursor(QTextCursor(block))
            self.editor.centerCursor()
            lit = QTextEdit.ExtraSelection()
            lit.cursor = self.editor.textCursor()
            lit.format.setBackground(QColor(theme.current().lit))
            lit.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            self.editor.setExtraSelections([lit] if number > 1 else [])
            self.editor.setFocus()

    def _take_piece(self) -> None:
        self.editor.setUndoRedoEnabled(False)
        end = QTextCursor(self.editor.document())
        end.movePosition(QTextCursor.MoveOperation.End)
        end.insertText(self._rest[:PIECE])
        self._rest = self._rest[PIECE:]
        self.editor.setReadOnly(bool(self._rest) or not self._editable)
        if self._rest:
            QTimer.singleShot(1, self, self._take_piece)
        else:
            self.editor.setUndoRedoEnabled(True)
            self.editor.document().setModified(False)
            self.go_to_line(self._line)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        typed = self.editor.document().isModified() and not self.editor.isReadOnly()
        if typed and event.matches(QKeySequence.StandardKey.Cancel):
            self.refuse("The text has been changed. Press Cancel to discard it.")
        else:
            super().keyPressEvent(event)

    def refuse(self, problem: str) -> None:
        super().refuse(problem)
        if place := _LINE_NUMBER.search(problem):
            self.go_to_line(int(place[1] or place[2]))
