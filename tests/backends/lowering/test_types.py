import numpy as np
import pytest

from explorer.backends.emit import emit
from explorer.engine.running import run_step
from explorer.guest.profiles import Host
from explorer.ir.op import OPCODES
from explorer.ir.types import F16, F64, S64, U64
from tests.backends.table import COMPUTED, Table, assert_same, uses
from tests.backends.validators import glsl_of
from tests.ir_text import run_passes
from tests.random_programs import random_translation

MEAGRE = Host(float16=False, float64=False, int64=False)


def listing(program):
    return "\n".join(line.text for line in emit(program, "spirv").lines())


def table_of(types, host):
    chosen = [op for op in COMPUTED if {op.result, *op.operands} & set(types)]
    return Table([use for op in chosen for use in uses(op, ftz=(False, True))], host)


@pytest.mark.parametrize(
    ("types", "host", "capability"),
    [([F16], Host(float16=False), "Float16"), ([U64, S64], Host(int64=False), "Int64")],
)
def test_lowering_a_type_changes_no_result(types, host, capability):
    table = table_of(types, host)
    translation = table.translation
    wanted = run_step(translation, translation.steps[0])
    assert_same(table, run_step(translation, translation.step()), wanted)
    assert f"OpCapability {capability}" in listing(translation.step("dead-code").program)
    assert f"OpCapability {capability}" not in listing(translation.step().program)


def test_doubles_become_floats_with_a_warning():
    names = "fadd.f64", "fmax.f64", "fneg.f64", "fconvert.f32.f64", "fconvert.f64.f32", "flt.f64"
    table = Table([uses(OPCODES[name])[0] for name in names], Host(float64=False))
    last = table.translation.step()
    a, b = (each.astype("f4") for each in table.operands(OPCODES["fadd.f64"]))
    with np.errstate(invalid="ignore"):
        wanted = a + b, np.fmax(a, b), -a, a, table.operands(OPCODES["fconvert.f64.f32"])[0], a < b
    for got, want in zip(table.results(run_step(table.translation, last)), wanted, strict=True):
        np.testing.assert_array_equal(got, want)
    assert "approximate" in [each.code for each in last.diagnostics]
    assert not any(F64 in (inst.op.result, *inst.op.operands) for inst in last.program)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_program_needs_none_of_the_types_afterwards(seed):
    translation = random_translation(("maxwell", "gcn")[seed % 2], seed, MEAGRE)
    text = listing(translation.step().program)
    assert [step.failure for step in translation.steps if step.failure] == []
    assert not [name for name in ("Float16", "Float64", "Int64") if f"OpCapability {name}" in text]
    assert "double" not in glsl_of(translation.step().program)


def test_a_wide_atomic_is_reported_at_its_instruction():
    text = """
        shader stage=compute shared_size=8
        b0:
        %old = atomic_shared.u64 0, 1 {operation=add} @0x28
        return
    """
    (error,) = run_passes(text, "lower-int64", host=Host(int64=False)).diagnostics
    assert (error.severity, error.code, error.address) == ("error", "host-lacks-type", 0x28)
