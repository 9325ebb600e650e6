"""A few settings, each with a fixed set of values."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from explorer.ui.dialogs.form import Form


class Setting(NamedTuple):
    label: str
    values: Sequence[object]
    current: object
    unset: str = ""
    """What the value None is called."""


def ask_settings(
    parent: QWidget,
    title: str,
    hint: str,
    settings: Mapping[str, Setting],
    apply: Callable[[dict[str, Any]], object],
) -> None:
    content = QWidget()
    rows = QFormLayout(content)
    rows.setContentsMargins(0, 0, 0, 0)
    boxes: dict[str, tuple[QComboBox, list[object]]] = {}
    for key, setting in settings.items():
        values = list(dict.fromkeys([*setting.values, setting.current]))
        box = QComboBox()
        box.setObjectName(key)
        box.addItems([_name(value, setting.unset) for value in values])
        box.setCurrentIndex(values.index(setting.current))
        rows.addRow(setting.label, box)
        boxes[key] = box, values

    def chosen() -> dict[str, Any]:
        return {key: values[box.currentIndex()] for key, (box, values) in boxes.items()}

    Form(parent, title, hint, content, lambda: apply(chosen())).open()


def _name(value: object, unset: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return unset if value is None else str(value)
