"""Resource tracking for V#."""

from collections.abc import Callable
from functools import partial

from explorer.guest.expressions import ASSUMED_BUFFER
from explorer.guest.sharps import BufferSharp
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Descriptor
from explorer.ir.editor import Editor
from explorer.ir.op import Effect
from explorer.ir.operands import ZERO, Const, Operand
from explorer.ir.program import Inst
from explorer.passes.base import Context
from explorer.passes.gcn.resources.labels import reads_memory
from explorer.passes.gcn.resources.tracker import Traced, Tracker

ACCESSES = (ops.LOAD_BUFFER, ops.STORE_BUFFER, ops.ATOMIC_BUFFER)
_LARGEST_CONSTANT_BUFFER = 0x4000
_STRIDE_FIELD = (16, 14)


def track_buffers(editor: Editor, context: Context) -> None:
    """Give each V# a row, and each access a plain byte offset.

    A buffer that is only read at fixed offsets is a constant buffer. An access whose descriptor was
    not traced keeps its sharp.
    """
    uses = list(editor.walk(*ACCESSES))
    if not uses:
        return
    tracker = Tracker(editor, context, ops.BUFFER_SHARP)
    sharps = {sharp: tracker.traced(sharp) for sharp in {use.args[0] for use in uses}}
    accesses = [(use, traced) for use in uses if (traced := sharps[use.args[0]])]
    sources: dict[object, list[Inst]] = {}
    for use, traced in accesses:
        sources.setdefault(traced.source or traced.sharp.args, []).append(use)
    rows = {source: _row(users, sharps[users[0].args[0]]) for source, users in sources.items()}
    # The trace of one buffer may lead through a load from another, so rewriting comes last.
    plans = []
    with editor.together():
        for use, traced in accesses:
            row = rows[traced.source or traced.sharp.args]
            if traced.source is None:
                tracker.fail(traced, use, row.kind, row.written)
            else:
                plans.append(
                    (use, traced, tracker.descriptor(traced, use, ops.BUFFER_DESCRIPTOR, row))
                )
        for use, traced, buffer in plans:
            roles = {role: value for role, value in use.named.items() if role == "compare"}
            operands = (buffer, _byte_offset(tracker, traced, use), *use.positional[2:])
            editor.rewrite(
                use, f"its V# is {traced.source}", use.op, *operands, **roles, **use.attrs
            )
        tracker.finish()


def _row(uses: list[Inst], traced: Traced | None) -> Descriptor:
    if any(use.op.effect is Effect.WRITES for use in uses):
        return Descriptor("storage_buffer", None, written=True)
    if traced and any(each.add_lane or each.swizzle for each in known_sharps(traced, 1, 3)):
        return Descriptor("storage_buffer", None)
    offsets = [
        use.args[1] if not use.attrs.roles and use.attrs["bits"] == 32 else None for use in uses
    ]
    ends = [offset.bits + 4 for offset in offsets if isinstance(offset, Const)]
    if len(ends) == len(uses) and max(ends) <= _LARGEST_CONSTANT_BUFFER:
        return Descriptor("constant_buffer", None, size=max(ends))
    return Descriptor("storage_buffer", None)


def known_sharps(traced: Traced, *words: int) -> list[BufferSharp]:
    """The entries of which the given words are known. Their other words may be anything."""
    return [
        BufferSharp.from_words([word or 0 for word in entry])
        for entry in traced.values
        if all(entry[word] is not None for word in words) and any(entry)
    ]


def _byte_offset(tracker: Tracker, traced: Traced, use: Inst) -> Operand:
    editor, named = tracker.editor, use.named
    emit = partial(editor.insert, use)
    offset, index = use.args[1], named.get("index", ZERO)
    layouts = known_sharps(traced, 1, 3)
    if not layouts:
        tracker.assume(use, "a V# that the state does not give is taken not to be swizzled")
    elif layouts[0].add_lane:
        index = emit(ops.IADD, index, emit(ops.SYSTEM_VALUE, name="lane_id"))
    if layouts and layouts[0].swizzle:
        offset = _swizzled(emit, layouts[0], index, offset)
    elif index is not ZERO:
        offset = emit(ops.IADD, emit(ops.IMUL, index, _stride(tracker, traced, use)), offset)
    return emit(ops.IADD, offset, named["soffset"]) if "soffset" in named else offset


def _stride(tracker: Tracker, traced: Traced, use: Inst) -> Operand:
    strides = {sharp.stride for sharp in known_sharps(traced, 1)}
    if len(strides) == 1:
        return Const(strides.pop())
    word = traced.sharp.args[1]
    if strides or (traced.source and not reads_memory(traced.source.words[1])):
        return tracker.editor.insert(use, ops.BIT_EXTRACT, word, *_STRIDE_FIELD)
    stride = ASSUMED_BUFFER.stride
    tracker.assume(
        use, f"the state does not give the V# at {traced.source}; its stride is taken as {stride}"
    )
    return Const(stride)


def _swizzled(
    emit: Callable[..., Operand], sharp: BufferSharp, index: Operand, offset: Operand
) -> Operand:
    """Groups of records are interleaved, an element of each in turn."""
    element, group = 2 << sharp.element_size, 8 << sharp.index_stride
    parts = (
        emit(ops.IMUL, emit(ops.AND, index, -group), sharp.stride),
        emit(ops.IMUL, emit(ops.AND, offset, -element), group),
        emit(ops.IMUL, emit(ops.AND, index, group - 1), element),
    )
    total = emit(ops.AND, offset, element - 1)
    for part in parts:
        total = emit(ops.IADD, total, part)
    return total
