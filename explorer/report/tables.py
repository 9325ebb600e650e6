"""The descriptor table, shader info and diagnostics of a step, each row with its instructions."""

from collections.abc import Iterable, Sequence

from explorer.engine.translation import Step, Translation
from explorer.ir.operands import Value


def tables(translation: Translation, step: Step) -> dict[str, object]:
    program = step.program

    def row(
        cells: Sequence[object], values: Iterable[Value], tone: str = "", address: int | None = None
    ) -> dict[str, object]:
        insts = [program.definitions[value] for value in values if value in program.definitions]
        addresses = {address, *(inst.address for inst in insts)} - {None}
        return {
            "cells": [str(cell) for cell in cells],
            "tone": tone,
            "values": [inst.id for inst in insts],
            "addresses": list(addresses),
        }

    return {
        "Descriptors": {
            "columns": ("#", "Kind", "Source", "Count", "Status", "Note"),
            "rows": [
                row((number, each.kind, each.source, each.count, each.status, each.note), each.uses)
                for number, each in enumerate(program.descriptors)
            ],
        },
        "Shader info": {
            "columns": ("Fact", "Detail"),
            "rows": [row((fact.name, fact.detail), fact.values) for fact in program.facts],
        },
        "Diagnostics": {
            "columns": ("Severity", "Address", "Code", "Message"),
            "rows": [
                row(
                    (severity, "" if address is None else hex(address), code, message),
                    () if value is None else (value,),
                    severity,
                    address,
                )
                for severity, code, address, message, value in step.diagnostics
            ],
        },
    }
