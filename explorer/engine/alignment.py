"""Two programs as one list of lines, and which of those lines a folded view shows."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from itertools import accumulate, chain, compress, count
from typing import NamedTuple, TypeAlias

from explorer.engine import diff
from explorer.engine.selection import Selection
from explorer.ir.program import Block, Inst, Program

Entry: TypeAlias = diff.BlockPair | diff.Row | Inst
"""A block's label, a line that differs, or a line that is the same on both sides."""

CONTEXTS = (40, 32, 24, 20, 16, 14, 12, 10, 8, 6, 5, 4, 3)
"""How many unchanged lines may be shown around a change, most first."""
_SHORTEST_FOLD = 4


class Alignment:
    """With no earlier program, it lists the later one and marks nothing."""

    def __init__(self, before: Program | None, after: Program) -> None:
        self.before = before
        self.after = after
        self.entries: list[Entry] = []
        self._label_lines: dict[int, int] = {}
        marks = []
        earlier = before or after
        pairs = diff.block_pairs(earlier, after)
        joined = _joined_blocks(pairs)
        heads = {part.insts[0].id: part for parts in joined.values() for part in parts}

        def label(pair: diff.BlockPair, block: Block) -> None:
            self._label_lines[block.id] = len(self.entries)
            self.entries.append(pair)
            marks.append("-" if pair.after is None else "+" if pair.before is None else " ")

        for pair in pairs:
            block = pair.after or pair.before
            assert block is not None
            if pair.after is None and block.insts[0].id in heads:
                continue
            label(pair, block)
            if pair.untouched:
                self.entries += block.insts
                marks.append(" " * len(block.insts))
                continue
            if parts := joined.get(block.id):
                insts = (inst for part in (pair.before, *parts) if part for inst in part.insts)
                pair = pair._replace(before=Block(block.id, tuple(insts), block.address))
            for row in diff.rows(pair, earlier, after):
                if row.before and (part := heads.get(row.before.id)):
                    label(diff.BlockPair(part, None), part)
                self.entries.append(row.after if row.after and row.change == "same" else row)
                marks.append(diff.MARKS[row.change])
        self.marks = "".join(marks)
        """A character of `diff.MARKS` for each entry."""
        self._labels = list(self._label_lines.values())
        # A flat list is searched without a Python call for each line.
        self._ids = [inst and inst.id for inst in map(self.inst_at, range(len(self.entries)))]
        first = {a: inst for inst in reversed([*after]) for a in inst.origin.addresses}
        # Every step has these, and as a dictionary they would take three times the memory.
        self._addresses = sorted(first)
        self._first_insts = [first[address] for address in self._addresses]

    @property
    def differs(self) -> bool:
        return not self.marks.isspace()

    def inst_at(self, line: int) -> Inst | None:
        entry = self.entries[line]
        if isinstance(entry, diff.Row):
            return entry.after or entry.before
        return entry if isinstance(entry, Inst) else None

    def label_above(self, line: int) -> int:
        return self._labels[bisect_right(self._labels, line) - 1]

    def line_of(self, selection: Selection) -> int | None:
        """Prefers the value itself, on either side, to others of its guest instruction."""
        if selection.block in self._label_lines:
            return self._label_lines[selection.block]
        inst = selection.inst_in(self.after) or selection.inst_in(self.before or self.after)
        related = [inst] if inst else chain(*map(self._first_from, selection.addresses))
        lines = (self._ids.index(each.id, self._label_lines[each.block]) for each in related)
        return min(lines, default=None)

    def _first_from(self, address: int) -> list[Inst]:
        """The first instruction that came from a guest address, if any did."""
        addresses = self._addresses
        return self._first_insts[bisect_left(addresses, address) : bisect_right(addresses, address)]

    def lines_of(self, values: Collection[int]) -> set[int]:
        return set(compress(count(), map(values.__contains__, self._ids if values else ())))

    def next_change(self, line: int, forward: bool) -> int | None:
        """The first line of the next or the previous run of changes."""
        starts = [run.start() for run in re.finditer(r"[^ ]+", self.marks)]
        later = (start for start in starts if start > line)
        earlier = (start for start in reversed(starts) if start < line)
        return next(later if forward else earlier, None)


def _joined_blocks(pairs: list[diff.BlockPair]) -> dict[int, list[Block]]:
    """The removed blocks whose code went into another, by that block and in its order.

    Listed as part of it, their instructions stand beside themselves and do not appear twice.
    """
    homes = {
        inst.id: pair.before
        for pair in pairs
        if pair.after is None and pair.before
        for inst in pair.before.insts
    }
    joined: dict[int, list[Block]] = {}
    placed: set[int] = set()
    for pair in pairs if homes else ():
        for inst in pair.after.insts if pair.after and not pair.untouched else ():
            if (home := homes.get(inst.id)) and home.id not in placed:
                placed.add(home.id)
                joined.setdefault(inst.block, []).append(home)
    return joined


class Span(NamedTuple):
    lines: range
    folded: bool


class Folding:
    """Rows of a view: each is one line, or a run of unchanged lines.

    `pinned` lines are shown with their context, as changed ones are.
    """

    def __init__(self, marks: str, pinned: Collection[int] = (), context: int = 3) -> None:
        self._spans = list(_spans(marks, pinned, context))
        self._starts = [span.lines.start for span in self._spans]
        heights = (1 if span.folded else len(span.lines) for span in self._spans)
        self._rows = [0, *accumulate(heights)]

    def __len__(self) -> int:
        return self._rows[-1]

    def span_at(self, row: int) -> Span:
        index = bisect_right(self._rows, row) - 1
        span = self._spans[index]
        offset = row - self._rows[index]
        return span if span.folded else Span(span.lines[offset : offset + 1], False)

    def row_of(self, line: int) -> int:
        index = bisect_right(self._starts, line) - 1
        span = self._spans[index]
        return self._rows[index] + (0 if span.folded else line - span.lines.start)


def roomiest_context(marks: str, pinned: Collection[int], rows: int) -> int:
    """The most context with which all changes fit into some rows."""
    few = len(marks) - marks.count(" ") + len(pinned) < rows
    fitting = (each for each in CONTEXTS if few and len(Folding(marks, pinned, each)) <= rows)
    return next(fitting, CONTEXTS[-1])


def _spans(marks: str, pinned: Collection[int], context: int) -> Iterator[Span]:
    shown = bytearray(marks, "ascii")
    for line in pinned:
        shown[line] = ord("*")
    done = 0
    for run in re.finditer(b" {%d,}" % (context + _SHORTEST_FOLD), shown):
        start = run.start() and run.start() + context
        end = run.end() if run.end() == len(shown) else run.end() - context
        if end - start >= _SHORTEST_FOLD:
            if start:
                yield Span(range(done, start), False)
            yield Span(range(start, end), True)
            done = end
    if done < len(shown):
        yield Span(range(done, len(shown)), False)
