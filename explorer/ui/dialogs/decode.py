"""Pasted machine words, decoded as they are typed."""

import re
from typing import get_args

from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from explorer.engine.hex_words import machine_words, parse_hex
from explorer.frontends.interface import front_end
from explorer.frontends.listing import Field, Line
from explorer.ir.diagnostics import InputError
from explorer.ir.program import Isa
from explorer.ui.dialogs.form import Form
from explorer.ui.dialogs.text import code_editor
from explorer.ui.widgets.plain import bit_range
from explorer.ui.widgets.table import Cells, Column, Table

_HINT = "Paste words (0x5c98078000270001) or bytes in memory order (01 00 27 00 …)."
_ISAS: tuple[Isa, ...] = get_args(Isa)
_MOST_BYTES = 8192
_LOOKS_LIKE_HEX = re.compile(r"[\da-fA-FxX\s,]{8,4096}")
_LINES = (Column("Words", code=True), Column("Instruction", code=True, stretch=True))
_FIELDS = (
    Column("Bits"),
    Column("Field"),
    Column("Value", code=True),
    Column("Meaning", stretch=True),
)


class DecodeForm(Form):
    def __init__(self, parent: QWidget, isa: Isa, text: str) -> None:
        content = QWidget()
        super().__init__(parent, "Decode Hex", _HINT, content, None)
        self.isa = QComboBox()
        self.isa.setAccessibleName("Instruction set")
        self.isa.addItems(_ISAS)
        self.isa.setCurrentText(isa)
        self.editor = code_editor(text if _LOOKS_LIKE_HEX.fullmatch(text) else "")
        self.editor.setMaximumHeight(80)
        self.lines = Table("Instructions", _LINES, self._describe, self._show_fields)
        self.fields = Table("Bit fields", _FIELDS, _describe_field, lambda field: None)
        column = QVBoxLayout(content)
        column.setContentsMargins(0, 0, 0, 0)
        for widget in (self.isa, self.editor, self.lines, self.fields):
            column.addWidget(widget)
        self.isa.currentIndexChanged.connect(self._decode)
        self.editor.textChanged.connect(self._decode)
        self._decode()
        self.editor.setFocus()
        self.resize(640, 600)

    @property
    def _isa(self) -> Isa:
        return _ISAS[self.isa.currentIndex()]

    def _decode(self) -> None:
        lines: tuple[Line, ...] = ()
        try:
            code = parse_hex(self.editor.toPlainText(), self._isa)
            if len(code) > _MOST_BYTES:
                raise InputError(f"more than {_MOST_BYTES} bytes: save them and open the file")
            lines = front_end(self._isa).decode_words(code).lines if code else ()
            self.refuse("")
        except InputError as error:
            self.refuse(str(error))
        self.fields.show_items(())
        self.lines.show_items(lines, "The instructions appear here.")
        if lines:
            self.lines.choose(0)

    def _describe(self, line: Line) -> Cells:
        return machine_words(line.raw, self._isa), line.text

    def _show_fields(self, line: Line) -> None:
        self.fields.show_items(front_end(self._isa).fields(line.raw))


def _describe_field(field: Field) -> Cells:
    return bit_range(field.low, field.width), field.name, f"{field.value:#x}", field.meaning
