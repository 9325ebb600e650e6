"""The descriptor table, shader info and diagnostics of a step, each row with its instructions."""

from collections.abc import Iterable, Iterator, Sequence

from explorer.engine.descriptors import descriptor_views
from explorer.guest.state import State
from explorer.ir.descriptors import TraceStep
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.operands import Value
from explorer.ir.program import Program

Row = dict[str, object]


def tables(program: Program, state: State, diagnostics: Iterable[Diagnostic]) -> dict[str, object]:
    facts = [_row(program, (fact.name, fact.detail), fact.values) for fact in program.facts]
    return {
        "Descriptors": {
            "columns": ("#", "Kind", "Source", "Status", "Details", "Value", "Note"),
            "rows": list(_descriptors(program, state)),
        },
        "Shader info": {"columns": ("Fact", "Detail"), "rows": facts},
        "Diagnostics": {
            "columns": ("Severity", "Address", "Code", "Message"),
            "rows": [
                _row(program, (severity, _hex(address), code, message), [value], severity, address)
                for severity, code, address, message, value in diagnostics
            ],
        },
    }


def _descriptors(program: Program, state: State) -> Iterator[Row]:
    tones = {"resolved": "", "ambiguous": "warning", "failed": "error"}
    for number, row, source, _, details, value in descriptor_views(program, state):
        cells = (str(number), row.kind, source, row.status, details, value, row.note)
        trace = [_trace_row(step) for step in row.trace]
        yield _row(program, cells, row.uses, tones[row.status]) | {"trace": trace}


def _trace_row(step: TraceStep) -> Row:
    return {
        "text": f"{_hex(step.address):>7}  {'  ' * step.depth}{step.text}",
        "reason": f"{step.verdict}: {step.note}" if step.note else step.verdict,
        "value": step.value,
        "addresses": [] if step.address is None else [step.address],
    }


def _row(
    program: Program,
    cells: Sequence[str],
    values: Iterable[Value | None],
    tone: str = "",
    address: int | None = None,
) -> Row:
    insts = [program.definitions[v] for v in values if v is not None and v in program.definitions]
    addresses = {address, *(inst.address for inst in insts)}
    return {
        "cells": cells,
        "tone": tone,
        "values": [inst.id for inst in insts],
        "addresses": sorted(each for each in addresses if each is not None),
    }


def _hex(address: int | None) -> str:
    return "" if address is None else hex(address)
