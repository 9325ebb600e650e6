"""Switching passes off, reordering and repeating them."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from explorer.engine.experiment import Slot
from explorer.ui.dialogs.form import Form

_HINT = "Untick a pass to switch it off, or drag it to another place."


class PipelineForm(Form):
    def __init__(
        self,
        parent: QWidget,
        slots: Sequence[Slot],
        known: Sequence[str],
        apply: Callable[[tuple[Slot, ...]], object],
    ) -> None:
        content = QWidget()
        super().__init__(parent, "Edit Pipeline", _HINT, content, lambda: apply(self.slots))
        self.list = QListWidget()
        self.list.setAccessibleName("Passes")
        self.list.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        for slot in slots:
            self._insert(self.list.count(), slot)
        self.adder = QComboBox(placeholderText="Insert a pass…")
        self.adder.addItems(known)
        self.adder.textActivated.connect(self.add)
        side = QVBoxLayout()
        for text, call in {
            "Move &Up": partial(self.move_by, -1),
            "Move &Down": partial(self.move_by, 1),
            "&Repeat": self.repeat,
            "Re&move": lambda: self.list.takeItem(self.list.currentRow()),
        }.items():
            button = QPushButton(text, autoDefault=False)
            button.clicked.connect(call)
            side.addWidget(button)
        side.addWidget(self.adder)
        side.addStretch()
        row = QHBoxLayout(content)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.list, 1)
        row.addLayout(side)
        self.list.setCurrentRow(0)
        self.list.setFocus()
        self.resize(460, 500)

    @property
    def slots(self) -> tuple[Slot, ...]:
        items = map(self.list.item, range(self.list.count()))
        return tuple(Slot(i.text(), i.checkState() is Qt.CheckState.Checked) for i in items)

    def add(self, name: str) -> None:
        self._insert(self.list.currentRow() + 1, Slot(name))
        self.adder.setCurrentIndex(-1)

    def repeat(self) -> None:
        if self.list.currentRow() >= 0:
            self.add(self.slots[self.list.currentRow()].name)

    def move_by(self, places: int) -> None:
        row = self.list.currentRow()
        if row >= 0 and 0 <= row + places < self.list.count():
            self.list.insertItem(row + places, self.list.takeItem(row))
            self.list.setCurrentRow(row + places)

    def _insert(self, row: int, slot: Slot) -> None:
        item = QListWidgetItem(slot.name)
        item.setCheckState(Qt.CheckState.Checked if slot.on else Qt.CheckState.Unchecked)
        self.list.insertItem(row, item)
        self.list.setCurrentRow(row)
