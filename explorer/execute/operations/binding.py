"""Opcodes that give a resource."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from explorer.execute import resources
from explorer.execute.definedness import Mask, Tracked, doubt
from explorer.execute.machine import Handler, Machine
from explorer.execute.resources import Resource
from explorer.execute.world import World
from explorer.guest.sharps import BufferSharp
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.program import Inst


def each_resource(machine: Machine, numbers: Tracked) -> Iterator[tuple[Resource, Mask]]:
    """The resources that the active lanes hold. Lanes that hold none are left out."""
    defined = machine.active if numbers.shadow is None else machine.active & (numbers.shadow == 0)
    for number, lanes in machine.cases(numbers.value, defined):
        if (resource := machine.resources[number]) is not None:
            yield resource, lanes


def _binder(find: Callable[[World, Inst, Sequence[int]], Resource | None]) -> Handler:
    def bind(machine: Machine, inst: Inst) -> Tracked:
        operands = machine.operands(inst)
        words, doubted = np.array([each.value for each in operands]), doubt(operands)
        numbers = machine.zeros(np.uint32)
        remaining = machine.active if doubted is None else machine.active & ~doubted
        while remaining[first := remaining.argmax()]:
            sharing = remaining & (words == words[:, first, None]).all(axis=0)
            named = words[:, first].tolist()
            key = inst.op, inst.attrs, *named
            if key not in machine.resource_numbers:
                machine.resource_numbers[key] = len(machine.resources)
                machine.resources.append(find(machine.world, inst, named))
            numbers[sharing] = machine.resource_numbers[key]
            remaining = remaining ^ sharing
        return Tracked(numbers).doubted(doubted)

    return bind


def _row(world: World, inst: Inst, words: Sequence[int]) -> Resource | None:
    rows, row = world.program.descriptors, inst.number("row")
    return resources.resource_of_row(world, rows[row], words[0]) if row < len(rows) else None


HANDLERS: dict[Op, Handler] = {
    ops.TEXTURE_HANDLE: _binder(lambda world, _, words: resources.picture_of_handle(world, *words)),
    ops.BUFFER_SHARP: _binder(lambda _, __, words: BufferSharp.from_words(words)),
    ops.IMAGE_SHARP: _binder(lambda world, _, words: resources.picture_of_sharp(world, words)),
    ops.SAMPLER_SHARP: _binder(lambda _, __, words: resources.sampler_of_sharp(words)),
    **dict.fromkeys(
        (ops.BUFFER_DESCRIPTOR, ops.IMAGE_DESCRIPTOR, ops.SAMPLER_DESCRIPTOR), _binder(_row)
    ),
}
