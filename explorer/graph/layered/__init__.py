"""The default layout: rows and columns that follow the nesting of the flow.

Nothing is reordered to save crossings, and a block's row and neighbours depend on the edges alone,
so a pass that only edits instructions leaves the picture in the same arrangement.
"""

from collections.abc import Sequence

from explorer.graph.geometry import Layout, Size
from explorer.graph.layered.columns import Columns
from explorer.graph.layered.outline import Outline
from explorer.graph.layered.routing import route
from explorer.graph.model import Graph


def layered_layout(graph: Graph, sizes: Sequence[Size]) -> Layout:
    outline = Outline(graph)
    return route(graph, sizes, outline.row, Columns(graph, sizes, outline))
