"""Random programs keep their results through every pass, and the IR verifies after each."""

import pytest

from explorer.engine.check.passes import check
from tests.random_programs import random_translation

# After the first seeds come those that once found a fault.
SEEDS = {"maxwell": [*range(6, 18), 102, 127, 243], "gcn": [*range(10), 151, 202]}


@pytest.mark.parametrize(("isa", "seed"), [(isa, seed) for isa in SEEDS for seed in SEEDS[isa]])
def test_the_passes_keep_the_result(isa, seed):
    report = check(random_translation(isa, seed), drivers=False)
    assert [each for each in report.passes if each.verdict != "same"] == []
