"""Following values, searching, slicing and marking places."""

from collections.abc import Callable
from functools import partial
from itertools import chain

from explorer.engine import search
from explorer.engine.selection import NOTHING, Marks, Selection, Visit, marks_of, of_block, of_inst
from explorer.engine.slices import DataFlow
from explorer.engine.timeline import Position
from explorer.engine.workspace import Bookmark
from explorer.graph.subjects import GraphKind
from explorer.ir.operands import Register
from explorer.ir.program import Inst
from explorer.ui.dialogs.form import ask_line
from explorer.ui.jobs import Job
from explorer.ui.views.descriptors import explain
from explorer.ui.views.panel import CodePanel
from explorer.ui.widgets.plain import counted
from explorer.ui.workbench import Workbench

_SELECT_FIRST = "Select an instruction that exists at this step first."


class Navigation:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._document = document = bench.document
        self._slice: tuple[Selection, bool] | None = None
        bench.flow.graph.activated.connect(lambda _: self.go_to_definition())
        bench.ir.view.activated.connect(self._activate)
        bench.guest.view.activated.connect(lambda _: bench.ir.wanted.emit())
        for panel in bench.outputs:
            panel.view.activated.connect(lambda _: bench.ir.wanted.emit())
        bench.results.chosen.connect(self._show_code)
        document.moved.connect(self._update_slice)
        document.leaving.connect(self._drop_slice)

    def back(self) -> None:
        self._revisit(self._document.trail.back(self._document.here))

    def forward(self) -> None:
        self._revisit(self._document.trail.forward(self._document.here))

    def _revisit(self, visit: Visit | None) -> None:
        document = self._document
        if visit is None:
            self._bench.say("There is no place to return to.")
        else:
            step = document.shown.timeline.index_of(visit.step)
            position = document.target if step is None else Position(step, visit.rewrite)
            document.go_to(position, visit.selection)

    def ask_place(self) -> None:
        def go(name: str) -> None:
            frame = self._document.shown
            self._document.jump(search.locate(name, frame.program, frame.translation.listing))

        ask_line(
            self._bench.window, "Go To", "An address (0x48), a value (%12) or a block (b3):", go
        )

    def go_to_definition(self) -> None:
        """Of the operand that was clicked, or else of the first one; for a branch, its target."""
        document, panel = self._document, self._bench.focused
        program, word = (
            document.shown.program,
            panel.view.word if isinstance(panel, CodePanel) else "",
        )
        inst = document.selection.inst_in(program)
        if inst is None:
            self._bench.say(_SELECT_FIRST)
            return
        blocks = [block for block in inst.targets if word == f"b{block}"]
        clicked = [arg for arg in inst.args if word == repr(arg)]
        flow = DataFlow(program)
        definitions = filter(None, (flow.definitions(inst, arg) for arg in clicked or inst.args))
        found = [] if blocks else next(definitions, [])
        if len(found) > 1:
            self._list(found, "")
        if found:
            document.jump(of_inst(found[0]))
        elif targets := blocks or inst.targets:
            document.jump(of_block(program.blocks[targets[0]]))
        else:
            unwritten = any(isinstance(arg, Register) for arg in inst.args)
            self._bench.say(
                "Nothing writes that register." if unwritten else "It reads no other instruction."
            )

    def _activate(self, row: int) -> None:
        if not self._bench.ir.unfold(row):
            self.go_to_definition()

    def list_uses(self) -> None:
        selection, program = self._document.selection, self._document.shown.program
        insts = selection.insts_in(program)

        def work(job: Job) -> list[Inst]:
            flow, own = DataFlow(program), set(insts) if len(insts) > 1 else set()
            uses = dict.fromkeys(use for inst in insts for use in flow.uses(inst))
            return [use for use in uses if use not in own]

        if insts:
            show = partial(self._list, otherwise=f"Nothing uses {selection}.")
            self._document.jobs.start("search", "Finding uses", work, show)
        else:
            self._bench.say(_SELECT_FIRST)

    def _list(self, insts: list[Inst], otherwise: str) -> None:
        self._bench.results.show_matches(list(search.ir_lines(insts)), otherwise)

    def explain_descriptor(self) -> None:
        document = self._document
        program = document.shown.program
        values = {inst.id for inst in document.selection.insts_in(program)}
        rows = [n for n, row in enumerate(program.descriptors) if not values.isdisjoint(row.uses)]
        if rows:
            self._bench.descriptors.wanted.emit()
            explain(document, rows[:1])
        else:
            self._bench.say("The selection uses no row of the descriptor table at this step.")

    def find(self, pattern: str) -> None:
        """In the IR, the guest code and the outputs written so far; the visible one comes first."""
        bench, frame = self._bench, self._document.shown
        sources = {
            bench.ir: search.ir_lines(frame.program),
            bench.guest: search.guest_lines(frame.translation.listing),
        }
        for panel in bench.outputs:
            sources[panel] = search.output_lines(panel.title, panel.output)
        lines = chain(*(sources[panel] for panel in sorted(sources, key=lambda p: not p.on_screen)))

        def show(matches: list[search.Match]) -> None:
            bench.results.show_matches(matches, f"Nothing matches {pattern} at {frame.name}.")
            if matches:
                bench.results.move_on(1)
                bench.results.setFocus()

        self._document.jobs.start(
            "search", "Searching", lambda _: search.search(pattern, lines), show
        )

    def _show_code(self, title: str) -> None:
        next(panel for panel in self._bench.code if panel.title == title).wanted.emit()

    def swap_guest_and_ir(self) -> None:
        """In the graph if that has the focus, and else among the code views."""
        if self._bench.focused is self._bench.flow:
            graph = self._bench.flow.graph
            graph.set_kind(GraphKind.IR if graph.kind is GraphKind.GUEST else GraphKind.GUEST)
            return
        panel = self._bench.ir if self._bench.guest.on_screen else self._bench.guest
        panel.wanted.emit()
        panel.setFocus()

    def slice(self, forward: bool) -> None:
        document = self._document
        if document.selection.insts_in(document.shown.program):
            self._slice = document.selection, forward
            self._update_slice()
        else:
            self._bench.say(_SELECT_FIRST)

    def _update_slice(self) -> None:
        """A slice is taken again at each step, from the same instruction."""
        document, frame = self._document, self._document.shown
        if self._slice is None:
            return
        root, forward = self._slice

        def work(job: Job) -> Marks:
            flow = DataFlow(frame.program)
            follow = flow.forward if forward else flow.backward
            return marks_of(map(of_inst, follow(root.insts_in(frame.program))))

        def show(kept: Marks) -> None:
            document.keep_only(kept)
            size = counted(len(kept.values), "instruction")
            self._bench.say(
                f"{'Forward' if forward else 'Backward'} slice of {root}: {size}. \\ clears it."
            )

        document.jobs.start("slice", "Slicing", work, show)

    def _drop_slice(self) -> None:
        self._slice = None
        self._document.jobs.cancel("slice")

    def clear_marks(self) -> None:
        document = self._document
        self._drop_slice()
        document.keep_only(Marks())
        document.light(Marks())
        document.select(NOTHING)

    def toggle_bookmark(self) -> None:
        if (old := self._bookmark()) and old.note:
            self._bench.say("This bookmark has a note. Empty that with ; to remove it.")
        else:
            self._mark(lambda old, new: None if old else new)

    def ask_note(self) -> None:
        def write(note: str) -> None:
            self._mark(lambda old, new: new._replace(note=note.strip()))

        if selection := self._document.selection:
            old = self._bookmark()
            ask_line(
                self._bench.window,
                "Note",
                f"A note on {selection}:",
                write,
                old.note if old else "",
            )
        else:
            self._bench.say("Select an instruction first.")

    def _bookmark(self) -> Bookmark | None:
        selection = self._document.selection._replace(descriptor=None)
        return next(
            (each for each in self._document.bookmarks if each.selection == selection), None
        )

    def _mark(self, change: Callable[[Bookmark | None, Bookmark], Bookmark | None]) -> None:
        document, old = self._document, self._bookmark()
        if selection := document.selection._replace(descriptor=None):
            new = change(old, Bookmark(selection, document.shown.name))
            others = (each for each in document.bookmarks if each is not old)
            document.set_bookmarks((*others, new) if new else tuple(others))
        else:
            self._bench.say("Select an instruction first.")
