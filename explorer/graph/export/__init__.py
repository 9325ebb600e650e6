"""Turns a graph, as shown, into the format that the file's suffix names."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from explorer.graph.drawing import Look
from explorer.graph.scene import Scene
from explorer.ir.diagnostics import InputError

Exporter = Callable[[Scene, Look], bytes]


def _on_demand(module: str, name: str) -> Exporter:
    """Qt and networkx are slow to import, and most formats need neither."""

    def export(scene: Scene, look: Look) -> bytes:
        exporter: Exporter = getattr(import_module(f"{__name__}.{module}"), name)
        return exporter(scene, look)

    return export


EXPORTERS = {
    ".svg": _on_demand("svg", "to_svg"),
    ".png": _on_demand("picture", "to_png"),
    ".pdf": _on_demand("picture", "to_pdf"),
    ".dot": _on_demand("dot", "to_dot"),
    ".graphml": _on_demand("graphml", "to_graphml"),
}


def exporter_for(path: Path) -> Exporter:
    if path.suffix.lower() not in EXPORTERS:
        raise InputError(f"{path}: a graph's file must end in one of {', '.join(EXPORTERS)}")
    return EXPORTERS[path.suffix.lower()]
