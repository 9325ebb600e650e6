"""The record of one pass: what it changed and why, and what it left alone and why."""

from typing import Any, Literal, NamedTuple, TypeAlias

from explorer.ir.diagnostics import Diagnostic
from explorer.ir.operands import Value
from explorer.ir.program import Inst

EditKind: TypeAlias = Literal[
    "insert", "append", "update", "replace", "remove", "add_block", "remove_block", "split",
    "merge", "reorder", "table",
]  # fmt: skip
Edit: TypeAlias = tuple[EditKind, Any, Any]
"""A primitive change and its two arguments; `Draft` has a method for each kind."""


class Rewrite(NamedTuple):
    reason: str
    inst: Inst | None
    """The instruction that was rewritten; None for a change to a table."""
    end: int
    """How many of the journal's edits had been made when it was complete."""
    settled: bool = True
    """False if the program means the same again only after the rewrites that follow."""

    @property
    def value(self) -> Value | None:
        return self.inst.id if self.inst else None

    @property
    def address(self) -> int | None:
        return self.inst.address if self.inst else None


class Declined(NamedTuple):
    reason: str
    value: Value
    address: int | None


class Journal:
    def __init__(self) -> None:
        self.edits: list[Edit] = []
        self.rewrites: list[Rewrite] = []
        self.declined: list[Declined] = []
        self.diagnostics: list[Diagnostic] = []

    def edits_of(self, rewrite: int) -> list[Edit]:
        start = self.rewrites[rewrite - 1].end if rewrite else 0
        return self.edits[start : self.rewrites[rewrite].end]
