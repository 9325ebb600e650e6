"""Qt takes any string that looks like HTML for HTML. Text from a user's file goes through here."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel


def plain_tooltip(text: str) -> str:
    wrapping = "pre" if len(text) < 100 else "pre-wrap"
    return text and f"<p style='white-space: {wrapping}'>{escape(text)}</p>"


def plain_label(text: str = "", wrap: bool = False) -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    return label


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def hex_address(address: int | None) -> str:
    return "" if address is None else f"{address:#x}"


def bit_range(low: int, width: int) -> str:
    return f"{low + width - 1}:{low}" if width > 1 else str(low)
