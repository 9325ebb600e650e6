"""The functions that `import explorer` offers."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TypeAlias, get_args

from explorer.engine.descriptors import descriptor_json
from explorer.engine.plugins import load_plugins
from explorer.engine.settings import Settings
from explorer.engine.translation import Step, Translation
from explorer.guest.profiles import DRIVERS, Host, read_host
from explorer.guest.shader import Shader
from explorer.guest.state import State
from explorer.guest.state_file import read_state
from explorer.ir.diagnostics import InputError
from explorer.ir.program import Isa, Stage
from explorer.loaders.opening import load_shader

__all__ = ["InputError", "Shader", "Step", "Translation", "descriptors", "load", "translate"]

File: TypeAlias = str | PathLike[str]


def load(
    file: File,
    *,
    state: File | None = None,
    isa: Isa | None = None,
    stage: Stage | None = None,
    driver: str | None = None,
    plugins: Sequence[File] = (),
) -> Shader:
    """Read `FILE` or `FILE#N`. Raises InputError, naming the file and the cause."""
    choices = {"isa": get_args(Isa), "stage": get_args(Stage), "driver": tuple(DRIVERS)}
    for (name, known), given in zip(choices.items(), (isa, stage, driver), strict=True):
        if given is not None and given not in known:
            raise InputError(f"{name} is {given!r}, not one of {', '.join(known)}")
    settings = Settings(read_state(Path(state)) if state else State(), isa, stage, driver)
    loaders = load_plugins([Path(each) for each in plugins]).loaders
    return load_shader(fspath(file), settings.hints, loaders)


def translate(
    shader: Shader,
    *,
    host: File | None = None,
    plugins: Sequence[File] = (),
    pipeline: Sequence[str] | None = None,
) -> Translation:
    """Lift a shader and run every pass."""
    translation = Settings(
        host=read_host(Path(host)) if host else Host(),
        plugins=tuple(map(Path, plugins)),
        pipeline=None if pipeline is None else tuple(pipeline),
    ).translate(shader)
    translation.step()
    return translation


def descriptors(translation: Translation, after: str | None = None) -> list[dict[str, object]]:
    """The descriptor table at a step, as `info --json` gives it."""
    rows = translation.step(after).program.descriptors
    return [descriptor_json(row, translation.shader.state) for row in rows]
