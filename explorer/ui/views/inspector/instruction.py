"""An IR instruction with its origin and history, and a guest instruction with its bit fields."""

from functools import partial

from explorer.engine.hex_words import machine_words
from explorer.engine.history import Event, history
from explorer.engine.search import line_at
from explorer.engine.selection import at, of_block, of_inst
from explorer.engine.slices import DataFlow
from explorer.engine.watch import Notation
from explorer.frontends.interface import front_end
from explorer.ir.operands import Value
from explorer.ir.program import Block, Inst, Isa
from explorer.ir.text.printer import format_inst, format_operand
from explorer.ui.views.descriptors import explain
from explorer.ui.views.diagnostics import SEVERITIES
from explorer.ui.views.inspector.sheet import Sheet
from explorer.ui.widgets.page import joined
from explorer.ui.widgets.plain import bit_range, counted

_EVENTS = {
    "made": ("+", "added"),
    "changed": ("~", "changed"),
    "removed": ("-", "removed"),
    "declined": ("⊘", "muted"),
}
_MOST_GUEST_LINES = 4


def write_instruction(sheet: Sheet) -> None:
    frame, selection = sheet.frame, sheet.selection
    if selection.block is not None and selection.block in frame.program.blocks:
        _write_block(sheet, frame.program.blocks[selection.block])
    if selection.value is None:
        return
    events = history(frame.timeline.steps, selection.value)
    inst = selection.inst_in(frame.program)
    if inst is None and not events:
        sheet.line(sheet.coloured(f"No step so far has {selection.value!r}."))
        return
    shown = inst or events[-1].inst
    sheet.title(sheet.code(format_inst(shown), "ir"))
    sheet.line(sheet.coloured(shown.op.summary if inst else f"It does not exist at {frame.name}."))
    _write_remarks(sheet, shown)
    _write_history(sheet, events)
    if inst:
        flow = DataFlow(frame.program)
        sources = [source for arg in inst.args for source in flow.definitions(inst, arg)]
        sheet.instructions("Reads", list(dict.fromkeys(sources)))
        sheet.instructions("Used by", flow.uses(inst))


def _write_remarks(sheet: Sheet, inst: Inst) -> None:
    frame, watch = sheet.frame, sheet.watch
    notations: tuple[Notation, ...] = ("float", "integer", "hex")
    alone = watch._replace(before_values={})
    readings = (
        (each, alone._replace(notation=each).read(frame.program, inst)) for each in notations
    )
    if named := {found.text: name for name, found in readings if found}:
        parts = (
            joined(sheet.coloured(f"{name} " * (len(named) > 1)), sheet.code(f"{text}  "))
            for text, name in named.items()
        )
        sheet.line(f"Lane {watch.lane}: ", *parts)
    for row, descriptor in enumerate(frame.program.descriptors):
        if inst.id in descriptor.uses:
            text = f"Uses descriptor {row}, {descriptor.source or descriptor.status}"
            sheet.line(sheet.link(text, partial(explain, sheet.document, [row])))
    for diagnostic in frame.step.diagnostics:
        if diagnostic.value == inst.id:
            sign, colour = SEVERITIES[diagnostic.severity]
            sheet.line(sheet.coloured(f"{sign} {diagnostic.message}", colour))
    for mark in sheet.bookmarks:
        if mark.note and mark.selection.value == inst.id:
            sheet.line(sheet.coloured(f"◆ {mark.note}", "accent"))


def _write_history(sheet: Sheet, events: list[Event]) -> None:
    sheet.heading("History")
    for event in events:
        sign, colour = _EVENTS[event.kind]
        here = event.step == sheet.frame.step.name
        sheet.line(
            sheet.coloured(f"{sign} {event.kind} ", colour),
            "by ",
            sheet.step_link(event.step, of_inst(event.inst), event.rewrite),
            f": {event.reason}" if event.reason else "",
            _relation(sheet, event),
            fill="canvas" if here else "",
        )


def _relation(sheet: Sheet, event: Event) -> str:
    """Links a value to the one that it was made for, or that took its place."""
    successor, replaced = event.successor, event.inst.origin.replaces
    if isinstance(successor, Value):
        return joined(
            "; its users read ", sheet.jump(repr(successor), at(successor, event.inst.address))
        )
    if successor is not None:
        return f"; its users read {format_operand(successor, event.inst.op.result)}"
    if event.kind == "made" and replaced is not None:
        return joined("; for ", sheet.jump(repr(replaced), at(replaced, event.inst.address)))
    return ""


def _write_block(sheet: Sheet, block: Block) -> None:
    program = sheet.frame.program
    flow = program.flow
    sheet.title(sheet.code(f"b{block.id}", "ir"))
    dominator = flow.immediate_dominator.get(block.id, block.id)
    related = {
        "From": flow.predecessors[block.id],
        "To": flow.successors[block.id],
        "Dominator": [] if dominator == block.id else [dominator],
    }
    sheet.table(
        (
            sheet.coloured(name),
            joined(*(sheet.jump(f"b{id} ", of_block(program.blocks[id])) for id in ids)),
        )
        for name, ids in related.items()
        if ids
    )


def write_guest(sheet: Sheet) -> None:
    selection, translation = sheet.selection, sheet.frame.translation
    isa = translation.shader.isa
    found = (line_at(translation.listing, address) for address in selection.addresses)
    lines = [line for line in found if line][:_MOST_GUEST_LINES]
    if selection.value is not None or selection.block is not None:
        if lines:
            sheet.heading("From guest code")
        for line in lines:
            text = sheet.code(f"{line.address:04x}  {line.text}", isa)
            sheet.line(sheet.jump(text, at(address=line.address)))
        if len(lines) == 1 and selection.block is None:
            _write_fields(sheet, lines[0].raw, isa)
        return
    for line in lines:
        sheet.title(sheet.code(f"{line.address:04x}  {line.text}", isa))
        _write_guest_remarks(sheet, line.address)
    sheet.instructions(f"IR at {sheet.frame.step.name}", selection.insts_in(sheet.frame.program))
    for line in lines:
        _write_fields(sheet, line.raw, isa)


def _write_fields(sheet: Sheet, raw: bytes, isa: Isa) -> None:
    sheet.heading("Bit fields")
    sheet.line(
        sheet.code(machine_words(raw, isa)),
        sheet.coloured("  in memory "),
        sheet.code(raw.hex(" ")),
    )
    sheet.table(
        (
            sheet.coloured(bit_range(field.low, field.width)),
            field.name,
            sheet.code(f"{field.value:#x}"),
            field.meaning,
        )
        for field in front_end(isa).fields(raw)
    )


def _write_guest_remarks(sheet: Sheet, address: int) -> None:
    listing = sheet.frame.translation.listing
    if address in listing.unreached:
        sheet.line(sheet.coloured("No path from the entry reaches it."))
    if depth := listing.exec_depth.get(address):
        sheet.line(sheet.coloured(f"Inside {counted(depth, 'EXEC region')}.", "exec_mask"))
    for diagnostic in sheet.frame.step.diagnostics:
        if diagnostic.address == address:
            sign, colour = SEVERITIES[diagnostic.severity]
            sheet.line(sheet.coloured(f"{sign} {diagnostic.message}", colour))
