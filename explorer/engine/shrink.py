"""Cuts instructions and branches out of a program for as long as a test still holds."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from explorer.engine.check.report import Progress
from explorer.engine.translation import Step, run_pass
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.journal import Journal
from explorer.ir.operands import Const, Value
from explorer.ir.program import Inst, Program
from explorer.ir.types import SCALARS, VOID
from explorer.ir.verify import verify
from explorer.passes import common
from explorer.passes.base import Context, Pass

Cut: TypeAlias = Callable[[Editor, Inst], None]
Constants: TypeAlias = Mapping[Value, int | tuple[int, ...]]
_REASON = "the fault stays without it"
_EFFORT = 300_000
"""The instructions in all the candidates, after which the smallest so far has to do."""


def applied(definition: Pass, program: Program, context: Context) -> Step:
    return run_pass(definition, Step("", program, None, Journal()), context, verify=True)


class Shrinker:
    """Tries each kind of cut on ever smaller runs of instructions, until none is left to make.

    A value that is cut becomes its entry in `constants`, or 0.
    """

    def __init__(
        self,
        program: Program,
        holds: Callable[[Program], object],
        constants: Constants,
        context: Context,
        progress: Progress,
    ) -> None:
        self.program, self.holds, self.constants = program, holds, constants
        self.context, self.progress = context, progress
        self.start_size = program.size
        self.tidying: list[Pass] = []
        self.effort = 0

    def run(self) -> Program:
        editor = Editor(self.program, "reduce")
        editor.set_facts((), _REASON)
        self._accept(editor.finish())
        for tidy in (True, False):  # what a diagnostic needs may be dead code in the end
            size, self.tidying = None, []
            while size != (size := self.program.size):
                if tidy:
                    self._choose_tidying()
                self._sweep_with_every_cut()
        self._accept(applied(common.UNREACHABLE_BLOCKS, self.program, self.context).program)
        self._accept(_without_unused_rows(self.program))
        return self.program

    def _sweep_with_every_cut(self) -> None:
        cuts: list[tuple[Cut, Callable[[Inst], bool]]] = [
            (self._drop, lambda inst: not inst.op.terminator),
            *((_going(way), lambda i: i.op.terminator and bool(i.args)) for way in (0, -1)),
            (_end, lambda inst: inst.op is ops.JUMP),
            (_hoist, _has_constant_operands),
            *((_bypassing(at), lambda inst: inst.op.result in SCALARS) for at in range(3)),
        ]
        for power in reversed(range(self.program.size.bit_length() + 1)):
            for cut, applies in cuts:
                self._sweep(cut, [inst.id for inst in self.program if applies(inst)], 1 << power)

    def _choose_tidying(self) -> None:
        """A clean-up pass would hide a fault that lies in what it removes."""
        self.tidying = []
        for each in (common.UNREACHABLE_BLOCKS, common.DEAD_CODE):
            if self._accept(applied(each, self.program, self.context).program):
                self.tidying.append(each)

    def _accept(self, candidate: Program) -> bool:
        self.progress(self.start_size - self.program.size, self.start_size)
        if not self.holds(candidate):
            return False
        self.program = candidate
        return True

    def _sweep(self, cut: Cut, values: Sequence[Value], width: int) -> None:
        for start in reversed(range(0, len(values) if width < 2 * len(values) else 0, width)):
            if self.effort < _EFFORT:
                candidate = self._with_cuts(cut, values[start : start + width])
                if candidate and candidate is not self.program:
                    self.effort += candidate.size
                    self._accept(candidate)

    def _with_cuts(self, cut: Cut, run: Sequence[Value]) -> Program | None:
        """None if the cuts break the IR."""
        editor = Editor(self.program, "reduce")
        for value in reversed(run):
            if inst := editor.get(value):
                cut(editor, inst)
        program = editor.finish()
        if program is not self.program and verify(program):
            return None
        for each in self.tidying if program is not self.program else ():
            program = applied(each, program, self.context).program
        return program

    def _drop(self, editor: Editor, inst: Inst) -> None:
        if inst.op.result is VOID or not editor.before.users(inst.id):
            editor.remove(inst, _REASON)
        elif inst.op.result in SCALARS and isinstance(bits := self.constants.get(inst.id, 0), int):
            editor.replace(inst, Const(bits), _REASON)


def _without_unused_rows(program: Program) -> Program:
    editor = Editor(program, "reduce")
    readers = [inst for inst in program if "row" in inst.attrs]
    rows = [
        row._replace(uses=tuple(use for use in row.uses if use in program.definitions))
        for row in program.descriptors
    ]
    named = {inst.number("row") for inst in readers}
    kept = [number for number, row in enumerate(rows) if row.uses or number in named]
    for inst in readers:
        editor.rewrite(inst, _REASON, inst.op, *inst.args, row=kept.index(inst.number("row")))
    editor.set_descriptors((rows[number] for number in kept), _REASON)
    return editor.finish()


def _bypassing(position: int) -> Cut:
    def cut(editor: Editor, inst: Inst) -> None:
        usable = position < len(inst.args) and inst.args[position] != inst.id
        if usable and inst.op.result.accepts(inst.operand_type(position)):
            editor.replace(inst, inst.args[position], _REASON)

    return cut


def _has_constant_operands(inst: Inst) -> bool:
    return inst.op.meaning is not None and all(isinstance(arg, Const) for arg in inst.args)


def _hoist(editor: Editor, inst: Inst) -> None:
    """From the entry block a value can take the place of the phis that it flows through."""
    entry = editor.before.entry
    if inst.block != entry.id and inst.dest is None:
        moved = Inst(editor.new_value(), inst.op, inst.args, inst.attrs, entry.id, inst.origin)
        editor.place(moved, entry.insts[0])
        editor.replace(inst, moved.id, _REASON)


def _going(way: int) -> Cut:
    return lambda editor, end: _redirect(editor, end, (end.targets[way],))


def _end(editor: Editor, jump: Inst) -> None:
    _redirect(editor, jump, ())


def _redirect(editor: Editor, end: Inst, targets: tuple[int, ...]) -> None:
    editor.retarget(end, _REASON, ops.JUMP if targets else ops.RETURN, (), targets)
    for abandoned in set(end.targets) - set(targets):
        for phi in editor.block(abandoned).phis:
            kept = {
                at: arg for at, arg in zip(phi.targets, phi.args, strict=True) if at != end.block
            }
            editor.retarget(phi, _REASON, phi.op, kept.values(), kept)
