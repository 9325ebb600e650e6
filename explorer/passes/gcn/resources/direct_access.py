"""Direct memory access: reads through pointers that only a run can tell."""

from functools import partial

from explorer.guest import pages
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Descriptor, Kind, WordsSource
from explorer.ir.editor import Editor
from explorer.ir.operands import ZERO, Const, Operand, Value
from explorer.ir.program import Inst
from explorer.ir.types import U64
from explorer.passes.base import Context
from explorer.passes.gcn.resources.explanations import Explanations
from explorer.passes.gcn.resources.words import Words

_ROWS = (
    Descriptor("flat_buffer", WordsSource("flattened tables", ())),
    Descriptor(
        "page_table", None, written=True, element_bits=64, note="where each page was copied"
    ),
    Descriptor("fault_buffer", None, written=True, note="the reads that found no page"),
)


def read_through_pages(editor: Editor, context: Context) -> None:
    """Walk the page table for each read that is left. guest/pages.py describes the three rows."""
    reads = list(editor.walk(ops.LOAD_POINTER))
    kinds = [row.kind for row in editor.descriptors]
    if not reads and "flat_buffer" not in kinds:
        return
    # With no read left, the page table is there because the flat buffer is.
    flat = [row for row in editor.descriptors if row.kind == "flat_buffer"]
    explanations = Explanations(Words(editor))
    uses = tuple(read.id for read in reads) or flat[0].uses
    firsts = {read.origin.addresses: read for read in reversed(reads)}
    trace = tuple(step for read in reversed(firsts.values()) for step in explanations.of_read(read))
    trace = trace or flat[0].trace
    with editor.together():
        missing = [row._replace(uses=uses, trace=trace) for row in _ROWS if row.kind not in kinds]
        if missing:
            reason = "a read through a pointer survives, so the shader reaches memory directly"
            editor.set_descriptors((*editor.descriptors, *missing), reason)
        rows = {row.kind: number for number, row in enumerate(editor.descriptors)}
        for read in reads:
            _walk(editor, rows, editor.get(read.id) or read)


def _walk(editor: Editor, rows: dict[Kind, int], read: Inst) -> None:
    emit = partial(editor.insert, read)

    def buffer(kind: Kind) -> Value:
        return emit(ops.BUFFER_DESCRIPTOR, 0, row=rows[kind])

    address, offset = read.args
    if offset is not ZERO:
        wide = offset if isinstance(offset, Const) else emit(ops.PACK64, offset, 0)
        address = emit(ops.IADD[U64], address, wide)
    table = buffer("page_table")
    node: Operand | int = pages.ROOT
    for shift in pages.LEVEL_SHIFTS:
        upper = emit(ops.LOW32, emit(ops.SHR[U64], address, shift))
        index = emit(ops.BIT_EXTRACT, upper, 0, pages.LEVEL_BITS)
        entry = emit(ops.IADD, emit(ops.IMUL, index, pages.ENTRY_SIZE), node)
        node = emit(ops.LOAD_BUFFER, table, entry)
    present = emit(ops.INE, emit(ops.LOAD_BUFFER, table, emit(ops.IADD, entry, 4)), 0)
    # Beyond the end of a buffer, loads give 0 and writes do nothing.
    fault = emit(ops.SELECT, present, pages.FAULT_SIZE, 0)
    faults = buffer("fault_buffer")
    emit(ops.ATOMIC_BUFFER, faults, fault, 1, operation="add")
    for at, half in ((4, ops.LOW32), (8, ops.HIGH32)):
        emit(ops.STORE_BUFFER, faults, emit(ops.IADD, fault, at), emit(half, address))
    within = emit(ops.AND, emit(ops.LOW32, address), (1 << pages.PAGE_BITS) - 4)
    word = emit(ops.LOAD_BUFFER, buffer("flat_buffer"), emit(ops.IADD, within, node))
    editor.rewrite(read, "only a run can tell which page it reads", ops.SELECT, present, word, 0)
