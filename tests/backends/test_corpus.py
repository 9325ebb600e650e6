"""Every case is emitted validly, and gives its true results on the drivers."""

import pytest

from explorer.engine.running import DRIVER_LANGUAGES, run_step
from explorer.engine.settings import Settings
from explorer.guest.profiles import Host
from explorer.guest.state_file import read_state
from tests.backends.validators import assert_valid, glsl_of
from tests.corpus import case, cases
from tests.corpus.results import assert_true_results

# uber_large has nothing that uber_medium lacks, and a software driver takes long over it.
CASES = [one for one in cases() if one.name != "uber_large"]
SHARES = 8


def translated(one, **settings):
    translation = Settings(read_state(one.state_path), **settings).open(str(one.binary))
    assert [each for each in translation.step().diagnostics if each.severity == "error"] == []
    return translation


def assert_runs_truly(translation, one, on):
    results = run_step(translation, translation.step(), on)
    assert [each for each in results.diagnostics if each.severity == "error"] == [], (str(one), on)
    try:
        assert_true_results(results.to_json(), one.state_json)
    except (AssertionError, pytest.fail.Exception) as error:
        pytest.fail(f"{one} on {on}: {error}")


@pytest.mark.parametrize("share", range(SHARES))
def test_cases_are_valid_and_give_their_true_results(share, tmp_path):
    translations = {one: translated(one) for one in CASES[share::SHARES]}
    programs = [each.step().program for each in translations.values()]
    assert "not-emitted" not in assert_valid(programs, tmp_path)
    # A shader has several binaries, so with the drivers taking turns each gets most shaders.
    for one, translation in translations.items():
        if "expect" in one.state_json:
            assert_runs_truly(translation, one, DRIVER_LANGUAGES[share % 2])


def test_cases_are_valid_without_a_state(tmp_path):
    assert_valid([Settings().open(str(one.binary)).step().program for one in CASES[::5]], tmp_path)


def test_early_steps_are_valid_too(tmp_path):
    """What they still hold of the guest's resources is left out, with an error."""
    chosen = case("foliage_alpha_test"), case("raymarch_sdf", "gcn.bin")
    programs = [translated(one).step(name).program for one in chosen for name in ("lift", "ssa")]
    assert "not-emitted" in assert_valid(programs, tmp_path)


@pytest.mark.parametrize(
    "one",
    [
        case("nv_half2", "maxwell.cubin"),
        case("nv_int_multiply", "maxwell.cubin"),
        case("gbuffer_mrt", "gcn.bin"),
    ],
    ids=str,
)
def test_a_case_gives_its_true_results_on_a_host_without_halves_and_long_integers(one):
    translation = translated(one, host=Host(float16=False, int64=False), verify=True)
    assert "int64" not in glsl_of(translation.step().program)
    assert_runs_truly(translation, one, "spirv")
