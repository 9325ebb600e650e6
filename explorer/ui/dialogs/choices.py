"""A few settings, each with a fixed set of values."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from explorer.ui.dialogs.form import Form
from explorer.ui.widgets.plain import plain_label


class Setting(NamedTuple):
    label: str
    values: Sequence[object]
    current: object
    unset: str = ""
    """What the value None is called."""


class Switch(NamedTuple):
    label: str
    current: bool
    summary: str = ""


def ask_settings(
    parent: QWidget,
    title: str,
    hint: str,
    settings: Mapping[str, Setting | Switch],
    apply: Callable[[dict[str, Any]], object],
) -> None:
    content = QWidget()
    rows = QFormLayout(content)
    rows.setContentsMargins(0, 0, 0, 0)
    readers = {
        key: _add_switch(rows, key, each)
        if isinstance(each, Switch)
        else _add_list(rows, key, each)
        for key, each in settings.items()
    }
    Form(parent, title, hint, content, lambda: apply({k: r() for k, r in readers.items()})).open()


def _add_switch(rows: QFormLayout, key: str, switch: Switch) -> Callable[[], object]:
    box = QCheckBox(switch.label.replace("&", "&&"))
    box.setObjectName(key)
    box.setChecked(switch.current)
    rows.addRow(box, plain_label(switch.summary))
    return box.isChecked


def _add_list(rows: QFormLayout, key: str, setting: Setting) -> Callable[[], object]:
    values = list(dict.fromkeys([*setting.values, setting.current]))
    box = QComboBox()
    box.setObjectName(key)
    box.addItems([setting.unset if value is None else str(value) for value in values])
    box.setCurrentIndex(values.index(setting.current))
    rows.addRow(setting.label, box)
    return lambda: values[box.currentIndex()]
