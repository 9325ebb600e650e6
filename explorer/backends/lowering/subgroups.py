"""Subgroups of the guest's width, on a host whose own are narrower or wider."""

from functools import partial
from math import prod

from explorer.backends.lowering.hazards import SHARED_ACCESSES, missing_barriers
from explorer.backends.lowering.lock_step import LockStep
from explorer.backends.structure.reducible import require_nestable
from explorer.backends.structure.variables import restore_dominance
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import TRUE, Const, Operand, Value
from explorer.ir.program import Inst
from explorer.ir.types import BOOL, U64
from explorer.passes.base import Context

_VOTES = (ops.BALLOT, ops.BALLOT[U64], ops.VOTE_ALL, ops.VOTE_ANY)
_READS = (ops.SHUFFLE, ops.READ_LANE, ops.READ_FIRST_LANE)
_EXCHANGES = frozenset((*_VOTES, *_READS, ops.QUAD_SHUFFLE, ops.QUAD_ANY))

_MOST_SHARED = 0x8000
"""What OpenGL promises."""


def emulate_subgroups(editor: Editor, context: Context) -> None:
    """A compute shader's lanes talk through shared memory. No other stage has the means."""
    header, width = editor.header, context.host.subgroup_size
    if width is None or width == header.subgroup_size:
        return
    exchanges = [inst for inst in editor.walk() if inst.op in _EXCHANGES]
    if header.stage != "compute":
        for inst in exchanges:
            _judge(editor, inst, width)
        return
    local_size = context.state.local_size or header.local_size
    lanes = prod(local_size)
    meetings = exchanges + missing_barriers(editor.before, lanes <= header.subgroup_size)
    if not meetings:
        return
    used = max(header.shared_size, context.state.shared_size or 0)
    if not used and any(editor.walk(*SHARED_ACCESSES)):
        used = _MOST_SHARED
    start = used + -used % 4
    size = start + 4 * (lanes + -lanes % header.subgroup_size if exchanges else 1)
    if size > _MOST_SHARED:
        _refuse(editor, meetings[0], width, "no shared memory is left to make up for it")
        return
    require_nestable(editor.before)
    with editor.together():
        for marker in editor.walk(*ops.MARKERS):
            editor.remove(marker, "the blocks will be nested anew")
        exchange = _Exchange(editor, start, local_size)
        wanted = {inst.id for inst in meetings}
        LockStep(editor, wanted, exchange.meet, exchange.vote_in_group).run()
        restore_dominance(editor)
        header = header._replace(shared_size=size, local_size=local_size, structured=False)
        editor.set_header(header, "the lanes need shared memory to talk through")
    message = f"the host's subgroups have {width} lanes, so barriers keep the guest's in step"
    editor.report("note", "subgroup-emulated", meetings[0], message)


def _refuse(editor: Editor, inst: Inst, width: int, why: str) -> None:
    guest = editor.header.subgroup_size
    message = f"the host's subgroups have {width} lanes and the guest's {guest}, and {why}"
    editor.report("error", f"subgroup-too-{'narrow' if width < guest else 'wide'}", inst, message)
    editor.decline(inst, message)


def _judge(editor: Editor, inst: Inst, width: int) -> None:
    """A narrow subgroup is like a guest's that the rasteriser left partly empty."""
    guest = editor.header.subgroup_size
    if inst.op in (ops.QUAD_SHUFFLE, ops.QUAD_ANY):
        if width < 4:
            _refuse(editor, inst, width, "this needs a quad")
    elif width > guest:
        _refuse(editor, inst, width, "the lanes beyond would take part")
    elif inst.op in (ops.SHUFFLE, ops.READ_LANE):
        lane, source = inst.args[1], editor.get(inst.args[1])
        if isinstance(lane, Const):
            if lane.bits % guest >= width:
                _refuse(editor, inst, width, f"this reads lane {lane.bits % guest}")
        elif source is None or source.op is not ops.FIRST_LANE:
            message = f"the result is wrong if this reads beyond the host's {width} lanes"
            editor.report("warning", "lane-may-be-missing", inst, message)


class _Exchange:
    """Each exchange starts with a barrier, after which no lane still reads the one before."""

    def __init__(self, editor: Editor, start: int, local_size: tuple[int, int, int]) -> None:
        self._editor, self._start, self._width = editor, start, editor.header.subgroup_size
        emit = partial(editor.insert, editor.block(editor.before.entry.id).insts[0])
        index = emit(ops.SYSTEM_VALUE, name="local_id")
        for axis in (1, 2):
            if local_size[axis] > 1 or editor.header.whole_wave:
                along = emit(ops.SYSTEM_VALUE, name="local_id", component=axis)
                index = emit(ops.IADD, index, emit(ops.IMUL, along, prod(local_size[:axis])))
        self._lane = emit(ops.AND, index, self._width - 1)
        self._own = emit(ops.IADD, emit(ops.SHL, index, 2), start)
        self._first = emit(ops.ISUB, self._own, emit(ops.SHL, self._lane, 2))

    def meet(self, inst: Inst, place: Inst, active: Operand) -> None:
        editor, op = self._editor, inst.op
        if op not in _EXCHANGES:
            editor.insert(place, ops.BARRIER)
            editor.explain(inst, "other lanes' accesses to shared memory must be over")
            return
        emit, early = partial(editor.insert, inst), partial(editor.insert, place)
        finish = partial(editor.rewrite, inst, "the lanes talk through shared memory")
        if op in _VOTES or op is ops.QUAD_ANY:
            truth = early(ops.NOT[BOOL], inst.args[0]) if op is ops.VOTE_ALL else inst.args[0]
            truth = truth if active is TRUE else early(ops.AND[BOOL], active, truth)
            if op.result is BOOL:
                word = self._first
                if op is ops.QUAD_ANY:
                    word = early(ops.IADD, word, early(ops.AND, self._lane, ~3))
                finish(ops.IEQ if op is ops.VOTE_ALL else ops.INE, self._any(place, truth, word), 0)
            elif op.result is U64:
                finish(ops.PACK64, *self._ballot(place, truth))
            else:
                finish(ops.COPY, self._ballot(place, truth)[0])
            return
        if op is ops.READ_FIRST_LANE:
            lane = early(ops.FIRST_LANE, early(ops.PACK64, *self._ballot(place, active)))
        elif op is ops.QUAD_SHUFFLE:
            pattern = sum((ord(digit) & 3) << 2 * n for n, digit in enumerate(inst.text("lanes")))
            offset = emit(ops.SHL, emit(ops.AND, self._lane, 3), 1)
            source = emit(ops.BIT_EXTRACT, pattern & 0xFF, offset, 2)
            lane = emit(ops.OR, emit(ops.AND, self._lane, ~3), source)
        else:
            lane = emit(ops.AND, inst.args[1], self._width - 1)
        early(ops.BARRIER)
        early(ops.STORE_SHARED, self._own, inst.args[0])
        early(ops.BARRIER)
        finish(ops.LOAD_SHARED, emit(ops.IADD, self._first, emit(ops.SHL, lane, 2)))

    def vote_in_group(self, place: Inst, truth: Operand) -> Value:
        return self._editor.insert(place, ops.INE, self._any(place, truth, Const(self._start)), 0)

    def _any(self, place: Inst, truth: Operand, word: Operand) -> Value:
        bit = self._editor.insert(place, ops.SELECT, truth, 1, 0)
        return self._gather(place, [word], word, bit)[0]

    def _ballot(self, place: Inst, truth: Operand) -> tuple[Operand, Operand]:
        emit, first = partial(self._editor.insert, place), self._first
        bit = emit(ops.SELECT, truth, emit(ops.SHL, 1, self._lane), 0)
        if self._width == 32:
            return self._gather(place, [first], first, bit)[0], Const(0)
        second = emit(ops.IADD, first, 4)
        own = emit(ops.SELECT, emit(ops.ILT, self._lane, 32), first, second)
        low, high = self._gather(place, [first, second], own, bit)
        return low, high

    def _gather(self, place: Inst, words: list[Operand], own: Operand, bit: Value) -> list[Value]:
        """The words, after they were cleared and each lane has set its bit in one of them."""
        emit = partial(self._editor.insert, place)
        emit(ops.BARRIER)
        for word in words:
            emit(ops.STORE_SHARED, word, 0)
        emit(ops.BARRIER)
        emit(ops.ATOMIC_SHARED, own, bit, operation="or")
        emit(ops.BARRIER)
        return [emit(ops.LOAD_SHARED, word) for word in words]
