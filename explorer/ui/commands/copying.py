"""The clipboard. Views put rows into words only when asked, so a long copy is made in stages."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from PySide6.QtWidgets import QApplication

from explorer.engine.table_text import csv_lines, markdown_lines
from explorer.ui.stages import Stages
from explorer.ui.views.panel import CodePanel, TablePanel
from explorer.ui.widgets.plain import counted
from explorer.ui.workbench import Workbench

LINES_AT_ONCE = 300


class Copying:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.stages = Stages(bench.window)

    def copy(self) -> None:
        """The chosen lines of a code view, the inspector's text, or a table's current row."""
        panel = self._bench.focused
        if isinstance(panel, CodePanel) and panel.view.count:
            view = panel.view
            self.stages.run(self._gather(view.chosen_lines(), lambda: view.fillings))
        elif text := panel.chosen_text() if panel else "":
            self.stages.run(self._gather([text], lambda: 0))
        else:
            self._bench.say("There is nothing to copy here.")

    def copy_markdown(self) -> None:
        self._copy_table(markdown_lines, "Markdown")

    def copy_csv(self) -> None:
        self._copy_table(csv_lines, "CSV")

    def _copy_table(
        self, as_lines: Callable[[Iterable[Sequence[str]]], Iterable[str]], name: str
    ) -> None:
        """That of the focused panel, or else the one on top of the tables."""
        bench = self._bench
        candidates = (bench.focused, *(each for each in bench.tables if each.on_screen))
        panel = next((each for each in candidates if isinstance(each, TablePanel)), None)
        if panel is None:
            bench.say("No table is shown.")
        else:
            table, what = panel.table, f"{panel.title} as {name}"
            self.stages.run(self._gather(as_lines(table.records()), lambda: table.fillings, what))

    def _gather(
        self, lines: Iterable[str], fillings: Callable[[], int], what: str = ""
    ) -> Iterator[None]:
        gathered, at_first = [], fillings()
        for line in lines:
            gathered.append(line)
            if len(gathered) % LINES_AT_ONCE == 0:
                self._bench.say("Copying…")
                yield
                if fillings() != at_first:
                    self._bench.say("Nothing was copied, as the panel changed meanwhile.")
                    return
        text = "".join(gathered)
        QApplication.clipboard().setText(text)
        what = what or counted(text.count("\n") or 1, "line")
        self._bench.say(f"Copied {what}.")
