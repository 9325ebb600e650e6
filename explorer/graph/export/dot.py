"""DOT. Positions are included, so `neato -n` draws the blocks where they were shown."""

from collections.abc import Iterator, Sequence

from explorer.graph import metrics
from explorer.graph.drawing import Look, edge_stroke, mark_colours
from explorer.graph.export.markup import printable
from explorer.graph.geometry import Size
from explorer.graph.model import NO_REGION, Graph
from explorer.graph.scene import Scene

POINTS_PER_INCH = 72
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})


def to_dot(scene: Scene, look: Look) -> bytes:
    graph, palette = scene.graph, look.palette
    nodes = []
    for block, rect in zip(graph.blocks, scene.layout.blocks, strict=True):
        title = f"{block.title}  ({block.mark})" if block.mark else block.title
        rows = [title, *("| " * line.exec_depth + line.text for line in block.lines)]
        # Graphviz limits the length of one quoted string, but joins them with "+".
        label = " +\n    ".join(f'"{_escaped(row)}\\l"' for row in rows)
        x, y = rect.centre
        colour = mark_colours(block.mark, palette)[0]
        nodes.append(f'pos="{x},{-y}" color="{colour}" label={label}')
    edges = []
    for edge in graph.edges:
        stroke = edge_stroke(edge, palette)
        style = "dashed" if stroke.dashed else "bold" if edge.back else "solid"
        label = _escaped(metrics.edge_text(edge))
        edges.append(
            f'n{edge.source} -> n{edge.target} [label="{label}" color="{stroke.colour}"'
            f" style={style} constraint={str(not edge.back).lower()}]"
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
    nodes = [
        f"width={width / POINTS_PER_INCH:.4f} height={height / POINTS_PER_INCH:.4f}"
        for width, height in sizes
    ]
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


def _escaped(text: str) -> str:
    return printable(text).translate(_ESCAPES)
