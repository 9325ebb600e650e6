"""What a shader's code shows of the registers that it expects to find filled."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain

from explorer.frontends.gcn.accesses import (
    PAIRS,
    Accesses,
    scalar_accesses,
    set_bits,
    vector_accesses,
)
from explorer.frontends.gcn.decoder import Instruction
from explorer.frontends.gcn.flow import Flow, Site
from explorer.frontends.gcn.liveness import Liveness, scalar_step, vector_step
from explorer.frontends.gcn.operands import M0, SGPR_COUNT


class Usage:
    """Each answer is worked out when it is first asked for: a full state needs few of them."""

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.scalars = Liveness(flow, scalar_accesses, scalar_step)

    @cached_property
    def vectors(self) -> Liveness:
        return Liveness(self.flow, vector_accesses, vector_step)

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [instruction for block in self.flow.blocks for instruction in block.instructions]

    @cached_property
    def mnemonics(self) -> set[str]:
        return {instruction.opcode.name for instruction in self.instructions}

    def uses(self, *prefixes: str) -> bool:
        return any(name.startswith(prefixes) for name in self.mnemonics)

    @cached_property
    def sgpr_inputs(self) -> dict[int, Instruction]:
        """The SGPRs that are read before anything could write them, each with its first reader."""
        return self._inputs(self.scalars, _as_words)

    @cached_property
    def vgpr_inputs(self) -> dict[int, Instruction]:
        return self._inputs(self.vectors, lambda mask: mask)

    @cached_property
    def vgprs_named(self) -> int:
        """One more than the highest VGPR that an instruction names."""
        every = _every(self.vectors)
        return max(((reads | writes).bit_length() for reads, writes in every), default=0)

    def follow_copies(self, code: int) -> tuple[int, Instruction]:
        """The register and instruction in which an input is first more than moved."""
        holders, last = 1 << code, (code, self.sgpr_inputs[code])
        for instruction, (reads, writes) in zip(
            self.instructions, _every(self.scalars), strict=True
        ):
            found, holders = _as_words(reads) & holders, holders & ~writes
            if found and instruction.opcode.name == "s_mov_b32" and instruction["sdst"] != M0:
                holders |= writes
            elif found:
                return found.bit_length() - 1, instruction
            if not holders:
                break
        return last

    def _inputs(self, liveness: Liveness, view: Callable[[int], int]) -> dict[int, Instruction]:
        wanted = view(liveness.at_start[Site(0)])
        readers: dict[int, Instruction] = {}
        for instruction, (reads, writes) in zip(self.instructions, _every(liveness), strict=True):
            if not wanted:
                break
            readers |= dict.fromkeys(set_bits(view(reads) & wanted), instruction)
            wanted &= ~(view(reads) | writes)
        return dict(sorted(readers.items()))


def _every(liveness: Liveness) -> Iterator[Accesses]:
    return chain.from_iterable(liveness.accesses.values())


def _as_words(mask: int) -> int:
    pairs = mask >> PAIRS
    return (mask | pairs | pairs << 1) & (1 << SGPR_COUNT) - 1
