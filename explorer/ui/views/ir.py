"""The IR before and after a step, side by side and aligned by identity."""

from explorer.engine import diff
from explorer.engine.alignment import Folding, roomiest_context
from explorer.engine.search import line_at
from explorer.engine.selection import Selection, at, of_block, of_inst
from explorer.ir.program import Block, Inst
from explorer.ir.text.printer import format_inst
from explorer.ui.document import Document, Frame
from explorer.ui.views.panel import CodePanel, watched_note
from explorer.ui.widgets.code_painter import Cell, CodeRow, Columns
from explorer.ui.widgets.plain import counted

BEFORE, AFTER = 0, 1


class IrPanel(CodePanel):
    """Where there is no earlier IR, the left column holds the guest code that was lifted."""

    title = "IR"
    _frame: Frame

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.folds = True
        self.side_by_side = True
        self._folding = Folding("")
        self._context = 0
        self._opened: set[int] = set()
        self._lit: set[int] = set()
        self._sides: tuple[int, ...] = (AFTER,)
        self._effects: frozenset[int] = frozenset()

    def set_folds(self, folds: bool) -> None:
        self.folds = folds
        self.invalidate()

    def set_side_by_side(self, side_by_side: bool) -> None:
        self.side_by_side = side_by_side
        self.invalidate()

    def refresh(self, frame: Frame) -> None:
        anchor = self._anchor()
        self._frame, alignment = frame, frame.alignment
        lifted = alignment.before is None and frame.translation.shader.code
        self._sides = (
            (BEFORE, AFTER) if self.side_by_side and (lifted or alignment.differs) else (AFTER,)
        )
        self._effects = frozenset(inst.id for inst in frame.summary.removed_effects)
        held = anchor and alignment.line_of(anchor[0])
        chosen = alignment.line_of(self.document.selection)
        self._opened = {line for line in (held, chosen) if line is not None}
        self._lit = alignment.lines_of(self.document.lit.values)
        self._opened |= self._lit | alignment.lines_of(self.document.slice.values)
        self._context = roomiest_context(alignment.marks, self._opened, self.view.page)
        self._fold()
        if anchor and held is not None:
            self.view.verticalScrollBar().setValue(self._folding.row_of(held) - anchor[1])
        elif anchor is None:
            self.view.verticalScrollBar().setValue(0)
        self.view.cursor_row = None if chosen is None else self._folding.row_of(chosen)

    def find_selection(self, frame: Frame) -> int | None:
        line = frame.alignment.line_of(self.document.selection)
        if line is None:
            return None
        if self._folding.span_at(self._folding.row_of(line)).folded:
            self._opened.add(line)
            self._fold()
        return self._folding.row_of(line)

    def pick(self, index: int, column: int) -> None:
        span = self._folding.span_at(index)
        if not span.folded:
            self.document.select(self._selection_at(span.lines.start, column))
        elif column >= 0:
            self.unfold(index)

    def unfold(self, index: int) -> bool:
        """False if the row is not a fold."""
        span = self._folding.span_at(index)
        if span.folded:
            self._opened.update(span.lines)
            self._fold()
        return span.folded

    def go_to_change(self, forward: bool) -> None:
        self.wanted.emit()
        row, alignment = self.view.cursor_row, self._frame.alignment
        here = -1 if row is None else self._folding.span_at(row).lines.start
        line = alignment.next_change(here, forward)
        if line is None:
            self.document.said.emit(f"There is no {'later' if forward else 'earlier'} change.")
        else:
            self._pick(self._folding.row_of(line), -1)
            self.view.cursor_row = self._folding.row_of(line)
            self.view.reveal(self.view.cursor_row)

    def row(self, index: int) -> CodeRow:
        alignment = self._frame.alignment
        lines, folded = self._folding.span_at(index)
        if folded:
            return CodeRow(banner=self._fold_text(lines))
        entry = alignment.entries[lines.start]
        if isinstance(entry, diff.BlockPair):
            return self._label_row(entry, alignment.marks[lines.start])
        inst = alignment.inst_at(lines.start)
        assert inst is not None
        mark = alignment.marks[lines.start]
        old, new = (entry, entry) if isinstance(entry, Inst) else entry[1:]
        if self._sides == (AFTER,):
            cells = [self._cell(inst, AFTER if new else BEFORE, mark, old if new else None)]
        elif alignment.before is None:
            cells = [self._guest_cell(inst, lines.start), self._cell(inst, AFTER, mark, None)]
        else:
            cells = [self._cell(old, BEFORE, mark, new), self._cell(new, AFTER, mark, old)]
        gutter = "" if inst.address is None else f"{inst.address:04x}"
        return CodeRow(cells, gutter, *self._flag(inst))

    def _cell(self, inst: Inst | None, side: int, mark: str, other: Inst | None) -> Cell | None:
        if inst is None:
            return None
        document = self.document
        unlike = format_inst(other) if other and mark == "~" else ""
        dim = bool(document.slice) and inst.id not in document.slice.values
        note = self._note(inst, side)
        if mark == "~" and not other and not note[0]:
            note = self._moved_note(inst, side), "muted"
        return Cell(format_inst(inst), "ir", mark, self._fill(inst), dim, *note, unlike)

    def _fill(self, inst: Inst) -> str:
        selection = self.document.selection
        if inst.id == selection.value:
            return "selection"
        if inst.id in self.document.lit.values:
            return "lit"
        if selection.block is None and not selection.inst_in(self._frame.program):
            shared = set(selection.addresses).intersection(inst.origin.addresses)
            return "related" if shared else ""
        return ""

    def _note(self, inst: Inst, side: int) -> tuple[str, str]:
        alignment = self._frame.alignment
        if watched := self.document.watch.read((alignment.before, alignment.after)[side], inst):
            return watched_note(watched)
        if side == BEFORE and inst.id in self._effects and not self._frame.baseline:
            return "side effect", "removed"
        notes = (mark.note for mark in self.document.bookmarks if mark.selection.value == inst.id)
        return next(notes, "") if side == AFTER else "", "accent"

    def _moved_note(self, inst: Inst, side: int) -> str:
        alignment = self._frame.alignment
        elsewhere = at(inst.id).inst_in(
            (alignment.after, alignment.before or alignment.after)[side]
        )
        return f"{('to', 'from')[side]} b{elsewhere.block}" if elsewhere else ""

    def _flag(self, inst: Inst) -> tuple[str, str]:
        if inst.id in self.document.breakpoints.values:
            return "●", "removed"
        marked = any(mark.selection.value == inst.id for mark in self.document.bookmarks)
        return "◆" if marked else "", "accent"

    def _guest_cell(self, inst: Inst, line: int) -> Cell:
        above = self._frame.alignment.inst_at(line - 1)
        translation = self._frame.translation
        fill = "related" if inst.address in self.document.selection.addresses else ""
        fresh = inst.address is not None and (above is None or above.address != inst.address)
        guest = line_at(translation.listing, inst.origin.addresses[0]) if fresh else None
        return Cell(guest.text if guest else "", translation.shader.isa, fill=fill)

    def _label_row(self, pair: diff.BlockPair, mark: str) -> CodeRow:
        def label(block: Block | None) -> Cell | None:
            if block is None:
                return None
            fill = "selection" if block.id == self.document.selection.block else "canvas"
            return Cell(f"b{block.id}:", "ir", mark, fill if mark == " " else "")

        blocks = (pair.after or pair.before,) if self._sides == (AFTER,) else pair
        cells = list(map(label, blocks))
        if self._frame.alignment.before is None and len(cells) > 1:
            cells[BEFORE] = None
        return CodeRow(cells)

    def _fold_text(self, lines: range) -> str:
        alignment = self._frame.alignment
        text = f"▸ {counted(len(lines), 'unchanged line')}"
        if lines.stop < len(alignment.entries) and alignment.inst_at(lines.stop):
            text += f", then in {self._selection_at(alignment.label_above(lines.stop), -1)}"
        return text

    def _selection_at(self, line: int, column: int) -> Selection:
        alignment = self._frame.alignment
        entry = alignment.entries[line]
        if isinstance(entry, diff.BlockPair):
            return next(of_block(block) for block in (entry.after, entry.before) if block)
        inst = alignment.inst_at(line)
        assert inst is not None
        if alignment.before is None and column == BEFORE and len(self._sides) > 1:
            return at(address=inst.address)
        return of_inst(inst)

    def _anchor(self) -> tuple[Selection, int] | None:
        """What should stay where it is on screen, and its distance from the top."""
        view = self.view
        rows = list(view.visible_rows) if view.top else []
        if view.cursor_row is not None and view.cursor_row in view.visible_rows:
            rows.insert(0, view.cursor_row)
        for row in rows if self._same_shader() else ():
            lines, folded = self._folding.span_at(row)
            if not folded:
                return self._selection_at(lines.start, -1), row - view.top
        return None

    def _same_shader(self) -> bool:
        location = self.document.shown.experiment.location
        return self.view.count > 0 and self._frame.experiment.location == location

    def _fold(self) -> None:
        alignment = self._frame.alignment
        marks = alignment.marks if self.folds and alignment.differs else "*" * len(alignment.marks)
        self._folding = Folding(marks, self._opened, self._context)
        lines = self._frame.translation.listing.lines
        gutter = len(f"{lines[-1].address:04x}") if lines else 4
        self.view.set_rows(len(self._folding), Columns(self._titles(), gutter))
        self.view.ruler.mark(self.view.count if self._lit else 0, self._any_lit)

    def _any_lit(self, rows: range) -> bool:
        first, last = self._folding.span_at(rows[0]), self._folding.span_at(rows[-1])
        return not self._lit.isdisjoint(range(first.lines.start, last.lines.stop))

    def _titles(self) -> tuple[str, ...]:
        frame = self._frame
        name, rewrite = frame.step.name, frame.position.rewrite
        before, after = f"Before {name}", f"After {name}"
        if rewrite is not None:
            before = f"Before rewrite {rewrite + 1:,} of {len(frame.step.journal.rewrites):,}"
            after = f"After it: {frame.step.journal.rewrites[rewrite].reason}"
        if frame.baseline:
            before = frame.baseline.title
        elif frame.alignment.before is None:
            before, after = "Guest code", "Lifted IR" if name == "lift" else after
        if frame.alignment.before and not frame.alignment.differs:
            return (
                f"{after}: the same as {frame.baseline.title}"
                if frame.baseline
                else f"{after}: no instruction changed",
            )
        return tuple((before, after)[side] for side in self._sides)
