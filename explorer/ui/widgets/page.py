"""Builds a page of rich text with links. Every string that goes in is escaped."""

from collections.abc import Callable, Iterable
from html import escape

from explorer.syntax.palette import MONOSPACE_FAMILIES, Palette
from explorer.syntax.rules import spans

Link = Callable[[], object]


class Html(str):
    """Text that is markup already."""


def joined(*parts: str) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts))


class Page:
    """Holds no Qt object, so it can be written off the UI thread."""

    def __init__(self, palette: Palette) -> None:
        self.links: list[Link] = []
        self._colours = palette.colours()
        self._parts: list[str] = []

    @property
    def html(self) -> str:
        families = ", ".join(f"'{family}'" for family in MONOSPACE_FAMILIES)
        style = (
            f"code {{ font-family: {families}; white-space: pre-wrap }}"
            "a { text-decoration: none } p { margin: 2px 0 } td { padding: 1px 8px 1px 0 }"
        )
        return f"<style>{style}</style>{''.join(self._parts)}"

    def coloured(self, text: str, colour: str = "muted") -> Html:
        return Html(f"<span style='color: {self._colours[colour]}'>{joined(text)}</span>")

    def code(self, text: str, language: str = "") -> Html:
        pieces = spans(language, text) if language else [(text, "text")]
        return Html(f"<code>{''.join(self.coloured(*piece) for piece in pieces)}</code>")

    def link(self, text: str, follow: Link) -> Html:
        self.links.append(follow)
        return Html(f"<a href='{len(self.links) - 1}'>{joined(text)}</a>")

    def title(self, *parts: str) -> None:
        self._parts.append(f"<p><b>{joined(*parts)}</b></p>")

    def heading(self, text: str) -> None:
        label = self.coloured(text.upper())
        self._parts.append(f"<p style='margin-top: 9px'><small><b>{label}</b></small></p>")

    def line(self, *parts: str, indent: int = 0, fill: str = "") -> None:
        background = f"; background: {self._colours[fill]}" if fill else ""
        self._parts.append(
            f"<p style='margin-left: {indent * 10}px{background}'>{joined(*parts)}</p>"
        )

    def table(self, rows: Iterable[Iterable[str]]) -> None:
        lines = ("".join(f"<td>{joined(cell)}</td>" for cell in row) for row in rows)
        self._parts.append(f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>")
