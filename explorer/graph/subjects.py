"""The graphs that a translation can be shown as."""

from enum import StrEnum
from pathlib import PurePath
from typing import NamedTuple

from explorer.engine.translation import Step, Translation
from explorer.graph.build.data_flow import data_flow_graph
from explorer.graph.build.guest import guest_graph
from explorer.graph.build.program import Lines, dominator_tree, flow_graph
from explorer.graph.model import Graph
from explorer.ir.diagnostics import InputError
from explorer.ir.operands import Value


class GraphKind(StrEnum):
    IR = "ir"
    GUEST = "guest"
    DOMINATORS = "dominators"
    SOURCES = "sources"
    USES = "uses"

    @property
    def is_slice(self) -> bool:
        return self in (GraphKind.SOURCES, GraphKind.USES)


class Subject(NamedTuple):
    kind: GraphKind
    step: Step
    rewrites: int | None = None
    """Stop inside the step after this many rewrites, and mark what the last one changed."""
    value: int | None = None
    """Where a slice starts."""


class Graphs:
    """Builds the graphs of one translation, sharing their text."""

    def __init__(self, translation: Translation) -> None:
        self.translation = translation
        self.lines = Lines()

    def build(self, subject: Subject) -> Graph:
        """Raises InputError, with the reason, when the subject has no graph."""
        shader = self.translation.shader
        name = PurePath(shader.name).name
        if subject.kind is not GraphKind.GUEST:
            return self._of_ir(subject)._replace(title=f"{name} after {subject.step.name}")
        if not shader.code:
            raise InputError(f"{name} holds no guest code")
        graph = guest_graph(self.translation.listing, self.translation.guest_flow, shader.isa)
        return graph._replace(title=name)

    def _of_ir(self, subject: Subject) -> Graph:
        kind, step, rewrites, value = subject
        program, before = step.program, step.before
        lines = self.lines
        if rewrites is not None:
            program, before = step.after_rewrites(rewrites), step.after_rewrites(rewrites - 1)
            # A replay makes instructions that no step shares, so their text is not kept.
            lines = Lines(self.lines)
        if kind is GraphKind.IR:
            return flow_graph(program, before, lines)
        if kind is GraphKind.DOMINATORS:
            return dominator_tree(program, before, lines)
        if value is None:
            raise InputError(f"select an IR instruction to see its {kind}")
        root = program.definitions.get(Value(value))
        if root is None:
            raise InputError(f"there is no instruction %{int(value)} after {step.name}")
        return data_flow_graph(program, root, lines, forward=kind is GraphKind.USES)
