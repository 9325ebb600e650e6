"""The host code of a translation as lines, each tied to its IR and guest instructions."""

from typing import Literal, NamedTuple, TypeAlias

from explorer.engine.selection import NOTHING, Selection
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ir.operands import Value
from explorer.ir.program import Program

Form: TypeAlias = Literal["structured", "glsl", "spirv"]


class OutputLine(NamedTuple):
    text: str
    values: tuple[Value, ...]
    addresses: tuple[int, ...]

    @property
    def selection(self) -> Selection:
        """A line that folds several instructions stands for the one that was computed last."""
        return Selection(self.values[-1], self.addresses) if self.values else NOTHING


class Output(NamedTuple):
    lines: list[OutputLine]
    diagnostics: tuple[Diagnostic, ...] = ()

    def lines_of(self, selection: Selection) -> list[int]:
        """Those that hold the value; if none does, those from the same guest instructions."""
        exact = [n for n, line in enumerate(self.lines) if selection.value in line.values]
        apart = frozenset(selection.addresses).isdisjoint
        return exact or [n for n, line in enumerate(self.lines) if not apart(line.addresses)]


def output_of(program: Program, form: Form) -> Output:
    # The window needs the types above as it starts, and the writers only later.
    from explorer.backends.emit import emit
    from explorer.backends.outline import outline

    diagnostics: tuple[Diagnostic, ...] = ()
    if form == "structured":
        if not program.header.structured:
            raise InputError("the pipeline leaves the program unstructured")
        lines = outline(program)
    else:
        emitted = emit(program, form)
        lines, diagnostics = emitted.lines(), emitted.diagnostics
    known = program.definitions
    order = {value: index for index, value in enumerate(inst.id for inst in program)}
    linked = []
    for text, named in lines:
        values = tuple(sorted(filter(order.__contains__, named), key=order.__getitem__))
        addresses = (a for value in values[::-1] for a in known[value].origin.addresses)
        linked.append(OutputLine(text, values, tuple(dict.fromkeys(addresses))))
    return Output(linked, diagnostics)
