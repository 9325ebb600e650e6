"""Runs a shader through the pipeline one step at a time, and keeps every step."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from explorer.engine.registry import Registry
from explorer.frontends.interface import GuestFlow, front_end
from explorer.frontends.listing import Listing
from explorer.guest.profiles import DRIVERS, Driver, Host
from explorer.guest.shader import Shader
from explorer.guest.state import State
from explorer.ir.deferred import DeferredFunction
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ir.draft import replay
from explorer.ir.editor import Editor
from explorer.ir.journal import Journal
from explorer.ir.program import Program
from explorer.passes.base import Context, Pass, in_ssa


class Step:
    """The program after one pass. A pass that failed leaves the program as it found it."""

    def __init__(
        self,
        name: str,
        program: Program,
        previous: "Step | None",
        journal: Journal,
        seconds: float = 0.0,
        definition: Pass | None = None,
        failure: str | None = None,
    ) -> None:
        self.name = name
        self.program = program
        self.previous = previous
        self.journal = journal
        self.seconds = seconds
        self.definition = definition
        """None for the lifted IR and for programs that a file held."""
        self.failure = failure
        """The traceback of a pass that raised, or what the verifier found after it."""

    def __repr__(self) -> str:
        return f"<Step {self.name}>"

    @property
    def before(self) -> Program | None:
        return self.previous.program if self.previous else None

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Those of this step and of all before it."""
        journals, step = [self.journal], self
        while step.previous:
            step = step.previous
            journals.append(step.journal)
        return list(dict.fromkeys(d for journal in journals[::-1] for d in journal.diagnostics))

    def after_rewrites(self, count: int) -> Program:
        """The program when the pass had made its first `count` rewrites."""
        rewrites = self.journal.rewrites
        if self.before is None or count >= len(rewrites):
            return self.program
        if count <= 0:
            return self.before
        return replay(self.before, self.program, self.journal.edits[: rewrites[count - 1].end])


class Translation:
    """`pipeline` names the passes to run in place of the usual ones.

    A plugin's pass is always verified; with `verify`, every step is.
    """

    def __init__(
        self,
        shader: Shader,
        host: Host | None = None,
        registry: Registry | None = None,
        pipeline: Sequence[str] | None = None,
        verify: bool = False,
    ) -> None:
        self.shader = shader
        self.registry = registry or Registry()
        self.verify = verify
        self.steps = self._stored_steps() if shader.snapshots else [self._lift()]
        self.steps[0].journal.diagnostics += [
            _broken(f"plugin {plugin.name}", "plugin-failed", plugin.failure)
            for plugin in self.registry.plugins
            if plugin.failure
        ]
        last = self.steps[-1]
        self.header = last.program.header
        driver = self._driver()
        self.context = Context(
            shader.state, driver, host or Host(), shader.usage_slots, self._lift_copy_shader()
        )
        plan = self.registry.plan(self.header.isa, self.context.host, pipeline, last.name)
        if plan is None and not shader.final:
            message = f"the IR was saved after {last.name}, which is not a step here; no pass runs"
            last.journal.diagnostics.append(Diagnostic("warning", "unknown-step", None, message))
        self.pending: list[Pass] = [] if plan is None or shader.final else plan

    @property
    def names(self) -> list[str]:
        """Of all the steps, those not yet computed included."""
        return [step.name for step in self.steps] + [each.name for each in self.pending]

    @cached_property
    def listing(self) -> Listing:
        if not self.shader.code:
            return Listing((), "the file holds no guest code", frozenset(), {})
        return front_end(self.shader.isa).listing(self.shader)

    @cached_property
    def guest_flow(self) -> GuestFlow:
        if not self.shader.code:
            return GuestFlow((), ())
        return front_end(self.shader.isa).flow_graph(self.shader)

    def advance(self) -> Step | None:
        """Run the next pass; None when there is none left."""
        if not self.pending:
            return None
        previous = self.steps[-1]
        with _collector_paused():
            step = run_pass(self.pending[0], previous, self.context, self.verify)
        if step.program is not previous.program:
            previous.program.drop_indexes()
        self.steps, self.pending = [*self.steps, step], self.pending[1:]
        return step

    def step(self, name: str | None = None) -> Step:
        """The named step, or the last, running the passes up to it."""
        names = self.names
        folded = [each.lower() for each in names]
        if name is not None and name.lower() not in folded:
            raise InputError(f"there is no step called {name}; there are {', '.join(names)}")
        index = len(names) - 1 if name is None else folded.index(name.lower())
        while len(self.steps) <= index:
            self.advance()
        return self.steps[index]

    def _driver(self) -> Driver:
        name = self.header.driver
        if not (driver := DRIVERS.get(name)):
            known = ", ".join(DRIVERS)
            raise InputError(f"{self.shader.name}: driver {name} is not one of {known}")
        if self.shader.code and driver.isa != self.header.isa:
            message = f"{name} is a driver for {driver.isa}, and this is {self.header.isa} code"
            warning = Diagnostic("warning", "foreign-driver", None, message)
            self.steps[0].journal.diagnostics.append(warning)
        return driver

    def _lift(self) -> Step:
        lift = front_end(self.shader.isa).lift
        start = time.perf_counter()
        with _collector_paused():
            program, diagnostics = lift(self.shader)
        journal = Journal()
        journal.diagnostics += (*self.shader.diagnostics, *diagnostics)
        step = Step("lift", program, None, journal, time.perf_counter() - start)
        if self.verify and (problems := _problems(program)):
            step.failure = problems
            journal.diagnostics.append(_broken("lift", "ir-broken", problems))
        return step

    def _lift_copy_shader(self) -> Program | None:
        if not (code := self.shader.companions.get("copy")):
            return None
        state = State(registers=self.shader.state.copy_registers)
        copy = Shader(self.shader.name, "gcn", code, "vertex", self.header.driver, state=state)
        return front_end("gcn").lift(copy).program

    def _stored_steps(self) -> list[Step]:
        steps: list[Step] = []
        for name, program in self.shader.snapshots:
            steps.append(Step(name, program, steps[-1] if steps else None, Journal()))
        steps[0].journal.diagnostics += self.shader.diagnostics
        return steps


def run_pass(definition: Pass, previous: Step, context: Context, verify: bool) -> Step:
    if definition.needs and not any(previous.program.having(definition.needs)):
        return Step(definition.name, previous.program, previous, Journal(), 0.0, definition)
    if isinstance(definition.run, DeferredFunction):
        definition.run.load()  # so that the time is the pass's own
    start = time.perf_counter()
    editor = Editor(previous.program, definition.name)
    try:
        if not definition.needs_ssa or in_ssa(editor):
            definition.run(editor, context)
        program = editor.finish()
        seconds = time.perf_counter() - start
        suspect = program is not previous.program and (verify or not definition.builtin)
        failure, code = _problems(program) if suspect else None, "ir-broken"
    except (Exception, SystemExit):
        import traceback

        seconds = time.perf_counter() - start
        failure, code = traceback.format_exc(), "pass-crashed"
    if failure is None:
        return Step(definition.name, program, previous, editor.journal, seconds, definition)
    journal = Journal()
    rewrites = editor.journal.rewrites
    address = rewrites[-1].address if rewrites and code == "ir-broken" else None
    journal.diagnostics.append(_broken(definition.name, code, failure)._replace(address=address))
    return Step(definition.name, previous.program, previous, journal, seconds, definition, failure)


def _problems(program: Program) -> str | None:
    from explorer.ir.verify import verify

    return "\n".join(map(str, verify(program)[:20])) or None


def _broken(name: str, code: str, failure: str) -> Diagnostic:
    lines = failure.strip().splitlines()
    what = f"broke the IR: {lines[0]}" if code == "ir-broken" else f"raised {lines[-1]}"
    return Diagnostic("error", code, None, f"{name} {what}")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The IR holds no cycles, and scanning it as it grows would double a pass's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
