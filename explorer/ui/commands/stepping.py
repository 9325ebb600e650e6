"""Moving through the passes, and through the rewrites inside one."""

from collections.abc import Callable
from itertools import islice

from explorer.engine.breakpoints import Breakpoints, Hit
from explorer.engine.selection import Selection, of_record
from explorer.engine.timeline import Position, Summary
from explorer.ui.jobs import Job
from explorer.ui.workbench import Workbench

_Reach = Callable[[int], Summary]
_Arrival = tuple[Position, Selection | None]


class Stepping:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._document = bench.document
        self.skips_unchanged = True
        self._unanswered: tuple[Job | None, int] = None, 0
        """A job that runs passes for Step, and how often the key has been pressed for it."""

    def set_skips_unchanged(self, skips: bool) -> None:
        self.skips_unchanged = skips

    def first(self) -> None:
        self._document.go_to(Position(self._document.shown.timeline.first))

    def restart(self) -> None:
        """Translate anew, and run no pass until it is stepped to."""
        document = self._document
        timeline = document.shown.timeline
        document.retranslate(document.experiment, timeline.name_of(timeline.first), False)

    def step(self, direction: int) -> None:
        """From inside a pass, forward is its end and back is the step before it."""
        document = self._document
        timeline, (index, rewrite) = document.shown.timeline, document.target
        if rewrite is not None and direction > 0:
            document.go_to(Position(index))
            return
        ahead = self._steps_from(index + direction, direction)
        job, presses = self._unanswered
        if direction < 0 or job is None or job is not document.jobs.running.get("move"):
            presses = 0

        def find(reach: _Reach) -> _Arrival:
            stops = (n for n in ahead if not self.skips_unchanged or reach(n).eventful)
            return Position(next(islice(stops, presses, None), ahead[-1])), None

        if not ahead:
            self._bench.say(f"This is the {'last' if direction > 0 else 'first'} step.")
        elif max(ahead[0], ahead[-1] if self.skips_unchanged else 0) < len(timeline.summaries):
            document.go_to(find(lambda n: timeline.summaries[max(n, 0)])[0])
        else:
            document.seek(find)
            self._unanswered = document.jobs.running["move"], presses + 1

    def step_rewrite(self, direction: int) -> None:
        """Goes into the pass that is shown, and on into the next one when that is used up."""
        document = self._document
        timeline, (index, rewrite) = document.shown.timeline, document.target
        ahead = self._steps_from(index, direction)

        def find(reach: _Reach) -> _Arrival:
            for step in ahead:
                rewrites = reach(step).step.journal.rewrites
                start = 0 if direction > 0 else len(rewrites) - 1
                wanted = rewrite + direction if step == index and rewrite is not None else start
                if 0 <= wanted < len(rewrites):
                    return Position(step, wanted), of_record(rewrites[wanted])
            return Position(ahead[-1]), None

        if len(timeline.summaries) > timeline.last:
            document.go_to(*find(lambda n: timeline.summaries[max(n, 0)]))
        else:
            document.seek(find)

    def run(self, direction: int) -> None:
        """To the next breakpoint, or else to the end."""
        document = self._document
        here, breakpoints = document.target, document.breakpoints
        ahead = self._steps_from(here.step, direction)
        stops: list[Hit] = []

        def find(reach: _Reach) -> _Arrival:
            for index in ahead:
                hits = breakpoints.hits(reach(index).step) if index >= 0 else []
                for hit in hits[::direction]:
                    position = Position(index, hit.rewrite)
                    if position.precedes(here) if direction < 0 else here.precedes(position):
                        stops.append(hit)
                        return position, hit.selection
            return Position(ahead[-1]), None

        def report() -> None:
            if stops:
                self._bench.say(f"Stopped: {stops[0].message}")
            elif document.target == here:
                other = "Shift+F5 runs back" if direction > 0 else "F5 runs on"
                self._bench.say(
                    f"This is the {'last' if direction > 0 else 'first'} step. {other}."
                )

        document.seek(find, report)

    def toggle_breakpoint(self) -> None:
        document = self._document
        if (value := document.selection.value) is None:
            self._bench.say("Select an IR instruction first.")
            return
        document.set_breakpoints(document.breakpoints.toggled(value))
        stops = value in document.breakpoints.values
        self._bench.say(
            f"F5 and Shift+F5 {'now' if stops else 'no longer'} stop where {value!r} changes."
        )

    def break_on_diagnostics(self, wanted: bool) -> None:
        self._document.set_breakpoints(self._document.breakpoints._replace(diagnostics=wanted))

    def clear_breakpoints(self) -> None:
        self._document.set_breakpoints(Breakpoints())

    def _steps_from(self, index: int, direction: int) -> range:
        timeline = self._document.shown.timeline
        return range(index, timeline.last + 1 if direction > 0 else timeline.first - 1, direction)
