"""Translates one shader and keeps a row of it."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable, Iterator

from explorer.engine.batch.results import Result, failure, stamps
from explorer.engine.registry import Registry
from explorer.engine.settings import Settings
from explorer.engine.translation import Translation
from explorer.ir.diagnostics import Diagnostic, InputError
from explorer.ir.operands import Value
from explorer.ir.program import Program
from explorer.loaders.listing import Listed
from explorer.loaders.opening import load_shader

_MOST_OF_A_KIND = 20
"""Of one shader's diagnostics with the same code, so that a row stays small."""


def examine(row: Listed, settings: Settings, registry: Registry) -> Result:
    location, start = row.location, time.perf_counter()
    inputs: dict[str, str] = {}
    try:
        shader = load_shader(location, settings.hints, registry.loaders, row.member)
        inputs = stamps(shader.files)
        result = _row(location, settings.translate(shader, registry))
    except InputError as error:
        cause = str(error).removeprefix(location).lstrip(": ")
        result = failure(location, "unreadable", "unreadable", cause)
    except Exception as error:
        result = failure(location, "error", "crashed", f"translation raised {error!r}")
    return result._replace(inputs=inputs, seconds=round(time.perf_counter() - start, 4))


def _row(location: str, translation: Translation) -> Result:
    last = translation.step()
    first, *passes = translation.steps
    diagnostics = tuple(_first_of_each_kind(last.diagnostics))
    mnemonics = Counter(line.mnemonic for line in translation.listing.lines)
    rewrites = {step.name: count for step in passes if (count := len(step.journal.rewrites))}
    return Result(
        location,
        "error" if any(each.severity == "error" for each in diagnostics) else "ok",
        translation.header.guest_isa,
        translation.header.stage,
        diagnostics,
        mnemonics or Counter(inst.op.family for inst in first.program),
        tuple(dict.fromkeys(fact.name for fact in last.program.facts)),
        {first.name: first.program.size, **rewrites},
        last.program.size,
        _digest(last.program),
    )


def _first_of_each_kind(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    seen: Counter[tuple[str, str]] = Counter()
    for each in diagnostics:
        seen[each.severity, each.code] += 1
        if seen[each.severity, each.code] <= _MOST_OF_A_KIND:
            yield each


def _digest(program: Program) -> str:
    values = {inst.id: number for number, inst in enumerate(program)}
    blocks = {id: number for number, id in enumerate(program.blocks)}
    tables = [row._replace(uses=(), trace=()) for row in program.descriptors]
    digest = hashlib.blake2b(repr((program.header, tables)).encode(), digest_size=8)
    for inst in program:
        args = [values.get(arg) if type(arg) is Value else arg for arg in inst.args]
        targets = [blocks.get(target) for target in inst.targets]
        line = (inst.op, args, inst.attrs, inst.attrs.roles, targets, inst.dest)
        digest.update(repr(line).encode())
    return digest.hexdigest()
