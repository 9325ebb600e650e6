from threading import Event, Thread

import pytest
from PySide6.QtWidgets import QWidget

from explorer.ui import turns
from explorer.ui.turns import PaintingTurn, Turn, Urgency
from tests.ui.user import PATIENCE_MS

FOR_EVER = 3600


@pytest.fixture(autouse=True)
def turns_never_lapse(monkeypatch):
    monkeypatch.setattr(turns, "_begun", {})
    for name in ("PAINTING_SECONDS", "TURN_SECONDS", "URGENT_TURN_SECONDS"):
        monkeypatch.setattr(turns, name, FOR_EVER)


@pytest.fixture
def queue_up(qtbot):
    """Starts a thread, and returns once it waits for its turn or has had it."""

    def start(urgency, work):
        turn = Turn(urgency)

        def run():
            with turn:
                work()

        thread = Thread(target=run, daemon=True)
        thread.start()
        qtbot.waitUntil(lambda: turn in turns._waiting or not thread.is_alive())
        return turn, thread

    return start


def join(*started):
    for _, thread in started:
        thread.join(PATIENCE_MS / 1000)
        assert not thread.is_alive()


def test_the_most_urgent_goes_first_and_then_the_earliest(queue_up):
    order = []
    arrivals = {"a": Urgency.AHEAD, "b": Urgency.ASKED, "c": Urgency.SHOWN, "d": Urgency.ASKED}
    with Turn(Urgency.AHEAD):
        started = [queue_up(each, lambda n=n: order.append(n)) for n, each in arrivals.items()]
        assert order == []
    join(*started)
    assert order == ["c", "b", "d", "a"]


@pytest.mark.parametrize(
    ("used_up", "expected"),
    [(False, ["shown", "holder", "equal", "ahead"]), (True, ["shown", "equal", "holder", "ahead"])],
)
def test_equals_pass_only_once_a_turn_is_used_up(queue_up, used_up, expected):
    order, turn = [], Turn(Urgency.ASKED)
    arrivals = {"ahead": Urgency.AHEAD, "equal": Urgency.ASKED, "shown": Urgency.SHOWN}
    with turn:
        started = [queue_up(each, lambda n=n: order.append(n)) for n, each in arrivals.items()]
        turn._seconds_left *= not used_up
        turn.give_way()
        order.append("holder")
    join(*started)
    assert order == expected


def test_work_that_never_gives_way_cannot_hold_up_the_rest(queue_up, monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0.01)
    ran = Event()
    with Turn(Urgency.ASKED):
        join(queue_up(Urgency.ASKED, ran.set))
    assert ran.is_set()


def test_cancelled_work_stops_waiting(queue_up):
    with Turn(Urgency.SHOWN):
        turn, thread = queue_up(Urgency.AHEAD, lambda: None)
        assert thread.is_alive()
        turn.cancel()
        join((turn, thread))


def test_nothing_begins_until_the_ui_thread_has_handled_its_events(qapp, qtbot):
    painting, ran = PaintingTurn(qapp), Event()

    def run():
        with Turn(Urgency.SHOWN):
            ran.set()

    painting.claim()
    Thread(target=run, daemon=True).start()
    assert not ran.wait(0.05)
    qtbot.waitUntil(ran.is_set, timeout=PATIENCE_MS)


def test_a_window_that_is_painted_holds_the_turn(qtbot):
    holders = []

    class Painted(QWidget):
        def paintEvent(self, event):
            holders.append([turn.urgency for turn in turns._begun])

    window = Painted()
    qtbot.addWidget(window)
    window.installEventFilter(PaintingTurn(window))
    window.show()
    qtbot.waitUntil(lambda: bool(holders) and not turns._begun, timeout=PATIENCE_MS)
    holders.clear()
    window.update()
    qtbot.waitUntil(lambda: bool(holders), timeout=PATIENCE_MS)
    assert holders == [[Urgency.PAINTING]]
