import shutil
from threading import Event

import pytest

from explorer.engine.batch import runner
from explorer.resources import SAMPLES
from explorer.ui.views.shaders import ShadersPanel
from tests.loaders import builders


@pytest.fixture
def user(new_user, shader):
    for name in ("bit_hash_fields.dksh", "sampler_array_decals.dksh"):
        shutil.copy(SAMPLES / name, shader.parent)
    builders.write(shader.parent, "torn.dksh", shader.read_bytes()[:40])
    user = new_user()
    user.do("Open Folder…", shader.parent)
    return user


def listed(user):
    return [f"{sign}{name[:3]}" for sign, name, _ in list(user.bench.shaders.table.records())[1:]]


def test_a_batch_groups_counts_filters_and_compares(user, tmp_path):
    shaders, batch = user.bench.shaders, user.bench.batch
    assert listed(user) == ["bit", "mat", "sam", "✖tor"]
    user.do("Batch over the Listed Shaders")
    assert listed(user) == ["✓bit", "✖mat", "✓sam", "✖tor"]
    assert user.status == "4 shaders, 2 failed."
    user.click_row(batch, "✖ untraced-handle")
    assert listed(user) == ["✖mat"]
    for query, expected in {
        "stage:frag": ["✓sam"],
        "opcode:TEX": ["✖mat", "✓sam"],
        "opcode:TEX stage:compute": ["✖mat"],
        "diagnostic:untraced-handle": ["✖mat"],
        "HASH": ["✓bit"],
    }.items():
        shaders.filter.setText(query)
        assert listed(user) == expected
    user.do("Save Batch…", tmp_path / "before")
    user.do("Plugins…")
    user.answer(unfused_fma=True)
    user.do("Batch over the Listed Shaders")
    user.do("Compare with Saved Batch…", tmp_path / "before.jsonl")
    assert [row[1] for row in user.rows(batch)] == ["sampler_array_decals.dksh"]


def test_a_cancelled_batch_keeps_its_results_and_resumes(user, monkeypatch):
    asked, gate, run_batch = [], Event(), runner.run_batch

    def held_after_one(rows, settings, cancelled):
        asked.append(len(rows))
        yield from run_batch(rows[:1], settings)
        gate.wait()
        yield from run_batch(rows[1:], settings, cancelled=cancelled)

    monkeypatch.setattr(runner, "run_batch", held_after_one)
    user.do("Batch over the Listed Shaders", wait=False)
    status = user.window.status
    user.wait(lambda: status.doing.text() == "Batch: 1 of 4" and "✓bit" in listed(user))
    assert (status.progress.value(), status.progress.maximum()) == (1, 4)
    user.do("Cancel")
    gate.set()
    assert listed(user) == ["✓bit", "mat", "sam", "✖tor"]
    user.do("Batch over the Listed Shaders")
    assert asked == [4, 3] and listed(user) == ["✓bit", "✖mat", "✓sam", "✖tor"]


def test_a_long_cache_is_listed_whole_and_only_the_rows_in_view_are_described(
    new_user, tmp_path, monkeypatch
):
    described, describe = set(), ShadersPanel._describe
    monkeypatch.setattr(
        ShadersPanel, "_describe", lambda self, row: described.add(row) or describe(self, row)
    )
    record = builders.yuzu_record(builders.yuzu_stage(5, builders.COMPUTE), key_size=24)
    user = new_user()
    user.open(builders.write(tmp_path, "vulkan.bin", builders.yuzu_cache(*[record] * 2000)))
    assert len(user.bench.shaders.table.items) == 2000 and len(described) < 200
    user.do("Previous Shader")
    assert user.shader == "vulkan.bin#1999"
