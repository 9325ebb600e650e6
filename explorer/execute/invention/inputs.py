"""Made-up rows for the attributes that a program reads."""

from collections.abc import Mapping
from string import digits

import numpy as np

from explorer.execute.invention.numbers import Numbers
from explorer.execute.invention.purposes import Half, Kind, Purpose
from explorer.guest.state import InputRows, State
from explorer.ir import opcodes as ops
from explorer.ir.meaning.arrays import Array
from explorer.ir.program import Program
from explorer.ir.types import F32

_INDEXED_LOCATIONS = 8


def invent_inputs(
    program: Program, launch: State, purposes: Mapping[Half, Purpose], numbers: Numbers
) -> dict[str, InputRows]:
    kinds: dict[str, list[Kind]] = {}
    for inst in program:
        if inst.op is ops.LOAD_INPUT:
            kind = purposes.get((inst.id, 0), Purpose()).kind
            for name in _reach(inst.text("attribute"), "index" in inst.attrs.roles):
                components = kinds.setdefault(name, [Kind.FLOAT] * ops.ATTRIBUTES[name])
                if (component := inst.number("component")) < len(components):
                    components[component] = max(components[component], kind)
    inputs = {}
    for name, components in kinds.items():
        rows = np.array([_column(kind, launch, numbers) for kind in components]).T.tolist()
        inputs[name] = InputRows(
            "u32" if any(k > Kind.FLOAT for k in components) else "f32", tuple(map(tuple, rows))
        )
    return inputs if numbers.mood.tame else inputs | _system_values(program, launch, numbers)


def _system_values(program: Program, launch: State, numbers: Numbers) -> dict[str, InputRows]:
    """Those that the program reads and that a launch alone would leave constant."""
    width, height = launch.pixels or (1, 1)
    depth, inverse_w = (F32.encode(numbers.random.uniform(0.1, 0.9)) for _ in "zw")
    centres = [(x + 0.5, y + 0.5) for y in range(height) for x in range(width)]
    invented = {
        "frag_coord": InputRows(
            "f32", tuple((*map(F32.encode, centre), depth, inverse_w) for centre in centres)
        ),
        "front_facing": InputRows("u32", ((0,),)),
        "instance_index": InputRows("u32", ((int(numbers.random.integers(1, 4)),),)),
    }
    read = {inst.text("name") for inst in program if inst.op.base is ops.SYSTEM_VALUE}
    return {name: rows for name, rows in invented.items() if name in read}


def _reach(attribute: str, indexed: bool) -> list[str]:
    stem = attribute.rstrip(digits)
    if not indexed or stem == attribute:
        return [attribute]
    first = int(attribute[len(stem) :])
    names = (f"{stem}{first + step}" for step in range(_INDEXED_LOCATIONS))
    return [name for name in names if name in ops.ATTRIBUTES]


def _column(kind: Kind, launch: State, numbers: Numbers) -> Array:
    """Across pixels a float changes evenly and an integer not at all, as on one triangle."""
    if launch.pixels is None:
        return numbers.words(kind, launch.vertices or 1)
    width, height = launch.pixels
    if kind is not Kind.FLOAT:
        return numbers.words(kind, 1).repeat(width * height)
    y, x = np.divmod(np.arange(width * height), width)
    base, along_x, along_y = numbers.floats(3)
    plane: Array = base / 2 + along_x * x / width + along_y * (y / height - 0.5)
    return plane.astype(np.float32).view(np.uint32)
