"""A stage's inputs and outputs."""

from collections.abc import Iterator, Mapping
from string import digits

import numpy as np

from explorer.execute.definedness import Mask, Tracked, blend, doubt
from explorer.execute.machine import Handler, Machine
from explorer.execute.operations import access
from explorer.execute.operations.lanes import quad_pair
from explorer.execute.storage import Place
from explorer.execute.world import DISCARDED, Output
from explorer.guest.state import GIVEN_SYSTEM_VALUES
from explorer.ir import opcodes as ops
from explorer.ir.meaning.arrays import DTYPES, Array
from explorer.ir.op import Op
from explorer.ir.program import Inst
from explorer.ir.types import F32, U32

_PER_PATCH = ("patch", "tess_")
_MOST_VERTICES = 1024


def _words(
    machine: Machine, inst: Inst, roles: Mapping[str, Tracked]
) -> Iterator[tuple[str, int, Mask]]:
    """The attribute and component that the lanes address. An index may lead past the last."""
    attribute, first = inst.text("attribute"), inst.number("component")
    stem = attribute.rstrip(digits)
    index = roles["index"].value if "index" in roles else machine.zeros(np.uint32)
    for step, lanes in machine.cases(index):
        name, component = attribute, first + step & U32.mask
        if stem != attribute:
            location, component = divmod(4 * int(attribute[len(stem) :]) + component & U32.mask, 4)
            name = f"{stem}{location}"
        if component < ops.ATTRIBUTES.get(name, 0):
            yield name, component, lanes


def _input_rows(machine: Machine, name: str, roles: Mapping[str, Tracked]) -> Array:
    lanes = machine.lanes
    vertex = roles["vertex"].value if "vertex" in roles else 0
    per_vertex = lanes.primitive * lanes.launch.primitive_vertices + vertex
    rows: Array = lanes.primitive if name.startswith(_PER_PATCH) else per_vertex
    return rows


def _load_input(machine: Machine, inst: Inst) -> Tracked:
    roles, result = machine.roles(inst), machine.undefined(F32)
    for name, component, lanes in _words(machine, inst, roles):
        given = machine.world.state.inputs.get(name)
        if given is None or not given.rows:
            message = f"the state has no input {name}"
            machine.world.report("warning", "missing-input", inst, message, about=name)
            continue
        rows = _input_rows(machine, name, roles)
        value = machine.world.input(name, component, rows).view("f4")
        for role, bit in (("offset_x", 1), ("offset_y", 2)):
            if role in roles and inst.attrs["interpolation"] != "flat":
                later, earlier = quad_pair(machine, bit, coarse=True)
                value = value + (value[later] - value[earlier]) * roles[role].value
        result = blend(lanes, Tracked(value), result)
    return result.doubted(doubt(roles.values()))


def _output_place(machine: Machine, output: Output, component: int, vertex: Array | None) -> Place:
    """A patch's values are kept in the row of its first invocation."""
    lanes = machine.lanes
    row, inside = lanes.invocation, lanes.launched
    if output.attribute.startswith(_PER_PATCH):
        row = lanes.primitive * lanes.launch.per_primitive
    elif vertex is not None and machine.header.stage == "tess_control":
        row = lanes.primitive * lanes.launch.per_primitive + vertex
        inside = inside & (vertex < lanes.launch.per_primitive)
    return Place(machine.world.output(output), 4 * (row * output.components + component), inside)


def _write(machine: Machine, inst: Inst, output: Output, component: int, value: Tracked) -> None:
    place = _output_place(machine, output, component, None)
    access.store(machine, inst, [place], access.as_rows(value, 4), output.describe(component))


def _store_output(machine: Machine, inst: Inst) -> None:
    (value,), roles = machine.operands(inst), machine.roles(inst)
    machine.require_steady(inst, "the output's index", *roles.values())
    for name, component, lanes in _words(machine, inst, roles):
        if machine.header.stage == "geometry":
            old = machine.pending_vertex.get((name, component), machine.undefined(F32))
            machine.pending_vertex[name, component] = blend(lanes, value, old)
        else:
            with machine.narrowed(lanes):
                _write(machine, inst, Output(name), component, value)


def _load_output(machine: Machine, inst: Inst) -> Tracked:
    roles, result = machine.roles(inst), machine.undefined(F32)
    vertex = roles["vertex"].value if "vertex" in roles else None
    for name, component, lanes in _words(machine, inst, roles):
        if machine.header.stage == "geometry":
            value = machine.pending_vertex.get((name, component), result)
        else:
            place = _output_place(machine, Output(name), component, vertex)
            value = access.as_number(access.load(machine, [place], 4), DTYPES[F32])
        result = blend(lanes, value, result)
    return result.doubted(doubt(roles.values()))


def _emit_vertex(machine: Machine, inst: Inst) -> None:
    """Each vertex is an output of its own, and `emitted` is 1 where it exists."""
    stream = inst.number("stream")
    words = {("emitted", 0): machine.constant(1), **machine.pending_vertex}
    for vertex, lanes in machine.cases(machine.emitted[stream]):
        if vertex < (machine.header.output_vertices or _MOST_VERTICES):
            with machine.narrowed(lanes):
                for (name, component), value in words.items():
                    _write(machine, inst, Output(name, stream, vertex), component, value)
    machine.emitted[stream] += machine.active


def _end_primitive(machine: Machine, inst: Inst) -> None:
    stream = inst.number("stream")
    for count, lanes in machine.cases(machine.emitted[stream]):
        if 0 < count <= (machine.header.output_vertices or _MOST_VERTICES):
            with machine.narrowed(lanes):
                _write(
                    machine, inst, Output("ends_strip", stream, count - 1), 0, machine.constant(1)
                )


def _discard(machine: Machine, inst: Inst) -> None:
    (condition,) = machine.operands(inst)
    machine.require_steady(inst, "the discard's condition", condition)
    dropped = condition.value & machine.effective & machine.lanes.launched
    with machine.narrowed(dropped):
        _write(machine, inst, DISCARDED, 0, machine.constant(1))
    machine.helper = machine.helper | dropped


def _system_value(machine: Machine, inst: Inst) -> Tracked:
    name, component = inst.text("name"), inst.number("component")
    given = machine.world.state.inputs.get(name) if name in GIVEN_SYSTEM_VALUES else None
    if given and given.rows:
        words = machine.world.input(name, component, machine.lanes.invocation)
    else:
        words = machine.lanes.system_value(name, component)
    return Tracked(words).viewed(DTYPES[inst.op.result])


HANDLERS: dict[Op, Handler] = {
    ops.LOAD_INPUT: _load_input,
    ops.LOAD_OUTPUT: _load_output,
    ops.STORE_OUTPUT: _store_output,
    ops.SYSTEM_VALUE: _system_value,
    ops.DISCARD: _discard,
    ops.EMIT_VERTEX: _emit_vertex,
    ops.END_PRIMITIVE: _end_primitive,
}
