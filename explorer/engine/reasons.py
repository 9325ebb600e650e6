"""Why each instruction was touched by a pass."""

from explorer.ir.journal import Journal
from explorer.ir.operands import Value


def reasons_by_value(journal: Journal) -> dict[Value, list[str]]:
    """An instruction that only follows a replaced operand has no entry."""
    reasons: dict[Value, list[str]] = {}
    for index, rewrite in enumerate(journal.rewrites):
        touched = [] if rewrite.value is None else [rewrite.value]
        edits = journal.edits_of(index)
        touched += [inst.id for kind, inst, _ in edits if kind in ("insert", "append", "update")]
        for value in touched:
            if rewrite.reason not in reasons.setdefault(value, []):
                reasons[value].append(rewrite.reason)
    return reasons
