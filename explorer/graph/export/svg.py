"""SVG, with text kept as text."""

from collections.abc import Sequence

from explorer.graph import metrics
from explorer.graph.drawing import Drawing, Look, Stroke, rounded_bends
from explorer.graph.export.markup import escaped
from explorer.graph.geometry import Point, Rect
from explorer.graph.scene import Scene
from explorer.syntax.palette import MONOSPACE_FAMILIES
from explorer.syntax.rules import Style, spans


def to_svg(scene: Scene, look: Look) -> bytes:
    bounds = scene.layout.bounds
    canvas = SvgCanvas()
    canvas.box(bounds, look.palette.canvas)
    Drawing(canvas, scene, look).draw(bounds)
    tokens = "".join(f".{style}{{fill:{colour}}}" for style, colour in look.palette.tokens.items())
    return "\n".join(
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" xml:space="preserve"'
            f' width="{_number(bounds.width)}" height="{_number(bounds.height)}"'
            f' viewBox="{_pairs(bounds[:2], (bounds.width, bounds.height))}"'
            f' font-family="{",".join(MONOSPACE_FAMILIES)}" font-size="{metrics.FONT_SIZE}">',
            f"<title>{escaped(scene.graph.title)}</title>",
            f"<style>text{{white-space:pre}}{tokens}</style>",
            *canvas.elements,
            "</svg>\n",
        )
    ).encode()


class SvgCanvas:
    def __init__(self) -> None:
        self.elements: list[str] = []

    def box(
        self,
        rect: Rect,
        fill: str | None,
        stroke: Stroke | None = None,
        radius: float = 0,
        opacity: float = 1,
    ) -> None:
        faded = f' fill-opacity="{opacity}"' if opacity < 1 else ""
        self.elements.append(
            f'<rect {_position(rect[:2])} width="{_number(rect.width)}"'
            f' height="{_number(rect.height)}" rx="{radius}" fill="{fill or "none"}"'
            f"{faded}{_stroked(stroke)}/>"
        )

    def path(self, points: tuple[Point, ...], stroke: Stroke) -> None:
        bends = "".join(
            f"L{_pairs(start)}Q{_pairs(corner, end)}"
            for start, corner, end in rounded_bends(points)
        )
        outline = f"M{_pairs(points[0])}{bends}L{_pairs(points[-1])}"
        self.elements.append(f'<path d="{outline}" fill="none"{_stroked(stroke)}/>')

    def polygon(self, points: Sequence[Point], fill: str) -> None:
        self.elements.append(f'<polygon points="{_pairs(*points)}" fill="{fill}"/>')

    def text(self, at: Point, text: str, colour: str, bold: bool = False) -> None:
        weight = ' font-weight="bold"' if bold else ""
        self._text(at, f'fill="{colour}"{weight}', escaped(text))

    def code(self, at: Point, text: str, language: str) -> None:
        pieces = (
            escaped(piece)
            if style is Style.PLAIN
            else f'<tspan class="{style}">{escaped(piece)}</tspan>'
            for piece, style in spans(language, text)
        )
        self._text(at, f'class="{Style.PLAIN}"', "".join(pieces))

    def _text(self, at: Point, attributes: str, content: str) -> None:
        baseline = (at[0], at[1] + metrics.BASELINE)
        self.elements.append(f"<text {_position(baseline)} {attributes}>{content}</text>")


def _stroked(stroke: Stroke | None) -> str:
    if stroke is None:
        return ""
    dashes = ' stroke-dasharray="5 4"' if stroke.dashed else ""
    return f' stroke="{stroke.colour}" stroke-width="{stroke.width}"{dashes}'


def _position(point: Point) -> str:
    return f'x="{_number(point[0])}" y="{_number(point[1])}"'


def _pairs(*points: Point) -> str:
    return " ".join(f"{_number(x)} {_number(y)}" for x, y in points)


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")
