"""The passes, loaders and exporters that are known. Plugins add theirs as the built-in ones do."""

from collections.abc import Callable, Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, get_args

from explorer.backends.pipeline import BUILTIN_EXPORTERS
from explorer.guest.profiles import Host
from explorer.ir.diagnostics import InputError
from explorer.ir.program import Isa
from explorer.loaders.base import Loader
from explorer.loaders.builtin import BUILTIN_LOADERS
from explorer.passes.base import Pass, PassFunction
from explorer.passes.pipeline import BUILTIN_PASSES

if TYPE_CHECKING:
    from explorer.engine.translation import Step


class Exporter(NamedTuple):
    """Writes a step as a file; `emit` chooses one by the output's suffix."""

    suffix: str
    write: Callable[["Step"], bytes]
    summary: str


class Plugin(NamedTuple):
    name: str
    path: Path | None
    """None for an installed one."""
    failure: str | None
    """The traceback of one that could not register."""


class Registry:
    def __init__(self) -> None:
        self.plugins: list[Plugin] = []
        self.loaders: list[Loader] = []
        self.exporters: dict[str, Exporter] = {}
        self._passes: list[tuple[Pass, str | None]] = [(each, None) for each in BUILTIN_PASSES]
        for loader in BUILTIN_LOADERS:
            self.add_loader(loader)
        for suffix, write, summary in BUILTIN_EXPORTERS:
            self.add_exporter(suffix, write, summary)

    def copy(self) -> "Registry":
        twin = copy(self)
        vars(twin).update({name: copy(table) for name, table in vars(self).items()})
        return twin

    def add_pass(
        self,
        name: str,
        run: PassFunction,
        *,
        after: str = "dead-code",
        isa: Isa | None = None,
        approximate: bool = False,
    ) -> None:
        """Run a pass after the named step. The first line of its docstring is its summary."""
        steps = {each: ["lift", *self._steps(each)] for each in get_args(Isa)}
        if isa and isa not in steps:
            raise InputError(f"pass {name} is for {isa}, which is not one of {', '.join(steps)}")
        if any(name.lower() == step.lower() for names in steps.values() for step in names):
            raise InputError(f"there is already a pass called {name}")
        if not any(after in names for each, names in steps.items() if isa in (None, each)):
            raise InputError(f"pass {name} asks to run after {after}, which is not a step")
        summary = (run.__doc__ or "").strip().partition("\n")[0]
        self._passes.append((Pass(name, run, summary, isa, None, approximate, False), after))

    def add_loader(self, loader: Loader) -> None:
        if any(known.name == loader.name for known in self.loaders):
            raise InputError(f"there is already a loader called {loader.name}")
        self.loaders.append(loader)

    def add_exporter(
        self, suffix: str, write: Callable[["Step"], bytes], summary: str = ""
    ) -> None:
        suffix = "." + suffix.lower().lstrip(".")
        if suffix in self.exporters:
            raise InputError(f"there is already an exporter for {suffix}")
        self.exporters[suffix] = Exporter(suffix, write, summary)

    def passes(self, isa: Isa) -> list[Pass]:
        """Every pass for an instruction set, once each, whatever the host."""
        return list({p.name: p for p, _ in self._passes if p.isa in (None, isa)}.values())

    def plan(
        self,
        isa: Isa,
        host: Host,
        chosen: Sequence[str] | None = None,
        resume_after: str = "lift",
    ) -> list[Pass] | None:
        """The passes to run, under their step names; None if `resume_after` is not a step."""
        if chosen is not None:
            passes = [self._find(isa, name) for name in chosen]
            return list(_numbered(passes, taken=resume_after).values())
        steps = self._steps(isa)
        names = ["lift", *map(str.lower, steps)]
        if resume_after.lower() not in names:
            return None
        remaining = list(steps.values())[names.index(resume_after.lower()) :]
        return [each for each in remaining if each.when is None or each.when(host)]

    def _find(self, isa: Isa, step: str) -> Pass:
        known = {each.name.lower(): each for each in self.passes(isa)}
        stem, _, repeat = step.lower().rpartition("-")
        if found := known.get(step.lower()) or (repeat.isdigit() and known.get(stem)):
            return found
        raise InputError(f"there is no pass called {step} for {isa}; there are {', '.join(known)}")

    def _steps(self, isa: Isa) -> dict[str, Pass]:
        usable = [(each, after) for each, after in self._passes if each.isa in (None, isa)]
        steps = list(_numbered([each for each, after in usable if after is None]).values())
        for each, after in usable:
            names = ["lift", *(step.name for step in steps)]
            if after in names:
                at = names.index(after)
                while at < len(steps) and not steps[at].builtin:
                    at += 1
                steps.insert(at, each)
        return {step.name: step for step in steps}


def _numbered(passes: Sequence[Pass], taken: str = "lift") -> dict[str, Pass]:
    """A pass that runs again is called `name-2`, then `name-3`."""
    steps: dict[str, Pass] = {}
    for each in passes:
        name, repeat = each.name, 1
        while name in steps or name == taken:
            repeat += 1
            name = f"{each.name}-{repeat}"
        steps[name] = each._replace(name=name)
    return steps
