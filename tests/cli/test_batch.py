import json
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest

from explorer.cli import batch
from explorer.engine.batch.results import Result, read_results, save_results
from explorer.engine.batch.runner import run_batch
from tests.corpus import CASES, case
from tests.loaders.builders import COMPUTE, RYUJINX, write, zipped

SHADER = case("gbuffer_mrt")
PLUGIN = """
from explorer.plugin import ops

def fence(editor, context):
    for inst in editor.walk(ops.SAMPLE):
        editor.insert(inst, ops.MEMORY_BARRIER)
        editor.explain(inst, "planted")

def register(registry):
    registry.add_pass("fence", fence)
"""
FAULTY_LOADER = """
from explorer.plugin import Loader

def register(registry):
    registry.add_loader(Loader("faulty", lambda source: 1 / 0, signatures=(b"FAULT",)))
"""


def test_the_ryujinx_samples_and_the_corpus_are_ok_with_no_state(command):
    folders = [each for each in CASES.iterdir() if not each.name.startswith("uber")]
    patterns = ("*.bin", "*.dksh", "*.cubin")
    binaries = [path for folder in folders for each in patterns for path in folder.glob(each)]
    run = command("batch", RYUJINX, *folders, "--json")
    assert [each for each in run.json["shaders"] if each["status"] != "ok"] == []
    assert (run.status, len(run.json["shaders"])) == (0, 12 + len(binaries))


def test_failures_are_grouped_and_names_stay_text(command, tmp_path):
    files = {"a.bin": "junk", "\x1b[2Jb.bin": "more junk", "c.ash": COMPUTE}
    run = command("batch", write(tmp_path, "a.zip", zipped(files)), "--each")
    assert run.status == 1
    assert "     2  error: not a known shader format" in run.out
    assert "3 shaders: 1 ok, 0 error, 2 unreadable" in run.out
    assert "\x1b" not in run.out


def test_saved_results_are_counted_filtered_and_compared(command, tmp_path):
    saved, inputs = tmp_path / "run.jsonl", (SHADER.binary, case("matmul_tiled").binary)
    assert command("batch", *inputs, "--results", saved).status == 0

    run = command("batch", saved, "--only-stage", "fragment", "--json")
    assert [each["name"] for each in run.json["shaders"]] == [str(SHADER.binary)]
    mnemonics = Counter(word.partition(".")[0] for word in SHADER.listing.split())
    counted = {each["name"]: each["uses"] for each in run.json["census"]["opcodes"]}
    assert counted["IPA"] == mnemonics["IPA"] > 0
    assert "  IPA" in command("batch", saved, "--census").out

    same = command("batch", *inputs, "--compare", saved)
    assert (same.status, "0 changed" in same.out) == (0, True)
    plugin = write(tmp_path, "fence.py", PLUGIN)
    altered = command("batch", *inputs, "--compare", saved, "--plugin", plugin, "--json")
    (difference,) = altered.json["differences"]
    assert (altered.status, difference["name"]) == (1, str(SHADER.binary))
    assert "first seen in fence" in difference["changes"][0]


def test_a_listing_names_a_damaged_entry_and_translates_nothing(command, tmp_path, monkeypatch):
    monkeypatch.delattr(batch, "run_batch")
    path = write(tmp_path, "a.zip", zipped({"a_cs.ash": COMPUTE, "b.bin": ""}))
    run = command("batch", path, "--list")
    assert run.status == 1
    assert [" ".join(line.split()) for line in run.out.splitlines()] == [
        f"maxwell compute {path}#0 a_cs.ash",
        f"{path}#1 b.bin: the file is empty",
    ]


def test_a_loader_that_raises_costs_its_file_alone(command, tmp_path):
    write(tmp_path, "in/a.bin", "FAULT")
    write(tmp_path, "in/b.ash", COMPUTE)
    plugin = write(tmp_path, "faulty.py", FAULTY_LOADER)
    first, second = command("batch", tmp_path / "in", "--plugin", plugin, "--json").json["shaders"]
    assert "ZeroDivisionError" in first["diagnostics"][0]["message"]
    assert second["status"] == "ok"


def test_the_run_to_compare_with_is_not_written_over(command, tmp_path):
    saved = tmp_path / "run.jsonl"
    save_results(saved, [Result("a", "ok")])
    run = command("batch", SHADER.binary, "--compare", saved, "--results", saved)
    assert (run.status, read_results(saved)) == (2, [Result("a", "ok")])


def test_runs_compare_however_their_folder_was_named(command, tmp_path):
    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    save_results(old, [Result("C:\\dumps\\a\\1.bin", "ok"), Result("C:\\dumps\\2.bin", "ok")])
    save_results(new, [Result("dumps/a/1.bin", "ok"), Result("dumps/2.bin", "error")])
    differences = command("batch", new, "--compare", old, "--json").json["differences"]
    assert differences == [{"name": "dumps/2.bin", "changes": ["ok -> error"]}]


def test_saved_results_are_shown_in_the_order_of_their_names(command, tmp_path):
    save_results(saved := tmp_path / "run.jsonl", [Result(f"a#{n}", "ok") for n in (10, 2, 9)])
    shown = command("batch", saved, "--json").json["shaders"]
    assert [each["name"] for each in shown] == ["a#2", "a#9", "a#10"]


def test_an_interrupt_prints_what_was_done_and_keeps_it(command, tmp_path, monkeypatch):
    def interrupted(*arguments):
        with closing(run_batch(*arguments)) as rows:
            yield next(rows)
            raise KeyboardInterrupt

    monkeypatch.setattr(batch, "run_batch", interrupted)
    monkeypatch.setattr(batch, "gettempdir", lambda: tmp_path)
    run = command("batch", RYUJINX)
    assert (run.status, "1 shader: 1 ok" in run.out) == (130, True)
    (kept,) = tmp_path.iterdir()
    assert f"add --results {kept} to resume" in run.err
    assert len(read_results(kept)) == 1


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("gone", (), "No such file"),
        ("", (), "there are no shaders"),
        ("", ("--format", "x"), "no format"),
    ],
)
def test_unusable_arguments_are_refused(command, tmp_path, name, options, cause):
    run = command("batch", tmp_path / name, *options)
    assert (run.status, cause in run.err) == (2, True)


def test_workers_start_from_the_module_and_keep_standard_output_clean(tmp_path):
    plugin = write(
        tmp_path, "loud.py", PLUGIN.replace("    for inst", "    print(1)\n    for inst")
    )
    arguments = ["-m", "explorer", "batch", SHADER.binary, "--plugin", plugin, "--json"]
    output = subprocess.check_output([sys.executable, *arguments])
    assert json.loads(output)["shaders"][0]["status"] == "ok"
