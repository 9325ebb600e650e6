"""Lifts machine code and runs it on the interpreter."""

import struct

from explorer.execute.interpreter import interpret
from explorer.frontends.maxwell import frontend
from explorer.guest.shader import Shader
from explorer.guest.state import Region, State
from explorer.ir.verify import verify
from tests.frontends.maxwell.assembler import assemble

DATA = 0x12_0000_0000
# The stack pointer, the windows of shared and local memory, and the kernel's one parameter.
CUDA_CONSTANTS = {0x0: 1 << 24, 0x4: 2 << 24, 0x20: 0x400, 0x144: DATA >> 32}


def shader(source, stage="compute", driver="nvn", header=b"", **state):
    code = source if isinstance(source, bytes) else assemble(source)
    if stage == "compute":
        state.setdefault("local_size", (32, 1, 1))
    return Shader("test", "maxwell", code, stage, driver, header, State(**state))


def lifted(source, *arguments, **state):
    result = frontend.lift(shader(source, *arguments, **state))
    assert verify(result.program) == []
    return result


def codes(source, *arguments, **state):
    return [each.code for each in lifted(source, *arguments, **state).diagnostics]


def run(source, *arguments, **state):
    program, diagnostics = lifted(source, *arguments, **state)
    results = interpret(program, shader(source, *arguments, **state).state).results()
    assert [each for each in (*diagnostics, *results.diagnostics) if each.severity == "error"] == []
    assert [each for each in diagnostics if each.code == "ignored-modifier"] == []
    return results


def run_kernel(code, data, threads, literals=b"", **state):
    """Run a CUDA kernel whose parameter points to `data`, and give the data afterwards."""
    bank = b"".join(struct.pack("<I", CUDA_CONSTANTS.get(at, 0)) for at in range(0, 0x148, 4))
    return (
        run(
            code,
            "compute",
            "cuda",
            local_size=(threads, 1, 1),
            shared_size=0x800,
            local_memory_size=0x400,
            constant_buffers={0: bank, 2: literals},
            memory=(Region(DATA, data),),
            **state,
        )
        .memory[0]
        .data
    )


def compute(source, rows, results=1, **state):
    """Run with each row of words in R0 up to R7 of one thread, and give R0 and on of each."""
    program = f"""
        S2R R20, SR_TID.X; SHL R20, R20, 0x5; MOV R21, c[0x0][0x144]
        LDG.E.128 R0, [R20]; LDG.E.128 R4, [R20+0x10]
        {source}
        STG.E.128 [R20], R0; STG.E.128 [R20+0x10], R4; EXIT
    """
    words = [word_of(each) for row in rows for each in (*row, *[0] * 8)[:8]]
    data = run_kernel(assemble(program), struct.pack(f"<{len(words)}I", *words), len(rows), **state)
    after = [row[:results] for row in struct.iter_unpack("<8I", data)]
    return [row[0] for row in after] if results == 1 else after


def word_of(value):
    if isinstance(value, float):
        return int.from_bytes(struct.pack("<f", value), "little")
    return value & 0xFFFFFFFF
