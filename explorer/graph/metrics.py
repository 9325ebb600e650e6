"""The size of a block and of an edge's label, without asking for a font."""

from functools import lru_cache
from operator import attrgetter

from explorer.graph.geometry import Size
from explorer.graph.model import Block, Edge, EdgeKind, Graph

FONT_SIZE = 12
CHAR_WIDTH = 7.25
LINE_HEIGHT = 16
BASELINE = 12
TITLE_HEIGHT = 22
PADDING = 4
GUTTER = 16
EXEC_INDENT = 8
BADGE_HEIGHT = 16
BADGE_SPACING = 8
REGION_TITLE_HEIGHT = 16

MAX_COLUMNS = 72
MAX_BADGE_COLUMNS = 30
WIDTH_STEP = 32
"""Widths are rounded up to this, so that most edits leave them as they were."""

_text, _exec_depth = attrgetter("text"), attrgetter("exec_depth")
_KIND_SIGNS = {EdgeKind.PLAIN: "", EdgeKind.TRUE: "T", EdgeKind.FALSE: "F", EdgeKind.GUESSED: "?"}


def elided(text: str, columns: int = MAX_COLUMNS) -> str:
    return text if len(text) <= columns else text[: columns - 1] + "…"


def edge_text(edge: Edge) -> str:
    """Tells the kinds of edge apart without colour."""
    sign = _KIND_SIGNS[edge.kind] + ("↑" if edge.back else "")
    return f"{sign} {edge.label}".strip()


def badge_text(edge: Edge) -> str:
    return elided(edge_text(edge), MAX_BADGE_COLUMNS)


def badge_width(edge: Edge) -> int:
    return _badge_width(edge.kind, edge.label, edge.back)


@lru_cache(maxsize=4096)
def _badge_width(kind: EdgeKind, label: str, back: bool) -> int:
    columns = len(badge_text(Edge(0, 0, kind, label, back)))
    return _round_up(columns * CHAR_WIDTH + 8, 8) if columns else 0


def line_top(line: int) -> int:
    """How far a line starts below the top of its block."""
    return TITLE_HEIGHT + PADDING + line * LINE_HEIGHT


def block_sizes(graph: Graph) -> list[Size]:
    badges: list[list[int]] = [[] for _ in graph.blocks]
    for edge in graph.edges:
        badges[edge.source].append(badge_width(edge) + BADGE_SPACING)
    return [_block_size(block, widths) for block, widths in zip(graph.blocks, badges, strict=True)]


def _block_size(block: Block, badges: list[int]) -> Size:
    title = (len(elided(block.title)) + len(block.aside) + 2) * CHAR_WIDTH
    code = min(max(map(len, map(_text, block.lines)), default=0), MAX_COLUMNS) * CHAR_WIDTH
    code += max(map(_exec_depth, block.lines), default=0) * EXEC_INDENT
    # One edge leaves from the middle, so the label beside it needs its room on both sides.
    labels = sum(badges) + (max(badges) if len(badges) > 1 else 0)
    width = max(GUTTER + max(title, code) + 2 * PADDING, labels + 16, 96)
    height = line_top(len(block.lines)) + PADDING if block.lines else TITLE_HEIGHT
    return _round_up(width, WIDTH_STEP), height


def _round_up(length: float, step: int) -> int:
    return int(-(-length // step)) * step
