"""A fragment shader leaves its results in registers: four for each target, then mask and depth."""

from typing import NamedTuple

from explorer.frontends.maxwell.lift.context import REGISTERS, Context
from explorer.ir import opcodes as ops
from explorer.ir.operands import Operand


class Outputs(NamedTuple):
    target_masks: list[int]
    sample_mask: bool
    depth: bool


def _guess(ctx: Context) -> Outputs:
    """A value that the shader writes and never reads must be meant for the hardware."""
    written: set[Operand | None] = set()
    for inst in ctx.builder.emitted():
        written.difference_update(inst.args)
        written.add(inst.dest)
    unread = {index for index, register in enumerate(REGISTERS) if register in written}
    targets = 0
    while targets < 8 and not unread.isdisjoint(4 * targets + each for each in (0, 2, 3)):
        targets += 1
    depth = 4 * targets + 1 in unread
    colours = (
        f"R0 to R{4 * targets - 1} are taken to be colours" if targets else "no colour is seen"
    )
    message = colours + f", and R{4 * targets + 1} to be depth" * depth
    ctx.builder.report("warning", "guessed-outputs", message)
    return Outputs([0xF] * targets, False, depth)


def store_outputs(ctx: Context) -> None:
    known = ctx.program_header
    outputs = (
        Outputs(known.target_masks, known.writes_sample_mask, known.writes_depth)
        if known
        else _guess(ctx)
    )
    first = 0
    for target, mask in enumerate(outputs.target_masks):
        for component in range(4):
            if mask >> component & 1:
                value = ctx.register(first + component)
                ctx.emit(ops.STORE_OUTPUT, value, attribute=str(target), component=component)
        first += 4 * bool(mask)
    if outputs.sample_mask:
        ctx.emit(ops.STORE_OUTPUT, ctx.register(first), attribute="sample_mask")
    if outputs.depth:
        ctx.emit(ops.STORE_OUTPUT, ctx.register(first + 1), attribute="depth")
