"""The workspace file: an experiment, the step that was shown, and the user's marks."""

import json
from os.path import relpath
from pathlib import Path
from typing import Any, NamedTuple, get_args

from explorer.engine.breakpoints import Breakpoints
from explorer.engine.experiment import Experiment, IrEdit, Slot
from explorer.engine.file_copies import copy_files, parse_copies
from explorer.engine.plugins import bundled_plugins
from explorer.engine.selection import NOTHING, Selection
from explorer.engine.settings import Settings
from explorer.files import write_atomically
from explorer.guest.json_file import BadValue, list_of, number, read_json, record, truth, word
from explorer.guest.profiles import DRIVERS, parse_host
from explorer.guest.state import State
from explorer.guest.state_file import parse_state, state_to_json
from explorer.ir.operands import Value
from explorer.ir.program import Isa, Stage

SUFFIX = ".sxw"
VERSION = 1
_CHOICES = ("isa", "stage", "driver", "format", "verify")


class Bookmark(NamedTuple):
    selection: Selection
    step: str
    note: str = ""


class Workspace(NamedTuple):
    experiment: Experiment
    step: str | None = None
    selection: Selection = NOTHING
    bookmarks: tuple[Bookmark, ...] = ()
    breakpoints: Breakpoints = Breakpoints()
    files: frozenset[Path] = frozenset()
    """Those that the shader was read from, such as its fetch shader. Saving copies them."""

    @property
    def typed(self) -> tuple[object, ...]:
        """What the user entered, and no other file holds."""
        experiment = self.experiment
        state = State() if experiment.state_file else experiment.settings.state
        return self.bookmarks, experiment.edits, state != State() and state


def save_workspace(workspace: Workspace, path: Path) -> bool:
    """Returns whether it holds copies of the shader's files."""
    experiment, settings = workspace.experiment, workspace.experiment.settings
    shader, copies = experiment.path, copy_files(experiment.path, workspace.files)
    content = {
        "version": VERSION,
        "shader": _relative(shader, path),
        "entry": "" if shader == Path(experiment.location) else experiment.location.split("#")[-1],
        **{key: getattr(settings, key) for key in _CHOICES},
        "plugins": [_plugin_name(plugin, path) for plugin in settings.plugins],
        "pipeline": _rows(experiment.slots),
        "edits": _rows(experiment.edits),
        "step": workspace.step,
        "selection": workspace.selection._asdict(),
        "bookmarks": [
            {**mark._asdict(), "selection": mark.selection._asdict()}
            for mark in workspace.bookmarks
        ],
        "break_on_values": sorted(workspace.breakpoints.values),
        "break_on_diagnostics": workspace.breakpoints.diagnostics,
        "host": settings.host._asdict(),
        "state": state_to_json(settings.state),
        "copies": copies and copies._asdict(),
    }
    write_atomically(path, json.dumps(content, indent=1).encode())
    return copies is not None


def load_workspace(path: Path, spare_folder: Path) -> Workspace:
    """If any file of the shader is no longer where it was, the copies are put in `spare_folder`."""
    saved = read_json(path, _workspace)
    shader = (path.parent / saved["shader"]).resolve()
    if (copies := saved.get("copies")) and not (shader.exists() and copies.are_beside(shader)):
        shader = copies.unpack(spare_folder)
    settings = Settings(
        **{key: saved[key] for key in _CHOICES if key in saved},
        state=parse_state(json.dumps(saved.get("state", {})), f"{path}: state"),
        host=parse_host(json.dumps(saved.get("host", {})), f"{path}: host"),
        plugins=tuple(_plugin_path(plugin, path) for plugin in saved.get("plugins", ())),
    )
    location = f"{shader}#{saved['entry']}" if saved.get("entry") else str(shader)
    return Workspace(
        Experiment(location, settings, slots=saved.get("pipeline"), edits=saved.get("edits", ())),
        saved.get("step"),
        saved.get("selection", NOTHING),
        saved.get("bookmarks", ()),
        Breakpoints(
            frozenset(saved.get("break_on_values", ())), saved.get("break_on_diagnostics", False)
        ),
    )


def _rows(rows: tuple[Slot, ...] | tuple[IrEdit, ...] | None) -> list[dict[str, object]] | None:
    return None if rows is None else [row._asdict() for row in rows]


def _relative(target: Path, workspace: Path) -> str:
    try:
        return Path(relpath(target.resolve(), workspace.parent.resolve())).as_posix()
    except ValueError:  # Windows has no relative path to another drive.
        return target.resolve().as_posix()


def _plugin_name(plugin: Path, workspace: Path) -> str:
    """A bundled one goes by its name, since it lies elsewhere in another installation."""
    name = plugin.stem.replace("-", "_")
    is_bundled = name in bundled_plugins() and plugin in (
        bundled_plugins()[name],
        Path(plugin.stem),
    )
    return name if is_bundled else _relative(plugin, workspace)


def _plugin_path(name: str, workspace: Path) -> Path:
    return bundled_plugins().get(name) or (workspace.parent / name).resolve()


def _text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise BadValue("expected text")
    return value


def _value(value: object) -> Value:
    return Value(number()(value))


def _selection(value: object) -> Selection:
    readers = {"value": _value, "addresses": list_of(number()), "block": number()}
    return Selection(**record({**readers, "descriptor": number()})(value))


_SLOT = record({"name": _text, "on": truth}, required=("name",))
_EDIT = record({"after": _text, "text": _text}, required=IrEdit._fields)
_BOOKMARK = record({"selection": _selection, "step": _text, "note": _text}, ("selection", "step"))
_WORKSPACE = record(
    {
        "version": number(1),
        "shader": _text,
        "entry": _text,
        "copies": parse_copies,
        "isa": word(get_args(Isa)),
        "stage": word(get_args(Stage)),
        "driver": word(DRIVERS),
        "format": _text,
        "verify": truth,
        "plugins": list_of(_text),
        "pipeline": list_of(lambda value: Slot(**_SLOT(value))),
        "edits": list_of(lambda value: IrEdit(**_EDIT(value))),
        "step": _text,
        "selection": _selection,
        "bookmarks": list_of(lambda value: Bookmark(**_BOOKMARK(value))),
        "break_on_values": list_of(_value),
        "break_on_diagnostics": truth,
        "host": lambda value: value,
        "state": lambda value: value,
    },
    required=("version", "shader"),
)


def _workspace(value: object) -> dict[str, Any]:
    version = value.get("version") if isinstance(value, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise BadValue(
            f"this is a version {version} workspace; version {VERSION} is the newest known"
        )
    return _WORKSPACE(value)
