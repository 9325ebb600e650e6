"""ptxas's code for short PTX programs computes what the PTX manual says."""

import math
import random
import struct
from functools import cache

import pytest

from tests.frontends.maxwell import programs
from tests.frontends.maxwell.exact import NAN, number, rounded
from tests.frontends.maxwell.kernels import KERNELS
from tests.frontends.maxwell.ptxas import compiled
from tests.frontends.maxwell.running import run_kernel

THREADS = 256
WORDS = (0, 1, 2, 31, 32, 33, 64, 0x7FFF, 0x8000, 0x10000, 0xFFFF0000, 2**31 - 1, 2**31, 2**32 - 1)
FLOATS = (0, 1, 0.5, 1.5, 2.5, 255.5, 32767.5, 65520, 2.0**31, 2.0**63, math.inf)


def random_integer(rng):
    low, high = (rng.choice([*WORDS, *[rng.getrandbits(32)] * 8]) for _ in range(2))
    return rng.choice([0, 2**32 - 1, high, high]) << 32 | low


def random_float(rng, width):
    nan, tiny = 2 ** (width - 1) - 1, rng.getrandbits(9)
    ordinary = rounded(rng.uniform(0, 300), width)
    choices = [rounded(rng.choice(FLOATS), width), rng.getrandbits(width - 1), ordinary] * 4
    return rng.choice([*choices, nan, tiny]) | rng.getrandbits(1) << width - 1


@cache
def inputs(kind):
    rng = random.Random(kind)
    make = {
        "int": lambda: random_integer(rng),
        "f16": lambda: random_float(rng, 16) << 16 | random_float(rng, 16),
        "f32": lambda: random_float(rng, 32),
        "f64": lambda: random_float(rng, 64),
    }[kind]
    rows = [(make(), make(), make()) for _ in range(THREADS)]
    return [(a, a if index % 16 == 0 else b, c) for index, (a, b, c) in enumerate(rows)]


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.body[-70:])
def test_kernel_computes_what_ptx_defines(kernel):
    rows, (code, literals) = inputs(kernel.inputs), compiled(kernel.ptx)
    data = run_kernel(code, b"".join(struct.pack("<3Q8x", *row) for row in rows), THREADS, literals)
    wrong, checked = [], 0
    for row, (got,) in zip(rows, struct.iter_unpack("<24xQ", data), strict=True):
        want = kernel.expected(*row)
        if want is NAN:
            right = math.isnan(number(got, 16 if "u16 x, i" in kernel.body else kernel.width))
        else:
            right = want is None or got == want % 2**kernel.width
        checked += want is not None
        if not right:
            wrong.append(f"{[*map(hex, row)]}: {got:#x}, not {want if want is NAN else hex(want)}")
    assert not wrong, f"{len(wrong)} wrong, as {wrong[:2]}"
    assert checked > THREADS // 2


@pytest.mark.parametrize("program", programs.PROGRAMS, ids=lambda program: program.name)
def test_program_computes_what_python_does(program):
    rng, (code, literals) = random.Random(5), compiled(program.ptx)
    data = [rng.getrandbits(32) for _ in range(programs.THREADS)]
    layout = struct.Struct(f"<{len(data)}I")
    after = layout.unpack(run_kernel(code, layout.pack(*data), len(data), literals))
    assert list(after) == [program.expected(t, data) % 2**32 for t in range(len(data))]
