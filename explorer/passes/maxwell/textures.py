"""Textures and images: from handles to rows of the descriptor table."""

from functools import partial
from itertools import count, takewhile
from math import gcd
from typing import NamedTuple

from explorer.guest.resolve import handle_of
from explorer.guest.state import Texture
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import CbufSource, Descriptor, Kind
from explorer.ir.editor import Editor
from explorer.ir.operands import ZERO, Operand
from explorer.ir.program import Inst
from explorer.ir.types import F32, S32, U32
from explorer.passes.base import Context
from explorer.passes.matching import operands_of
from explorer.passes.maxwell.constant_reads import (
    MOST_ENTRIES,
    entries_in_reach,
    entry_index,
    stride_in_code,
)
from explorer.passes.maxwell.handles import Handle, HandleTrace, trace_handle

_HANDLE_SIZE = 4
_SIZE_QUERIES = (ops.QUERY_SIZE, ops.QUERY_SAMPLES)
_TEXTURE_USES = (ops.SAMPLE, ops.GATHER, ops.FETCH, ops.QUERY_LOD, *_SIZE_QUERIES)
_IMAGE_USES = (ops.IMAGE_READ, ops.IMAGE_WRITE, ops.IMAGE_ATOMIC)
_TABLES: tuple[Kind, ...] = ("texture", "texture_buffer", "image", "image_buffer")
_ATOMIC_FORMATS = {U32: "r32ui", S32: "r32i", F32: "r32f"}


class _Use(NamedTuple):
    inst: Inst
    handle: Operand
    trace: HandleTrace


class _Place(NamedTuple):
    source: CbufSource
    entries: int


def find_textures(editor: Editor, context: Context) -> None:
    """A use whose handle cannot be traced keeps its handle, and gets a failed row."""
    uses = [
        _Use(inst, handle[0], trace_handle(editor, context, inst, handle[0]))
        for inst in editor.walk(*_TEXTURE_USES, *_IMAGE_USES)
        if (handle := operands_of(editor, inst.args[0], ops.TEXTURE_HANDLE))
    ]
    if not uses:
        return
    groups: dict[Descriptor, list[_Use]] = {}
    first_at: dict[_Place, Descriptor] = {}
    failed = []
    # A size query says nothing about its resource, so it joins a row that another use made.
    for use in sorted(uses, key=lambda use: use.inst.op in _SIZE_QUERIES):
        if place := _place(editor, context, use.trace.candidates):
            shape = first_at.get(place)
            if not (shape and use.inst.op in _SIZE_QUERIES and _tells_size(context, shape, place)):
                shape = _shape(editor, context, use.inst, place)
            first_at.setdefault(place, shape)
            groups.setdefault(shape, []).append(use)
        else:
            failed.append(_failed_row(editor, use))
    shapes = sorted(groups, key=_table_order)
    first_row = editor.add_descriptors([*(_row(each, groups[each]) for each in shapes), *failed])
    editor.explain(None, "a row for each texture and image")
    for row, shape in enumerate(shapes, first_row):
        for use in groups[shape]:
            _rewrite(editor, use, row)


def _table_order(row: Descriptor) -> tuple[int, int, int]:
    assert isinstance(row.source, CbufSource)
    return _TABLES.index(row.kind), row.source.primary.cbuf, row.source.primary.offset


def _place(editor: Editor, context: Context, candidates: list[Handle]) -> _Place | None:
    places = {_place_of(editor, context, handle) for handle in candidates}
    return places.pop() if len(places) == 1 else _place_of_choice(candidates)


def _place_of(editor: Editor, context: Context, handle: Handle) -> _Place:
    primary, *secondary = handle
    if primary.read.variable is None:
        return _Place(CbufSource(primary.word, 0, secondary[0].word if secondary else None), 1)
    # Bindless handles in a game's own buffer need not lie as the driver's do.
    stride = stride_in_code(editor, primary.read.variable, _HANDLE_SIZE)
    source = CbufSource(primary.word, stride or context.driver.handle_stride)
    bounded = entries_in_reach(editor, primary.read.variable, source.stride)
    if bounded:
        return _Place(source, bounded)
    # A state that shows more handles in a row than the driver's usual array has makes it longer.
    known = takewhile(lambda n: n < MOST_ENTRIES and _texture(context, source, n), count())
    return _Place(source, max(context.driver.handle_array_length, len(list(known))))


def _place_of_choice(candidates: list[Handle]) -> _Place | None:
    """A choice among handles that differ only in their offset is an array that spans them."""
    parts = [part for handle in candidates for part in handle]
    if len(parts) != len(candidates) or any(part.read.variable is not None for part in parts):
        return None
    if len({part.word._replace(offset=0) for part in parts}) != 1:
        return None
    distances = [part.read.offset - parts[0].read.offset for part in parts]
    stride = gcd(*distances)
    entries = distances[-1] // stride + 1
    return _Place(CbufSource(parts[0].word, stride), entries) if entries <= MOST_ENTRIES else None


def _texture(context: Context, source: CbufSource, entry: int = 0) -> Texture | None:
    handle = handle_of(source, context.state, entry)
    return None if handle is None else context.state.texture_for(handle)


def _tells_size(context: Context, shape: Descriptor, place: _Place) -> bool:
    """A texture may be sampled as another type than it has, but its size is that of its own."""
    real = _texture(context, place.source)
    return real is None or shape.kind != "texture" or shape.dim == real.type


def _kind(inst: Inst, dim: str) -> Kind:
    return _TABLES[2 * (inst.op.base in _IMAGE_USES) + (dim == "buffer")]


def _shape(editor: Editor, context: Context, inst: Inst, place: _Place) -> Descriptor:
    """The part of a row that uses must agree on in order to share it."""
    dim, real = inst.text("dim"), _texture(context, place.source)
    if real and (inst.op in _SIZE_QUERIES or dim == "unknown"):
        dim = real.type
    elif real and real.type == "buffer" and dim == "1d" and inst.op is not ops.SAMPLE:
        dim = "buffer"
    elif dim == "unknown":
        dim = "2d"
        message = f"nothing tells the type of {place.source}, so it is taken to be 2d"
        editor.report("warning", "assumed-texture-type", inst, message)
    depth = "compare" in inst.attrs.roles and inst.op.base is not ops.IMAGE_ATOMIC
    format = real.format if real and real.format_known else ""
    return Descriptor(_kind(inst, dim), *place, dim=dim, depth=depth, format=format)


def _row(shape: Descriptor, uses: list[_Use]) -> Descriptor:
    opcodes = [use.inst.op for use in uses]
    atomics = (_ATOMIC_FORMATS[op.result] for op in opcodes if op.base is ops.IMAGE_ATOMIC)
    choices = [use for use in uses if len(use.trace.candidates) > 1]
    return shape._replace(
        written=not all(op.removable for op in opcodes),
        status="ambiguous" if choices else "resolved",
        format=shape.format or next(atomics, ""),
        note="the handle is chosen at run time" if choices else "",
        uses=tuple(use.inst.id for use in uses),
        trace=(choices or uses)[0].trace.steps,
    )


def _failed_row(editor: Editor, use: _Use) -> Descriptor:
    inst, trace = use.inst, use.trace
    problem = trace.problem or "it is chosen at run time among sources that form no array"
    stop = next((step for step in trace.steps if step.verdict == "stopped"), None)
    if stop and stop.value != inst.id:
        problem += (
            f" ({stop.value!r}" + ("" if stop.address is None else f" at {stop.address:#x}") + ")"
        )
    editor.report("error", "untraced-handle", inst, f"the handle was not traced: {problem}")
    editor.decline(inst, problem)
    dim = inst.text("dim")
    return Descriptor(
        _kind(inst, dim),
        None,
        written=not inst.op.removable,
        status="failed",
        dim=dim,
        note=problem,
        uses=(inst.id,),
        trace=trace.steps,
    )


def _rewrite(editor: Editor, use: _Use, row: int) -> None:
    inst, descriptor = use.inst, editor.descriptors[row]
    image = editor.insert(inst, ops.IMAGE_DESCRIPTOR, _entry(editor, use, descriptor), row=row)
    settings = {**inst.named, **inst.attrs, "dim": descriptor.dim}
    if descriptor.dim == "buffer":
        settings.pop("lod", None)
    reason = f"the handle is {descriptor.source}"
    editor.rewrite(inst, reason, inst.op, image, *inst.positional[1:], **settings)


def _entry(editor: Editor, use: _Use, row: Descriptor) -> Operand:
    assert isinstance(row.source, CbufSource)
    inst, stride = use.inst, row.source.stride
    first, *others = (handle[0] for handle in use.trace.candidates)
    if first.read.variable is None:
        offsets = [part.read.offset for part in others]
    elif use.trace.index_at_hand:
        return entry_index(editor, inst, first.read.variable, stride, row.count)
    else:
        offsets = [first.read.offset + stride * index for index in range(1, row.count)]
    if others:
        sources = " or ".join(str(part.read) for part in (first, *others))
        editor.report("warning", "ambiguous-handle", inst, f"the handle may be {sources}")
    # With no index to go by, the entry is the one that holds the handle.
    emit = partial(editor.insert, inst)
    entry: Operand = ZERO
    for offset in offsets:
        word = emit(ops.LOAD_CONSTANT, first.read.cbuf, offset)
        moved = emit(ops.SHL if first.shift > 0 else ops.SHR, word, abs(first.shift))
        chosen = emit(ops.IEQ, use.handle, emit(ops.AND, moved, first.mask))
        entry = emit(ops.SELECT, chosen, (offset - first.read.offset) // stride, entry)
    return entry
