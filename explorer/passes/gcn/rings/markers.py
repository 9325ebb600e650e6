"""The offsets that the hardware gives a wave into its rings, which tell a ring from a buffer."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import ZERO
from explorer.passes.base import Context
from explorer.passes.gcn.resources.linear import Linear


def marked(editor: Editor, offset: Linear, name: str) -> int:
    """How many times an offset holds the wave's offset of that name."""
    insts = ((editor.get(value), factor) for value, factor in offset.terms.items())
    return sum(
        factor
        for inst, factor in insts
        if inst and inst.op is ops.WAVE_OFFSET and inst.attrs["name"] == name
    )


def drop_wave_offsets(editor: Editor, context: Context) -> None:
    for inst in editor.walk(ops.WAVE_OFFSET):
        editor.replace(inst, ZERO, "each wave is taken to have scratch and rings of its own")
