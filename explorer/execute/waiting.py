"""The lanes of a batch that are not running, and which of them run next."""

import heapq
from collections import Counter
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from explorer.execute.definedness import Mask, any_within
from explorer.execute.launch import Lanes
from explorer.execute.schedule import Schedule, Turn

PATIENCE = 256
"""The laps after which the subgroups in a loop let the others run, in case they wait for them."""


class Position(NamedTuple):
    turn: Turn
    block: int
    start: int
    """The instruction to go on from: the first, or the one after a barrier."""


Sources: TypeAlias = dict[int, Mask]
"""Lanes by the block that they came from."""


class Waiting:
    def __init__(self, schedule: Schedule, lanes: Lanes) -> None:
        self._schedule, self._lanes = schedule, lanes
        self._order: list[Position] = []
        self._ready: dict[Position, Sources] = {}
        self._at_barriers: list[tuple[Position, Mask]] = []
        self._set_aside: list[tuple[Position, int, Mask]] = []
        self._laps = Counter[int]()

    def __bool__(self) -> bool:
        return bool(self._ready or self._at_barriers or self._set_aside)

    def enter(self, source: int | None, target: int, lanes: Mask) -> None:
        position = Position(self._schedule.turn(source, target), target, 0)
        self._add(position, target if source is None else source, lanes)

    def hold(self, block: int, start: int, lanes: Mask) -> None:
        """Until the rest of their group has ended or reached a barrier too."""
        self._at_barriers.append((Position(self._schedule.turn(None, block), block, start), lanes))

    def take(self) -> tuple[Position, Sources]:
        if self._ready and self._out_of_patience(self._order[0]):
            self._set_aside_subgroups(self._order[0])
        if not self._ready:
            self._pass_barriers()
        if not self._ready:
            for each in self._set_aside:
                self._add(*each)
            self._set_aside.clear()
        position = heapq.heappop(self._order)
        return position, self._ready.pop(position)

    def _add(self, position: Position, source: int, lanes: Mask) -> None:
        if not np.count_nonzero(lanes):
            return
        if (sources := self._ready.get(position)) is None:
            sources = self._ready[position] = {}
            heapq.heappush(self._order, position)
        sources[source] = sources[source] | lanes if source in sources else lanes

    def _out_of_patience(self, position: Position) -> bool:
        if position.turn == self._schedule.turn(None, position.block):
            return False
        self._laps[position.block] += 1
        return self._laps[position.block] % PATIENCE == 0

    def _set_aside_subgroups(self, looping: Position) -> None:
        """Whole subgroups, so that their lanes still meet where they would have."""
        aside = any_within(self._lanes.width, reduce(np.logical_or, self._ready[looping].values()))
        ready, self._ready, self._order = self._ready, {}, []
        for position, sources in ready.items():
            for source, lanes in sources.items():
                self._add(position, source, lanes & ~aside)
                self._set_aside.append((position, source, lanes & aside))

    def _pass_barriers(self) -> None:
        late = [np.zeros(self._lanes.count, bool), *(lanes for _, _, lanes in self._set_aside)]
        held = any_within(self._lanes.count // self._lanes.groups, reduce(np.logical_or, late))
        arrived, self._at_barriers = self._at_barriers, []
        for position, lanes in arrived:
            self._add(position, position.block, lanes & ~held)
            if np.count_nonzero(lanes & held):
                self._at_barriers.append((position, lanes & held))
