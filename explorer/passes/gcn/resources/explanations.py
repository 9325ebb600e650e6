"""The record that `why` shows: the way back from a descriptor's use, or from a pointer read."""

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import TraceStep, Verdict
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Inst
from explorer.passes.gcn.resources.origins import Origin
from explorer.passes.gcn.resources.words import MERGE, Stopped, Words, open_places
from explorer.passes.tracing import Walk

_Verdicts = dict[Operand, tuple[Verdict, str]]


class Explanations:
    def __init__(self, words: Words) -> None:
        self.words = words
        self.editor = words.editor

    def of_sharp(self, use: Inst, sharp: Inst, origin: Origin) -> tuple[TraceStep, ...]:
        """The way back from a use, following the first word of each run of words."""
        verdicts: _Verdicts = {
            operand: ("rejected", why) for operand, why in origin.rejected.items()
        }
        for place in (*origin.forks, *origin.candidates):
            if place.index_number is not None:
                index = self.words.indexes[place.index_number]
                note = f"picks one of the entries, which lie {index.stride:#x} bytes apart"
                verdicts |= {term[0]: ("source", note) for term in index.terms}
        if origin.stop:
            verdicts[origin.stop.operand] = ("stopped", str(origin.stop))
        return self._walk(use, sharp, verdicts, origin.stop)

    def _walk(
        self, use: Inst, start: Inst, verdicts: _Verdicts, stop: Stopped | None
    ) -> tuple[TraceStep, ...]:
        def follow(inst: Inst) -> list[Operand]:
            if inst.op in (ops.USER_DATA, ops.CODE_ADDRESS):
                verdicts.setdefault(inst.id, ("source", "the driver sets it"))
            if inst.id in verdicts and inst is not start:
                return []
            operands = inst.args
            if inst.op is ops.PACK64 and not stop and not self._reads_spills(inst):
                low, high, moved = self.words.moves.before(*inst.args)
                operands = (low, high, *moved.terms)
            return self._run_starts(inst, operands, stop)

        walk = Walk(self.editor, use, start.id, follow)
        if not verdicts:
            verdicts[start.id] = ("source", "its words are constants")
        return walk.record(verdicts)

    def of_read(self, read: Inst) -> tuple[TraceStep, ...]:
        """The way back from a read through a pointer, and to what keeps it from being fixed."""
        stop = self._unfixed_part(read)
        verdicts: _Verdicts = {stop.operand: ("stopped", str(stop))} if stop else {}
        use, _, *steps = self._walk(read, read, verdicts, stop)
        return (use, *(step._replace(depth=step.depth - 1) for step in steps))

    def why_not_fixed(self, read: Inst) -> str:
        return str(self._unfixed_part(read))

    def _unfixed_part(self, read: Inst) -> Stopped | None:
        try:
            places = open_places(self.words.expression(read.id))
        except Stopped as stop:
            return stop
        for kind, number, *_ in places:
            assert isinstance(number, int)
            if kind == MERGE:
                return Stopped(Value(number), "the path decides it")
            index = self.words.indexes[number]
            first = index.terms[0][0] if index.terms else index.counters[0][0]
            return Stopped(first, "it has a run-time index")
        return None

    def _reads_spills(self, pair: Inst) -> bool:
        """Whether a pointer was reloaded just before it was moved."""
        low = self.editor.get(pair.args[0])
        return bool(low and low.origin.bypassed)

    def _run_starts(
        self, user: Inst, operands: tuple[Operand, ...], stop: Stopped | None
    ) -> list[Operand]:
        """Words that one guest instruction gave are a run, if all or none were spilled."""
        starts: list[Operand] = []
        last = None
        for inst in filter(None, map(self.editor.get, operands)):
            run = (inst.op, inst.origin.addresses, bool(user.origin.way_of(inst.id)))
            if run != last or (stop and stop.operand == inst.id):
                starts.append(inst.id)
            last = run
        return starts
