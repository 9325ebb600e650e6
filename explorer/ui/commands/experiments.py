"""Changing the pipeline, the IR, the state or the profiles, and translating again."""

from pathlib import Path
from typing import Any, get_args

from PySide6.QtWidgets import QApplication

from explorer.engine.experiment import Experiment, IrEdit, Slot, edited_program, slots_of
from explorer.engine.plugins import bundled_plugins
from explorer.engine.search import line_defining
from explorer.engine.state_text import state_text
from explorer.guest.profiles import DRIVERS, Host
from explorer.guest.state import State
from explorer.guest.state_file import parse_state
from explorer.ir.program import Isa, Stage
from explorer.ir.text.printer import format_program
from explorer.ui.dialogs.choices import Setting, Switch, ask_settings
from explorer.ui.dialogs.decode import DecodeForm
from explorer.ui.dialogs.pipeline import PipelineForm
from explorer.ui.dialogs.text import TextForm
from explorer.ui.document import Frame
from explorer.ui.jobs import Job, explanation
from explorer.ui.workbench import Workbench

_JSON = "JSON (*.json);;All files (*)"


class Experiments:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._document = bench.document
        self._earlier: list[Experiment] = []
        bench.document.leaving.connect(self._earlier.clear)

    @property
    def _experiment(self) -> Experiment:
        return self._document.experiment

    def _change(self, **changes: Any) -> None:
        self._try(self._experiment.changed(**changes))

    def _try(self, experiment: Experiment, step: str | None = None) -> None:
        self._earlier.append(self._experiment)
        self._document.retranslate(experiment, step)

    def undo(self) -> None:
        """A change that was refused, or changed nothing, does not count."""
        while self._earlier:
            if (earlier := self._earlier.pop()) != self._experiment:
                self._document.retranslate(earlier)
                return
        self._bench.say("There is no change to undo.")

    def toggle_pass(self) -> None:
        """The pass that is marked in the list, which is the shown step or one that is off."""
        frame, marked = self._document.shown, self._bench.passes.marked_slot
        if marked is None:
            self._bench.say(f"{frame.name} is not a pass, and cannot be switched off.")
            return
        slots = list(slots_of(frame.experiment, frame.translation))
        slots[marked] = slot = slots[marked]._replace(on=not slots[marked].on)
        self._bench.passes.hold(marked)
        self._try(self._experiment.changed(slots=tuple(slots)), slot.name if slot.on else None)
        self._bench.say(f"{slot.name} is switched {'on' if slot.on else 'off'}.")

    def edit_pipeline(self) -> None:
        frame = self._document.shown
        translation = frame.translation
        known = [each.name for each in translation.registry.passes(translation.header.isa)]

        def apply(slots: tuple[Slot, ...]) -> None:
            self._change(slots=slots)

        PipelineForm(
            self._bench.window, slots_of(frame.experiment, translation), known, apply
        ).open()

    def edit_ir(self) -> None:
        frame, value = self._document.shown, self._document.selection.value

        def work(job: Job) -> tuple[str, int]:
            text = format_program(frame.step.program, frame.step.name)
            return text, 1 if value is None else line_defining(value, text)

        self._document.jobs.start(
            "edit", "Printing the IR", work, lambda printed: self._edit_ir(frame, *printed)
        )

    def _edit_ir(self, frame: Frame, text: str, line: int) -> None:
        step, jobs = frame.step, self._document.jobs

        def apply(text: str) -> None:
            def go_on(_: object) -> None:
                edited = self._experiment.with_edit(IrEdit(step.name, text), frame.timeline.names)
                self._try(edited, edited.edit_names[-1])
                form.close()

            def refuse(error: Exception) -> None:
                form.refuse(explanation(error))

            jobs.start(
                "edit",
                "Reading the IR",
                lambda _: edited_program(step.program, text),
                go_on,
                refuse,
            )

        hint = "The edit becomes a step of its own, and the passes after it run on the result."
        form = TextForm(self._bench.window, f"Edit IR after {step.name}", hint, text, "ir", apply)
        form.closes_itself = False
        form.finished.connect(lambda _: jobs.cancel("edit"))
        form.open()
        form.go_to_line(line)

    def drop_changes(self) -> None:
        self._change(slots=None, edits=())
        self._bench.say("Ctrl+Z brings the changes back.")

    def edit_state(self) -> None:
        text = state_text(self._experiment.settings.state)
        hint = 'Every key is optional, as in {"user_data": ["0x1000", 0]}. No file is changed.'

        def apply(edited: str) -> None:
            self._change(state=parse_state(edited), state_file=None)

        TextForm(self._bench.window, "Edit State", hint, text, "json", apply).open()

    def ask_state(self) -> None:
        if path := self._bench.ask_file("Load State", _JSON):
            self.load_state(path)

    def load_state(self, path: Path) -> None:
        self._change(state_file=path)

    def drop_state(self) -> None:
        self._change(state=State(), state_file=None)

    def edit_host(self) -> None:
        host = self._experiment.settings.host
        settings: dict[str, Setting | Switch] = {
            "storage_alignment": Setting(
                "Storage alignment", (4, 16, 32, 64, 256), host.storage_alignment
            ),
            "float16": Switch("16-bit floats", host.float16),
            "float64": Switch("64-bit floats", host.float64),
            "int64": Switch("64-bit integers", host.int64),
            "subgroup_size": Setting(
                "Subgroup size", (None, 4, 8, 16, 32, 64), host.subgroup_size, "as the guest's"
            ),
        }

        def apply(chosen: dict[str, Any]) -> None:
            self._change(host=Host(**chosen), host_file=None)

        hint = "What the host can do decides which lowering passes run."
        ask_settings(self._bench.window, "Host Profile", hint, settings, apply)

    def ask_host(self) -> None:
        if path := self._bench.ask_file("Load Host Profile", _JSON):
            self._change(host_file=path)

    def edit_guest(self) -> None:
        chosen, unset = self._experiment.settings, "as the file says"
        settings: dict[str, Setting | Switch] = {
            "isa": Setting("Instruction set", (None, *get_args(Isa)), chosen.isa, unset),
            "stage": Setting("Stage", (None, *get_args(Stage)), chosen.stage, unset),
            "driver": Setting("Driver", (None, *DRIVERS), chosen.driver, unset),
            "verify": Switch("Verify every step", chosen.verify),
        }
        hint = "For a dump that does not say, or was guessed wrongly."
        ask_settings(
            self._bench.window, "Guest Profile", hint, settings, lambda new: self._change(**new)
        )

    def ask_plugin(self) -> None:
        if path := self._bench.ask_file("Load Plugin", "Python (*.py)"):
            self._change(plugins=tuple(dict.fromkeys((*self._experiment.settings.plugins, path))))

    def choose_plugins(self) -> None:
        bundled = bundled_plugins()
        loaded = [
            bundled.get(str(p).replace("-", "_"), p) for p in self._experiment.settings.plugins
        ]
        paths = {str(path): path for path in (*bundled.values(), *loaded)}
        settings = {
            key: Switch(
                path.name, path in loaded, _summary(path) if path in bundled.values() else key
            )
            for key, path in paths.items()
        }

        def apply(chosen: dict[str, Any]) -> None:
            self._change(plugins=tuple(paths[key] for key, wanted in chosen.items() if wanted))

        ask_settings(
            self._bench.window, "Plugins", "Saving a plugin's file reloads it.", settings, apply
        )

    def decode_hex(self) -> None:
        frame = self._document.frame
        isa = frame.translation.shader.isa if frame else "maxwell"
        DecodeForm(self._bench.window, isa, QApplication.clipboard().text()).open()


def _summary(plugin: Path) -> str:
    """The first line of a bundled plugin's docstring."""
    return plugin.read_text(encoding="utf-8").partition("\n")[0].strip('"').replace("`", "")
