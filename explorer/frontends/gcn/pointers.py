"""Where an `s_setpc_b64` or `s_swappc_b64` goes, from the scalar code that leads up to it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.decoder import LITERAL, Instruction
from explorer.frontends.gcn.opcodes import DWORDS
from explorer.frontends.gcn.operands import INLINE_INTEGERS, VGPR, alu_operands

ReadMemory = Callable[[int, int], bytes]
"""Up to so many bytes from an address on; fewer where the known memory ends."""

_MASK32 = 0xFFFFFFFF
_SIGNS = {"s_add_u32": 1, "s_add_i32": 1, "s_sub_u32": -1, "s_sub_i32": -1}
_SCALAR_RESULTS = (encodings.SOP1, encodings.SOP2, encodings.SOPK, encodings.SMRD)


class Word(NamedTuple):
    """What an SGPR is known to hold: a number, or one that counts from the start of the code."""

    value: int
    in_code: bool = False


class Pointers:
    """The known SGPRs along one path. Only what is needed to form a code address is followed."""

    def __init__(self, words: dict[int, Word], read: ReadMemory) -> None:
        self._words = words
        self._read = read

    @classmethod
    def at_entry(cls, user_data: Sequence[int], read: ReadMemory) -> "Pointers":
        return cls({code: Word(value) for code, value in enumerate(user_data)}, read)

    def after(self, path: Iterable[Instruction]) -> "Pointers":
        later = Pointers(dict(self._words), self._read)
        for instruction in path:
            later._step(instruction)
        return later

    def _step(self, instruction: Instruction) -> None:
        results = self._results(instruction)
        for code in _scalar_results(instruction):
            self._words.pop(code, None)
        for code, word in enumerate(results, instruction.flag("sdst")):
            if word is not None:
                self._words[code] = word

    def pointer(self, code: int) -> Word | None:
        """The pair at `code`. The high half of an address in the code is taken on trust."""
        low, high = self._words.get(code), self._words.get(code + 1)
        if low is None or low.in_code:
            return low
        return None if high is None else Word(low.value | high.value << 32)

    def _results(self, instruction: Instruction) -> list[Word | None]:
        name = instruction.opcode.name
        if name in ("s_getpc_b64", "s_swappc_b64"):
            return [Word(instruction.end, in_code=True)]
        if name == "s_mov_b32":
            return [self._source(instruction, "ssrc0")]
        if name == "s_mov_b64":
            return [self._words.get(instruction["ssrc0"] + half) for half in (0, 1)]
        if name in _SIGNS:
            return [self._sum(instruction, _SIGNS[name])]
        if name.startswith("s_load_dword") and instruction["imm"]:
            return self._load(instruction)
        return []

    def _source(self, instruction: Instruction, field: str) -> Word | None:
        code = instruction[field]
        if code == LITERAL:
            return Word(instruction.bits >> 32)
        if code in INLINE_INTEGERS:
            return Word(INLINE_INTEGERS[code] & _MASK32)
        return self._words.get(code)

    def _sum(self, instruction: Instruction, sign: int) -> Word | None:
        left, right = self._source(instruction, "ssrc0"), self._source(instruction, "ssrc1")
        if left is None or right is None:
            return None
        return Word((left.value + sign * right.value) & _MASK32, left.in_code != right.in_code)

    def _load(self, instruction: Instruction) -> list[Word | None]:
        base = self.pointer(2 * instruction["sbase"])
        if base is None or base.in_code:
            return []
        size = 4 * DWORDS[instruction.opcode.results]
        data = self._read(base.value + 4 * instruction["offset"], size)
        return [Word(int.from_bytes(data[at : at + 4], "little")) for at in range(0, len(data), 4)]


def _scalar_results(instruction: Instruction) -> list[int]:
    letters = instruction.opcode.results
    if instruction.encoding in _SCALAR_RESULTS:
        codes: Sequence[int] = [instruction["sdst"]]
    elif "m" in letters or "s" in letters:
        codes = alu_operands(instruction)[0]
    else:
        return []
    spans = zip(codes, letters, strict=False)
    return [code + n for code, letter in spans if code < VGPR for n in range(DWORDS[letter])]
