"""Cuts a shader down to a few lines of IR that keep the same difference or diagnostic."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from explorer.engine.check.blame import blame
from explorer.engine.check.inputs import trials
from explorer.engine.check.passes import TRIES, check
from explorer.engine.check.report import Difference, Progress, Symptom
from explorer.engine.check.trial import Trial, tolerance_of
from explorer.engine.excerpts import RESULT_ADDRESS, excerpts
from explorer.engine.lane_values import run_lane
from explorer.engine.shrink import Constants, Shrinker, applied
from explorer.engine.translation import Step, Translation
from explorer.guest.shader import Shader, Snapshot
from explorer.guest.state import Region, State
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ir.program import Program
from explorer.ir.text.printer import format_program

_CHANGES = "changes the result"
_LEAST_LIMIT = 100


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
    start: Program
    """The step's input, or an excerpt of it that has the fault."""
    constants: Constants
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
    previous, context = fault.step.previous, translation.context
    program = Shrinker(fault.start, fault.shows, fault.constants, context, progress).run()
    text = f"; {fault.step.name} {fault.description}\n{format_program(program, previous.name)}"
    sizes = previous.program.size, program.size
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


def _reopened(translation: Translation, step: Step, program: Program) -> Translation:
    """As the reduced file opens with no state; its second step is the faulty one."""
    header, later = program.header, translation.names[translation.steps.index(step) :]
    shader = Shader("reduced", header.isa, snapshots=(Snapshot("lift", program),))
    return Translation(shader, translation.context.host, translation.registry, later)


def _stands_alone(step: Step, index: int | None) -> bool:
    """Whether a rewrite is complete by itself, and of an instruction that the pass was given."""
    if index is None or step.before is None:
        return False
    rewrites = step.journal.rewrites
    given = rewrites[index].value in step.before.definitions
    return given and (index == 0 or rewrites[index - 1].settled)


def _difference_fault(translation: Translation, difference: Difference) -> _Fault:
    step = translation.step(difference.step)
    definition = step.definition
    if definition is None or step.before is None:
        raise InputError(f"{translation.shader.name}: {step.name} is not a pass that can run here")

    blamed = difference.value if _stands_alone(step, difference.rewrite) else None

    def symptom(trial: Trial, made: Step) -> Symptom | None:
        before = made.before
        if before is None or made.program is before or (world := trial.run(before)).stopped:
            return None
        finding = trial.judge(world, trial.run(made.program, world), tolerance_of(step))
        if not finding.symptom or finding.symptom.kind != difference.symptom.kind:
            return None
        if blamed is not None and blame(made, trial, world, finding).value != blamed:
            return None
        return finding.symptom

    def made_up_witness(program: Program) -> Trial | None:
        reopened = _reopened(translation, step, program)
        made = reopened.step(reopened.names[1])
        return next((each for each in islice(trials(reopened), TRIES) if symptom(each, made)), None)

    def shows(program: Program) -> bool:
        kept = blamed is None or blamed in program.definitions
        return kept and bool(symptom(witness, applied(definition, program, translation.context)))

    witness = Trial(_with_room_for_a_result(difference.state), translation.shader.code)
    witness.limit = 2 * witness.run(step.before).executed + _LEAST_LIMIT
    samples = excerpts(step.before, blamed, witness) if blamed is not None else ()
    if excerpt := next(filter(shows, samples), None):
        return _Fault(step, _CHANGES, witness.state, excerpt, {}, shows, made_up_witness)
    # Constants taken from made-up inputs suit the next made-up ones, so the result needs no state.
    made_up = made_up_witness(step.before)
    seen = made_up and symptom(made_up, step)
    if made_up and seen:
        witness = made_up
        witness.limit = 2 * witness.run(step.before).executed
    lane = (seen or difference.symptom).lane or 0
    values = run_lane(translation, step.before, lane, witness.state).values
    return _Fault(step, _CHANGES, witness.state, step.before, values, shows, made_up_witness)


def _with_room_for_a_result(state: State) -> State:
    room = Region(RESULT_ADDRESS, bytes(8))
    taken = any(map(room.overlaps, state.memory))
    return state if taken else state._replace(memory=(*state.memory, room))


def _diagnostic_fault(translation: Translation, step: Step, wanted: Diagnostic) -> _Fault:
    definition = step.definition
    assert definition and step.before

    def identity(diagnostic: Diagnostic) -> tuple[str, object]:
        """A crash has no address, and is told from another by what was raised."""
        if diagnostic.code == "pass-crashed":
            return diagnostic.code, diagnostic.message.split()[2]
        return diagnostic.code, None if diagnostic.code == "ir-broken" else diagnostic.address

    def reports(made: Step) -> bool:
        return identity(wanted) in map(identity, made.journal.diagnostics)

    def with_state(program: Program) -> bool:
        return reports(applied(definition, program, translation.context))

    def alone(program: Program) -> bool:
        return reports(applied(definition, program, _reopened(translation, step, program).context))

    state = translation.shader.state
    return _Fault(step, f"reports {wanted.code}", state, step.before, {}, with_state, alone)
