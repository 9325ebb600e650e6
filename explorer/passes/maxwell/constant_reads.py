"""Recognises the constant-buffer reads at which traces end."""

from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Const, Operand
from explorer.ir.program import Inst
from explorer.ir.types import S32
from explorer.passes.matching import split_constant, upper_bound, with_constant
from explorer.passes.tracing import Node, Walk

MOST_ENTRIES = 32


class ConstantRead(NamedTuple):
    cbuf: int
    offset: int
    variable: Operand | None
    """Bytes that are added to the offset at run time, which makes it an array."""

    def __str__(self) -> str:
        index = "" if self.variable is None else f" + {self.variable!r}"
        return f"c[{self.cbuf}][{self.offset:#x}{index}]"


def constant_read(editor: Editor, inst: Inst | None) -> ConstantRead | None:
    if inst is None or inst.op is not ops.LOAD_CONSTANT or inst.attrs["bits"] != 32:
        return None
    slot, place = inst.args
    variable, offset = split_constant(editor, place)
    if not isinstance(slot, Const) or S32.decode(offset) < 0:
        return None
    return ConstantRead(slot.bits, offset, variable)


def stride_in_code(editor: Editor, variable: Operand, entry_size: int) -> int | None:
    """The step of an array whose index the code scales, if an entry fits into it."""
    scaled = with_constant(editor, variable, ops.SHL)
    stride = 1 << scaled[1] % 32 if scaled else 0
    return stride if stride >= entry_size else None


def entries_in_reach(editor: Editor, variable: Operand, stride: int) -> int | None:
    """The length of an array, where the code bounds its index."""
    entries = upper_bound(editor, variable) // stride + 1
    return entries if entries <= MOST_ENTRIES else None


def entry_index(editor: Editor, use: Inst, variable: Operand, stride: int, count: int) -> Operand:
    """The unsigned minimum also keeps a negative index inside the array."""
    index = editor.insert(use, ops.SHR, variable, stride.bit_length() - 1)
    return editor.insert(use, ops.IMIN, index, count - 1)


def is_available(editor: Editor, operand: Operand | None, use: Inst) -> bool:
    inst = None if operand is None else editor.get(operand)
    return inst is None or editor.flow.dominates(inst.block, use.block)


_DEAD_ENDS = {
    ops.LOAD_GLOBAL: "it is loaded from global memory",
    ops.LOAD_BUFFER: "it is loaded from a storage buffer",
    ops.LOAD_SHARED: "it is loaded from shared memory",
    ops.LOAD_LOCAL: "it is loaded from local memory, and what was stored there is not known",
    ops.LOAD_INPUT: "it is an input attribute",
    ops.LOAD_CONSTANT: "the read is narrow, has a computed slot, or subtracts from its index",
}


def why_trace_ends(walk: Walk, node: Node) -> str:
    inst = walk.insts.get(node)
    if inst is None:
        return "it is undefined" if node.operand is UNDEF else "it is a constant"
    if not walk.complete:
        return "the trace grew too long"
    return _DEAD_ENDS.get(inst.op.base, f"it is computed by {inst.op.name}")
