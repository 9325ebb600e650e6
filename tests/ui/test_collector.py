import weakref

from PySide6.QtCore import QObject

from explorer.ui import collector
from explorer.ui.collector import LARGE_DEBT, QUIET_TICKS, Collector


class Cycle:
    def __init__(self, size):
        self.itself, self.load = self, [[] for _ in range(size)]


def test_a_small_cycle_goes_at_once_and_a_large_one_only_after_a_quiet_spell(qapp, monkeypatch):
    monkeypatch.setattr(collector.time, "thread_time", lambda: 0)
    owner, busy = QObject(), []
    ticks = Collector(owner, lambda: bool(busy))
    small = weakref.ref(Cycle(10))
    ticks.tick()
    assert small() is None
    large = weakref.ref(Cycle(2 * LARGE_DEBT))
    busy.append(True)
    for _ in range(2 * QUIET_TICKS):
        ticks.tick()
    busy.clear()
    for _ in range(QUIET_TICKS - 1):
        ticks.tick()
    assert large() is not None
    ticks.tick()
    assert large() is None
