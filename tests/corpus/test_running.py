"""Every case that has true results gives them as lifted and at the end, and no pass differs."""

import pytest

from explorer.engine.check.passes import check
from explorer.engine.running import run_step
from explorer.engine.settings import Settings
from explorer.guest.state_file import read_state
from tests.corpus import runnable_cases
from tests.corpus.results import assert_true_results


@pytest.mark.parametrize("one", runnable_cases(), ids=str)
def test_a_case_runs_and_checks(one):
    translation = Settings(read_state(one.state_path)).open(str(one.binary))
    for name in ("lift", None):
        results = run_step(translation, translation.step(name))
        assert [each for each in results.diagnostics if each.severity == "error"] == []
        assert_true_results(results.to_json(), one.state_json)
    if (
        one.name != "uber_large"
    ):  # the steps between are those of uber_medium, at ten times the cost
        report = check(translation, drivers=False)
        assert [each for each in report.passes if each.verdict != "same"] == []
        assert [each.name for each in report.passes] == translation.names[1:]
