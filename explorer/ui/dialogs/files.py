"""Asking where to save."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget


def ask_new_file(parent: QWidget, title: str, stem: Path, kinds: Mapping[str, str]) -> Path | None:
    """`kinds` describes each suffix. A name without one gets that of the chosen kind."""
    filters = {f"{summary} (*{suffix})": suffix for suffix, summary in kinds.items()}
    suggestion = f"{stem}{next(iter(kinds))}"
    while True:
        name, kind = QFileDialog.getSaveFileName(parent, title, suggestion, ";;".join(filters))
        if not name or Path(name).suffix:
            return Path(name) if name else None
        suggestion = name + filters.get(kind, next(iter(kinds)))
        # The dialog asks before replacing only the name that it saw, so it is shown this one.
        if not Path(suggestion).exists():
            return Path(suggestion)
