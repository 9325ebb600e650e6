"""The gaps between rows, where edges run sideways and regions open and close."""

from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum

from explorer.graph.layered.skyline import Skyline

TRACK_PITCH = 8


class Stage(IntEnum):
    """The order of a channel's runs, from the top down."""

    TURN_UP = 0
    CLOSE_REGION = 1
    DESCEND = 2
    OPEN_REGION = 3
    TURN_DOWN = 4


@dataclass(slots=True, eq=False)
class Run:
    """A horizontal stretch from each of `starts` to `end`."""

    stage: Stage
    starts: list[int]
    end: int
    thickness: int
    y: int = 0


class Channels:
    """Channel `n` lies above row `n`."""

    def __init__(self) -> None:
        self._runs: defaultdict[int, list[Run]] = defaultdict(list)
        self._edge_runs: dict[tuple[int, Stage, int], Run] = {}

    def add_edge(self, channel: int, stage: Stage, start: int, end: int) -> Run | None:
        """Edges that go on from the same place share a run, and a straight one needs none."""
        if start == end:
            return None
        run = self._edge_runs.get((channel, stage, end))
        if run is None:
            run = self._edge_runs[channel, stage, end] = self.add(channel, stage, start, end)
        else:
            run.starts.append(start)
        return run

    def add(
        self, channel: int, stage: Stage, start: int, end: int, thickness: int = TRACK_PITCH
    ) -> Run:
        run = Run(stage, [start], end, thickness)
        self._runs[channel].append(run)
        return run

    def settle(self, channel: int, top: int) -> int:
        """Give each run of a channel its height, and return where the channel ends."""
        runs = self._runs.get(channel, [])
        if len(runs) == 1:
            runs[0].y = top
            return top + runs[0].thickness
        taken = Skyline(top)
        bottom = top
        for run in _top_down(runs):
            span = (min(run.end, *run.starts) - 4, max(run.end, *run.starts) + 4)
            run.y = taken.highest(*span)
            taken.level(*span, run.y + run.thickness)
            bottom = max(bottom, run.y + run.thickness)
        return bottom


def _top_down(runs: list[Run]) -> list[Run]:
    """An edge must turn off a vertical line before another turns onto it."""
    leaving = {start: run for run in runs if run.stage is Stage.DESCEND for start in run.starts}
    ordered: dict[Run, None] = {}
    for first in sorted(runs, key=_crossing_order):
        waiting: dict[Run, None] = {}
        run: Run | None = first
        while run and run not in ordered and run not in waiting:
            waiting[run] = None
            run = leaving.get(run.end) if run.stage is Stage.DESCEND else None
        ordered.update(dict.fromkeys(reversed(waiting)))
    return list(ordered)


def _crossing_order(run: Run) -> tuple[int, int, int]:
    """Runs that go the same way, or lie one inside the other, do not cross in this order."""
    length = run.end - run.starts[0]
    if run.stage is Stage.DESCEND:
        return (run.stage, 0, -run.end) if length > 0 else (run.stage, 1, run.end)
    return run.stage, 0, abs(length) if run.stage < Stage.DESCEND else -abs(length)
