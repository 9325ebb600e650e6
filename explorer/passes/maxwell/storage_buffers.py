"""Global memory to storage buffers."""

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import CbufSource, CbufWord, Descriptor
from explorer.ir.editor import Editor
from explorer.ir.operands import ZERO, Const, Operand
from explorer.ir.program import Inst
from explorer.ir.types import U32, U64
from explorer.passes.base import Context
from explorer.passes.matching import operands_of, summands
from explorer.passes.maxwell.addresses import (
    GLOBAL_TO_BUFFER,
    AddressTrace,
    AddressTracer,
    as_buffer_access,
    without_displacement,
)
from explorer.passes.maxwell.constant_reads import (
    ConstantRead,
    constant_read,
    entries_in_reach,
    entry_index,
    stride_in_code,
)

_POINTER_SIZE = 8
_Key = tuple[CbufSource, int]


def find_storage_buffers(editor: Editor, context: Context) -> None:
    """An access whose address has no single base is left for global-lowering."""
    accesses: dict[_Key, list[tuple[Inst, ConstantRead]]] = {}
    first_traces: dict[_Key, AddressTrace] = {}
    traces: dict[tuple[Operand, int], AddressTrace] = {}
    tracer = AddressTracer(editor, context.driver)
    for access in editor.walk(*GLOBAL_TO_BUFFER):
        place = without_displacement(editor, access)[0], access.block
        if place not in traces:
            traces[place] = tracer.trace(access)
        if base := traces[place].base:
            key = _source_and_count(editor, context, base)
            accesses.setdefault(key, []).append((access, base))
            first_traces.setdefault(key, traces[place])
        else:
            editor.decline(access, f"the address was not traced: {traces[place].problem}")
    if not accesses:
        return
    keys = sorted(accesses, key=lambda key: (key[0].primary, key[0].stride, key[1]))
    first_row = editor.add_descriptors(
        _row(editor, context, key, [use for use, _ in accesses[key]], first_traces[key])
        for key in keys
    )
    for row, key in enumerate(keys, first_row):
        for access, base in accesses[key]:
            _rewrite(editor, editor.get(access.id) or access, base, row)


def _table_of(editor: Editor, context: Context, cbuf: int, offset: int) -> range | None:
    """The driver's table that holds a record, if one does."""
    tables = [context.driver.storage_slots(editor.header.stage)]
    if editor.header.stage == "compute":
        tables.append(context.driver.uniform_table)
    return next((table for table in tables if cbuf == 0 and offset in table), None)


def _source_and_count(editor: Editor, context: Context, base: ConstantRead) -> _Key:
    word = CbufWord(base.cbuf, base.offset)
    if base.variable is None:
        return CbufSource(word), 1
    if table := _table_of(editor, context, base.cbuf, base.offset):
        stride, most = table.step, len(table) - table.index(base.offset)
    else:
        stride = stride_in_code(editor, base.variable, _POINTER_SIZE) or _POINTER_SIZE
        most = context.driver.handle_array_length
    return CbufSource(word, stride), entries_in_reach(editor, base.variable, stride) or most


def _row(
    editor: Editor, context: Context, key: _Key, uses: list[Inst], trace: AddressTrace
) -> Descriptor:
    source, count = key
    in_table = _table_of(editor, context, source.primary.cbuf, source.primary.offset)
    return Descriptor(
        "storage_buffer",
        source,
        count,
        written=any(use.op.base is not ops.LOAD_GLOBAL for use in uses),
        alignment=context.host.storage_alignment,
        note="" if in_table else "a bare pointer outside the driver's tables: no size follows it",
        uses=tuple(use.id for use in uses),
        trace=trace.record(),
    )


def _rewrite(editor: Editor, access: Inst, base: ConstantRead, row: int) -> None:
    descriptor = editor.descriptors[row]
    entry: Operand = ZERO
    if base.variable is not None and isinstance(descriptor.source, CbufSource):
        stride = descriptor.source.stride
        entry = entry_index(editor, access, base.variable, stride, descriptor.count)
    offset = _offset(editor, access, base, descriptor.alignment)
    buffer = editor.insert(access, ops.BUFFER_DESCRIPTOR, entry, row=row)
    as_buffer_access(editor, access, f"the address is based on {base}", buffer, offset)


def _offset(editor: Editor, access: Inst, base: ConstantRead, alignment: int) -> Operand:
    """The low word of the address, minus that of the base rounded down."""
    terms: list[Operand] = []
    for wide in summands(editor, access.args[0], ops.IADD[U64]):
        if isinstance(wide, Const):
            terms.append(Const(wide.bits & U32.mask))
        elif words := operands_of(editor, wide, ops.PACK64):
            terms += summands(editor, words[0], depth=1)
        else:
            terms.append(editor.insert(access, ops.LOW32, wide))
    reads = [constant_read(editor, editor.get(each)) for each in terms]
    if base in reads:
        total = editor.insert(access, ops.AND, terms.pop(reads.index(base)), alignment - 1)
    else:
        place: Operand = Const(base.offset)
        if base.variable is not None:
            place = editor.insert(access, ops.IADD, base.variable, place)
        base_low = editor.insert(access, ops.LOAD_CONSTANT, base.cbuf, place)
        bound_at = editor.insert(access, ops.AND, base_low, -alignment)
        total = editor.insert(access, ops.ISUB, terms.pop(0), bound_at)
    for each in sorted(terms, key=lambda each: isinstance(each, Const)):
        total = editor.insert(access, ops.IADD, total, each)
    return total
