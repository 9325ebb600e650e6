"""What every front end tells the listing views."""

from collections.abc import Mapping
from typing import NamedTuple


class Field(NamedTuple):
    """A run of bits in an instruction, counted from the lowest bit of its first byte."""

    name: str
    low: int
    width: int
    value: int
    meaning: str = ""


class Line(NamedTuple):
    """One guest instruction. `address` counts bytes from the first code word."""

    address: int
    raw: bytes
    mnemonic: str
    text: str


class Listing(NamedTuple):
    lines: tuple[Line, ...]
    end_reason: str
    """Why decoding stopped where it did."""
    unreached: frozenset[int]
    """Addresses of instructions that no path from the entry executes."""
    exec_depth: Mapping[int, int]
    """GCN: how many EXEC regions enclose the instruction at an address; absent means none."""
