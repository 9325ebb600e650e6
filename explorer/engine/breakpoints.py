"""Where a run through the passes stops."""

from typing import NamedTuple

from explorer.engine.history import events_in
from explorer.engine.selection import Selection, of_inst, of_record
from explorer.engine.translation import Step
from explorer.ir.operands import Value


class Hit(NamedTuple):
    message: str
    selection: Selection
    rewrite: int | None = None


class Breakpoints(NamedTuple):
    values: frozenset[Value] = frozenset()
    """Stop when one of these is made, changed or removed."""
    diagnostics: bool = False
    """Stop when a pass reports an error or a warning."""

    def toggled(self, value: Value) -> "Breakpoints":
        return self._replace(values=self.values ^ {value})

    def hits(self, step: Step) -> list[Hit]:
        """In the order in which they happen; those that belong to no rewrite come last."""
        hits = [
            Hit(f"{step.name} {event.kind} {value!r}", of_inst(event.inst), event.rewrite)
            for value in sorted(self.values)
            for event in events_in(step, value)
            if event.kind != "declined"
        ]
        if self.diagnostics:
            serious = (each for each in step.journal.diagnostics if each.severity != "note")
            hits += (Hit(f"{step.name}: {each.message}", of_record(each)) for each in serious)
        return sorted(hits, key=lambda hit: (hit.rewrite is None, hit.rewrite or 0))
