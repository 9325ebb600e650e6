"""What a loader, front end, pass or run has to say about a shader."""

from typing import Literal, NamedTuple, TypeAlias

from explorer.ir.operands import Value

Severity: TypeAlias = Literal["error", "warning", "note"]


class Diagnostic(NamedTuple):
    severity: Severity
    code: str
    address: int | None
    message: str
    value: Value | None = None

    def __str__(self) -> str:
        place = "" if self.address is None else f" at {self.address:#x}"
        return f"{self.severity}{place}: {self.message} [{self.code}]"

    def to_json(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("severity", "code", "address", "message")}


class InputError(Exception):
    """A file or an argument cannot be used. The message names it and the cause."""
