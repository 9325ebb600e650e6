"""The alternative layout, by Graphviz's dot.

Graphviz holds the GIL and can run for minutes, so it works in a child process.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from explorer.graph.export.dot import dot_skeleton
from explorer.graph.geometry import Layout, LayoutError, Point, Rect, Size
from explorer.graph.model import Graph

TIMEOUT = 60.0
MARGIN = 16
_POLL_INTERVAL = 0.05
_CURVE_STEPS = 8
# pygraphviz is given no paths, since it cannot open them under Debian 12's Python 3.11.2.
_CHILD = """
import pathlib, sys, pygraphviz
given, placed = map(pathlib.Path, sys.argv[1:])
placed.write_bytes(pygraphviz.AGraph(string=given.read_text("utf-8")).draw(None, "json0", "dot"))
"""


def graphviz_layout(
    graph: Graph,
    sizes: Sequence[Size],
    timeout: float = TIMEOUT,
    cancelled: Callable[[], bool] = lambda: False,
) -> Layout:
    placed = json.loads(_run_child(dot_skeleton(graph, sizes), timeout, cancelled))
    objects = {item["name"]: item for item in placed.get("objects", ())}
    edges = sorted(placed.get("edges", ()), key=lambda edge: int(edge["id"]))
    if not all("pos" in edge for edge in edges):
        raise LayoutError("Graphviz could not route every edge")
    routes = [_route(edge["pos"]) for edge in edges]
    return Layout(
        [_around(_point(objects[f"n{index}"]["pos"]), size) for index, size in enumerate(sizes)],
        routes,
        [
            _point(edge["lp"]) if "lp" in edge else route[0]
            for edge, route in zip(edges, routes, strict=True)
        ],
        [_rect(objects[f"cluster{index}"]["bb"]) for index in range(len(graph.regions))],
        _rect(placed["bb"]).grown(MARGIN),
    )


def _run_child(source: str, timeout: float, cancelled: Callable[[], bool]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        given, placed = Path(folder, "graph.dot"), Path(folder, "graph.json")
        given.write_text(source, "utf-8")
        command = [sys.executable, "-P", "-c", _CHILD, str(given), str(placed)]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
            try:
                errors = _wait(child, timeout, cancelled)
            finally:
                child.kill()
        if child.returncode:
            cause = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise LayoutError(f"Graphviz failed: {cause or f'exit status {child.returncode}'}")
        return placed.read_bytes()


def _wait(child: subprocess.Popen[bytes], timeout: float, cancelled: Callable[[], bool]) -> bytes:
    deadline = time.monotonic() + timeout
    while not cancelled():
        try:
            return child.communicate(timeout=_POLL_INTERVAL)[1]
        except subprocess.TimeoutExpired:
            if time.monotonic() > deadline:
                raise LayoutError(
                    f"Graphviz did not finish in {timeout:g} s; use the layered layout"
                ) from None
    raise LayoutError("the Graphviz layout was cancelled")


def _point(text: str) -> Point:
    """Graphviz's y grows upwards."""
    x, y = text.split(",")
    return float(x), -float(y)


def _rect(text: str) -> Rect:
    left, bottom, right, top = map(float, text.split(","))
    return Rect(left, -top, right, -bottom)


def _around(centre: Point, size: Size) -> Rect:
    left, top = round(centre[0] - size[0] / 2), round(centre[1] - size[1] / 2)
    return Rect(left, top, left + size[0], top + size[1])


def _route(text: str) -> tuple[Point, ...]:
    """Flatten `e,TIP START (CONTROL CONTROL END)...`, a chain of cubic curves.

    With `s,` the arrow is at the start.
    """
    tip, *controls = map(_point, text[2:].split())
    if text.startswith("s,"):
        controls.reverse()
    points = controls[:1]
    for first in range(0, len(controls) - 1, 3):
        curve = controls[first : first + 4]
        points += (_on_curve(curve, step / _CURVE_STEPS) for step in range(1, _CURVE_STEPS + 1))
    return *points, tip


def _on_curve(curve: list[Point], along: float) -> Point:
    rest = 1 - along
    weights = (rest**3, 3 * rest**2 * along, 3 * rest * along**2, along**3)
    return (
        sum(weight * x for weight, (x, _) in zip(weights, curve, strict=True)),
        sum(weight * y for weight, (_, y) in zip(weights, curve, strict=True)),
    )
