"""Builds a phi or select that chooses as another does."""

from collections.abc import Sequence

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Inst
from explorer.ir.types import U32, Type


def ways_of(merge: Inst) -> tuple[Operand, ...]:
    return merge.args[1:] if merge.op.base is ops.SELECT else merge.args


def ends_of_ways(editor: Editor, merge: Inst) -> list[Inst]:
    """For each way, the instruction in front of which its value can be computed."""
    return [editor.terminator(block) for block in merge.targets] or [merge, merge]


def place_beside(
    editor: Editor, merge: Inst, id: Value, ways: Sequence[Operand], type: Type = U32
) -> Inst:
    op = merge.op.base[type]
    condition = merge.args[:1] if op.base is ops.SELECT else ()
    args, attrs = op.bind((*condition, *ways), {})
    made = Inst(id, op, args, attrs, merge.block, editor.origin(merge), merge.targets)
    editor.place(made, merge)
    return made
