"""Machine code by address, decoded as it is visited."""

import struct
from collections.abc import Iterator

from explorer.frontends.maxwell.decoder import GROUP_SIZE, Instruction, decode_at
from explorer.frontends.maxwell.fields import PT

ENTRY = 8
NEVER = PT + 8


def instruction_address(address: int) -> int:
    """A branch may name a scheduling word; execution then continues behind it."""
    return address if address % GROUP_SIZE else address + 8


def following(address: int) -> int:
    return address + (16 if address % GROUP_SIZE == GROUP_SIZE - 8 else 8)


def is_unconditional(instruction: Instruction) -> bool:
    return instruction.guard == PT and not instruction.choice("test")


def is_never_taken(instruction: Instruction) -> bool:
    return instruction.guard == NEVER or instruction.choice("test") == "F"


def direct_target(instruction: Instruction) -> int:
    absolute = instruction.mnemonic in ("JMP", "JCAL")
    return instruction["target"] + (0 if absolute else instruction.address + 8)


class Code(dict[int, Instruction]):
    def __init__(self, data: bytes) -> None:
        self.size = len(data) & ~7
        self._words = struct.unpack_from(f"<{self.size // 8}Q", data)

    def __missing__(self, address: int) -> Instruction:
        instruction = self[address] = decode_at(self._words, address)
        return instruction

    def holds(self, target: int) -> bool:
        """Whether a branch to `target` arrives at an instruction."""
        return target % 8 == 0 and target >= 0 and instruction_address(target) < self.size

    def between(self, start: int, end: int) -> Iterator[Instruction]:
        for address in range(start, min(end, self.size), 8):
            if address % GROUP_SIZE:
                yield self[address]

    def before(self, address: int, limit: int) -> Iterator[Instruction]:
        """The instructions in the `limit` bytes in front of `address`, nearest first."""
        for earlier in range(address - 8, max(0, address - limit), -8):
            if earlier % GROUP_SIZE:
                yield self[earlier]

    def is_self_branch(self, address: int) -> bool:
        if address >= self.size:
            return False
        instruction = self[address]
        return (
            instruction.mnemonic == "BRA"
            and "target" in instruction
            and is_unconditional(instruction)
            and instruction_address(direct_target(instruction)) == address
        )
