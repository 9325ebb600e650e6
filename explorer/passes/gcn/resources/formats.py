"""Typed buffer accesses as raw ones, with the conversions spelt out."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from explorer.guest.expressions import ASSUMED_BUFFER
from explorer.guest.sharps import DATA_FORMATS, NUMBER_FORMATS, BufferSharp
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import ZERO, Const, Operand
from explorer.ir.program import Inst
from explorer.ir.types import F16, F32, S32, U32
from explorer.passes.base import Context
from explorer.passes.gcn.resources.buffers import known_sharps
from explorer.passes.gcn.resources.tracker import Tracker

Emit: TypeAlias = Callable[..., Operand]

_SIGNED = ("snorm", "sscaled", "sint", "snorm_ogl")
_SMALL_FLOATS = ((11, 11, 10), (10, 11, 11))


class _Layout(NamedTuple):
    widths: tuple[int, ...]
    """Empty for a V# without a format, which reads zeros and takes no writes."""
    numeric: str
    channels: str

    @property
    def is_packed(self) -> bool:
        return len(set(self.widths)) > 1

    @property
    def starts(self) -> list[int]:
        return [0, *accumulate(self.widths)][:-1]

    def __str__(self) -> str:
        return f"{'_'.join(map(str, self.widths)) or 'no'} {self.numeric} ({self.channels})"


def lower_buffer_formats(editor: Editor, context: Context) -> None:
    """The format is the instruction's, or else that of the V# in the state."""
    accesses = list(editor.walk(ops.LOAD_FORMATTED, ops.STORE_FORMATTED))
    if not accesses:
        return
    tracker = Tracker(editor, context, ops.BUFFER_SHARP)
    users = editor.before.users
    for listed in accesses:
        inst = editor.get(listed.id) or listed
        layout = _layout(tracker, inst)
        reason = f"an element is {layout}"
        with editor.together():
            if inst.op is ops.STORE_FORMATTED:
                _store(editor, inst, layout)
            elif all(user.op.base is ops.EXTRACT for user in users(inst.id)):
                channels = _load(editor, inst, layout)
                for user in users(inst.id):
                    editor.replace(user, channels[user.number("component")], reason)
            else:
                editor.decline(inst, "its result is used as a whole vector")
                continue
            editor.remove(inst, reason)


def _layout(tracker: Tracker, inst: Inst) -> _Layout:
    if data_format := inst.number("data_format"):
        sharp = BufferSharp(data_format=data_format, number_format=inst.number("number_format"))
    elif (traced := tracker.traced(inst.args[0])) and (known := known_sharps(traced, 3)):
        sharp = known[0]
        if len({(each.data_format, each.number_format, each.selects) for each in known}) > 1:
            tracker.assume(inst, f"the V#s at {traced.source} differ in format; the first is taken")
    else:
        sharp = ASSUMED_BUFFER
        which = f"the V# at {traced.source}" if traced and traced.source else "a V#"
        tracker.assume(
            inst, f"the state does not give {which}; its format is taken as {sharp.format}"
        )
    numeric = NUMBER_FORMATS.get(sharp.number_format, "uint")
    return _Layout(DATA_FORMATS.get(sharp.data_format, ()), numeric, sharp.channels)


def _load(editor: Editor, inst: Inst, layout: _Layout) -> list[Operand]:
    emit: Emit = partial(editor.insert, inst)
    (buffer, offset), widths = inst.positional, layout.widths
    word = emit(ops.LOAD_BUFFER, buffer, offset, **inst.named) if layout.is_packed else ZERO
    values = []
    if layout.numeric == "float" and widths in _SMALL_FLOATS:
        order = (0, 1, 2)
        if widths[0] == 10:
            word, order = _rotated(emit, word, 10), (2, 0, 1)
        unpacked = emit(ops.UNPACK_10_11_11, word)
        values = [emit(ops.EXTRACT, unpacked, component=each) for each in order]
    for start, width in zip(layout.starts, widths, strict=True) if not values else ():
        if not layout.is_packed:
            place = emit(ops.IADD, offset, start // 8)
            word, start = emit(ops.LOAD_BUFFER, buffer, place, **inst.named, bits=width), 0
        values.append(_decoded(emit, word, start, width, layout.numeric))
    one = Const(1 if layout.numeric in ("uint", "sint") else F32.encode(1.0))
    given = dict(zip("xyzw", values, strict=False))
    absent = {"1": one, "w": one} if widths else {}
    return [given.get(channel, absent.get(channel, ZERO)) for channel in layout.channels]


def _rotated(emit: Emit, word: Operand, right: int) -> Operand:
    return emit(ops.OR, emit(ops.SHR, word, right), emit(ops.SHL, word, 32 - right))


def _decoded(emit: Emit, word: Operand, start: int, width: int, numeric: str) -> Operand:
    if numeric == "float" and width == 16:
        return emit(ops.FCONVERT[F32, F16], emit(ops.LOW_HALF, word))
    type = S32 if numeric in _SIGNED else U32
    number = word if width == 32 else emit(ops.BIT_EXTRACT[type], word, start, width)
    if numeric in ("uint", "sint", "float"):
        return number
    value = emit(ops.TO_FLOAT[F32, type], number)
    if numeric == "snorm":
        return emit(ops.FMAX, emit(ops.FDIV, value, float(2 ** (width - 1) - 1)), -1.0)
    if numeric == "snorm_ogl":
        value = emit(ops.FFMA, value, 2.0, 1.0)
    return value if numeric.endswith("scaled") else emit(ops.FDIV, value, float(2**width - 1))


def _store(editor: Editor, inst: Inst, layout: _Layout) -> None:
    emit: Emit = partial(editor.insert, inst)
    (buffer, offset, *given), widths = inst.positional, layout.widths
    # A store runs the channel selects backwards.
    sources = dict(zip(layout.channels[::-1], given[::-1], strict=True))
    values = [sources.get(channel, ZERO) for channel in "xyzw"[: len(widths)]]
    if layout.is_packed:
        emit(ops.STORE_BUFFER, buffer, offset, _packed(emit, values, layout), **inst.named)
        return
    for value, start, width in zip(values, layout.starts, widths, strict=True):
        place, word = (
            emit(ops.IADD, offset, start // 8),
            _encoded(emit, value, width, layout.numeric),
        )
        emit(ops.STORE_BUFFER, buffer, place, word, **inst.named, bits=width)


def _packed(emit: Emit, values: Sequence[Operand], layout: _Layout) -> Operand:
    if layout.numeric == "float" and layout.widths in _SMALL_FLOATS:
        if layout.widths[0] == 11:
            return emit(ops.PACK_10_11_11, *values)
        return _rotated(emit, emit(ops.PACK_10_11_11, *values[1:], values[0]), 22)
    word: Operand = ZERO
    for value, start, width in zip(values, layout.starts, layout.widths, strict=True):
        word = emit(
            ops.BIT_INSERT, word, _encoded(emit, value, width, layout.numeric), start, width
        )
    return word


def _encoded(emit: Emit, value: Operand, width: int, numeric: str) -> Operand:
    """A word whose low bits are the channel. What does not fit is clamped."""
    if numeric == "float":
        if width != 16:
            return value
        return emit(ops.PACK_HALVES, emit(ops.FCONVERT[F16, F32], value), 0)
    type = S32 if numeric in _SIGNED else U32
    most = 2 ** (width - type.is_signed) - 1
    if numeric == "snorm_ogl":
        value = emit(ops.FFMA, value, most + 0.5, -0.5)
    elif numeric in ("unorm", "snorm", "srgb"):
        value = emit(ops.FMUL, value, float(most))
    if numeric not in ("uint", "sint"):
        value = emit(ops.TO_INT[type, F32], value, round="even")
    if type.is_signed:
        value = emit(ops.IMAX[S32], value, -most if numeric == "snorm" else -most - 1)
    return emit(ops.IMIN[type], value, most)
