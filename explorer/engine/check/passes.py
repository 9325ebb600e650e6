"""The pass check."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

from explorer.engine.check.drivers import judge_emitted_code
from explorer.engine.check.inputs import is_runnable, trials
from explorer.engine.check.report import Difference, PassVerdict, Progress, Report, Symptom
from explorer.engine.check.trial import APPROXIMATION, Finding, Trial
from explorer.engine.translation import Step, Translation
from explorer.execute.comparison import has_results
from explorer.execute.world import World
from explorer.ir.program import Program

TRIES = 3
_ATTEMPTS_PER_TRY = 2


def check(
    translation: Translation,
    progress: Progress = lambda done, total: None,
    *,
    tries: int = TRIES,
    seed: int = 0,
    drivers: bool = True,
) -> Report:
    """Compare each step with the one before it. `tries` and `seed` are for made-up inputs.

    With `drivers`, the emitted GLSL and SPIR-V are the last steps wherever a driver is present.
    """
    translation.step()
    first, *steps = translation.steps
    total = len(steps) + 2
    chosen = _choose(translation, tries, seed, partial(progress, 0, total))
    tried, starts = [trial for trial, _ in chosen], [world for _, world in chosen]
    worlds, verdicts, difference = starts, [], None
    for done, step in enumerate(steps, 1):
        poll = partial(progress, done, total)
        poll()
        if step.failure:
            verdicts.append(PassVerdict(step.name, "unknown", "the pass failed and was skipped"))
        elif _behaves_alike(worlds[0].program, step.program):
            verdicts.append(PassVerdict(step.name, "same", "no instruction changed"))
        else:
            earlier = worlds
            worlds = [
                trial.run(step.program, like) for trial, like in zip(tried, earlier, strict=True)
            ]
            index, finding = _decide(tried, earlier, worlds, tolerance_of(step))
            verdicts.append(PassVerdict(step.name, finding.verdict, finding.reason))
            if difference is None and finding.symptom:
                difference = _blame(step, tried[index], earlier[index], finding, poll)
    progress(total - 1, total)
    for name, finding in judge_emitted_code(tried[0], worlds[0]) if drivers else ():
        verdicts.append(PassVerdict(name, finding.verdict, finding.reason))
        if difference is None and finding.symptom:
            difference = _at_writer(name, worlds[0].program, finding.symptom, tried[0])
    reached = set[int]().union(*(world.reached for world in starts))
    blocks = (first.program.blocks[id] for id in first.program.flow.order if id not in reached)
    return Report(
        tuple(verdicts),
        difference,
        tuple(trial.state for trial in tried),
        not is_runnable(translation.shader.state),
        tuple(sorted((block.id, block.address) for block in blocks)),
        starts[0].diagnostics,
    )


def _choose(
    translation: Translation, tries: int, seed: int, poll: Callable[[], object]
) -> list[tuple[Trial, World]]:
    """Inputs on which the first step ends with a defined result, each with that run."""
    good: list[tuple[Trial, World]] = []
    poor: list[tuple[Trial, World]] = []
    for trial in islice(trials(translation, seed), _ATTEMPTS_PER_TRY * tries):
        poll()
        world = trial.run(translation.steps[0].program)
        telling = has_results(world) and not (world.stopped or world.erratic or trial.flaw)
        (good if telling else poor).append((trial, world))
        if len(good) == tries:
            break
    return good or [min(poor, key=lambda each: (bool(each[1].stopped), not has_results(each[1])))]


def _behaves_alike(before: Program, after: Program) -> bool:
    return after is before or (
        (before.header, before.descriptors) == (after.header, after.descriptors)
        and list(before.blocks.values()) == list(after.blocks.values())
    )


def tolerance_of(step: Step) -> float:
    return APPROXIMATION if step.definition and step.definition.approximate else 0.0


def _decide(
    tried: Sequence[Trial], before: Sequence[World], after: Sequence[World], tolerance: float
) -> tuple[int, Finding]:
    """The try that decides a step's verdict, and its finding. One doubt outweighs any agreement."""
    findings = []
    for index, trial in enumerate(tried):
        findings.append(trial.judge(before[index], after[index], tolerance))
        if findings[-1].verdict == "different":
            return index, findings[-1]
    return min(enumerate(findings), key=lambda each: (each[1].void, each[1].verdict == "same"))


def _blame(
    step: Step, trial: Trial, before: World, finding: Finding, poll: Callable[[], object]
) -> Difference:
    """Search the points at which the pass's rewrites are complete for the first with the fault."""
    rewrites = step.journal.rewrites
    points = [index for index, rewrite in enumerate(rewrites[:-1]) if rewrite.settled]
    symptoms = {len(rewrites) - 1: finding.symptom}

    def faulty(index: int) -> bool:
        poll()
        program = step.after_rewrites(index + 1)
        symptoms[index] = trial.shows(before, finding, program, tolerance_of(step))
        return symptoms[index] is not None

    index = [*points, len(rewrites) - 1][bisect_left(points, True, key=faulty)]
    difference = _at_writer(step.name, step.program, symptoms[index] or Symptom(""), trial)
    if not rewrites:
        return difference
    reason, value, address, *_ = rewrites[index]
    address = difference.address if address is None else address
    return difference._replace(rewrite=index, reason=reason, value=value, address=address)


def _at_writer(name: str, program: Program, symptom: Symptom, trial: Trial) -> Difference:
    writer = None if symptom.writer is None else program.definitions.get(symptom.writer)
    address = writer.address if writer else None
    return Difference(name, symptom, trial.state, value=symptom.writer, address=address)
