"""What the passes did to one value, read from their programs and journals."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from explorer.engine.diff import block_pairs
from explorer.engine.translation import Step
from explorer.ir.journal import Edit, Journal
from explorer.ir.op import Effect
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Inst, Program


class Event(NamedTuple):
    step: str
    kind: Literal["made", "changed", "removed", "declined"]
    inst: Inst
    """As the step left it, or as it last stood."""
    reason: str
    rewrite: int | None = None
    """The index of the rewrite that did it."""
    successor: Operand | None = None
    """What the users of a removed value read in its place."""


def history(steps: Sequence[Step], value: Value) -> list[Event]:
    return [event for step in steps for event in events_in(step, value)]


def events_in(step: Step, value: Value) -> Iterator[Event]:
    old, new = _find(step.before, value), _find(step.program, value)
    inst = new or old
    if inst is None:
        return
    if not (old and new and old.same_as(new)):
        rewrite, successor = _cause(step.journal, value, old, new)
        reason = "" if rewrite is None else step.journal.rewrites[rewrite].reason
        if old and new:
            yield Event(step.name, "changed", new, reason, rewrite)
        else:
            yield Event(step.name, "made" if new else "removed", inst, reason, rewrite, successor)
    reasons = (each.reason for each in step.journal.declined if each.value == value)
    for reason in dict.fromkeys(reasons):
        yield Event(step.name, "declined", inst, reason)


def _find(program: Program | None, value: Value) -> Inst | None:
    return program.definitions.get(value) if program and value < program.next_value else None


def _cause(
    journal: Journal, value: Value, old: Inst | None, new: Inst | None
) -> tuple[int | None, Operand | None]:
    """The rewrite that edited the instruction, or failing that its operand or its block."""
    own = [index for index, edit in enumerate(journal.edits) if _subject(edit) == value]
    if own:
        index = own[-1] if old else own[0]
    else:
        indirect = (n for n, edit in enumerate(journal.edits) if old and _reaches(edit, old, new))
        index = next(indirect, -1)
    if index < 0:
        return None, None
    kind, _, successor = journal.edits[index]
    rewrite = bisect_right(journal.rewrites, index, key=lambda each: each.end)
    return rewrite, successor if own and kind == "replace" else None


def _subject(edit: Edit) -> Value | None:
    target = edit[1]
    return target.id if type(target) is Inst else target if type(target) is Value else None


def _reaches(edit: Edit, old: Inst, new: Inst | None) -> bool:
    kind, first, second = edit
    match kind:
        case "replace":
            return new is not None and first in old.args
        case "remove_block":
            return bool(first == old.block)
        case "merge":
            return old.block in first or (new is None and second == old.block)
        case "split":
            return new is not None and second == new.block
    return False


def removed_effects(before: Program | None, after: Program) -> list[Inst]:
    """Stores, atomics and the like that are gone, with no other effect made in their place."""
    pairs = [pair for pair in block_pairs(before, after) if not pair.untouched]
    old, new = (
        [i for block in side if block for i in block.insts if i.op.effect is Effect.WRITES]
        for side in ((pair.before for pair in pairs), (pair.after for pair in pairs))
    )
    known = {inst.id for inst in old}
    kept = {inst.id for inst in new} | {i.origin.replaces for i in new if i.id not in known}
    return [inst for inst in old if inst.id not in kept]
