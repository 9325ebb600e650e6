"""The workspace file: an experiment, the step that was shown, and the user's marks."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from hashlib import sha256
from os.path import relpath
from pathlib import Path
from typing import Any, NamedTuple, get_args

from explorer.engine.breakpoints import Breakpoints
from explorer.engine.experiment import Experiment, IrEdit, Slot
from explorer.engine.selection import NOTHING, Selection
from explorer.engine.settings import Settings
from explorer.files import write_atomically
from explorer.guest.json_file import BadValue, list_of, number, read_json, record, truth, word
from explorer.guest.profiles import DRIVERS, parse_host
from explorer.guest.state import State
from explorer.guest.state_file import parse_state, state_to_json
from explorer.ir.diagnostics import InputError
from explorer.ir.operands import Value
from explorer.ir.program import Isa, Stage

SUFFIX = ".sxw"
VERSION = 1
LARGEST_COPY = 4 << 20
"""A shader file up to this size travels inside the workspace."""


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

    @property
    def typed(self) -> tuple[object, ...]:
        """What the user entered, and no other file holds."""
        experiment = self.experiment
        state = State() if experiment.state_file else experiment.settings.state
        return self.bookmarks, experiment.edits, state != State() and state


def save_workspace(workspace: Workspace, path: Path) -> None:
    experiment, settings = workspace.experiment, workspace.experiment.settings
    shader = experiment.path
    content = {
        "version": VERSION,
        "shader": _relative(shader, path),
        "entry": "" if shader == Path(experiment.location) else experiment.location.split("#")[-1],
        **{key: getattr(settings, key) for key in ("isa", "stage", "driver", "format", "verify")},
        "plugins": [_relative(plugin, path) for plugin in settings.plugins],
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
    }
    with suppress(OSError):
        if shader.stat().st_size <= LARGEST_COPY:
            content["copy"] = b64encode(shader.read_bytes()).decode()
    write_atomically(path, json.dumps(content, indent=1).encode())


def load_workspace(path: Path, spare_folder: Path) -> Workspace:
    """If the shader is no longer where it was, the workspace's copy is put in `spare_folder`."""
    saved = read_json(path, _workspace)
    shader = (path.parent / saved["shader"]).resolve()
    if not shader.exists() and "copy" in saved:
        shader = _unpack(saved["copy"], spare_folder, shader.name)
    settings = Settings(
        **{
            key: saved[key]
            for key in ("isa", "stage", "driver", "format", "verify")
            if key in saved
        },
        state=parse_state(json.dumps(saved.get("state", {})), f"{path}: state"),
        host=parse_host(json.dumps(saved.get("host", {})), f"{path}: host"),
        plugins=tuple((path.parent / plugin).resolve() for plugin in saved.get("plugins", ())),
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


def _unpack(content: bytes, folder: Path, name: str) -> Path:
    path = folder / sha256(content).hexdigest()[:16] / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path.parent}: cannot create: {error.strerror}") from None
    write_atomically(path, content)
    return path


def _text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise BadValue("expected text")
    return value


def _base64(value: object) -> bytes:
    try:
        return b64decode(_text(value), validate=True)
    except ValueError:
        raise BadValue("expected base64") from None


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
        "copy": _base64,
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
