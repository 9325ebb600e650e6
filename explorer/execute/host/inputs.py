"""A state's inputs, as a driver can be given them."""

import numpy as np

from explorer.execute.world import World
from explorer.ir import opcodes as ops
from explorer.ir.meaning.arrays import Array
from explorer.ir.op import Effect
from explorer.ir.program import Inst, Program

CORNERS = np.array([(-0.25, -0.25), (-0.25, 0.75), (0.75, -0.25)])
"""Of a front-facing triangle that covers one pixel's centre, counted from that centre."""


def input_words(world: World, name: str) -> Array:
    """Four for each invocation."""
    given, count = world.state.inputs.get(name), world.launch.invocations
    if not given or not given.rows:
        return np.zeros((count, 4), np.uint32)
    return np.stack([world.input(name, n, np.arange(count)) for n in range(4)], axis=1)


def at_corners(world: World, name: str) -> Array:
    """An input at the corners of each pixel's triangle, by row, column, corner and component.

    It slopes towards the pixel's neighbours only if it is read off the centre.
    """
    words = _by_pixel(world, name)[:, :, None]
    level = words.repeat(3, axis=2)
    if not any({"offset_x", "offset_y"} & {*inst.attrs.roles} for inst in _reads(world, name)):
        return level
    with np.errstate(all="ignore"):
        values = words.view(np.float32).astype(np.float64)
        across, down = (_quad_difference(values, axis) for axis in (1, 0))
        sloped = (values + across * CORNERS[:, :1] + down * CORNERS[:, 1:]).astype(np.float32)
    return np.where(np.isfinite(sloped).all(axis=2, keepdims=True), sloped.view(np.uint32), level)


def buffered_inputs(world: World) -> list[str]:
    """Those that vary between pixels in a shader that looks across its quad.

    A state's values need not lie on a plane, so no triangle can give them to all four lanes.
    """
    if not _needs_quads(world.program):
        return []
    return [
        name
        for name in world.state.inputs
        if _reads(world, name) and np.ptp(input_words(world, name), axis=0).any()
    ]


def is_one_triangle(program: Program) -> bool:
    """Whether all the pixels are drawn together, so that no neighbour is a mere helper."""
    return _needs_quads(program) and not any(
        inst.op is ops.LOAD_INPUT and "index" in inst.attrs.roles for inst in program
    )


def _needs_quads(program: Program) -> bool:
    return program.header.stage == "fragment" and any(
        inst.op.effect is Effect.LANES and {"lod", "dx_dx"}.isdisjoint(inst.attrs.roles)
        for inst in program
    )


def _reads(world: World, name: str) -> list[Inst]:
    loads = (inst for inst in world.program if inst.op is ops.LOAD_INPUT)
    return [inst for inst in loads if inst.attrs["attribute"] == name]


def _by_pixel(world: World, name: str) -> Array:
    width, height = world.launch.pixels
    return input_words(world, name).reshape(height, width, 4)


def _quad_difference(values: Array, axis: int) -> Array:
    """Along the quad's first row or column. A missing one repeats the last."""
    rows, columns = (np.arange(size) & ~1 for size in values.shape[:2])
    later = values.take(rows + 1 - axis, 0, mode="clip").take(columns + axis, 1, mode="clip")
    difference: Array = later - values.take(rows, 0).take(columns, 1)
    return difference
