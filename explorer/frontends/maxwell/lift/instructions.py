"""Which function lifts which instruction, and what happens when none can."""

from explorer.frontends.maxwell.decoder import UNKNOWN, Instruction
from explorer.frontends.maxwell.fields import Choice
from explorer.frontends.maxwell.lift import (
    addition,
    attributes,
    barriers,
    bitfields,
    comparison,
    conversion,
    floating,
    half,
    lanes,
    logic,
    memory,
    movement,
    multiplication,
    surfaces,
    textures,
    video,
)
from explorer.frontends.maxwell.lift.context import Context, Lifter, Unsupported
from explorer.ir.operands import UNDEF


def _by_mnemonic(*tables: dict[str, Lifter]) -> dict[str, Lifter]:
    return {name: lift for table in tables for key, lift in table.items() for name in key.split()}


_ARITHMETIC = _by_mnemonic(
    addition.PURE,
    bitfields.PURE,
    comparison.PURE,
    conversion.PURE,
    floating.PURE,
    half.PURE,
    logic.PURE,
    movement.MOVES,
    multiplication.PURE,
    video.PURE,
)
"""Instructions whose IR depends on their word alone, has no branch and changes no context."""
PURE = _ARITHMETIC | _by_mnemonic(attributes.PURE, barriers.PURE, memory.PURE, movement.PURE)
"""Instructions that may run in every lane, so that a guard becomes a select of their results."""
LIFTERS = PURE | _by_mnemonic(
    attributes.EFFECTS,
    barriers.EFFECTS,
    lanes.EFFECTS,
    memory.EFFECTS,
    surfaces.EFFECTS,
    textures.EFFECTS,
)
HINTS = {"cache", "nodep", "ndv", "spin"}
"""Modifiers that steer caches and scheduling, and change no result."""
_READ_D = {"ST", "STG", "STL", "STS", "AST", "RED", "SUST", "SURED"}


def lift_instruction(ctx: Context, inst: Instruction) -> None:
    """Registers are few, so in a large shader most words have been seen before."""
    key = inst.word, ctx.guard
    if known := ctx.lifted.get(key):
        ctx.builder.repeat(known)
    elif inst.mnemonic in _ARITHMETIC and key not in ctx.lifted:
        mark = ctx.builder.mark()
        _lift(ctx, inst)
        ctx.lifted[key] = ctx.builder.since(mark)
    else:
        _lift(ctx, inst)


def _lift(ctx: Context, inst: Instruction) -> None:
    lifter = LIFTERS.get(inst.mnemonic)
    if inst.encoding is UNKNOWN:
        ctx.builder.placeholder(
            "unknown-instruction", inst.text, "no instruction has this encoding"
        )
    elif reserved := inst.reserved_modifiers():
        ctx.builder.placeholder("unknown-instruction", inst.text, f"its {reserved[0]} is reserved")
    else:
        try:
            if lifter is None:
                raise Unsupported("this instruction is not modelled")
            lifter(ctx, inst)
        except Unsupported as reason:
            ctx.builder.placeholder("unsupported-instruction", inst.text, str(reason))
            if "d" in inst and inst.mnemonic not in _READ_D:
                ctx.write(inst["d"], UNDEF)
        else:
            for choice in inst.unread_modifiers():
                _report_ignored(ctx, inst, choice)


def _report_ignored(ctx: Context, inst: Instruction, choice: Choice) -> None:
    if choice.name not in HINTS and (shown := choice.show(inst.word)):
        message = f"{inst.text}: the IR does not honour .{shown}"
        ctx.builder.report("warning", "ignored-modifier", message)
