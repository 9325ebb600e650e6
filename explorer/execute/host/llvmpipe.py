"""Keeps a program clear of the faults and liberties of llvmpipe and lavapipe."""

from explorer.backends.emitted import Adjustments
from explorer.backends.structure.variables import declare, restore_dominance
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Register
from explorer.ir.types import F32, U32
from explorer.passes.base import Context, Pass

_ROUNDS = Register("ROUNDS0")


def _add_idle_breaks(editor: Editor, context: Context) -> None:
    """llvmpipe 22 goes on computing a loop's values for the lanes that have left it.

    It protects only those that pass through a phi, which a second way out makes all of them do.
    """
    loops = [marker for marker in editor.walk(ops.LOOP_REGION) if marker.targets]
    if not loops:
        return
    declare(editor, {_ROUNDS: U32})
    editor.insert(editor.block(editor.before.entry.id).insts[1], ops.COPY, 0, dest=_ROUNDS)
    for marker in loops:
        jump = editor.split_block(editor.block(marker.block).insts[1])
        editor.insert(jump, ops.IADD, _ROUNDS, 1, dest=_ROUNDS)
        never = editor.insert(jump, ops.IEQ, _ROUNDS, U32.mask)
        editor.insert(jump, ops.IF_REGION, targets=jump.targets)
        targets = (*marker.targets, *jump.targets)
        editor.retarget(jump, "no lane gets this far", ops.BRANCH, (never,), targets)
    restore_dominance(editor)


def _share_derivatives(editor: Editor, context: Context) -> None:
    """It gives a fine derivative for a coarse one, as a host may."""
    for inst in editor.walk(ops.DDX, ops.DDY):
        if inst.attrs["coarse"]:
            fine = editor.insert(inst, inst.op, *inst.args)
            shared = editor.insert(inst, ops.QUAD_SHUFFLE, fine, lanes="0000")
            editor.rewrite(inst, "the first lane's serves the quad", ops.COPY[F32], shared)


ADJUSTMENTS = Adjustments(spell_out_fma=True, omit_fences=True)
PASSES = (Pass("idle-breaks", _add_idle_breaks), Pass("derivatives", _share_derivatives))
