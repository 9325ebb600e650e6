"""The light and dark colours, as `#rrggbb`, for the window, pictures and reports alike."""

from collections.abc import Mapping
from typing import NamedTuple

from explorer.syntax.rules import Style

MONOSPACE_FAMILIES = ("DejaVu Sans Mono", "Menlo", "Cascadia Mono", "Consolas", "monospace")


class Palette(NamedTuple):
    name: str
    window: str
    canvas: str
    """Behind a graph."""
    surface: str
    """Behind code and tables."""
    header: str
    border: str
    text: str
    muted: str
    faint: str
    """Text that is dimmed out of attention."""
    accent: str
    selection: str
    lit: str
    """Behind the lines of a trace or a search."""
    added: str
    added_fill: str
    removed: str
    removed_fill: str
    changed: str
    changed_fill: str
    edge: str
    back_edge: str
    region: str
    exec_mask: str
    tokens: Mapping[Style, str]

    def colours(self) -> dict[str, str]:
        """Every colour by name, those of tokens included."""
        named = {
            name: value for name, value in self._asdict().items() if name not in ("name", "tokens")
        }
        return named | {style.value: colour for style, colour in self.tokens.items()}


LIGHT = Palette(
    name="light",
    window="#eff1f4",
    canvas="#f4f5f8",
    surface="#ffffff",
    header="#e6e9ef",
    border="#b9c0cc",
    text="#1e232b",
    muted="#5a6472",
    faint="#b0b7c2",
    accent="#1a66d6",
    selection="#d8e7fd",
    lit="#efe3ff",
    added="#17753a",
    added_fill="#ddf5e3",
    removed="#c22a33",
    removed_fill="#fde4e4",
    changed="#8f5c00",
    changed_fill="#fdf1cf",
    edge="#667183",
    back_edge="#3558d4",
    region="#7d8aa0",
    exec_mask="#b0399c",
    tokens={
        Style.PLAIN: "#3c4450",
        Style.OPCODE: "#1c4fb8",
        Style.KEYWORD: "#a12694",
        Style.MODIFIER: "#4f5c99",
        Style.VALUE: "#1e232b",
        Style.SPECIAL: "#09686f",
        Style.TYPE: "#6f42c1",
        Style.NUMBER: "#a0450a",
        Style.LABEL: "#266b2e",
        Style.COMMENT: "#59626f",
    },
)

DARK = Palette(
    name="dark",
    window="#262a32",
    canvas="#16181d",
    surface="#1f232a",
    header="#2e343e",
    border="#464e5c",
    text="#dde2ea",
    muted="#9aa4b3",
    faint="#525a68",
    accent="#5ea2ff",
    selection="#213a5e",
    lit="#3a2e55",
    added="#5ccb7d",
    added_fill="#1c3527",
    removed="#f57d7d",
    removed_fill="#42242a",
    changed="#e5b64f",
    changed_fill="#39321d",
    edge="#8b96a8",
    back_edge="#7aa7ff",
    region="#7d8aa0",
    exec_mask="#e58ad6",
    tokens={
        Style.PLAIN: "#b6becb",
        Style.OPCODE: "#7db7ff",
        Style.KEYWORD: "#e293dc",
        Style.MODIFIER: "#98a9d4",
        Style.VALUE: "#e6eaf0",
        Style.SPECIAL: "#5fd0cf",
        Style.TYPE: "#bba2f7",
        Style.NUMBER: "#f0a76e",
        Style.LABEL: "#98d287",
        Style.COMMENT: "#9ba5b4",
    },
)

PALETTES = {palette.name: palette for palette in (LIGHT, DARK)}
