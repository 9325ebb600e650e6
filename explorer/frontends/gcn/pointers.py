"""Where an `s_setpc_b64` or `s_swappc_b64` goes, from the scalar code that leads up to it."""

import operator
from collections.abc import Callable, Iterable
from copy import copy
from itertools import product
from typing import NamedTuple

from explorer.frontends.gcn.accesses import PAIRS, scalar_accesses, set_bits
from explorer.frontends.gcn.decoder import LITERAL, Instruction
from explorer.frontends.gcn.opcodes import DWORDS, expand
from explorer.frontends.gcn.operands import INLINE_INTEGERS, alu_operands
from explorer.guest.state import Region

_MASK32 = 0xFFFFFFFF
_MOST_CASES = 256
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    **dict.fromkeys(expand("s_add_{u32,i32}"), operator.add),
    **dict.fromkeys(expand("s_sub_{u32,i32}"), operator.sub),
    "s_mul_i32": operator.mul,
    "s_lshl_b32": lambda a, b: a << b % 32,
}


class Surroundings(NamedTuple):
    """What is known, beyond the code, of where its calls go."""

    calls_fetch_shader: bool = False
    fetch_shader: bytes | None = None
    code_address: int | None = None
    user_data: tuple[int, ...] = ()
    memory: tuple[Region, ...] = ()

    def read(self, address: int, size: int) -> bytes:
        """Fewer bytes where the known memory ends."""
        for start, data in self.memory:
            if 0 <= address - start < len(data):
                return data[address - start : address - start + size]
        return b""


class Word(NamedTuple):
    """The values that an SGPR can hold."""

    values: tuple[int, ...]
    in_code: bool = False
    """Whether they count from the start of the code."""
    unbounded: bool = False
    """Whether they come from a table of unknown length, so that only the first few are real."""


Spilled = dict[tuple[int, int], Word | None]
"""By the operand codes of a VGPR and of a lane."""


class Pointers:
    """The known SGPRs along one path. Only what is needed to form a code address is followed."""

    def __init__(self, code: bytes, known: Surroundings) -> None:
        self._code, self._known = code, known
        self._words = {register: Word((value,)) for register, value in enumerate(known.user_data)}
        self._spilled: Spilled = {}
        self._calls: tuple[tuple[Word, Spilled], ...] = ()
        """Each open call's return address, and the spills that its callee must put back."""

    def after(self, path: Iterable[Instruction]) -> "Pointers":
        later = copy(self)
        later._words = dict(self._words)
        for instruction in path:
            later._step(instruction)
        return later

    def pointer(self, register: int) -> Word | None:
        """A pair of registers. The high half of an address in the code is taken on trust."""
        low, high = self._words.get(register), self._words.get(register + 1)
        if low is None or low.in_code:
            return low
        if high is None or len(low.values + high.values) != 2:
            return None
        address, start = low.values[0] | high.values[0] << 32, self._known.code_address
        if start is not None and 0 <= address - start < len(self._code):
            return Word((address - start,), in_code=True)
        return Word((address,))

    def _step(self, instruction: Instruction) -> None:
        self._follow_spills(instruction)
        results = self._results(instruction)
        if writes := scalar_accesses(instruction).writes % (1 << PAIRS):
            self._words = {n: word for n, word in self._words.items() if not writes >> n & 1}
        for register, word in zip(set_bits(writes), results, strict=False):
            if word is not None:
                self._words[register] = word

    def _follow_spills(self, instruction: Instruction) -> None:
        name = instruction.opcode.name
        if name == "v_writelane_b32":
            (vgpr, _), (source, lane, _) = alu_operands(instruction)
            self._spilled = self._spilled | {(vgpr, lane): self._words.get(source)}
        elif name == "s_swappc_b64":
            self._calls += ((Word((instruction.end,), in_code=True), self._spilled),)
        elif name == "s_setpc_b64" and self._calls:
            back, spilled = self._calls[-1]
            if self.pointer(instruction["ssrc0"]) in (None, back):
                self._spilled, self._calls = spilled, self._calls[:-1]

    def _results(self, instruction: Instruction) -> list[Word | None]:
        name = instruction.opcode.name
        if name in ("s_getpc_b64", "s_swappc_b64"):
            return [Word((instruction.end,), in_code=True)]
        if name == "v_readlane_b32":
            vgpr, lane, _ = alu_operands(instruction)[1]
            return [self._spilled.get((vgpr, lane))]
        if name == "s_mov_b32":
            return [self._source(instruction, "ssrc0")]
        if name == "s_mov_b64":
            return [self._words.get(instruction["ssrc0"] + half) for half in (0, 1)]
        if name in _ARITHMETIC or name in ("s_min_u32", "s_and_b32"):
            left, right = self._source(instruction, "ssrc0"), self._source(instruction, "ssrc1")
            return [
                _combine(name, left, right) if name in _ARITHMETIC else _bound(name, left, right)
            ]
        return self._load(instruction) if name.startswith("s_load_dword") else []

    def _source(self, instruction: Instruction, field: str) -> Word | None:
        code = instruction[field]
        if code == LITERAL:
            return Word((instruction.bits >> 32,))
        if code in INLINE_INTEGERS:
            return Word((INLINE_INTEGERS[code] & _MASK32,))
        return self._words.get(code)

    def _load(self, instruction: Instruction) -> list[Word | None]:
        base, size = self.pointer(2 * instruction["sbase"]), 4 * DWORDS[instruction.opcode.results]
        if instruction["imm"] or instruction.literal is not None:
            offsets: Word | None = Word((instruction.constant_offset,))
        else:
            offsets = self._words.get(instruction["offset"])
        if base is None or len(base.values) > 1 or not (offsets or base.in_code):
            return []
        offsets = offsets or Word(tuple(range(0, size * _MOST_CASES, size)), unbounded=True)
        starts = (base.values[0] + offset for offset in offsets.values)
        rows = [
            self._code[at : at + size] if base.in_code else self._known.read(at, size)
            for at in starts
        ]
        whole = [row for row in rows if len(row) == size]
        if not whole or (len(whole) < len(rows) and not offsets.unbounded):
            return []
        return [
            offsets._replace(
                values=tuple(int.from_bytes(row[at : at + 4], "little") for row in whole)
            )
            for at in range(0, size, 4)
        ]


def _combine(name: str, left: Word | None, right: Word | None) -> Word | None:
    if left is None or right is None or len(left.values) * len(right.values) > _MOST_CASES:
        return None
    values = tuple(
        _ARITHMETIC[name](*pair) & _MASK32 for pair in product(left.values, right.values)
    )
    return Word(values, left.in_code != right.in_code, left.unbounded or right.unbounded)


def _bound(name: str, *sides: Word | None) -> Word | None:
    """What a minimum with, or a mask of, a small constant leaves of any number."""
    limits = [
        side.values[0] for side in sides if side and len(side.values) == 1 and not side.in_code
    ]
    limit = min(limits, default=_MOST_CASES)
    if limit >= _MOST_CASES:
        return None
    return Word(tuple(n for n in range(limit + 1) if name == "s_min_u32" or n & limit == n))
