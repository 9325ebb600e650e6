"""One row of the instruction table."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from explorer.frontends.maxwell.fields import Bits, Choice, Piece, Predicate
from explorer.frontends.maxwell.operands import Source

GUARD = Predicate("guard", 16, 4)
OPCODE_SHIFT = 51
"""Opcodes lie in the top 13 bits, less those that the instruction uses for something else."""

Pieces = Sequence[Piece | str]


class Match(NamedTuple):
    """Bits that must hold `value` for a row to apply."""

    low: int
    width: int
    value: int


class Encoding:
    """`opcode` is the word's top 16 bits. A plain string among the pieces is always printed.

    `ignored` lists opcode-range bits that mean nothing, and `guarded` is false for the few
    instructions that have no predicate.
    """

    def __init__(
        self,
        mnemonic: str,
        opcode: int,
        modifiers: Pieces = (),
        operands: Pieces = (),
        *matches: Match,
        ignored: Sequence[int] = (),
        guarded: bool = True,
    ) -> None:
        self.mnemonic = mnemonic
        self.modifiers = modifiers
        self.operands = operands
        self.guarded = guarded
        self._fields = [
            field
            for piece in (*modifiers, *operands)
            if not isinstance(piece, str)
            for field in piece.fields
        ]
        self.mask = (1 << 64) - (1 << OPCODE_SHIFT) - sum(1 << bit for bit in ignored)
        for field in self._fields:
            self.mask &= ~field.mask
        self.bits = opcode << 48
        for low, width, value in matches:
            self.mask |= (1 << width) - 1 << low
            self.bits |= value << low

    def __repr__(self) -> str:
        return f"<{self.mnemonic} {self.bits:016x}>"

    @cached_property
    def fields(self) -> dict[str, Bits]:
        return {field.name: field for field in [GUARD] * self.guarded + self._fields}

    @cached_property
    def sources(self) -> dict[str, Source]:
        return {piece.slot: piece for piece in self.operands if isinstance(piece, Source)}

    @cached_property
    def choices(self) -> dict[str, Choice]:
        return {name: field for name, field in self.fields.items() if isinstance(field, Choice)}

    @cached_property
    def choices_with_reserved_values(self) -> list[Choice]:
        return [choice for choice in self.choices.values() if None in choice.names]

    @cached_property
    def modifier_bits(self) -> tuple[int, int, int]:
        """The modifiers' mask, their neutral values, and the mask of those that have none."""
        mask = neutral = never_neutral = 0
        for choice in self.choices.values():
            mask |= choice.mask
            if choice.neutral is None:
                never_neutral |= choice.mask
            else:
                neutral |= choice.place(choice.neutral)
        return mask, neutral, never_neutral
