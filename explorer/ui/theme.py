"""Applies the light or dark colours to the application, and tells a view which are in use.

A view asks `current()` when it paints; Qt repaints it when the palette changes.
"""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from explorer.syntax.palette import DARK, LIGHT, MONOSPACE_FAMILIES, Palette

_Role = QPalette.ColorRole


def current() -> Palette:
    return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT


def preferred() -> Palette:
    """What the desktop asks for."""
    return DARK if QGuiApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark else LIGHT


def apply(palette: Palette) -> None:
    colours = QPalette(QColor(palette.window), QColor(palette.window))
    for role, colour in {
        _Role.WindowText: palette.text,
        _Role.Base: palette.surface,
        _Role.AlternateBase: palette.canvas,
        _Role.Text: palette.text,
        _Role.ButtonText: palette.text,
        _Role.PlaceholderText: palette.muted,
        _Role.Highlight: palette.selection,
        _Role.HighlightedText: palette.text,
        _Role.Accent: palette.accent,
        _Role.Link: palette.accent,
        _Role.LinkVisited: palette.accent,
        _Role.Mid: palette.border,
        _Role.Midlight: palette.header,
        _Role.ToolTipBase: palette.surface,
        _Role.ToolTipText: palette.text,
    }.items():
        colours.setColor(role, QColor(colour))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        colours.setColor(QPalette.ColorGroup.Disabled, role, QColor(palette.faint))
    QApplication.setPalette(colours)


def monospace_font() -> QFont:
    font = QFont(list(MONOSPACE_FAMILIES))
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QGuiApplication.font().pointSizeF())
    return font
