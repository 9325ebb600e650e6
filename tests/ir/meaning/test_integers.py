"""Every integer meaning, on arrays and constants, against unbounded numbers and bit strings."""

import random

import numpy as np
import pytest

from explorer.ir import opcodes as ops
from explorer.ir.fold import fold
from explorer.ir.meaning.apply import apply
from explorer.ir.meaning.arrays import DTYPES, UNSIGNED, bits_of
from explorer.ir.op import OPCODES
from explorer.ir.types import BOOL, INTEGERS


def digits(number):
    """Lowest bit first."""
    return f"{number % 2**32:032b}"[::-1]


def number(digits):
    return int(digits[::-1] or "0", 2)


def whole_quads(_, mask):
    return int("".join("0" if quad == "0" else "f" for quad in f"{mask:x}"), 16)


def extract(type, a, offset, count):
    field = digits(a)[offset : offset + count]
    return number(field.ljust(32, field[-1] if field and type.is_signed else "0"))


def insert(_, a, b, offset, count):
    return number(digits(a)[:offset] + digits(b)[:count] + digits(a)[offset + count :])


REFERENCES = {
    ops.IADD: lambda _, a, b: a + b,
    ops.ISUB: lambda _, a, b: a - b,
    ops.IMUL: lambda _, a, b: a * b,
    ops.INEG: lambda _, a: -a,
    ops.IABS: lambda _, a: max(a, -a),
    ops.IMIN: lambda _, a, b: min(a, b),
    ops.IMAX: lambda _, a, b: max(a, b),
    ops.MUL_HIGH: lambda _, a, b: a * b // 2**32,
    ops.CARRY: lambda _, a, b, carry: a + b + carry >= 2**32,
    ops.AND: lambda _, a, b: a & b,
    ops.OR: lambda _, a, b: a | b,
    ops.XOR: lambda _, a, b: a ^ b,
    ops.NOT: lambda _, a: -1 - a,
    ops.SHL: lambda type, a, count: a * 2 ** (count % type.bits),
    ops.SHR: lambda type, a, count: a // 2 ** (count % type.bits),
    ops.BIT_EXTRACT: extract,
    ops.BIT_INSERT: insert,
    ops.POPCOUNT: lambda _, a: digits(a).count("1"),
    ops.BIT_REVERSE: lambda _, a: number(digits(a)[::-1]),
    ops.FIND_LSB: lambda _, a: digits(a).find("1"),
    ops.FIND_MSB: lambda _, a: digits(a).rfind("0" if a < 0 else "1"),
    ops.IEQ: lambda _, a, b: a == b,
    ops.INE: lambda _, a, b: a != b,
    ops.ILT: lambda _, a, b: a < b,
    ops.ILE: lambda _, a, b: a <= b,
    ops.IGT: lambda _, a, b: a > b,
    ops.IGE: lambda _, a, b: a >= b,
    ops.PACK64: lambda _, low, high: low + high * 2**32,
    ops.LOW32: lambda _, a: a % 2**32,
    ops.HIGH32: lambda _, a: a // 2**32,
    ops.WHOLE_QUADS: whole_quads,
    ops.FIRST_LANE: lambda _, mask: max(f"{mask:b}"[::-1].find("1"), 0),
    ops.COPY: lambda _, a: a,
    ops.SELECT: lambda _, condition, a, b: a if condition else b,
}
INTEGER_OPCODES = [
    op
    for op in OPCODES.values()
    if op.meaning and {op.result, *op.operands} <= {*INTEGERS, BOOL} and op.base in REFERENCES
]


def operands_for(op, rng):
    row = [
        rng.choice([0, 1, type.mask, type.mask >> 1, 1 << type.bits - 1, dense, sparse]) & type.mask
        for type in op.operands
        for dense, sparse in [(rng.getrandbits(64), 5 << rng.randrange(type.bits))]
    ]
    if op.base in (ops.BIT_EXTRACT, ops.BIT_INSERT):
        offset = rng.choice([0, 32, rng.randint(0, 32)])
        row[-2:] = offset, rng.choice([32 - offset, rng.randint(0, 32 - offset)])
    return row


@pytest.mark.parametrize("op", INTEGER_OPCODES, ids=repr)
def test_arrays_and_constants_give_the_mathematical_result(op):
    rng = random.Random(op.name)
    rows = [operands_for(op, rng) for _ in range(200)]
    numbers = [[t.decode(bits) for t, bits in zip(op.operands, row, strict=True)] for row in rows]
    expected = [int(REFERENCES[op.base](op.result, *row)) & op.result.mask for row in numbers]
    arrays = [
        np.array(column, UNSIGNED[DTYPES[type]]).view(DTYPES[type])
        for type, column in zip(op.operands, zip(*rows, strict=True), strict=True)
    ]
    assert bits_of(apply(op, arrays, {})).tolist() == expected
    assert [fold(op, row, {}) for row in rows] == expected


def test_every_plain_meaning_has_a_reference():
    assert {op.base for op in OPCODES.values() if op.plain} <= {*REFERENCES, ops.EXTRACT}
