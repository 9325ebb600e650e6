"""DOT. Positions are included, so `neato -n2` draws blocks and edges where they were shown."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from explorer.graph import metrics
from explorer.graph.drawing import Look, edge_stroke, mark_colours, shaft
from explorer.graph.export.markup import printable
from explorer.graph.geometry import Point, Size
from explorer.graph.model import NO_REGION, Graph
from explorer.graph.scene import Scene

POINTS_PER_INCH = 72
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})


def to_dot(scene: Scene, look: Look) -> bytes:
    graph, layout, palette = scene.graph, scene.layout, look.palette
    nodes = []
    for block, rect in zip(graph.blocks, layout.blocks, strict=True):
        title = f"{block.title}  ({block.aside})" if block.aside else block.title
        rows = [title, *("| " * line.exec_depth + line.text for line in block.lines)]
        # Graphviz limits the length of one quoted string, but joins them with "+".
        label = " +\n    ".join(f'"{_escaped(row)}\\l"' for row in rows)
        colour = mark_colours(block.mark, palette)[0]
        nodes.append(
            f'pos="{_point(rect.centre)}" {_size(rect.width, rect.height)}'
            f' color="{colour}" label={label}'
        )
    edges = []
    for edge, route, badge in zip(graph.edges, layout.routes, layout.badges, strict=True):
        stroke = edge_stroke(edge, palette)
        style = "dashed" if stroke.dashed else "bold" if edge.back else "solid"
        label = _escaped(metrics.edge_text(edge))
        edges.append(
            f'n{edge.source} -> n{edge.target} [label="{label}" color="{stroke.colour}"'
            f" style={style} constraint={str(not edge.back).lower()}"
            f' lp="{_point(badge)}" pos="{_spline(route)}"]'
        )
    font = f'fontname="Courier" fontsize={metrics.FONT_SIZE} fontcolor="{palette.text}"'
    defaults = (
        f'graph [bgcolor="{palette.canvas}" color="{palette.border}" labeljust=l {font}]',
        f'node [shape=box style=filled fillcolor="{palette.surface}" {font}]',
        f"edge [{font}]",
    )
    return _document(graph, defaults, nodes, edges).encode()


def dot_skeleton(graph: Graph, sizes: Sequence[Size]) -> str:
    """Only what dot needs to place the graph: sizes, and room for the labels."""
    nodes = [_size(*size) for size in sizes]
    edges = []
    for index, edge in enumerate(graph.edges):
        room = len(metrics.badge_text(edge))
        label = f' label="{"0" * (room + 1)}"' if room else ""
        # Left to itself, dot may turn round another edge of a loop and draw it upside down.
        if edge.back:
            edges.append(f"n{edge.target} -> n{edge.source} [id={index} dir=back{label}]")
        else:
            edges.append(f"n{edge.source} -> n{edge.target} [id={index}{label}]")
    font = f'fontname="Courier" fontsize={metrics.FONT_SIZE}'
    defaults = (
        f"graph [ranksep=0.35 {font}]",
        'node [shape=box fixedsize=true label=""]',
        f"edge [{font}]",
    )
    return _document(graph, defaults, nodes, edges)


def _document(graph: Graph, defaults: Sequence[str], nodes: list[str], edges: list[str]) -> str:
    return "\n".join(
        (
            f'digraph "{_escaped(graph.title)}" {{',
            *defaults,
            *(f"n{index} [{attributes}]" for index, attributes in enumerate(nodes)),
            *_clusters(graph),
            *edges,
            "}\n",
        )
    )


def _clusters(graph: Graph) -> Iterator[str]:
    inside: dict[int, list[int | str]] = {index: [] for index in range(-1, len(graph.regions))}
    for index, region in enumerate(graph.regions):
        inside[region.parent].append(index)
    for index, block in enumerate(graph.blocks):
        if block.region != NO_REGION:
            inside[block.region].append(f"n{index}")
    pending = inside[NO_REGION][::-1]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        else:
            yield f'subgraph cluster{item} {{ label="{_escaped(graph.regions[item].title)}"'
            pending += "}", *reversed(inside[item])


def _size(width: float, height: float) -> str:
    return f"width={width / POINTS_PER_INCH:.4f} height={height / POINTS_PER_INCH:.4f}"


def _point(point: Point) -> str:
    """Graphviz's y grows upwards."""
    return f"{point[0]:.1f},{-point[1]:.1f}"


def _spline(route: Sequence[Point]) -> str:
    """The arrow's tip, then a chain of cubic curves, each of which is straight."""
    points = shaft(route)
    controls = (point for start, end in pairwise(points) for point in (start, end, end))
    return "e," + " ".join(map(_point, (route[-1], points[0], *controls)))


def _escaped(text: str) -> str:
    return printable(text).translate(_ESCAPES)
