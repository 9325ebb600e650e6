"""Builds, lays out and exports graphs off the UI thread."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from explorer.graph.fold import folded
from explorer.graph.graphviz import graphviz_layout
from explorer.graph.layered import layered_layout
from explorer.graph.model import Graph
from explorer.graph.scene import Scene, arrange, rearrange
from explorer.graph.subjects import Graphs, Subject
from explorer.ir.diagnostics import InputError
from explorer.ui.collector import let_go
from explorer.ui.jobs import explanation
from explorer.ui.turns import PaintingTurn, Turn, Urgency

KEPT_SCENES = 64


class Order(NamedTuple):
    graphs: Graphs
    subject: Subject
    folds: frozenset[str]
    by_graphviz: bool


class Result(NamedTuple):
    whole: Graph
    """Before folding."""
    scene: Scene
    problem: str = ""
    """Why there is no graph, or why it is not in the layout that was asked for."""


class SceneWorker(QObject):
    """Only the latest order is answered. Results are kept, so a step seen before shows at once."""

    ready = Signal(Order, Result)
    finished = Signal(str)
    """A job is over, with what it has to say."""
    failed = Signal(str)
    _made = Signal(Turn, Order, Result)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._scenes = ThreadPoolExecutor(1, "graph-layout")
        self._jobs = ThreadPoolExecutor(1, "graph-export")
        self._kept: dict[Order, Result] = {}
        self._painting = PaintingTurn(self)
        self._turns: list[Turn] = []
        self._wanted: Order | None = None
        self._latest: Scene | None = None
        self._last: Future[None] | None = None
        self._made.connect(self._receive)

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    @property
    def preparing(self) -> bool:
        return self._last is not None and not self._last.done()

    def request(self, order: Order, likely_next: Sequence[Order] = ()) -> None:
        self.cancel()
        self._painting.claim()
        outdated = [key for key in self._kept if key.graphs is not order.graphs]
        let_go(outdated, map(self._kept.pop, outdated))
        if order in self._kept:
            self._kept[order] = result = self._kept.pop(order)
            self.ready.emit(order, result)
        else:
            self._wanted = order
            # Graphviz works in another process, so passes need not wait for it.
            self._submit(order, Urgency.ASKED if order.by_graphviz else Urgency.SHOWN)
        for each in likely_next[: KEPT_SCENES - 1]:
            if each not in self._kept:
                self._submit(each, Urgency.AHEAD)

    def keep(self, order: Order, result: Result) -> None:
        self._kept[order] = result
        if len(self._kept) > KEPT_SCENES:
            del self._kept[next(iter(self._kept))]

    def cancel(self) -> None:
        while self._turns:
            self._turns.pop().cancel()
        self._wanted = None

    def run(self, job: Callable[[], str]) -> None:
        self._jobs.submit(self._report, job)

    def shutdown(self) -> None:
        """Stops Graphviz, and lets an export finish."""
        self.cancel()
        self._scenes.shutdown(cancel_futures=True)
        self._jobs.shutdown()

    def _submit(self, order: Order, urgency: Urgency) -> None:
        self._turns.append(turn := Turn(urgency))
        self._last = self._scenes.submit(self._make, turn, order)

    def _make(self, turn: Turn, order: Order) -> None:
        with turn:
            if turn.cancelled:
                return
            result = self._kept.get(order) or _result(order, self._latest, lambda: turn.cancelled)
            self._latest = None if order.by_graphviz else result.scene
            self._made.emit(turn, order, result)
            self._painting.claim()

    def _receive(self, turn: Turn, order: Order, result: Result) -> None:
        if not result.problem:
            self.keep(order, result)
        if order == self._wanted and not (turn.cancelled and result.problem):
            self._wanted = None
            self.ready.emit(order, result)

    def _report(self, job: Callable[[], str]) -> None:
        try:
            with Turn(Urgency.ASKED):
                self.finished.emit(job())
        except Exception as error:
            self.failed.emit(explanation(error))


def _result(order: Order, like: Scene | None, cancelled: Callable[[], bool]) -> Result:
    try:
        whole = order.graphs.build(order.subject)
        shown = folded(whole, order.folds)
        if not order.by_graphviz:
            return Result(whole, rearrange(shown, like))
        try:
            return Result(whole, arrange(shown, partial(graphviz_layout, cancelled=cancelled)))
        except InputError as error:
            return Result(whole, arrange(shown, layered_layout), str(error))
    except Exception as error:
        return Result(Graph(), arrange(Graph()), explanation(error))
