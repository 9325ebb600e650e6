"""A structured program as indented text."""

from collections.abc import Iterator

from explorer.backends.emitted import Line
from explorer.backends.regions import Event, events
from explorer.ir.program import Program
from explorer.ir.text.printer import format_inst, format_operand

DEEPEST_INDENT = 40


def outline(program: Program) -> list[Line]:
    lines, depth = [], 0
    labels: list[Iterator[tuple[int, ...]]] = []
    for event in events(program):
        if event.word in ("if", "loop", "switch"):
            labels.append(iter(event.cases))
        depth -= event.word in ("else", "case", "end")
        indent = "    " * min(depth, DEEPEST_INDENT)
        if event.word == "code":
            lines += [Line(indent + format_inst(inst), (inst.id,)) for inst in event.code]
        elif event.word == "end":
            labels.pop()
            lines.append(Line(indent + "end"))
        else:
            text = _case(next(labels[-1])) if event.word == "case" else _heading(event)
            cause = event.block.insts[0 if event.word == "loop" else -1]
            lines.append(Line(indent + text, (cause.id,)))
        depth += event.word in ("if", "else", "loop", "switch", "case")
    return lines


def _case(constants: tuple[int, ...]) -> str:
    return "case " + ", ".join(map(str, constants)) if constants else "default"


def _heading(event: Event) -> str:
    if event.word not in ("if", "switch"):
        return event.word
    end = event.block.terminator
    operand = format_operand(end.args[0], end.operand_type(0))
    return f"{event.word} {'not ' * event.negated}{operand}"
