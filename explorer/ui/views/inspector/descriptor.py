"""Where a descriptor comes from, as the pass that traced it recorded."""

from explorer.engine.descriptors import descriptor_views
from explorer.engine.selection import at
from explorer.engine.why import explain_descriptor
from explorer.guest import expressions
from explorer.ir.descriptors import Descriptor, TraceStep
from explorer.ui.views.descriptors import STATUSES
from explorer.ui.views.inspector.sheet import Sheet

_VERDICTS = {
    "use": ("use", "muted"),
    "path": ("←", "muted"),
    "source": ("✓ source", "added"),
    "rejected": ("⊘ rejected", "changed"),
    "stopped": ("✖ stopped", "removed"),
}
_DEEPEST_INDENT = 6
_MOST_STEPS = 200


def write_descriptor(sheet: Sheet, row: int) -> None:
    program, state = sheet.frame.program, sheet.frame.translation.shader.state
    view = descriptor_views(program, state)[row]
    descriptor, steps = view.descriptor, explain_descriptor(program, row).steps
    sign, colour = STATUSES[descriptor.status]
    kind = descriptor.kind.replace("_", " ")
    sheet.title(
        f"Descriptor {row}: {kind}  ", sheet.coloured(f"{sign} {descriptor.status}", colour)
    )
    if descriptor.source:
        sheet.line(sheet.code(view.source), sheet.coloured(view.value and f"  = {view.value}"))
    if descriptor.note:
        sheet.line(descriptor.note)
    if steps:
        sheet.heading("From the use back to the source")
    if (tracer := _tracer(sheet, descriptor)) and tracer[0] != sheet.frame.step.name:
        name, place = tracer[0], sheet.selection._replace(descriptor=tracer[1])
        sheet.line(sheet.coloured("As it stood at "), sheet.step_link(name, place))
    for step in steps[:_MOST_STEPS]:
        _write_step(sheet, step, row)
    if len(steps) > _MOST_STEPS:
        sheet.line(sheet.coloured(f"and {len(steps) - _MOST_STEPS:,} more, which `why` prints"))
    if fields := expressions.fields(descriptor, state):
        sheet.heading(f"Fields {'of the first entry ' * (descriptor.count > 1)}in the state")
        sheet.table(
            (
                sheet.coloured(name),
                sheet.code(hex(value) if isinstance(value, int) and value > 255 else str(value)),
            )
            for name, value in fields.items()
        )


def _tracer(sheet: Sheet, descriptor: Descriptor) -> tuple[str, int] | None:
    """The step that recorded the trace, and the row's number there."""
    for step in sheet.frame.timeline.steps if descriptor.trace else ():
        for row, each in enumerate(step.program.descriptors):
            if each.trace == descriptor.trace:
                return step.name, row
    return None


def _write_step(sheet: Sheet, step: TraceStep, row: int) -> None:
    word, colour = _VERDICTS[step.verdict]
    place = at(step.value, step.address)._replace(descriptor=row)
    indent = min(step.depth, _DEEPEST_INDENT)
    fill = "selection" if step.value == sheet.selection.value else ""
    code = sheet.jump(sheet.code(step.text, "ir"), place)
    where = "" if step.address is None else f"  at {step.address:#x}"
    sheet.line(
        sheet.coloured(f"{word} ", colour), code, sheet.coloured(where), indent=indent, fill=fill
    )
    if step.note:
        sheet.line(sheet.coloured(step.note, colour), indent=indent + 1)
