"""Code from LLVM gives the results that the same source gave on the host's processor."""

import pytest

from explorer.engine.translation import Translation
from explorer.execute.interpreter import interpret
from explorer.guest.shader import Shader
from explorer.guest.state import Region, State
from tests.frontends.gcn import clang
from tests.frontends.gcn.running import INPUT, MODE, OUTPUT, unpack, v_sharp

KERNELS = clang.stored()
SCRATCH = (0, 4 | 1 << 31)
USER_DATA = (*SCRATCH, *v_sharp(INPUT, 0, 1024), *v_sharp(OUTPUT, 0, 1024), INPUT, 0)
STATE = State(
    local_size=(clang.LANES, 1, 1),
    groups=(1, 1, 1),
    local_memory_size=4096,
    user_data=USER_DATA,
    registers={"pgm_rsrc1": MODE, "pgm_rsrc2": len(USER_DATA) << 1 | 1},
    code_address=clang.CODE_ADDRESS,
    scratch_address=4 << 32,
    memory=(Region(INPUT, clang.WORDS), Region(OUTPUT, bytes(16 * clang.LANES))),
)


def words_after(step_name, code):
    step = Translation(Shader("kernel", "gcn", code, "compute", "radv", state=STATE)).step(
        step_name
    )
    results = interpret(step.program, STATE, code).results()
    assert [d for d in (*step.diagnostics, *results.diagnostics) if d.severity == "error"] == []
    return unpack(results.memory[1].data)


@pytest.mark.parametrize("name", clang.NAMES)
def test_optimised_code_as_lifted_and_after_every_pass(name):
    kernel = KERNELS[name]
    assert words_after("lift", kernel.optimised) == unpack(kernel.results)
    assert words_after(None, kernel.optimised) == unpack(kernel.results)


@pytest.mark.parametrize("name", clang.NAMES)
def test_unoptimised_code_as_lifted(name):
    assert words_after("lift", KERNELS[name].unoptimised) == unpack(KERNELS[name].results)
