"""Resource tracking for T# and S#."""

from functools import partial

from explorer.guest.formats import FORMATS
from explorer.guest.image_access import (
    RAW_IMAGE_OPS,
    gathers_integers,
    sampling_access,
    texel_access,
)
from explorer.guest.sharps import ImageSharp
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Descriptor, Kind
from explorer.ir.editor import Editor
from explorer.ir.op import Effect
from explorer.ir.operands import UNDEF, Operand
from explorer.ir.program import Inst
from explorer.ir.types import F32, U32
from explorer.passes.base import Context
from explorer.passes.gcn.resources.cubes import direction_of
from explorer.passes.gcn.resources.tracker import Traced, Tracker

_QUERIES = (ops.QUERY_SIZE, ops.QUERY_SAMPLES)


def track_images(editor: Editor, context: Context) -> None:
    """Give each T# and S# a row, and each access the coordinates that its image's type takes.

    An access whose descriptor was not traced keeps its sharps.
    """
    uses = list(editor.walk(*RAW_IMAGE_OPS, *_QUERIES))
    if not uses:
        return
    tracker = Tracker(editor, context, ops.IMAGE_SHARP, ops.SAMPLER_SHARP)
    images = [(use, traced) for use in uses if (traced := tracker.traced(use.args[0]))]
    written = {traced.source for use, traced in images if use.op.effect is Effect.WRITES}
    typical: dict[object, Descriptor] = {}
    with editor.together():
        # A query does not say how the image is used, so it takes the row of another use.
        for use, traced in sorted(images, key=lambda pair: pair[0].op in _QUERIES):
            is_written = traced.source in written and use.op is not ops.RAW_SAMPLE
            kind: Kind = "image" if is_written or use.attrs.get("packed") else "texture"
            sampler = tracker.traced(use.args[1]) if use.op is ops.RAW_SAMPLE else None
            if traced.source is None:
                tracker.fail(traced, use, kind, is_written)
            elif sampler and sampler.source is None:
                tracker.descriptor(
                    traced, use, ops.IMAGE_DESCRIPTOR, _row(tracker, traced, use, kind, False)
                )
                tracker.fail(sampler, use, "sampler", written=False)
            else:
                row = typical.get(traced.source) if use.op in _QUERIES else None
                row = row or _row(tracker, traced, use, kind, is_written)
                typical.setdefault(traced.source, row)
                _rewrite(tracker, use, traced, sampler, row)
        tracker.finish()


def _row(tracker: Tracker, traced: Traced, use: Inst, kind: Kind, written: bool) -> Descriptor:
    depth = use.op is ops.RAW_SAMPLE and "compare" in use.attrs.roles
    sharps = (ImageSharp.from_words([word or 0 for word in words]) for words in traced.values)
    known = next((sharp for sharp in sharps if sharp.dim != "unknown"), None)
    if known:
        return Descriptor(
            kind, None, written=written, dim=known.dim, depth=depth, format=known.format
        )
    dim = _likely_dim(tracker.editor, use)
    tracker.assume(use, f"the state does not give the T# at {traced.source}; it is taken as {dim}")
    return Descriptor(kind, None, written=written, dim=dim, depth=depth)


def _likely_dim(editor: Editor, use: Inst) -> str:
    """2D, unless the code works out a cube's face or leaves the last word of a 2D address unset."""
    if use.op is ops.RAW_SAMPLE:
        face = use.named.get("a6" if use.attrs["gradients"] else "a2")
        if face is not None and direction_of(editor, face):
            return "cube"
    array = bool(use.attrs.get("array"))
    has_level = use.attrs.get("mip") or use.attrs.get("last", "none") != "none"
    needed = 2 + 4 * bool(use.attrs.get("gradients")) + array + bool(has_level)
    is_line = use.named.get(ops.ADDRESS_WORDS[needed - 1]) is UNDEF
    return ("1d" if is_line else "2d") + "_array" * array


def _rewrite(
    tracker: Tracker, use: Inst, traced: Traced, sampler: Traced | None, row: Descriptor
) -> None:
    editor = tracker.editor
    image = tracker.descriptor(traced, use, ops.IMAGE_DESCRIPTOR, row)
    reason = f"its T# is {traced.source}, a {row.dim} {row.kind}"
    if use.op in _QUERIES:
        editor.rewrite(use, reason, use.op, image, **use.named, dim=row.dim)
        return
    if sampler:
        sampler_row = Descriptor("sampler", None, depth=row.depth)
        state = tracker.descriptor(sampler, use, ops.SAMPLER_DESCRIPTOR, sampler_row)
        emit, size = partial(editor.insert, use), []
        if gathers_integers(use.attrs, row.format):
            sizes = emit(ops.QUERY_SIZE, image, lod=0, dim=row.dim)
            size = [emit(ops.EXTRACT[U32], sizes, component=axis) for axis in (0, 1)]
        access = sampling_access(emit, state, use.named, use.attrs, row.dim, size)
        values: tuple[Operand, ...] = ()
    else:
        bits = 8 * FORMATS[row.format].size if row.format else F32.bits
        storage = row.kind == "image"
        access = texel_access(
            use.op, use.named, use.attrs, row.dim, storage=storage, texel_bits=bits
        )
        values = use.positional[1:]
    editor.rewrite(use, reason, access.op, image, *values, **access.roles, **access.attrs)
