"""Cuts a shader down to a few lines of IR that keep the same difference or diagnostic."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from explorer.engine.check.inputs import trials
from explorer.engine.check.passes import TRIES, check
from explorer.engine.check.report import Difference, Progress, Symptom
from explorer.engine.check.trial import Trial, tolerance_of
from explorer.engine.lane_values import run_lane
from explorer.engine.translation import Step, Translation, run_pass
from explorer.guest.shader import Shader, Snapshot
from explorer.guest.state import State
from explorer.ir import opcodes as ops
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ir.editor import Editor
from explorer.ir.journal import Journal
from explorer.ir.operands import Const, Value
from explorer.ir.program import Inst, Program
from explorer.ir.text.printer import format_program
from explorer.ir.types import SCALARS, VOID
from explorer.ir.verify import verify
from explorer.passes import common
from explorer.passes.base import Context, Pass

Cut: TypeAlias = Callable[[Editor, Inst], None]
_REASON = "the fault stays without it"


class Reduction(NamedTuple):
    text: str
    """IR that opens just before the faulty step."""
    step: str
    kept: str
    size_before: int
    size_after: int
    state: State | None
    """The inputs to open it with, if the fault does not show without them."""


class _Fault(NamedTuple):
    step: Step
    description: str
    state: State
    constants: Mapping[Value, int | tuple[int, ...]]
    """What each value was where the fault showed."""
    shows: Callable[[Program], object]
    shows_without_state: Callable[[Program], object]


def reduce(
    translation: Translation,
    progress: Progress = lambda done, total: None,
    *,
    code: str | None = None,
    tries: int = TRIES,
    seed: int = 0,
) -> Reduction:
    """Keep the diagnostic with `code`; else the first difference; else a pass's first error."""
    fault = _find_fault(translation, lambda *_: progress(0, 1), code, tries, seed)
    assert fault.step.previous
    start = fault.step.previous
    program = _Shrinker(start.program, fault, translation.context, progress).run()
    text = f"; {fault.step.name} {fault.description}\n{format_program(program, start.name)}"
    sizes = start.program.size, program.size
    state = None if fault.shows_without_state(program) else fault.state
    return Reduction(text, fault.step.name, fault.description, *sizes, state)


def _find_fault(
    translation: Translation, progress: Progress, code: str | None, tries: int, seed: int
) -> _Fault:
    translation.step()
    if code is None:
        report = check(translation, progress, tries=tries, seed=seed, drivers=False)
        if report.first_difference:
            return _difference_fault(translation, report.first_difference)
    found = [
        (step, diagnostic)
        for step in translation.steps
        for diagnostic in step.journal.diagnostics
        if (diagnostic.severity == "error" if code is None else diagnostic.code == code)
    ]
    for step, diagnostic in found:
        if step.definition:
            return _diagnostic_fault(translation, step, diagnostic)
    if found:
        why = f"{found[0][1].code} comes from reading the shader, and not from a pass"
    else:
        why = f"there is no diagnostic {code}" if code else "no pass differs or reports an error"
    raise InputError(f"{translation.shader.name}: nothing to reduce: {why}")


def _applied(definition: Pass, program: Program, context: Context) -> Step:
    return run_pass(definition, Step("", program, None, Journal()), context, verify=True)


def _reopened(translation: Translation, step: Step, program: Program) -> Translation:
    """As the reduced file opens with no state; its second step is the faulty one."""
    header, later = program.header, translation.names[translation.steps.index(step) :]
    shader = Shader("reduced", header.isa, snapshots=(Snapshot("lift", program),))
    return Translation(shader, translation.context.host, translation.registry, later)


def _difference_fault(translation: Translation, difference: Difference) -> _Fault:
    step = translation.step(difference.step)
    definition = step.definition
    if definition is None or step.before is None:
        raise InputError(f"{translation.shader.name}: {step.name} is not a pass that can run here")

    def symptom(trial: Trial, before: Program, after: Program) -> Symptom | None:
        if after is before or (world := trial.run(before)).stopped:
            return None
        found = trial.judge(world, trial.run(after, world), tolerance_of(step)).symptom
        return found if found and found.kind == difference.symptom.kind else None

    def made_up_witness(program: Program) -> Trial | None:
        reopened = _reopened(translation, step, program)
        after = reopened.step(reopened.names[1]).program
        return next(
            (t for t in islice(trials(reopened), TRIES) if symptom(t, program, after)), None
        )

    def shows(program: Program) -> bool:
        after = _applied(definition, program, translation.context).program
        return symptom(witness, program, after) is not None

    # Constants taken from made-up inputs suit the next made-up ones, so the result needs no state.
    witness = made_up_witness(step.before)
    if witness is None or not (seen := symptom(witness, step.before, step.program)):
        witness, seen = Trial(difference.state, translation.shader.code), difference.symptom
    witness.limit = 2 * witness.run(step.before).executed
    values = run_lane(translation, step.before, seen.lane or 0, witness.state).values
    return _Fault(step, "changes the result", witness.state, values, shows, made_up_witness)


def _diagnostic_fault(translation: Translation, step: Step, wanted: Diagnostic) -> _Fault:
    definition = step.definition
    assert definition

    def identity(diagnostic: Diagnostic) -> tuple[str, object]:
        """A crash has no address, and is told from another by what was raised."""
        if diagnostic.code == "pass-crashed":
            return diagnostic.code, diagnostic.message.split()[2]
        return diagnostic.code, None if diagnostic.code == "ir-broken" else diagnostic.address

    def reports(made: Step) -> bool:
        return identity(wanted) in map(identity, made.journal.diagnostics)

    def with_state(program: Program) -> bool:
        return reports(_applied(definition, program, translation.context))

    def alone(program: Program) -> bool:
        return reports(_applied(definition, program, _reopened(translation, step, program).context))

    return _Fault(step, f"reports {wanted.code}", translation.shader.state, {}, with_state, alone)


class _Shrinker:
    """Tries each kind of cut on ever smaller runs of instructions, until none is left to make."""

    def __init__(
        self, program: Program, fault: _Fault, context: Context, progress: Progress
    ) -> None:
        self.program, self.fault, self.context, self.progress = program, fault, context, progress
        self.start_size = program.size
        self.tidying: list[Pass] = []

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
        self._accept(_applied(common.UNREACHABLE_BLOCKS, self.program, self.context).program)
        self._accept(_without_unused_rows(self.program))
        return self.program

    def _sweep_with_every_cut(self) -> None:
        self._sweep(self._drop, lambda inst: not inst.op.terminator)
        for way in (0, -1):
            self._sweep(_going(way), lambda inst: inst.op.terminator and bool(inst.args))
        self._sweep(_end, lambda inst: inst.op is ops.JUMP)
        self._sweep(_hoist, _has_constant_operands)
        for position in range(3):
            self._sweep(_bypassing(position), lambda inst: inst.op.result in SCALARS)

    def _choose_tidying(self) -> None:
        """A clean-up pass would hide a fault that lies in what it removes."""
        self.tidying = []
        for each in (common.UNREACHABLE_BLOCKS, common.DEAD_CODE):
            if self._accept(_applied(each, self.program, self.context).program):
                self.tidying.append(each)

    def _accept(self, candidate: Program) -> bool:
        self.progress(self.start_size - self.program.size, self.start_size)
        if not self.fault.shows(candidate):
            return False
        self.program = candidate
        return True

    def _sweep(self, cut: Cut, applies: Callable[[Inst], bool]) -> None:
        pending = [[inst.id for inst in self.program if applies(inst)]]
        while pending:
            run = [value for value in pending.pop() if value in self.program.definitions]
            candidate = self._with_cuts(cut, run)
            if candidate is not self.program and not (candidate and self._accept(candidate)):
                pending += [run[: len(run) // 2], run[len(run) // 2 :]] if len(run) > 1 else []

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
            program = _applied(each, program, self.context).program
        return program

    def _drop(self, editor: Editor, inst: Inst) -> None:
        if inst.op.result is VOID or inst.id not in editor.before.users:
            editor.remove(inst, _REASON)
        elif inst.op.result in SCALARS and isinstance(
            bits := self.fault.constants.get(inst.id, 0), int
        ):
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
