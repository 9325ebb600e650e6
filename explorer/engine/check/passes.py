"""The pass check."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

from explorer.engine.check.blame import at_writer, blame
from explorer.engine.check.drivers import judge_emitted_code
from explorer.engine.check.inputs import is_runnable, trials, with_attributes
from explorer.engine.check.report import PassVerdict, Progress, Report
from explorer.engine.check.trial import Finding, Trial, tolerance_of
from explorer.engine.translation import Step, Translation
from explorer.execute.comparison import has_results
from explorer.execute.world import World
from explorer.guest.state import GIVEN_SYSTEM_VALUES
from explorer.ir.program import Program

TRIES = 3
_ATTEMPTS = 2
"""How many inputs are looked at for each try."""
_CHEAP = 15_000
"""The instructions that the tries may have taken for further ones to be worth their time."""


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
        for trial in tried:
            trial.poll = poll
        if step.failure:
            verdicts.append(PassVerdict(step.name, "unknown", "the pass failed and was skipped"))
        elif _behaves_alike(worlds[0].program, step.program):
            verdicts.append(PassVerdict(step.name, "same", "no instruction changed"))
        elif step.definition and step.definition.changes_interface:
            verdicts.append(PassVerdict(step.name, "unknown", "it moves inputs and outputs"))
            tried = [with_attributes(each, step.program, seed + n) for n, each in enumerate(tried)]
            worlds = [trial.run(step.program) for trial in tried]
        else:
            earlier = worlds
            worlds = [
                trial.run(step.program, like) for trial, like in zip(tried, earlier, strict=True)
            ]
            index, finding = _decide(tried, earlier, worlds, tolerance_of(step))
            reason = finding.reason or _untested(step, earlier)
            verdicts.append(PassVerdict(step.name, finding.verdict, reason))
            if difference is None and finding.symptom:
                difference = blame(step, tried[index], earlier[index], finding)
    progress(total - 1, total)
    trial, last = min(
        zip(tried, worlds, strict=True), key=lambda each: _sets_system_values(each[0])
    )
    for name, finding in judge_emitted_code(trial, last) if drivers else ():
        verdicts.append(PassVerdict(name, finding.verdict, finding.reason))
        if difference is None and finding.symptom:
            difference = at_writer(name, last.program, finding.symptom, trial)
    reached = set[int]().union(*(world.reached for world in starts))
    blocks = (first.program.blocks[id] for id in first.program.flow.order if id not in reached)
    return Report(
        tuple(verdicts),
        difference,
        tuple(trial.state for trial in tried),
        not is_runnable(translation),
        tuple(sorted((block.id, block.address) for block in blocks)),
        starts[0].diagnostics,
    )


def _choose(
    translation: Translation, tries: int, seed: int, poll: Callable[[], object]
) -> list[tuple[Trial, World]]:
    """Inputs on which the first step ends with a defined result, each with that run.

    In a short run with blocks unreached, more than `tries` are looked at, and kept if they help.
    """
    program = translation.steps[0].program
    unreached = set(program.flow.order)
    good: list[tuple[Trial, World]] = []
    poor: list[tuple[Trial, World]] = []
    for wary in (False,) if is_runnable(translation) else (False, True):
        for trial in islice(trials(translation, seed, wary), 0 if good else _ATTEMPTS * tries):
            trial.poll = poll
            world = trial.run(program)
            if not has_results(world) or world.stopped or world.erratic or trial.flaw:
                poor.append((trial, world))
            elif len(good) < tries or unreached & world.reached:
                good.append((trial, world))
                unreached -= world.reached
            spent = sum(each.executed for _, each in good)
            if len(good) >= tries and (not unreached or spent > _CHEAP):
                break
    return good or [min(poor, key=lambda each: (bool(each[1].stopped), not has_results(each[1])))]


def _behaves_alike(before: Program, after: Program) -> bool:
    return after is before or (
        (before.header, before.descriptors) == (after.header, after.descriptors)
        and list(before.blocks.values()) == list(after.blocks.values())
    )


def _sets_system_values(trial: Trial) -> bool:
    """A driver cannot be told those."""
    return not trial.state.inputs.keys().isdisjoint(GIVEN_SYSTEM_VALUES)


def _untested(step: Step, before: Sequence[World]) -> str:
    """What an agreement does not cover."""
    program, rewrites = before[0].program, step.journal.rewrites
    unreached = set(program.flow.order).difference(*(world.reached for world in before))
    values = {inst.id for block in unreached for inst in program.blocks[block].insts}
    count = sum(rewrite.value in values for rewrite in rewrites)
    return f"{count} of {len(rewrites)} rewrites lie in blocks never reached" if count else ""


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
