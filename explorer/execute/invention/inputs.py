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
    return inputs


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
