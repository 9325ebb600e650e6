"""The bundled samples: corpus cases, and two that are written here for the tutorial."""

import pytest

from explorer.engine.experiment import Experiment
from explorer.engine.running import run_step
from explorer.resources import SAMPLES
from tests.frontends.gcn import assembler as gcn
from tests.frontends.maxwell import assembler as maxwell
from tests.loaders.builders import dksh, with_record

COMPUTE_PROGRAM, COMPUTE_RECORD = 5, 4
BINDLESS_MATERIAL = """
    S2R R0, SR_TID.X; SHL R6, R0, 0x2; I2F.F32.U32 R4, R0; FMUL R4, R4, 0.25; MOV R5, R4
    MOV R8, c[0x0][0x690]
    ISETP.EQ.AND P0, PT, RZ, c[0x2][0x0], PT
    @P0 BRA sample
    IADD R2.CC, R6, c[0x0][0x140]; IADD.X R3, RZ, c[0x0][0x144]; LDG.E R8, [R2]
    sample: TEX.B.LZ R4, R4, R8, 0x0, 2D, 0x1
    IADD R2.CC, R6, c[0x0][0x150]; IADD.X R3, RZ, c[0x0][0x154]; STG.E [R2], R4
    EXIT
"""
PS4_TWO_SOURCES = """
    s_load_dwordx4 s[4:7], s[0:1], 0x0
    s_load_dwordx4 s[8:11], s[0:1], 0x8
    s_cmp_eq_u32 s2, 0; s_cbranch_scc1 copy
    s_load_dwordx4 s[4:7], s[0:1], 0x4
    copy:; s_waitcnt lgkmcnt(0); buffer_load_dword v1, v0, s[4:7], 0 idxen
    s_waitcnt vmcnt(0); buffer_store_dword v1, v0, s[8:11], 0 idxen; s_endpgm
"""


def test_the_tutorial_samples_are_what_their_source_assembles_to():
    bindless = dksh((COMPUTE_PROGRAM, maxwell.assemble(BINDLESS_MATERIAL)))
    assert (SAMPLES / "bindless_material.dksh").read_bytes() == bindless
    two_sources = with_record(gcn.assemble(PS4_TWO_SOURCES), COMPUTE_RECORD)
    assert (SAMPLES / "ps4_two_sources.bin").read_bytes() == two_sources


@pytest.mark.parametrize("state", sorted(SAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_a_sample_translates_and_runs_with_no_error_that_is_not_its_point(state):
    (shader,) = {*SAMPLES.glob(f"{state.stem}.*")} - {state}
    translation = Experiment(str(shader), state_file=state).current().translate()
    last = translation.step()
    found = [*last.diagnostics, *run_step(translation, translation.steps[0]).diagnostics]
    expected = {
        "bindless_material": ["untraced-handle"],
        "ps4_two_sources": ["ambiguous-descriptor"],
    }
    assert [d.code for d in found if d.severity != "note"] == expected.get(state.stem, [])
