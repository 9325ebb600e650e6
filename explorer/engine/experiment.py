"""A shader with everything that the user has chosen or edited, from which it is translated anew."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from explorer.engine.plugins import load_plugins
from explorer.engine.settings import Settings
from explorer.engine.translation import Step, Translation
from explorer.frontends.interface import front_end
from explorer.frontends.listing import Listing
from explorer.guest.profiles import read_host
from explorer.guest.shader import Shader
from explorer.guest.state_file import read_state
from explorer.ir.journal import Journal
from explorer.ir.program import Block, Inst, Program
from explorer.loaders.opening import load_shader, split_location


class Slot(NamedTuple):
    """A place in the pipeline. A pass that is switched off keeps its place."""

    name: str
    on: bool = True


class IrEdit(NamedTuple):
    after: str
    text: str


class Experiment(NamedTuple):
    location: str
    settings: Settings = Settings()
    state_file: Path | None = None
    """Read at each translation, in place of the state in `settings`."""
    host_file: Path | None = None
    slots: tuple[Slot, ...] | None = None
    """The pipeline, when the user has changed it."""
    edits: tuple[IrEdit, ...] = ()

    @property
    def path(self) -> Path:
        return split_location(self.location)[0]

    @property
    def edit_names(self) -> list[str]:
        return [f"edit-{n + 1}" if n else "edit" for n in range(len(self.edits))]

    @property
    def effective_settings(self) -> Settings:
        if self.slots is None:
            return self.settings
        return self.settings._replace(pipeline=tuple(slot.name for slot in self.slots if slot.on))

    def at(self, location: str) -> "Experiment":
        return self._replace(location=location)

    def for_shader(self, location: str) -> "Experiment":
        """Keeps only what does not describe this particular shader."""
        old = self.settings
        settings = Settings(host=old.host, plugins=old.plugins, verify=old.verify)
        return Experiment(location, settings, host_file=self.host_file)

    def changed(self, **changes: Any) -> "Experiment":
        """Takes its own fields and those of its settings."""
        own = {key: changes.pop(key) for key in self._fields if key in changes}
        return self._replace(settings=self.settings._replace(**changes), **own)

    def inputs(self, translation: Translation) -> list[Path]:
        """The files that were read for a translation of it."""
        plugins = (plugin.path for plugin in translation.registry.plugins)
        paths = (self.path, *translation.shader.files, self.state_file, self.host_file, *plugins)
        return [path for path in dict.fromkeys(paths) if path and path.is_file()]

    def current(self) -> "Experiment":
        """With the settings that the files hold now."""
        settings = self.settings
        if self.state_file:
            settings = settings._replace(state=read_state(self.state_file))
        if self.host_file:
            settings = settings._replace(host=read_host(self.host_file))
        return self._replace(settings=settings)

    def rebased(self, replaced: Translation) -> "Experiment":
        """A changed pipeline gains and loses passes with its plugins and its host."""
        if self.slots is None:
            return self
        isa, first = replaced.header.isa, replaced.steps[0].name
        before, now = (
            [each.name for each in registry.plan(isa, host, None, first) or ()]
            for registry, host in (
                (replaced.registry, replaced.context.host),
                (load_plugins(self.settings.plugins), self.settings.host),
            )
        )
        slots = [slot for slot in self.slots if slot.name in now or slot.name not in before]
        for place, name in enumerate(now):
            names = [slot.name for slot in slots]
            if name not in before and name not in names:
                earlier = (names.index(each) + 1 for each in now[:place][::-1] if each in names)
                slots.insert(next(earlier, 0), Slot(name))
        return self._replace(slots=tuple(slots))

    def translate(self, decoded: Callable[[Shader, Listing], object] | None = None) -> Translation:
        """Runs the passes as far as the last edit. `decoded` is called before lifting."""
        settings = self.effective_settings
        registry = load_plugins(settings.plugins)
        shader = load_shader(self.location, settings.hints, registry.loaders)
        listing = None
        if decoded and shader.code:
            decoded(shader, listing := front_end(shader.isa).listing(shader))
        translation = settings.translate(shader, registry)
        if listing:
            translation.listing = listing
        for name, edit in zip(self.edit_names, self.edits, strict=True):
            previous = translation.step(edit.after)
            program = edited_program(previous.program, edit.text)
            kept = translation.steps[: translation.steps.index(previous) + 1]
            translation.steps = [*kept, Step(name, program, previous, Journal())]
        return translation

    def with_edit(self, edit: IrEdit, names: Sequence[str]) -> "Experiment":
        """Edits made at the same step or a later one rest on the old text, so they go."""
        earlier = names[: names.index(edit.after)]
        return self._replace(edits=(*(e for e in self.edits if e.after in earlier), edit))


def slots_of(experiment: Experiment, translation: Translation) -> tuple[Slot, ...]:
    if experiment.slots is not None:
        return experiment.slots
    pending = [each.name for each in translation.pending]
    done = [step.name for step in translation.steps if step.definition]
    return tuple(map(Slot, dict.fromkeys([*done, *pending])))


def edited_program(original: Program, text: str) -> Program:
    """The text's program, with the origins and traces that text cannot hold taken over."""
    from explorer.ir.text.parser import parse

    # The parser numbers named values and blocks above every number that it sees.
    reserved = f"\n; %{original.next_value} b{original.next_block}"
    parsed = parse(text + reserved, "the edited IR").program

    def restored(inst: Inst) -> Inst:
        old = original.definitions.get(inst.id)
        return old if old and old.same_as(inst) else inst

    blocks = {
        id: Block(id, tuple(map(restored, block.insts)), block.address)
        for id, block in parsed.blocks.items()
    }
    traced = {row._replace(trace=()): row for row in original.descriptors}
    rows = tuple(traced.get(row, row) for row in parsed.descriptors)
    return Program(parsed.header, blocks, parsed.next_value, parsed.next_block, rows, parsed.facts)
