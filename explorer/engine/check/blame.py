"""Narrows a difference down from a pass to one of its rewrites."""

from bisect import bisect_left

from explorer.engine.check.report import Difference, Symptom
from explorer.engine.check.trial import Finding, Trial, tolerance_of
from explorer.engine.translation import Step
from explorer.execute.world import World
from explorer.ir.program import Program
from explorer.ir.verify import verify

_MOST_BROKEN_IN_A_ROW = 8


def blame(step: Step, trial: Trial, before: World, finding: Finding) -> Difference:
    """Search the points at which the pass's rewrites are complete for the first with the fault."""
    rewrites = step.journal.rewrites
    points = [index for index, rewrite in enumerate(rewrites[:-1]) if rewrite.settled]
    symptoms: dict[int, Symptom | None] = {len(rewrites) - 1: finding.symptom}

    def faulty(index: int) -> bool:
        trial.poll()
        program = _whole_program(step, index + 1)
        if program is None:
            return False
        symptoms[index] = trial.shows(before, finding, program, tolerance_of(step))
        return symptoms[index] is not None

    index = [*points, len(rewrites) - 1][bisect_left(points, True, key=faulty)]
    difference = at_writer(step.name, step.program, symptoms[index] or Symptom(""), trial)
    if not rewrites:
        return difference
    guilty = rewrites[index]
    address = difference.address if guilty.address is None else guilty.address
    return difference._replace(
        rewrite=index, reason=guilty.reason, value=guilty.value, address=address
    )


def _whole_program(step: Step, count: int) -> Program | None:
    """After `count` rewrites. A plugin may not have marked the rewrites that belong together."""
    if step.definition and step.definition.builtin:
        return step.after_rewrites(count)
    programs = map(step.after_rewrites, range(count, count + _MOST_BROKEN_IN_A_ROW))
    return next((program for program in programs if not verify(program)), None)


def at_writer(name: str, program: Program, symptom: Symptom, trial: Trial) -> Difference:
    """A difference whose place is the instruction that wrote the wrong result."""
    writer = None if symptom.writer is None else program.definitions.get(symptom.writer)
    address = writer.address if writer else None
    return Difference(name, symptom, trial.state, value=symptom.writer, address=address)
