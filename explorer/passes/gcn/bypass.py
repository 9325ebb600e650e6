"""Removes the reload of a spilled value, and keeps its way for descriptor traces."""

from collections.abc import Sequence

from explorer.ir.editor import Editor
from explorer.ir.operands import Operand
from explorer.ir.program import Inst

_LONGEST_WAY = 8


def bypass(editor: Editor, way: Sequence[Inst], source: Operand, reason: str) -> None:
    """`way` leads from the reload back to the spill of `source`."""
    reload = way[0]
    for listed in editor.before.users(reload.id):
        if user := editor.get(listed.id):
            editor.update(having_come(user, source, way), "it remembers the spill, for traces")
    editor.replace(reload, source, reason)


def having_come(user: Inst, operand: Operand, way: Sequence[Inst]) -> Inst:
    """The user, with the record that an operand came this way."""
    marked = user.with_args(user.args)
    record = (operand, tuple(way[:_LONGEST_WAY]))
    marked.origin = user.origin._replace(bypassed=(*user.origin.bypassed, record))
    return marked
