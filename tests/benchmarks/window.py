"""How fast the window answers. Times are in seconds and memory is in MiB.

    python -m tests.benchmarks.window SHADER STATE
    python -m tests.benchmarks.window GRAPH.json

first_graph     from the start of the process until the guest's graph is painted
first_ir_graph  likewise until the graph of the lifted IR is painted
step            from choosing another computed pass until every view is painted; the mean of all
frame           one repaint; the mean for panning, zooming or scrolling, whichever is slowest
stall           the longest that the UI thread was away from its events, once the window is up
stalls          that, for each thing that the user does
memory          the peak, with every step computed and shown
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean

SIZE = (1600, 900)
FRAMES = 60
IDLE_SECONDS = 5
WHILE_BUSY = ("Dark Theme", "Step Back", "Guest Panel", "Step", "IR Panel", "Dark Theme")
HURRIED_SECONDS = 0.15
STARTED = "WINDOW_BENCHMARK_STARTED"


class Pulse:
    """Runs the event loop, and notes the longest gap between two of its turns."""

    def __init__(self):
        from PySide6.QtCore import QEventLoop, Qt, QTimer

        self.doing = "open"
        self.stalls = {}
        self._last = None
        self._done = None
        self._loop = QEventLoop()
        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start()

    def wait_until(self, done):
        self._done = done
        self._loop.exec()

    def timed(self, act, widget, busy=lambda: False):
        """How long it takes until what `act` does is painted."""
        self.wait_until(lambda: True)
        start = time.perf_counter()
        act()
        if busy():
            self.wait_until(lambda: not busy())
        widget.repaint()
        return time.perf_counter() - start

    def _beat(self):
        now = time.perf_counter()
        gap, self._last = now - (self._last or now), now
        self.stalls[self.doing] = round(max(self.stalls.get(self.doing, 0), gap), 4)
        if self._done():
            self._loop.quit()


def graph_frames(pulse, view):
    """Panning, and zooming out to the whole graph and in again."""

    def pan():
        view.camera.y += 60
        view.zoom_by(1)

    view.zoom_by(1 / view.camera.zoom)
    factor = view.camera.fitting_zoom(view.scene.layout.bounds) ** (2 / FRAMES)
    zooms = [factor] * (FRAMES // 2) + [1 / factor] * (FRAMES // 2)
    return (
        mean(pulse.timed(pan, view) for _ in range(FRAMES)),
        mean(pulse.timed(lambda by=by: view.zoom_by(by), view) for by in zooms),
    )


def actions(window):
    """Does one thing that a user does, and yields its name, until there are no more."""
    from explorer.engine.selection import of_inst
    from explorer.engine.timeline import Position
    from explorer.ui.dialogs.text import TextForm

    bench, document = window.bench, window.bench.document

    def do(*commands):
        for command in commands:
            window.commands[command].trigger()
            yield command

    bench.flow.graph.view.zoom_by(1 / bench.flow.graph.view.camera.zoom)
    blocks = list(document.shown.program.blocks.values())
    last = next(block for block in reversed(blocks) if len(block.insts) > 4).insts[-2]
    for inst, direction in ((last, "Backward"), (blocks[0].insts[0], "Forward")):
        document.select(of_inst(inst))
        yield "select"
        yield from do(f"{direction} Slice", "Step", "Step Back", "List Uses", "Clear Highlights")
    window.navigation.find("add")
    yield "search"
    yield from do(*(f"{panel.title} Panel" for panel in bench.panels), "IR Panel")
    yield from do("Clear Highlights", "Next Rewrite", "Next Rewrite", "Dark Theme", "Dark Theme")
    yield from do("Edit IR at This Step…")
    while (form := window.findChild(TextForm)).editor.isReadOnly():
        yield "Edit IR at This Step…"
    form.accept()
    yield "apply the edit"
    yield from do("Drop Pipeline and IR Edits", "Run")
    document.go_to(Position(2))
    yield "step"
    yield from do("Rewrites Panel", "Copy Table as Markdown", "IR Panel", "Fold Unchanged Lines")
    yield from do("Copy", "Fold Unchanged Lines", "Swap Guest and IR", "Swap Guest and IR")
    yield from do("Compare with the Usual Pipeline", "End Comparison", "Reset Layout")


def measure_shader(shader, state):
    import resource

    from explorer.engine.experiment import Experiment
    from explorer.engine.timeline import Position
    from explorer.resources import FIRST_SAMPLE
    from explorer.ui import app

    window = app.open_window([shader], Experiment("", state_file=Path(state)), size=SIZE)
    pulse, bench = Pulse(), window.bench
    document, view = bench.document, bench.flow.graph.view

    def painted(wanted):
        pulse.wait_until(lambda: wanted(view.scene.graph) or bench.banner.is_error)
        assert not bench.banner.is_error, bench.banner.label.text()
        view.repaint()
        return time.time() - float(os.environ[STARTED])

    def settled():
        return not window.busy and not window.preparing

    first_graph = painted(lambda graph: graph.blocks)
    first_ir_graph = painted(lambda graph: graph.language == "ir")
    pulse.wait_until(settled)

    pulse.doing = "step"
    steps = [
        pulse.timed(lambda n=n: document.go_to(Position(n)), window.docks, lambda: window.busy)
        for n in reversed(range(document.shown.timeline.last))
    ]
    pulse.timed(lambda: document.go_to(Position(2)), window.docks, lambda: window.busy)
    pulse.doing = "frame"
    code, bar = bench.ir.view.viewport(), bench.ir.view.verticalScrollBar()
    scroll = mean(pulse.timed(lambda: bar.setValue(bar.value() + 3), code) for _ in range(FRAMES))
    frame = max(scroll, *graph_frames(pulse, view))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    pulse.doing, end = "idle", time.monotonic() + IDLE_SECONDS
    pulse.wait_until(lambda: time.monotonic() > end)
    pulse.timed(lambda: document.go_to(Position(6)), window.docks, lambda: window.busy)
    for pulse.doing in actions(window):
        pulse.wait_until(settled)
        pulse.wait_until(settled)  # Another turn of the loop, for what is still to be painted.
        assert not bench.banner.is_error, bench.banner.label.text()

    for slow, job in (("Reload", "ahead"), ("Check Passes", "check")):
        pulse.doing = slow
        window.commands[slow].trigger()
        pulse.wait_until(lambda job=job: job in document.jobs.running)
        for command in WHILE_BUSY:
            assert not settled()
            pulse.doing, end = f"{command}, during {slow}", time.monotonic() + HURRIED_SECONDS
            window.commands[command].trigger()
            pulse.wait_until(lambda end=end: time.monotonic() > end)
        pulse.doing = slow
        pulse.wait_until(settled)
    pulse.doing = "open another"
    window.open([str(FIRST_SAMPLE)])
    pulse.wait_until(settled)
    window.close()
    return {
        "first_graph": first_graph,
        "first_ir_graph": first_ir_graph,
        "step": mean(steps),
        "frame": frame,
        "stall": max(pulse.stalls.values()),
        "stalls": pulse.stalls,
        "memory": peak / (2**20 if sys.platform == "darwin" else 2**10),
    }


def measure_graph(path):
    from types import SimpleNamespace

    from explorer.graph.loops import with_loops
    from explorer.graph.subjects import Graphs
    from explorer.ui import app
    from explorer.ui.collector import Collector
    from explorer.ui.graph.panel import GraphPanel
    from tests.graph.shapes import graph_of

    content = json.loads(Path(path).read_text())
    Graphs.build = lambda *_: with_loops(graph_of(content["edges"], len(content["sizes"])))
    translation = SimpleNamespace(shader=SimpleNamespace(name=path), pending=[], steps=[])
    app.start().setStyle("Fusion")
    panel = GraphPanel()
    Collector(panel, lambda: panel.busy, lambda: False)
    panel.resize(*SIZE)
    panel.show()
    pulse = Pulse()
    pulse.timed(lambda: panel.show_step(translation, None), panel, lambda: panel.busy)
    assert len(panel.view.scene.graph.blocks) == len(content["sizes"]), panel.view.message
    frame = max(graph_frames(pulse, panel.view))
    panel.shutdown()
    return {"stall": max(pulse.stalls.values()), "frame": frame}


def main(arguments):
    if STARTED not in os.environ:
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, STARTED: repr(time.time())}
        command = [sys.executable, "-m", __spec__.name, *arguments]
        return subprocess.run(command, env=environment, check=False).returncode
    measure = measure_graph if len(arguments) == 1 else measure_shader
    print(json.dumps(measure(*arguments)))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
