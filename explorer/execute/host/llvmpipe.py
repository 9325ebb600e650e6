"""Keeps a program clear of the faults and liberties of llvmpipe and lavapipe."""

from functools import partial

from explorer.backends.emitted import Adjustments
from explorer.backends.host.bindings import LARGEST_UNIFORM
from explorer.backends.structure.variables import declare, restore_dominance
from explorer.execute.resources import Window, resource_of_row
from explorer.execute.world import World
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Register
from explorer.ir.types import F32, U32
from explorer.passes.base import Context, Pass

_ROUNDS = Register("ROUNDS0")
_BUFFERS = ("storage_buffer", "constant_buffer")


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


def _read_as_uniforms(world: World, editor: Editor, context: Context) -> None:
    """Each read of a storage buffer becomes a loop, and a few hundred take minutes to compile."""
    rows = list(world.program.descriptors)
    written = [
        window
        for row in rows
        for entry in range(row.count if row.written else 0)
        if isinstance(window := resource_of_row(world, row, entry), Window)
    ]
    for index, row in enumerate(rows):
        window = resource_of_row(world, row, 0)
        if row.kind in _BUFFERS and row.count == 1 and isinstance(window, Window):
            size = window.size or 0
            is_constant = not any(_overlap(window, each) for each in written)
            if is_constant and 0 < size <= LARGEST_UNIFORM:
                rows[index] = row._replace(kind="constant_buffer", size=size)
    editor.set_descriptors([*rows, *editor.descriptors[len(rows) :]], "nothing writes them")


def _overlap(a: Window, b: Window) -> bool:
    first, second = sorted((a, b), key=lambda window: window.address)
    return first.size is None or second.address < first.address + first.size


def passes(world: World) -> list[Pass]:
    return [
        Pass("idle-breaks", _add_idle_breaks),
        Pass("derivatives", _share_derivatives),
        Pass("uniforms", partial(_read_as_uniforms, world)),
    ]


ADJUSTMENTS = Adjustments(spell_out_fma=True, omit_fences=True)
