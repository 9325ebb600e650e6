"""What a check found."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from explorer.execute.words import describe_word
from explorer.guest.state import State
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.operands import Value

Verdict: TypeAlias = Literal["same", "different", "unknown"]
Progress: TypeAlias = Callable[[int, int], object]
"""Told how much is done and how much there is. It may raise in order to cancel."""


class PassVerdict(NamedTuple):
    """How a step's results compare with those of the step before it."""

    name: str
    verdict: Verdict
    reason: str = ""


class Symptom(NamedTuple):
    """One result that differs. A word is None where it is undefined or was never computed."""

    location: str
    lane: int | None = None
    """The invocation that wrote it."""
    before: int | None = None
    after: int | None = None
    writer: Value | None = None

    @property
    def kind(self) -> Literal["endless", "undefined", "wrong"]:
        return "endless" if self.before is None else "undefined" if self.after is None else "wrong"

    def __str__(self) -> str:
        if self.before is None:
            return self.location
        lane = "" if self.lane is None else f" (lane {self.lane})"
        return f"{self.location}{lane} was {_shown(self.before)} and is {_shown(self.after)}"


def _shown(word: int | None) -> str:
    if word is None:
        return "undefined"
    described = describe_word(word)
    return described if described.startswith("0x") else f"{described} ({word:#010x})"


class Difference(NamedTuple):
    step: str
    symptom: Symptom
    state: State
    """The inputs that show it."""
    rewrite: int | None = None
    """An index into the step's journal; None for emitted code and for steps that a file held."""
    reason: str = ""
    value: Value | None = None
    address: int | None = None

    def __str__(self) -> str:
        place = "" if self.address is None else f" at {self.address:#x}"
        return f"{self.step}{place}: {self.symptom}"

    def to_json(self) -> dict[str, object]:
        return {
            "pass": self.step,
            "address": self.address,
            "rewrite": self.rewrite,
            "reason": self.reason,
            "value": self.value,
            **self.symptom._asdict(),
        }


class Report(NamedTuple):
    passes: tuple[PassVerdict, ...]
    first_difference: Difference | None
    states: tuple[State, ...]
    made_up: bool
    unreached: tuple[tuple[int, int | None], ...]
    """The blocks of the first step that no try got to, each with its guest address."""
    diagnostics: tuple[Diagnostic, ...]
    """From running the first step."""

    def to_json(self) -> dict[str, object]:
        return {
            "first_difference": self.first_difference and self.first_difference.to_json(),
            "passes": [each._asdict() for each in self.passes],
            "inputs": "made up" if self.made_up else "state",
            "tries": len(self.states),
            "unreached": [{"block": id, "address": address} for id, address in self.unreached],
            "diagnostics": [each.to_json() for each in self.diagnostics],
        }
