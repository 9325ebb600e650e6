"""Scratch accesses as local memory."""

from collections.abc import Callable
from functools import cache, partial

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import ZERO, Const, Operand
from explorer.ir.program import Inst
from explorer.passes.base import Context
from explorer.passes.gcn.resources.buffers import ACCESSES, known_sharps
from explorer.passes.gcn.resources.linear import linear
from explorer.passes.gcn.resources.tracker import Tracker
from explorer.passes.gcn.rings.markers import marked

_LIKELY_SIZE = 0x400
_LANE_BITS = 6
_PER_LANE_RINGS = ("es_output", "gs_output")


def scratch_to_local_memory(editor: Editor, context: Context) -> None:
    """Scratch is a swizzled buffer that adds the lane's number, so each lane has its own bytes."""
    for inst in scratch_accesses(editor, context):
        if inst.op.base is ops.ATOMIC_BUFFER or "index" in inst.attrs.roles:
            editor.decline(inst, "local memory has no atomics, and no way to another lane's bytes")
            continue
        with editor.together():
            if not editor.header.local_memory_size:
                message = f"the size of scratch is taken as {_LIKELY_SIZE} bytes a lane"
                editor.report("warning", "assumption", inst, message)
                header = editor.header._replace(local_memory_size=_LIKELY_SIZE)
                editor.set_header(header, "the shader uses scratch")
            op = ops.LOAD_LOCAL if inst.op is ops.LOAD_BUFFER else ops.STORE_LOCAL
            operands = (_offset(editor, inst), *map(editor.resolve, inst.positional[2:]))
            editor.rewrite(
                inst, "its V# gives each lane bytes of its own", op, *operands, **inst.attrs
            )


def scratch_accesses(editor: Editor, context: Context) -> list[Inst]:
    tracker = cache(partial(Tracker, editor, context, ops.BUFFER_SHARP))
    verdicts, found = {}, []
    for inst in editor.walk(*ACCESSES):
        sharp = editor.get(inst.args[0])
        key = (sharp and sharp.args, inst.named.get("soffset"))
        if key not in verdicts:
            verdicts[key] = _is_scratch(editor, tracker, inst)
        if verdicts[key]:
            found.append(inst)
    return found


def _is_scratch(editor: Editor, tracker: Callable[[], Tracker], inst: Inst) -> bool:
    sharp = editor.get(inst.args[0])
    if sharp is None or sharp.op is not ops.BUFFER_SHARP:
        return False
    offsets = (inst.named.get("soffset", sharp.args[0]), sharp.args[0])
    if any(marked(editor, linear(editor, each), "scratch") for each in offsets):
        return True
    if any(marked(editor, linear(editor, offsets[0]), ring) for ring in _PER_LANE_RINGS):
        return False
    if not editor.header.local_memory_size and not isinstance(sharp.args[3], Const):
        return False  # a driver hands over a V# for scratch only if the shader has scratch
    traced = tracker().traced(sharp.id)
    if traced is None or tracker().context.state.region_at(_address(traced.values)):
        return False
    if known := known_sharps(traced, 1, 3):
        return known[0].is_per_lane
    return any(each.add_lane for each in known_sharps(traced, 3))


def _address(values: list[list[int | None]]) -> int:
    """A per-lane buffer in the state's memory is one that the host can see, and so no scratch."""
    low, high = (word or 0 for word in values[0][:2]) if values else (0, 0)
    return (high & 0xFFFF) << 32 | low


def fixed_offset(editor: Editor, inst: Inst) -> int | None:
    """Among a lane's bytes; None if only a run can tell."""
    own, of_wave = linear(editor, inst.args[1]), linear(editor, inst.named.get("soffset", ZERO))
    is_fixed = len(of_wave.terms) == bool(marked(editor, of_wave, "scratch"))
    if own.terms or not is_fixed or "index" in inst.attrs.roles:
        return None
    return own.constant + (of_wave.constant >> _LANE_BITS)


def _offset(editor: Editor, inst: Inst) -> Operand:
    """The scalar offset counts the bytes of the whole wave."""
    offset = editor.resolve(inst.args[1])
    if "soffset" not in inst.attrs.roles:
        return offset
    per_lane = editor.insert(inst, ops.SHR, editor.resolve(inst.named["soffset"]), _LANE_BITS)
    return editor.insert(inst, ops.IADD, offset, per_lane)
