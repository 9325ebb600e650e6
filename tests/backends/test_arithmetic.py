"""Every computed opcode, in every mode, gives on the drivers what its meaning gives."""

import numpy as np
import pytest

from explorer.engine.running import DRIVER_LANGUAGES, run_step
from explorer.ir.types import F16
from tests.backends.table import COMPUTED, Table, assert_same, uses

# What Vulkan's precision table allows: relative, and absolute.
ESTIMATES = {
    "fdiv": (3 * 2.0**-23, 0), "frcp": (3 * 2.0**-23, 0), "frsq": (2 * 2.0**-23, 0),
    "fsqrt": (5 * 2.0**-23, 0), "fexp2": (11 * 2.0**-23, 0), "flog2": (3 * 2.0**-23, 2.0**-21),
    "fsin": (0, 2.0**-11), "fcos": (0, 2.0**-11),
}  # fmt: skip
EXACT = [
    use
    for op in COMPUTED
    if op.family not in ESTIMATES
    for use in uses(op, ftz=(False, True) if op.operands[0] is F16 else (False,))
    if not use[1].get("ftz") or use[1].get("round", "even") in ("even", "up")
]
SHARES = 8


@pytest.mark.parametrize("share", range(SHARES))
def test_exact_opcodes_are_exact(share):
    table = Table(EXACT[share::SHARES])
    translation = table.translation
    wanted = run_step(translation, translation.steps[0])
    for on in DRIVER_LANGUAGES:
        assert_same(table, run_step(translation, translation.step(), on), wanted)


@pytest.mark.parametrize("on", DRIVER_LANGUAGES)
def test_estimates_are_as_close_as_a_host_must_be(on):
    table = Table([use for op in COMPUTED if op.family in ESTIMATES for use in uses(op)])
    translation = table.translation
    wanted = table.results(run_step(translation, translation.steps[0]))
    found = table.results(run_step(translation, translation.step(), on))
    for (op, _), want, got in zip(table.columns, wanted, found, strict=True):
        promised = np.abs(table.operands(op)[0]) < np.pi
        assert promised.sum() > 50
        np.testing.assert_allclose(
            got[promised], want[promised], *ESTIMATES[op.family], True, op.name
        )
