"""Finds plugins and lets them register. docs/plugins.md is the guide."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from explorer.engine.registry import Plugin, Registry
from explorer.ir.diagnostics import InputError

ENTRY_POINT_GROUP = "shader_explorer.plugins"
_MODULE_NAME = "<plugin>"
_PACKAGE = Path(__file__).parents[1]


def user_folder() -> Path:
    from platformdirs import user_config_path

    return user_config_path("shader-explorer", appauthor=False) / "plugins"


def bundled_plugins() -> dict[str, Path]:
    """The wheel has them inside the package, and a checkout beside it."""
    folder = (
        _PACKAGE / "plugins" if (_PACKAGE / "plugins").is_dir() else _PACKAGE.parent / "plugins"
    )
    return {path.stem: path for path in sorted(folder.glob("*.py"))}


def load_plugins(chosen: Sequence[Path] = ()) -> Registry:
    """A registry with the installed plugins, the user's, and the chosen files or bundled names.

    Files are read afresh each time. A plugin that fails adds nothing, and is listed with its error.
    """
    registry = Registry()
    for name, path, register in _found(chosen):
        attempt, failure = registry.copy(), None
        try:
            register(attempt)
            registry = attempt
        except (Exception, SystemExit):
            import traceback

            failure = traceback.format_exc()
        registry.plugins.append(Plugin(name, path, failure))
    return registry


def place_in_plugin(error: BaseException) -> str | None:
    """The last line of a plugin file that the error passed through, as `file:line`."""
    from traceback import walk_tb

    places = [
        f"{frame.f_code.co_filename}:{line}"
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == _MODULE_NAME
    ]
    return places[-1] if places else None


def _found(chosen: Sequence[Path]) -> Iterator[tuple[str, Path | None, Callable[[Registry], None]]]:
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT_GROUP):
        yield entry.name, None, partial(_run_entry_point, entry.load)
    files = [*sorted(user_folder().glob("*.py")), *map(_located, chosen)]
    for path in dict.fromkeys(each.resolve() for each in files):
        yield path.name, path, partial(_run_file, path)


def _located(choice: Path) -> Path:
    if choice.is_file():
        return choice
    bundled = bundled_plugins()
    if path := bundled.get(str(choice).replace("-", "_")):
        return path
    raise InputError(f"{choice}: no such plugin file; the bundled ones are {', '.join(bundled)}")


def _run_entry_point(load: Callable[[], Callable[[Registry], None]], registry: Registry) -> None:
    load()(registry)


def _run_file(path: Path, registry: Registry) -> None:
    from runpy import run_path

    register = run_path(str(path), run_name=_MODULE_NAME).get("register")
    if not callable(register):
        raise InputError("it has no function register(registry)")
    register(registry)
