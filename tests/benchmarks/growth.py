"""Machine code that grows along one axis, and what translating it to SPIR-V costs.

`python -m tests.benchmarks.growth ISA AXIS` prints the growth of time and memory at ten times.
"""

import gc
import itertools
import json
import statistics
import sys
import time
import tracemalloc

from explorer.engine.translation import Translation
from explorer.guest.shader import Shader
from tests.frontends.gcn import assembler as gcn
from tests.frontends.maxwell import assembler as maxwell

ROUNDS = 5
SIZES = {"instructions": 1000, "blocks": 200, "nesting": 40, "descriptors": 50}


def _maxwell(axis, count):
    work = "IADD R2, R2, R0; SHR.U32 R3, R2, 0x3; LOP.XOR R2, R2, R3"
    test = "ISETP.GT.U32.AND P0, PT, R2, R0, PT"
    parts = {
        "instructions": [work] * count,
        "blocks": [f"{test}; @P0 BRA past{n}; {work}; past{n}:" for n in range(count)],
        "nesting": [f"top{n}: {test}; @P0 BRA past{n}; {work}" for n in range(count)]
        + [f"{test}; @P0 BRA top{n}; past{n}: {work}" for n in reversed(range(count))],
        "descriptors": [
            f"IADD R4.CC, R0, c[0x3][{8 * n:#x}]; IADD.X R5, RZ, c[0x3][{8 * n + 4:#x}];"
            f"STG.E [R4], R2; MOV R8, c[0x4][{4 * n:#x}]; TEX.B R2, R2, R8, 0x0, 1D, 0x1"
            for n in range(count)
        ],
    }[axis]
    lines = ["S2R R0, SR_TID.X; MOV R2, c[0x3][0x0]", *parts, "STS [RZ], R2; EXIT"]
    return maxwell.assemble(";".join(lines))


def _gcn(axis, count):
    work = "v_add_i32 v2, vcc, v2, v0; v_lshrrev_b32 v3, 3, v2; v_xor_b32 v2, v2, v3"
    masked = "v_cmp_gt_u32 vcc, v2, v0; s_and_saveexec_b64 s[8:9], vcc; s_cbranch_execz past{n}"
    test = "s_add_u32 s6, s6, s5; s_cmp_gt_u32 s6, s4"
    parts = {
        "instructions": [work] * count,
        "blocks": [
            f"{masked.format(n=n)}; {work}; past{n}:; s_mov_b64 exec, s[8:9]" for n in range(count)
        ],
        "nesting": [f"top{n}:; {test}; s_cbranch_scc1 past{n}; {work}" for n in range(count)]
        + [f"{test}; s_cbranch_scc1 top{n}; past{n}:; {work}" for n in reversed(range(count))],
        "descriptors": [
            "s_load_dwordx4 s[8:11], s[0:1], 0x0; s_waitcnt lgkmcnt(0);"
            "buffer_store_dword v2, v0, s[8:11], 0 offen;"
            "s_add_u32 s0, s0, 16; s_addc_u32 s1, s1, 0"
        ]
        * count,
    }[axis]
    start = "s_mov_b32 m0, -1; s_mov_b32 s6, s4; v_mov_b32 v2, s4"
    return gcn.assemble(";".join([start, *parts, "ds_write_b32 v0, v2; s_endpgm"]))


def shader_of(isa, axis, count):
    build, driver = {"maxwell": (_maxwell, "nvn"), "gcn": (_gcn, "ps4")}[isa]
    return Shader(axis, isa, build(axis, count), "compute", driver)


def emit(shader):
    translation = Translation(shader)
    step = translation.step()
    assert not [each for each in step.diagnostics if each.severity == "error"], step.diagnostics
    translation.registry.exporters[".spv"].write(step)


def seconds(shaders):
    gc.collect()
    start = time.process_time()
    for shader in shaders:
        emit(shader)
    return time.process_time() - start


def peak_memory(shader):
    gc.collect()
    tracemalloc.start()
    emit(shader)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(isa, axis):
    """One large shader is timed against ten small ones, so that noise meets both for as long.

    The front ends keep the last few that they decoded, so each is padded to a length of its own.
    """
    small, large = (shader_of(isa, axis, times * SIZES[axis]) for times in (1, 10))
    paddings = itertools.count(8, 8)

    def unseen(shader):
        return shader._replace(code=shader.code + bytes(next(paddings)))

    ratios = [
        10 * seconds([unseen(large)]) / seconds([unseen(small) for _ in range(10)])
        for _ in range(ROUNDS)
    ]
    memory = peak_memory(unseen(large)) / peak_memory(unseen(small))
    return {"time": statistics.median(ratios), "memory": memory}


if __name__ == "__main__":
    isa, axis = sys.argv[1:]
    gc.disable()
    emit(shader_of(isa, axis, 2))
    print(json.dumps(growth(isa, axis)))
