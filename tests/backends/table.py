"""Compute shaders that apply opcodes to rows of awkward operands."""

import random
import struct
from itertools import product

import numpy as np

from explorer.guest.state import Region, State
from explorer.ir.op import OPCODES
from explorer.ir.types import BOOL, F16, F32, F32X4, F64
from tests.ir_text import translation_of

ROWS = 256
ADDRESS = 0x1_0000_0000
_OPERANDS = 32
"""A row has four each of integers, floats, doubles and halves, in two words each, then results."""
_INTEGERS = [0, 1, 2, 31, 32, 33, 63, 64, 65519, 2**24 + 1, 2**31 - 1, 2**31, 2**32 - 1, 2**32]
_INTEGERS += [2**53 + 1, 2**62, 2**63 - 1, 2**63, 2**63 + 2**39 + 1, 2**64 - 1, 2**64 - 2**31 - 1]
_FLOATS = [0, 1, 0.5, 1.5, 2.5, 3, 2049, 65504, 65520, 2**31, 2**32, 2**63, 2**64, np.inf, np.nan]
_PLACES = {F32: 8, F64: 16, F16: 24}
_CODES = {F32: "f4", F64: "f8", F16: "f2"}

COMPUTED = [op for op in OPCODES.values() if op.meaning and F32X4 not in op.operands]


def uses(op, ftz=(False,)):
    """The opcode with each choice of its attributes."""
    choices = {"ftz": ftz, "pattern": (0x1B, 0xE4)}
    specs = {n: choices.get(n) or spec.choices or (False, True) for n, spec in op.attrs.items()}
    return [(op, dict(zip(specs, each, strict=True))) for each in product(*specs.values())]


def _row(rng):
    def integer():
        some = rng.getrandbits(rng.choice([6, 26, 32, 40, 64]))
        return rng.choice([rng.choice(_INTEGERS), some, -some % 2**64])

    def number(spread):
        ordinary = rng.uniform(1, 2) * 2.0 ** rng.randint(-spread, spread)
        return rng.choice([-1, 1]) * rng.choice([rng.choice(_FLOATS), rng.uniform(0, 4), ordinary])

    row = struct.pack("<4Q", *(integer() for _ in range(4)))
    for type, spread in ((F32, 40), (F64, 40), (F16, 18)):
        with np.errstate(over="ignore"):
            numbers = np.array([number(spread) for _ in range(4)], _CODES[type])
        row += b"".join(each.tobytes().ljust(8, b"\0") for each in numbers)
    return row


class Table:
    """A column of two words for each use of an opcode."""

    def __init__(self, columns, host=None):
        self.columns, self._lines = columns, []
        self._stride = 4 * (_OPERANDS + 2 * len(columns))
        for index, (op, attrs) in enumerate(columns):
            self._store(self._apply(op, attrs), op.result, _OPERANDS + 2 * index)
        rng = random.Random(1)
        data = b"".join(_row(rng).ljust(self._stride, b"\0") for _ in range(ROWS))
        record = struct.pack("<QI", ADDRESS, len(data))
        self.state = State(
            groups=(ROWS // 64, 1, 1),
            constant_buffers={0: record},
            memory=(Region(ADDRESS, data),),
        )
        top = f"""
            shader isa=maxwell stage=compute driver=cuda local_size=[64,1,1]
            b0:
            %low = load_constant 0, 0
            %high = load_constant 0, 4
            %group = system_value {{name=group_id}}
            %local = system_value {{name=local_id}}
            %first = shl %group, 6
            %thread = iadd %first, %local
            %row = imul %thread, {self._stride}
            %base = pack64 %low, %high
            %wide = pack64 %row, 0
            %start = iadd.u64 %base, %wide
        """
        text = "\n".join([top, *self._lines, "return"])
        self.translation = translation_of(text, state=self.state, host=host)

    def _emit(self, text):
        self._lines.append(f"%v{len(self._lines)} = {text}")
        return f"%v{len(self._lines) - 1}"

    def _address(self, word):
        return self._emit(f"iadd.u64 %start, {4 * word}")

    def _load(self, word):
        return self._emit(f"load_global {self._address(word)}")

    def _operand(self, type, position):
        word = _PLACES.get(type, 0) + 2 * position
        low = self._load(word)
        if type.bits == 64:
            return self._emit(f"pack64 {low}, {self._load(word + 1)}")
        if type is BOOL:
            return self._emit(f"ilt {low}, 100")
        return self._emit(f"low_half {low}") if type is F16 else low

    def _apply(self, op, attrs):
        operands = [self._operand(type, n) for n, type in enumerate(op.operands)]
        if op.family in ("bit_extract", "bit_insert"):
            offset = operands[-2] = self._emit(f"imin {operands[-2]}, 32")
            operands[-1] = self._emit(f"imin {operands[-1]}, {self._emit(f'isub 32, {offset}')}")
        if op.family == "fldexp":
            operands[1] = self._emit(f"bit_extract.s32 {operands[1]}, 0, 7")
        given = ", ".join(f"{name}={str(value).lower()}" for name, value in attrs.items())
        return self._emit(f"{op.name} {', '.join(operands)} " + f"{{{given}}}" * bool(given))

    def _store(self, value, type, word):
        if type is F32X4:
            parts = [f"extract {value} {{component={n}}}" for n in (0, 2)]
        elif type.bits == 64:
            parts = [f"low32 {value}", f"high32 {value}"]
        else:
            forms = {BOOL: f"select {value}, 1, 0", F16: f"pack_halves {value}, 0"}
            parts = [forms.get(type, f"copy {value}")]
        for n, part in enumerate(parts):
            self._lines.append(f"store_global {self._address(word + n)}, {self._emit(part)}")

    def _words(self, results):
        return np.frombuffer(results.memory[0].data, np.uint64).reshape(ROWS, -1)

    def operands(self, op):
        """As numbers, an array for each."""
        words = self._words(self.state)
        return [
            numbers(words[:, _PLACES.get(type, 0) // 2 + n], type)
            for n, type in enumerate(op.operands)
        ]

    def results(self, results):
        """As numbers, an array for each column."""
        words = self._words(results)[:, _OPERANDS // 2 :]
        return [numbers(words[:, n], op.result) for n, (op, _) in enumerate(self.columns)]


def numbers(words, type):
    if type is F32X4:
        return words.copy().view("f4")
    bits = words.astype(f"u{max(type.bits // 8, 1)}")
    return bits.view(_CODES[type]) if type.is_float else bits


def assert_same(table, results, wanted):
    """A NaN stands for any other, in a packed half too."""
    assert [each for each in results.diagnostics if each.severity == "error"] == []
    columns = zip(table.columns, table.results(results), table.results(wanted), strict=True)
    for (op, attrs), got, want in columns:
        if op.family.endswith("_halves"):
            got, want = got.view("f2"), want.view("f2")
        np.testing.assert_array_equal(got, want, f"{op.name} {attrs}")
