from threading import current_thread, main_thread

from explorer.ui.jobs import Jobs
from tests.ui.user import PATIENCE_MS


def test_only_the_last_job_of_a_key_delivers_and_does_so_on_the_ui_thread(qtbot):
    jobs, delivered = Jobs(), []
    for number in range(200):
        jobs.start(
            str(number % 2),
            "",
            lambda job, number=number: (number, current_thread() is main_thread()),
            lambda result: delivered.append((*result, current_thread() is main_thread())),
        )
    qtbot.waitUntil(lambda: not jobs.running, timeout=PATIENCE_MS)
    jobs.shut_down()
    assert sorted(delivered) == [(198, False, True), (199, False, True)]
