import multiprocessing
from contextlib import closing
from itertools import islice
from pathlib import Path

import pytest

from explorer.engine.batch import worker
from explorer.engine.batch.results import read_results
from explorer.engine.batch.runner import run_batch
from explorer.engine.plugins import load_plugins
from explorer.engine.settings import Settings
from explorer.ir.diagnostics import InputError
from explorer.loaders.listing import list_shaders
from tests.loaders.builders import GCN, write

FAULTY = Settings(plugins=(Path(__file__).with_name("faulty_plugin.py"),))
GOOD = "store_shared.u32 0, 1\nreturn\n"


def rows(folder, files):
    for name, content in files.items():
        write(folder / "in", name, content)
    loaders = load_plugins(FAULTY.plugins).loaders
    return list(list_shaders([str(folder / "in")], FAULTY.hints, loaders))


def outcomes(results):
    return {
        Path(each.name).name: (each.status, *(d.code for d in each.diagnostics)) for each in results
    }


def test_a_shader_that_hangs_crashes_or_raises_costs_itself_alone(tmp_path):
    faults = {"1": "FAULT hang", "3": "FAULT exit", "5": "FAULT raise", "7.bin": "junk"}
    listed = rows(tmp_path, {**faults, "2.ir": GOOD, "4.ir": GOOD, "6.ir": GOOD, "8.ir": "jump"})
    assert outcomes(run_batch(listed, FAULTY, jobs=2, timeout=4)) == {
        "1": ("error", "timed-out"),
        "2.ir": ("ok",),
        "3": ("error", "crashed"),
        "4.ir": ("ok",),
        "5": ("error", "crashed"),
        "6.ir": ("ok",),
        "7.bin": ("unreadable", "unreadable"),
        "8.ir": ("unreadable", "unreadable"),
    }
    assert not multiprocessing.active_children()


def test_the_limit_is_on_running_and_not_on_waiting(tmp_path):
    listed = rows(tmp_path, {"1": "FAULT spin", "2": "FAULT dawdle"})
    assert outcomes(run_batch(listed, FAULTY, jobs=2, timeout=4)) == {
        "1": ("error", "timed-out"),
        "2": ("error", "crashed"),
    }


def test_a_worker_is_reused_and_then_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "SHADERS_IN_A_LIFE", 2)
    listed = rows(tmp_path, dict.fromkeys("1234", "FAULT raise"))
    a, b, c, d = (each.diagnostics[0].message for each in run_batch(listed, FAULTY, jobs=1))
    assert a == b != c == d


def test_cancelling_ends_a_worker_that_hangs(tmp_path):
    listed, done = rows(tmp_path, {"1": "FAULT hang", "2.ir": GOOD}), []
    for result in run_batch(listed, FAULTY, jobs=2, cancelled=lambda: bool(done)):
        done.append(result)
    assert outcomes(done) == {"2.ir": ("ok",)}
    assert not multiprocessing.active_children()


def test_an_interrupted_run_resumes_and_a_finished_one_starts_again(tmp_path):
    listed, saved = rows(tmp_path, {f"{n}.ir": GOOD for n in range(4)}), tmp_path / "run.jsonl"
    run = run_batch(listed, Settings(), jobs=1, results=saved)
    first = list(islice(run, 2))
    run.close()
    assert read_results(saved) == first
    saved.write_bytes(saved.read_bytes() + b'{"name": "cut sh')

    with pytest.raises(InputError, match="unfinished run with other settings"):
        list(run_batch(listed, Settings(verify=True), results=saved))
    resumed = list(run_batch(listed, Settings(), jobs=1, results=saved))
    assert (resumed[:2], [each.status for each in resumed]) == (first, ["ok"] * 4)
    assert read_results(saved) == resumed

    again = list(run_batch(listed[:1], Settings(), jobs=1, results=saved))
    assert read_results(saved) == again


def test_resuming_looks_again_at_a_shader_whose_files_have_changed(tmp_path):
    files = {"a.ir": GOOD, "b.ir": "jump", "vs_0x1_0.bin": GCN, "vs_0x1.fetch.bin": bytes(4)}
    listed, saved = rows(tmp_path, files), tmp_path / "run.jsonl"
    with closing(run_batch(listed, Settings(), jobs=1, results=saved)) as run:
        first = list(islice(run, 3))
    assert [each.status == "unreadable" for each in first] == [False, True, False]
    rows(tmp_path, {"a.ir": "jump", "b.ir": GOOD, "vs_0x1.fetch.bin": bytes(3 << 20)})
    resumed = list(run_batch(listed, Settings(), jobs=1, results=saved))
    assert [each.status for each in resumed] == ["unreadable", "ok", "unreadable"]
    assert read_results(saved) == resumed


def test_results_are_never_written_over_another_file(tmp_path):
    listed = rows(tmp_path, {"a.ir": GOOD})
    with pytest.raises(InputError, match="left as it is"):
        list(run_batch(listed, Settings(), results=tmp_path / "in/a.ir"))
    assert (tmp_path / "in/a.ir").read_text() == GOOD


@pytest.mark.parametrize(
    "line",
    [
        "[",
        "[]",
        '{"status": "ok"}',
        '{"name": 1, "status": "ok", "diagnostics": [], "features": []}',
    ],
)
def test_a_damaged_results_file_is_named_with_its_line(tmp_path, line):
    path = write(tmp_path, "run.jsonl", f'{{"shader-explorer-batch": 1}}\n{line}\n')
    with pytest.raises(InputError, match=r"run.jsonl:2: not a result"):
        read_results(path)
