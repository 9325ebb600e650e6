"""GraphML, with each block's code and place and each edge's kind as attributes."""

import io

import networkx

from explorer.graph.drawing import Look
from explorer.graph.export.markup import printable
from explorer.graph.model import NO_REGION
from explorer.graph.scene import Scene


def to_graphml(scene: Scene, look: Look) -> bytes:
    graph = scene.graph
    result: networkx.MultiDiGraph[str] = networkx.MultiDiGraph(name=printable(graph.title))
    for index, (block, rect) in enumerate(zip(graph.blocks, scene.layout.blocks, strict=True)):
        region = "" if block.region == NO_REGION else graph.regions[block.region].key
        result.add_node(
            f"n{index}",
            label=printable(block.title),
            code=printable("\n".join(line.text for line in block.lines)),
            mark=block.mark.value,
            note=printable(block.note),
            region=printable(region),
            x=float(rect.left),
            y=float(rect.top),
            width=float(rect.width),
            height=float(rect.height),
        )
    for index, edge in enumerate(graph.edges):
        result.add_edge(
            f"n{edge.source}",
            f"n{edge.target}",
            f"e{index}",
            kind=edge.kind.value,
            back=edge.back,
            label=printable(edge.label),
            detail=printable(edge.detail),
        )
    stream = io.BytesIO()
    networkx.write_graphml(result, stream, named_key_ids=True)
    return stream.getvalue()
