"""A shader's code, with the routines it calls laid out behind it so that addresses are unique."""

from explorer.frontends.gcn.decoder import Instruction, decode

_ALIGNMENT = 256


class Code:
    def __init__(self, main: bytes) -> None:
        self.segments = {0: main}
        """Bytes by their first address in the listing."""
        self.decoded: dict[int, Instruction] = {}

    def append(self, routine: bytes) -> int:
        """Give a routine from elsewhere its own addresses, and return the first."""
        for base, segment in self.segments.items():
            if base and segment == routine:
                return base
        last = max(self.segments)
        base = (last + len(self.segments[last])) // _ALIGNMENT * _ALIGNMENT + 2 * _ALIGNMENT
        self.segments[base] = routine
        return base

    def at(self, address: int) -> Instruction | None:
        """The instruction that starts at an address, or None outside the code."""
        if address in self.decoded:
            return self.decoded[address]
        for base, segment in self.segments.items():
            if 0 <= address - base < len(segment):
                instruction = self.decoded[address] = decode(segment, address - base, base)
                return instruction
        return None
