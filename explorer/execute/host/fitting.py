"""What a program needs in order to run on one driver, beyond what its host profile asked for."""

from functools import partial
from math import prod
from typing import NamedTuple

from explorer.backends.emit import after_passes
from explorer.backends.emitted import AS_IT_IS, Adjustments
from explorer.backends.pipeline import NESTING, STRUCTURING, SUBGROUPS
from explorer.execute.host import llvmpipe
from explorer.execute.host.inputs import buffered_inputs, input_words
from explorer.execute.host.job import Abilities
from explorer.execute.world import World
from explorer.guest.profiles import Host
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Descriptor
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.editor import Editor
from explorer.ir.program import Program
from explorer.ir.types import F32
from explorer.passes.base import Context, Pass


class Fitted(NamedTuple):
    program: Program
    diagnostics: list[Diagnostic]
    adjustments: Adjustments
    supplied: dict[int, bytes]
    """The contents of the rows that were added to the descriptor table."""


def fitted(world: World, abilities: Abilities) -> Fitted:
    program = _as_launched(world)
    passes = [SUBGROUPS, NESTING] if program.header.structured else [*STRUCTURING]
    supplied: dict[int, bytes] = {}
    for name in buffered_inputs(world):
        supplied[len(program.descriptors) + len(supplied)] = input_words(world, name).tobytes()
        passes.append(Pass("input-buffer", partial(_read_from_buffer, name, world.launch.pixels)))
    adjustments = AS_IT_IS
    if abilities.name.startswith("llvmpipe"):
        passes += llvmpipe.passes(world)
        adjustments = llvmpipe.ADJUSTMENTS
    host = Host(subgroup_size=abilities.subgroup_size)
    return Fitted(*after_passes(program, passes, host), adjustments, supplied)


def _read_from_buffer(name: str, pixels: tuple[int, int], editor: Editor, context: Context) -> None:
    """A uniform buffer, since helper lanes need not get to read a storage buffer."""
    row = editor.add_descriptors([Descriptor("constant_buffer", None, size=16 * prod(pixels))])
    for inst in editor.walk(ops.LOAD_INPUT):
        if inst.attrs["attribute"] != name or "index" in inst.attrs.roles:
            continue
        emit = partial(editor.insert, inst)
        centre = (emit(ops.SYSTEM_VALUE[F32], name="frag_coord", component=n) for n in (0, 1))
        x, y = (
            emit(ops.IMIN, emit(ops.TO_INT, at), size - 1)
            for at, size in zip(centre, pixels, strict=True)
        )
        pixel = emit(ops.IADD, emit(ops.IMUL, y, pixels[0]), x)
        offset = emit(ops.IADD, emit(ops.SHL, pixel, 4), 4 * inst.number("component"))
        word = emit(ops.LOAD_BUFFER, emit(ops.BUFFER_DESCRIPTOR, 0, row=row), offset)
        value = word
        for role, slope in (("offset_x", ops.DDX), ("offset_y", ops.DDY)):
            if role in inst.attrs.roles and inst.attrs["interpolation"] != "flat":
                value = emit(ops.FFMA, emit(slope, word, coarse=True), inst.named[role], value)
        editor.rewrite(inst, "no triangle has these values in one quad", ops.COPY[F32], value)


def _as_launched(world: World) -> Program:
    """The sizes are those that the interpreter uses."""
    program, state = world.program, world.state
    header = program.header._replace(
        local_size=world.launch.local_size,
        shared_size=max(state.shared_size or 0, program.header.shared_size),
        local_memory_size=max(state.local_memory_size or 0, program.header.local_memory_size),
    )
    counters = program.next_value, program.next_block
    return Program(header, program.blocks, *counters, program.descriptors, program.facts)
