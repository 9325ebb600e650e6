"""The table of constant buffers."""

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import CbufSource, CbufWord, Descriptor
from explorer.ir.editor import Editor
from explorer.ir.operands import Const
from explorer.ir.program import Inst
from explorer.passes.base import Context
from explorer.passes.matching import split_constant, upper_bound
from explorer.passes.tracing import Walk

_SLOTS = 18
_LARGEST = 0x10000
_ROW = 16


def find_constant_buffers(editor: Editor, context: Context) -> None:
    """A read whose slot is computed counts for every slot that it could name."""
    reads: dict[int, list[Inst]] = {}
    for inst in editor.walk(ops.LOAD_CONSTANT):
        for slot in _slots(editor, inst):
            reads.setdefault(slot, []).append(inst)
    rows = [
        Descriptor(
            "constant_buffer",
            CbufSource(CbufWord(slot, 0)),
            size=max(_extent(editor, inst) for inst in reads[slot]),
            uses=tuple(inst.id for inst in reads[slot]),
            trace=Walk(editor, reads[slot][0], Const(slot), lambda _: ()).record(
                {Const(slot): ("source", "the instruction names the slot")}
            ),
        )
        for slot in sorted(reads)
    ]
    if rows:
        editor.add_descriptors(rows)
        editor.explain(None, "these constant buffers are read")


def _slots(editor: Editor, read: Inst) -> range:
    variable, first = split_constant(editor, read.args[0])
    if variable is None:
        return range(first, first + 1)
    last = first + upper_bound(editor, variable)
    return range(first, last + 1) if last < _SLOTS else range(_SLOTS)


def _extent(editor: Editor, read: Inst) -> int:
    variable, offset = split_constant(editor, read.args[1])
    last = offset + (0 if variable is None else upper_bound(editor, variable))
    return min((last // _ROW + 1) * _ROW, _LARGEST)
