"""Every command, with its place in a menu and its keys."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from explorer.ui.window import Window


class Command(NamedTuple):
    text: str
    keys: str
    """Separated by spaces."""
    run: Callable[..., object]
    """A switch's is told the new setting."""
    switch: Callable[[], bool] | None = None
    """Tells the present setting of a command that can be ticked."""
    always: bool = False
    """Whether it makes sense with no shader open."""


Menu = Sequence[Command | None]
"""None is a separator."""

TOOLBAR = {
    "Open…": ("open", "Open"),
    "First Step": ("first", "First"),
    "Step Back": ("back", "Back"),
    "Step": ("step", "Step"),
    "Run": ("run", "Run"),
    "Previous Rewrite": ("rewrite-back", ""),
    "Next Rewrite": ("rewrite", "Rewrite"),
    "Check Passes": ("check", "Check"),
    "Lane Values": ("execute", "Values"),
}
"""The icon and the label of each command that has a button."""
CONTEXT_MENU = (
    "Go to Definition", "List Uses", "Explain Descriptor", "", "Backward Slice", "Forward Slice",
    "Clear Highlights", "", "Breakpoint on Value", "Bookmark", "Note…", "", "Copy",
)  # fmt: skip
TABLE_MENU = ("Copy", "Copy Table as Markdown", "Copy Table as CSV")
PASS_MENU = (
    "Switch Pass On or Off",
    "Edit Pipeline…",
    "Edit IR at This Step…",
    "Pin This Step",
    "Hide Unchanged Passes",
    "",
)


def menus(window: "Window") -> dict[str, Menu]:
    return {
        "&File": _file(window),
        "&Edit": _edit(window),
        "&View": _view(window),
        "&Go": _go(window),
        "&Step": _step(window),
        "&Run": _run(window),
        "E&xperiment": _experiment(window),
    }


def _file(window: "Window") -> Menu:
    opening, workspaces, sharing = window.opening, window.workspaces, window.sharing
    return (
        Command("Open…", "Ctrl+O", window.ask_to_open, always=True),
        Command("Open Folder…", "Ctrl+Shift+O", opening.ask_folder, always=True),
        Command("Open the Samples", "Ctrl+Shift+N", opening.open_samples, always=True),
        Command("Reload", "Ctrl+R", opening.reload),
        Command("Files Beside the Shader", "Ctrl+Shift+F", opening.offer_siblings),
        None,
        Command("Open Workspace…", "Ctrl+Shift+W", workspaces.ask_to_open, always=True),
        Command("Save Workspace", "Ctrl+S", workspaces.save),
        Command("Save Workspace As…", "Ctrl+Shift+S", workspaces.save_as),
        None,
        Command("Export IR…", "Ctrl+Shift+I", sharing.export_ir),
        Command("Export Host Code…", "Ctrl+Shift+E", sharing.export_output),
        Command("Export Report…", "Ctrl+Shift+R", sharing.export_report),
        None,
        Command("Quit", "Ctrl+Q", window.close, always=True),
    )


def _edit(window: "Window") -> Menu:
    navigation, copying, results = window.navigation, window.copying, window.bench.results
    return (
        Command("Copy", "Ctrl+C", copying.copy, always=True),
        Command("Copy Table as Markdown", "Ctrl+Shift+C", copying.copy_markdown, always=True),
        Command("Copy Table as CSV", "Ctrl+Shift+V", copying.copy_csv, always=True),
        None,
        Command("Search", "/ Ctrl+F", window.start_search),
        Command("Next Match", "F3", partial(results.move_on, 1)),
        Command("Previous Match", "Shift+F3", partial(results.move_on, -1)),
        None,
        Command("Bookmark", "B", navigation.toggle_bookmark),
        Command("Note…", ";", navigation.ask_note),
    )


def _view(window: "Window") -> Menu:
    ir, guest, passes = window.bench.ir, window.bench.guest, window.bench.passes
    return (
        Command("Swap Guest and IR", "Space", window.navigation.swap_guest_and_ir),
        Command("Fold Unchanged Lines", "Ctrl+U", ir.set_folds, lambda: ir.folds),
        Command("Side by Side", "Ctrl+Y", ir.set_side_by_side, lambda: ir.side_by_side),
        Command("Hide Unchanged Passes", "Ctrl+H", passes.set_terse, lambda: passes.terse),
        Command("Machine Words", "Ctrl+Shift+M", guest.set_shows_words, lambda: guest.shows_words),
        None,
        Command("Dark Theme", "Ctrl+T", window.set_dark, window.is_dark, always=True),
        Command("Enlarge or Restore Panel", "Ctrl+M", window.toggle_enlarged, always=True),
        Command("Reset Layout", "Ctrl+Shift+L", window.reset_layout, always=True),
        None,
    )


def _go(window: "Window") -> Menu:
    navigation, bench = window.navigation, window.bench
    return (
        Command("Back", "Esc Alt+Left", window.go_back),
        Command("Forward", "Shift+Esc Alt+Right", navigation.forward),
        Command("Go To…", "G Ctrl+G", navigation.ask_place),
        None,
        Command("Go to Definition", "F12", navigation.go_to_definition),
        Command("List Uses", "X", navigation.list_uses),
        Command("Explain Descriptor", "E", navigation.explain_descriptor),
        Command("Backward Slice", "[", partial(navigation.slice, False)),
        Command("Forward Slice", "]", partial(navigation.slice, True)),
        Command("Clear Highlights", "\\", navigation.clear_marks),
        None,
        Command("Next Change", "N", partial(bench.ir.go_to_change, True)),
        Command("Previous Change", "Shift+N", partial(bench.ir.go_to_change, False)),
        Command("Next Shader", "Ctrl+PgDown", partial(bench.shaders.move_on, 1), always=True),
        Command("Previous Shader", "Ctrl+PgUp", partial(bench.shaders.move_on, -1), always=True),
    )


def _step(window: "Window") -> Menu:
    stepping, comparing, document = window.stepping, window.comparing, window.bench.document
    return (
        Command("First Step", "Ctrl+Home", stepping.first),
        Command("Step", "F10", partial(stepping.step, 1)),
        Command("Step Back", "Shift+F10", partial(stepping.step, -1)),
        Command("Run", "F5", partial(stepping.run, 1)),
        Command("Run Back", "Shift+F5", partial(stepping.run, -1)),
        Command("Restart", "Ctrl+Shift+F5", stepping.restart),
        Command(
            "Skip Unchanged Passes",
            "Ctrl+Shift+U",
            stepping.set_skips_unchanged,
            lambda: stepping.skips_unchanged,
        ),
        None,
        Command("Next Rewrite", "F11", partial(stepping.step_rewrite, 1)),
        Command("Previous Rewrite", "Shift+F11", partial(stepping.step_rewrite, -1)),
        None,
        Command("Breakpoint on Value", "F9", stepping.toggle_breakpoint),
        Command(
            "Break on Diagnostics",
            "Shift+F9",
            stepping.break_on_diagnostics,
            lambda: document.breakpoints.diagnostics,
        ),
        Command("Clear Breakpoints", "Ctrl+Shift+F9", stepping.clear_breakpoints),
        None,
        Command("Pin This Step", "Ctrl+K", comparing.pin),
        Command("Compare with Step…", "Ctrl+J", comparing.ask_step),
        Command("Compare with the Usual Pipeline", "Ctrl+Shift+J", comparing.with_usual_pipeline),
        Command("Compare with Shader…", "Ctrl+Shift+D", comparing.ask_shader),
        Command("End Comparison", "Ctrl+Shift+K", comparing.end),
    )


def _run(window: "Window") -> Menu:
    running, batches = window.running, window.batches
    return (
        Command("Check Passes", "F7", running.check),
        Command("Reduce…", "Shift+F7", window.sharing.reduce),
        None,
        Command("Lane Values", "F6", running.set_watching, lambda: running.watching),
        Command("Next Lane", ".", partial(running.move_lane, 1)),
        Command("Previous Lane", ",", partial(running.move_lane, -1)),
        Command("Float, Integer or Hex", "H", running.next_notation),
        None,
        Command("Batch over the Listed Shaders", "Ctrl+B", batches.run, always=True),
        Command("Save Batch…", "Ctrl+Shift+T", batches.save, always=True),
        Command("Compare with Saved Batch…", "Ctrl+Shift+B", batches.ask_earlier_run, always=True),
        None,
        Command("Cancel", "Ctrl+.", window.bench.document.cancel, always=True),
    )


def _experiment(window: "Window") -> Menu:
    experiments = window.experiments
    return (
        Command("Switch Pass On or Off", "Ctrl+D", experiments.toggle_pass),
        Command("Edit Pipeline…", "Ctrl+P", experiments.edit_pipeline),
        Command("Edit IR at This Step…", "F2", experiments.edit_ir),
        Command("Drop Pipeline and IR Edits", "Ctrl+Shift+Z", experiments.drop_changes),
        Command("Undo Change", "Ctrl+Z", experiments.undo),
        None,
        Command("Edit State…", "F4", experiments.edit_state),
        Command("Load State…", "Ctrl+L", experiments.ask_state),
        Command("Drop State", "Shift+F4", experiments.drop_state),
        None,
        Command("Guest Profile…", "Ctrl+Shift+G", experiments.edit_guest),
        Command("Host Profile…", "F8", experiments.edit_host),
        Command("Load Host Profile…", "Shift+F8", experiments.ask_host),
        None,
        Command("Plugins…", "Ctrl+Shift+P", experiments.choose_plugins),
        Command("Load Plugin…", "Ctrl+Shift+A", experiments.ask_plugin),
        Command("Decode Hex…", "Ctrl+Shift+H", experiments.decode_hex, always=True),
    )
