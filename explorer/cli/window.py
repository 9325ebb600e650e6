"""Step through the translation of Switch and PS4 shaders.

With no command, the window opens on shaders, folders, caches or a workspace, or on a sample.

examples:
  shader-explorer
  shader-explorer shader.dksh --state state.json --after textures
  shader-explorer dumps/
  shader-explorer shader.bin --stage fragment --screenshot window.png
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from explorer.cli import common
from explorer.engine.experiment import Experiment, Slot
from explorer.ir.diagnostics import InputError

NO_DISPLAY = (
    "there is no display to open the window on. The commands need none: try "
    "`shader-explorer passes FILE`, and see `shader-explorer --help`. --screenshot also works."
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="shaders, folders or a workspace")
    common.add_after(parser)
    parser.add_argument(
        "--screenshot", type=Path, metavar="OUT.png", help="save the window and exit"
    )
    common.add_settings(parser)


def run(args: Namespace) -> int:
    settings = common.settings_from(args)
    slots = None if settings.pipeline is None else tuple(map(Slot, settings.pipeline))
    given = Experiment("", settings._replace(pipeline=None), args.state, args.host, slots)
    for path in args.paths:
        if not given.at(path).path.exists():
            raise InputError(f"{path}: no such file or folder, and not a command; see --help")
    if args.screenshot and args.screenshot.suffix.lower() != ".png":
        raise InputError(f"{args.screenshot}: the name of a screenshot must end in .png")
    if args.screenshot and sys.platform not in ("win32", "darwin"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    if not _has_display():
        raise InputError(NO_DISPLAY)
    try:
        from explorer.ui import app
    except ImportError as error:
        raise InputError(f"Qt cannot start: {error}. The commands work without it.") from None
    if args.screenshot:
        return common.status_of(app.take_screenshot(args.paths, given, args.after, args.screenshot))
    from platformdirs import user_config_path

    home = user_config_path("shader-explorer", appauthor=False)
    return app.show_window(args.paths, given, args.after, home)


def _has_display() -> bool:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, variables))
