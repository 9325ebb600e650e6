import ast
from collections import Counter
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolBar

from explorer.ui.dialogs.keys import menu_actions
from explorer.version import __version__


def commands_that_tests_do():
    nodes = (
        node
        for path in Path(__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    )
    calls = (n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "attr", "") == "do")
    return {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}


def test_every_command_is_in_a_menu_with_a_key_of_its_own_and_has_a_test(new_user):
    window = new_user().window
    listed = [action for _, action in menu_actions(window)]
    keys = Counter(key.toString() for action in listed for key in action.shortcuts())
    assert [action.text() for action in listed if action.shortcut().isEmpty()] == []
    assert [key for key, count in keys.items() if count > 1] == []
    with_keys = [each for each in window.findChildren(QAction) if not each.shortcut().isEmpty()]
    buttons = [each for each in window.findChild(QToolBar).actions() if each.text()]
    assert [each.text() for each in (*with_keys, *buttons) if each not in listed] == []
    panels = {f"{panel.title} Panel" for panel in window.bench.panels}
    assert {action.text() for action in listed} - panels - commands_that_tests_do() == set()


def test_the_manual_has_every_key_of_the_main_menus(new_user):
    manual = (Path(__file__).parents[2] / "docs" / "window.md").read_text(encoding="utf-8")
    actions = (action for menu, action in menu_actions(new_user().window) if menu != "Graph")
    keys = {action.shortcut().toString() for action in actions}
    assert {key for key in keys if f"`{key}`" not in manual} == set()


def test_each_panel_comes_back_with_the_focus_by_its_key(user):
    for panel in user.bench.panels:
        user.window.docks.docks[panel].close()
        user.do(f"{panel.title} Panel")
        assert panel.isVisible() and user.bench.focused is panel


def test_with_no_shader_only_what_needs_none_is_offered_and_all_of_that_works(new_user):
    user = new_user()
    actions = user.window.commands
    offered = {text for text, action in actions.items() if action.isEnabled()}
    assert {"Open…", "Decode Hex…"} <= offered and offered.isdisjoint({"Step", "Export IR…"})
    for text in sorted(offered - {"Quit", "Open the Samples"}):
        user.do(text)
        if user.form:
            user.form.close()
    assert user.document.frame is None and not user.banner


def test_the_list_of_keys(new_user):
    user = new_user()
    user.do("Keys and Version")
    assert __version__ in user.form.windowTitle()
    assert ["Step", "Step Back", "Shift+F10"] in list(user.form.content.records())
