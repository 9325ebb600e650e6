"""A row of buttons of which one is down."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QToolBar


class Choices(QToolBar):
    def __init__(self, names: Sequence[str], changed: Callable[[], object]) -> None:
        super().__init__()
        self._names = names
        self._group = QActionGroup(self)
        for name in names:
            action = self._group.addAction(self.addAction(name))
            action.setCheckable(True)
        self._group.actions()[0].setChecked(True)
        self._group.triggered.connect(lambda _: changed())

    @property
    def chosen(self) -> int:
        return self._group.actions().index(self._group.checkedAction())

    def choose(self, index: int) -> None:
        self._group.actions()[index].trigger()

    def show_counts(self, counts: Iterable[int]) -> None:
        for action, name, count in zip(self._group.actions(), self._names, counts, strict=True):
            action.setText(f"{name} ({count:,})")
