"""Helpers for tests that are written as IR text."""

import re

from explorer.engine.translation import Translation
from explorer.guest.shader import Shader, Snapshot
from explorer.guest.state import State
from explorer.ir.text.parser import parse
from explorer.ir.text.printer import format_inst


def translation_of(text, *passes, state=None, host=None, registry=None):
    """With no passes named, the whole pipeline is planned."""
    program = parse(text).program
    snapshots = (Snapshot("lift", program),)
    shader = Shader("test.ir", program.header.isa, state=state or State(), snapshots=snapshots)
    return Translation(shader, host, registry, passes or None, verify=True)


def run_passes(text, *passes, **options):
    """The last step, after checking that no pass raised or broke the IR."""
    translation = translation_of(text, *passes, **options)
    last = translation.step()
    failures = [f"{step.name}: {step.failure}" for step in translation.steps if step.failure]
    assert not failures, "\n".join(failures)
    return last


def canonical(program):
    """The program's lines, with values and blocks numbered in order of appearance."""
    values = {repr(inst.id): f"%{n}" for n, inst in enumerate(program)}
    names = values | {f"b{id}": f"b{n}" for n, id in enumerate(program.blocks)}
    lines = []
    for block in program.blocks.values():
        lines += [f"b{block.id}:", *map(format_inst, block.insts)]
    return [re.sub(r"%\d+|\bb\d+", lambda m: names.get(m[0], m[0]), line) for line in lines]


def assert_becomes(before, passes, after, **options):
    step = run_passes(before, *passes, **options)
    assert canonical(step.program) == canonical(parse(after).program)
    return step
