import weakref

from PySide6.QtCore import QObject

from explorer.ui.collector import AWAY_TICKS, LARGE_DEBT, Collector


class Cycle:
    def __init__(self, size):
        self.itself, self.load = self, [[] for _ in range(size)]


def test_a_small_cycle_goes_at_once_and_a_large_one_only_while_the_user_is_away(qapp):
    owner, away = QObject(), []
    ticks = Collector(owner, lambda: False, lambda: bool(away))
    small = weakref.ref(Cycle(10))
    ticks.tick()
    assert small() is None
    large = weakref.ref(Cycle(2 * LARGE_DEBT))
    for _ in range(2 * AWAY_TICKS):
        ticks.tick()
    away.append(True)
    for _ in range(AWAY_TICKS - 1):
        ticks.tick()
    assert large() is not None
    ticks.tick()
    assert large() is None


def test_a_replaced_translation_is_freed_in_parts_and_without_a_collection(user, monkeypatch):
    monkeypatch.setattr("gc.collect", lambda: 0)
    translation = weakref.ref(user.document.shown.translation)
    program = weakref.ref(user.document.shown.program)
    user.do("Reload")
    assert program() is not None
    Collector(user.window, lambda: False, lambda: False)
    user.wait(lambda: translation() is None and program() is None)
