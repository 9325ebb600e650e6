from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from explorer.ir.diagnostics import InputError
from tests.fuzzing.targets import TARGETS


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
@settings(max_examples=100, suppress_health_check=list(HealthCheck))
@given(random=st.randoms(use_true_random=True), edits=st.integers(1, 4))
def test_damaged_input_is_read_or_refused(target, tmp_path, random, edits):
    data = random.choice(target.seeds())
    for _ in range(edits):
        data = target.damage(data, random.choice(target.seeds()), random)
    with suppress(InputError):
        target.run(data, tmp_path)


@pytest.mark.parametrize("name", ["containers", "spirv", "dumps"])
def test_the_undamaged_files_open(name, tmp_path):
    for seed in TARGETS[name].seeds():
        assert TARGETS[name].run(seed, tmp_path)
