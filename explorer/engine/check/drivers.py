"""The emitted code as the last steps of a check."""

from collections.abc import Iterator

from explorer.engine.check.trial import Finding, Trial
from explorer.execute.world import World


def judge_emitted_code(trial: Trial, last: World) -> Iterator[tuple[str, Finding]]:
    yield from ()
