"""Makes rows out of traced descriptors, and builds the value that picks a row's entry."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from explorer.guest.expressions import evaluate
from explorer.guest.sharps import BufferSharp, ImageSharp
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Descriptor, Expression, Kind, WordsSource
from explorer.ir.editor import Editor
from explorer.ir.op import Op
from explorer.ir.operands import ZERO, Operand, Value
from explorer.ir.program import Inst
from explorer.passes.base import Context
from explorer.passes.gcn.mention import mention
from explorer.passes.gcn.merges import ends_of_ways, place_beside
from explorer.passes.gcn.resources import labels
from explorer.passes.gcn.resources.explanations import Explanations
from explorer.passes.gcn.resources.linear import Linear
from explorer.passes.gcn.resources.moves import place_distance, stepping
from explorer.passes.gcn.resources.origins import Origin, Origins, Place
from explorer.passes.gcn.resources.words import INDEX, Index, filled, open_places
from explorer.passes.matching import upper_bound

_ENTRY: Expression = ("entry",)
_LONGEST_GUESS = 32
_LONGEST_BOUND = 256


class Span(NamedTuple):
    """The entries of a row that one candidate stands for."""

    words: tuple[Expression, ...]
    length: int = 1
    lead: int = 0
    """The entries that lie before the one that an index of 0 picks."""
    note: str = ""


class Traced(NamedTuple):
    sharp: Inst
    origin: Origin
    source: WordsSource | None
    spans: dict[Place, Span]
    starts: dict[tuple[Expression, ...], int]
    """The first entry of each distinct candidate."""
    values: list[list[int | None]]
    """The words of each entry, where the state or the code tells them."""


class Tracker:
    """Traces every sharp of some opcodes. `finish` adds the rows that were asked for."""

    def __init__(self, editor: Editor, context: Context, *opcodes: Op) -> None:
        self.editor = editor
        self.context = context
        self.origins = Origins(editor)
        self.rows: dict[object, Descriptor] = {}
        self._numbers: dict[object, int] = {}
        self._uses: dict[object, list[Value]] = {}
        self._entries: dict[Value, Operand] = {}
        self._distances: dict[Value, Value] = {}
        self._spans: dict[Place, Span] = {}
        self._assumptions: set[str] = set()
        self._tables: dict[tuple[Span, ...], tuple[WordsSource, list[list[int | None]]]] = {}
        self._found = {inst.id: (inst, self.origins.of(inst)) for inst in editor.walk(*opcodes)}
        self._ascending = [
            place
            for place in dict.fromkeys(
                p for _, each in self._found.values() for p in each.candidates
            )
            if place.index_number is not None and not self._reach_back(self._index(place))
        ]

    def traced(self, operand: Operand) -> Traced | None:
        """None if the operand is no sharp."""
        if not isinstance(operand, Value) or operand not in self._found:
            return None
        sharp, origin = self._found[operand]
        if origin.stop:
            return Traced(sharp, origin, None, {}, {}, [])
        spans = {place: self._span(place, sharp) for place in origin.candidates}
        distinct = tuple(
            {span.words: span for span in sorted(spans.values(), key=_length)}.values()
        )
        starts, count = {}, 0
        for span in distinct:
            starts[span.words], count = count, count + span.length
        if distinct not in self._tables:
            source = _joined(distinct, starts)
            state = self.context.state
            values = [[evaluate(w, state, entry) for w in source.words] for entry in range(count)]
            self._tables[distinct] = source, values
        source, values = self._tables[distinct]
        return Traced(sharp, origin, source, spans, starts, values)

    def assume(self, inst: Inst, message: str) -> None:
        if message not in self._assumptions:
            self._assumptions.add(message)
            self.editor.report("warning", "assumed-descriptor", inst, message)

    # Rows

    def fail(self, traced: Traced, use: Inst, kind: Kind, written: bool) -> None:
        stop = traced.origin.stop
        assert stop
        where = self.editor.get(stop.operand)
        why = f"the trace stops at {mention(where)}: {stop}" if where else str(stop)
        key = (traced.sharp.args, kind)
        if key not in self.rows:
            name = kind.replace("_", " ")
            self.editor.report(
                "error", "untraced-descriptor", use, f"no source for this {name}: {why}"
            )
        self._add(key, traced, use, Descriptor(kind, None, 1, written, "failed", note=why))
        self.editor.decline(use, why)

    def descriptor(self, traced: Traced, use: Inst, op: Op, row: Descriptor) -> Value:
        """An instruction for the row's entry, in front of a use. `row` says all but the source."""
        key = (traced.source, row.kind, row.dim, row.depth)
        several = len(traced.starts) > 1
        notes = [span.note for span in traced.spans.values() if span.note]
        if key not in self.rows:
            for note in notes:
                self.assume(use, f"{traced.source}: {note}")
            if several:
                message = f"the path decides which descriptor this is: {traced.source}"
                self.editor.report("warning", "ambiguous-descriptor", use, message)
        row = row._replace(
            source=traced.source,
            count=len(traced.values),
            status="ambiguous" if several else "resolved",
            note="; ".join(dict.fromkeys(filter(None, (row.note, self._usage(traced), *notes)))),
        )
        number = self._add(key, traced, use, row)
        return self.editor.insert(use, op, self._entry(traced), row=number)

    def _usage(self, traced: Traced) -> str:
        """What a PS4 shader's usage slots call the user data that a descriptor starts from."""
        slots = self.context.usage_slots
        register = labels.first_register(traced.source.words) if traced.source and slots else None
        found = (slot for slot in slots if slot.first_register == register)
        return next((f"usage slot: {slot.kind} {slot.api_slot}" for slot in found), "")

    def _add(self, key: object, traced: Traced, use: Inst, row: Descriptor) -> int:
        if key not in self.rows:
            self._numbers[key] = len(self.editor.descriptors) + len(self.rows)
            self.rows[key] = row._replace(
                trace=Explanations(self.origins.words).of_sharp(use, traced.sharp, traced.origin)
            )
        self._uses.setdefault(key, []).append(use.id)
        return self._numbers[key]

    def finish(self) -> None:
        if self.rows:
            rows = [row._replace(uses=tuple(self._uses[key])) for key, row in self.rows.items()]
            table = (*self.editor.descriptors, *rows)
            self.editor.set_descriptors(table, "each descriptor that is used gets a row")

    # Arrays

    def _index(self, place: Place) -> Index:
        assert place.index_number is not None
        return self.origins.words.indexes[place.index_number]

    def _most(self, index: Index, sign: int) -> int:
        """How far the index can go in one direction."""
        endless = any(step * sign > 0 for _, step in index.counters)
        return (endless << 32) + sum(
            abs(factor) * (upper_bound(self.editor, value) >> shift)
            for value, shift, factor in index.terms
            if factor * sign > 0
        )

    def _reach_back(self, index: Index) -> int:
        return self._most(index, -1)

    def _span(self, place: Place, sharp: Inst) -> Span:
        if place not in self._spans:
            self._spans[place] = (
                Span(place.words) if place.index_number is None else self._array(place, sharp)
            )
        return self._spans[place]

    def _array(self, place: Place, sharp: Inst) -> Span:
        index = self._index(place)
        back, ahead = self._reach_back(index), self._most(index, 1)
        assumed = self.context.driver.handle_array_length
        lead = min(back, max(_first_offset(place), 0) // index.stride)
        if back and not lead and not ahead:
            # The table's pointer is at the last entry, and the code goes down from there.
            lead, note = (back, "") if back < _LONGEST_GUESS else (assumed - 1, _unbounded(assumed))
            return Span(_from_entry(place, lead), lead + 1, lead, note)
        for other in self._ascending if lead else ():
            gap = (_first_offset(place) - _first_offset(other)) // index.stride
            if 0 <= gap <= lead and _from_entry(place, gap) == _from_entry(other, 0):
                lead = gap
        words = _from_entry(place, lead)
        bound = lead + ahead + 1
        known = self._known_length(
            words, sharp, bound if bound <= _LONGEST_BOUND else _LONGEST_GUESS
        )
        if known or bound <= _LONGEST_GUESS:
            return Span(words, max(known or bound, lead + 1), lead)
        length = max(assumed, lead + 1)
        return Span(words, length, lead, _unbounded(length))

    def _known_length(self, words: tuple[Expression, ...], sharp: Inst, most: int) -> int:
        """Up to the last entry that, in the state, is a descriptor like those before it."""
        state, length, types = self.context.state, 0, set()
        for entry in range(most):
            values = [word for each in words if (word := evaluate(each, state, entry)) is not None]
            if len(values) < len(words):
                if length:
                    break
                continue  # an index such as i - 1 makes the array seem to start before its table
            if not any(values[:2]) and sharp.op is not ops.SAMPLER_SHARP:
                continue
            if sharp.op is ops.IMAGE_SHARP:
                types.add(ImageSharp.from_words(values).type)
            if len(types) > 1 or (length and not _is_plausible(sharp.op, values)):
                break
            length = entry + 1
        return length

    # Entries

    def _entry(self, traced: Traced) -> Operand:
        sharp = traced.sharp
        if len(traced.values) == 1:
            return ZERO
        if sharp.id not in self._entries:
            self._entries[sharp.id] = self._build_entry(traced)
        return self._entries[sharp.id]

    def _build_entry(self, traced: Traced) -> Operand:
        """Beside each phi or select of the words, one that chooses the candidate's number."""
        editor, origin = self.editor, traced.origin
        choices = {place: editor.new_value() for place in origin.forks}

        def entry(place: Place | None, parent: Place | None, before: Inst) -> Operand:
            if place is None:
                return ZERO
            span = traced.spans.get(place)
            total = (
                Linear(traced.starts[span.words] + span.lead)
                if span
                else Linear(0, {choices[place]: 1})
            )
            if place.index_number is not None and (parent is None or parent.index_number is None):
                total = total.plus(self._index_value(self._index(place), before))
            return total.build(editor, before)

        for place, (inst, ways) in origin.forks.items():
            ends = ends_of_ways(editor, inst)
            values = [entry(way, place, end) for way, end in zip(ways, ends, strict=True)]
            place_beside(editor, inst, choices[place], values)
        return entry(origin.start, None, traced.sharp)

    def _index_value(self, index: Index, before: Inst) -> Linear:
        editor = self.editor
        if read := self.origins.words.lane_reads.get(index):
            own = self._index_value(index._replace(lane=None), read).build(editor, read)
            lane = editor.resolve(read.args[1])
            return Linear(0, {editor.insert(read, ops.READ_LANE, own, lane): 1})
        terms: dict[Operand, int] = {
            editor.insert(before, ops.SHR, value, shift) if shift else value: factor
            for value, shift, factor in index.terms
        }
        return Linear(
            0, terms | {self._steps_taken(phi, before): step for phi, step in index.counters}
        )

    def _steps_taken(self, phi: Value, before: Inst) -> Operand:
        """By a phi that steps through a table. The division is exact, so an inverse does it."""
        emit = partial(self.editor.insert, before)
        counter = stepping(self.editor, phi)
        assert counter
        if phi not in self._distances:
            self._distances[phi] = place_distance(self.editor, counter)
        distance, step = self._distances[phi], counter.step
        if step < 0:
            distance = emit(ops.INEG, distance)
        shift = (step & -step).bit_length() - 1
        return emit(ops.IMUL, emit(ops.SHR, distance, shift), pow(abs(step) >> shift, -1, 1 << 32))


def _unbounded(length: int) -> str:
    return f"nothing bounds the array; {length} entries are assumed"


def _length(span: Span) -> int:
    return span.length


def _is_plausible(op: Op, words: list[int]) -> bool:
    if op is ops.BUFFER_SHARP:
        return not BufferSharp.from_words(words).type
    return op is not ops.IMAGE_SHARP or ImageSharp.from_words(words).dim != "unknown"


def _indexed(place: Place) -> Iterable[tuple[object, int, int]]:
    for part in open_places(*place.words):
        match part:
            case (name, _, int(stride), int(offset)) if name == INDEX:
                yield part, stride, offset


def _first_offset(place: Place) -> int:
    return next(offset for _, _, offset in _indexed(place))


def _from_entry(place: Place, lead: int) -> tuple[Expression, ...]:
    offsets: dict[object, Expression] = {
        part: (ops.IADD.name, (ops.IMUL.name, _ENTRY, stride), offset - lead * stride)
        for part, stride, offset in _indexed(place)
    }
    return tuple(filled(word, offsets) for word in place.words)


def _joined(spans: tuple[Span, ...], starts: dict[tuple[Expression, ...], int]) -> WordsSource:
    """One source whose entries are those of each candidate in turn."""
    words = spans[0].words
    for span in spans[1:]:
        start = starts[span.words]
        own: dict[object, Expression] = {_ENTRY: (ops.ISUB.name, _ENTRY, start)}
        words = tuple(
            (ops.SELECT.name, (ops.ILT.name, _ENTRY, start), earlier, filled(word, own))
            for earlier, word in zip(words, span.words, strict=True)
        )
    return WordsSource(labels.either([labels.label(span.words) for span in spans]), words)
