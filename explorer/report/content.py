"""Collects what the report shows, as the JSON that `report.js` reads.

Steps share most of their lines and blocks, so each is stored once and named by its index.
"""

import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeAlias, TypeVar

from explorer.engine import diff
from explorer.engine.alignment import Alignment, Folding
from explorer.engine.output import Output, OutputLine, output_of
from explorer.engine.reasons import reasons_by_value
from explorer.engine.translation import Step, Translation
from explorer.graph import metrics
from explorer.graph.model import Block, Edge, Line
from explorer.graph.scene import arrange
from explorer.graph.subjects import GraphKind, Graphs, Subject
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.operands import Value
from explorer.ir.program import Inst
from explorer.report.tables import tables
from explorer.syntax.rules import RULES

Json: TypeAlias = dict[str, object]
Item = TypeVar("Item", bound=Hashable)
_FOLDERS = re.compile(r'(?<=^  File ")[^"\n]*[/\\]', re.MULTILINE)
"""Those in a traceback. They hold the user's name, and a report is made to be posted."""


class _Numbering(dict[Item, int], Generic[Item]):
    def __missing__(self, item: Item) -> int:
        number = self[item] = len(self)
        return number


def collect(translation: Translation) -> Json:
    return _Collector(translation).everything()


class _Collector:
    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self._graphs = Graphs(translation)
        self._lines: _Numbering[Line] = _Numbering()
        self._blocks: _Numbering[Block] = _Numbering()
        self._texts: _Numbering[str] = _Numbering()

    def everything(self) -> Json:
        steps = self._translation.steps
        guest = Subject(GraphKind.GUEST, steps[0])
        glsl = _glsl(steps[-1])
        content: Json = {
            "guest": self._graph(guest) if self._translation.shader.code else None,
            "steps": [
                self._step(step, glsl.diagnostics if step is steps[-1] else ()) for step in steps
            ],
            "glsl": [self._lines[Line(line.text, None, line.addresses)] for line in glsl.lines],
        }
        content["blocks"] = [
            (block.title, block.mark, block.note, [self._lines[line] for line in block.lines])
            for block in self._blocks
        ]
        content["lines"] = [(self._texts[line.text], *line[1:]) for line in self._lines]
        content["texts"] = list(self._texts)
        content["rules"] = RULES
        return content

    def _step(self, step: Step, from_back_end: Iterable[Diagnostic]) -> Json:
        diagnostics = [*step.diagnostics, *from_back_end]
        unchanged = step.before is not None and not any(diff.counts(step.before, step.program))
        return {
            "name": step.name,
            "summary": step.definition.summary if step.definition else "",
            "failure": step.failure and _FOLDERS.sub("", step.failure),
            "graph": None if unchanged else self._graph(Subject(GraphKind.IR, step)),
            "changes": list(self._changes(step)),
            "declined": [(self._texts[each.reason], each.value) for each in step.journal.declined],
            "tables": tables(step.program, self._translation.shader.state, diagnostics),
        }

    def _graph(self, subject: Subject) -> Json:
        scene = arrange(self._graphs.build(subject))
        graph, layout = scene.graph, scene.layout
        return {
            "language": graph.language,
            "bounds": layout.bounds,
            "blocks": [
                (self._blocks[block._replace(region=0)], *rect)
                for block, rect in zip(graph.blocks, layout.blocks, strict=True)
            ],
            "edges": [
                (edge.kind, int(edge.back), *_badge(edge), sum(route, ()))
                for edge, route in zip(graph.edges, layout.routes, strict=True)
            ],
            "regions": [
                (region.title, int(region.is_loop), *rect)
                for region, rect in zip(graph.regions, layout.regions, strict=True)
            ],
        }

    def _changes(self, step: Step) -> Iterator[tuple[object, ...]]:
        """Rows of a unified diff: a mark, a line or a heading, and the reason if one is known."""
        alignment = Alignment(step.before, step.program)
        if not alignment.differs:
            return
        reasons = {
            value: self._texts["; ".join(why)]
            for value, why in reasons_by_value(step.journal).items()
        }
        folding = Folding(alignment.marks)
        for lines, folded in map(folding.span_at, range(len(folding))):
            entry = alignment.entries[lines.start]
            if folded:
                yield "gap", f"{len(lines)} unchanged lines"
            elif isinstance(entry, diff.BlockPair):
                yield "block", _label(entry)
            elif isinstance(entry, diff.Row):
                yield from self._changed_rows(entry, reasons)
            else:
                yield "", self._line(entry)

    def _changed_rows(
        self, row: diff.Row, reasons: dict[Value, int]
    ) -> Iterator[tuple[object, ...]]:
        if row.change == "changed" and row.before:
            yield "was", self._line(row.before)
        if inst := row.before if row.change == "removed" else row.after:
            yield row.change, self._line(inst), reasons.get(inst.id)

    def _line(self, inst: Inst) -> int:
        return self._lines[self._graphs.lines[inst]]


def _badge(edge: Edge) -> tuple[str, str]:
    """Its text, and a tooltip where there is more to say."""
    shown, whole = metrics.badge_text(edge), metrics.edge_text(edge)
    return shown, edge.detail or ("" if whole == shown else whole)


def _glsl(step: Step) -> Output:
    """A report is wanted most when something fails, so a back end's failure is part of it."""
    try:
        return output_of(step.program, "glsl")
    except Exception as error:
        return Output([OutputLine(f"// No GLSL: {error}", (), ())])


def _label(pair: diff.BlockPair) -> str:
    block = pair.after or pair.before
    state = "  (removed)" if pair.after is None else "  (added)" if pair.before is None else ""
    return f"b{block and block.id}{state}"
