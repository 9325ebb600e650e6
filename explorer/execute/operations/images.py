"""Textures and images."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from explorer.execute import texels
from explorer.execute.definedness import Tracked, blend, doubt, evaluate
from explorer.execute.machine import Handler, Machine
from explorer.execute.operations import access
from explorer.execute.operations.binding import each_resource
from explorer.execute.operations.lanes import derivative
from explorer.execute.resources import Picture, Sampler
from explorer.execute.sampling import Lookup, level_sizes, texel_place
from explorer.execute.storage import Place
from explorer.guest.formats import FORMATS
from explorer.guest.image_access import (
    RAW_IMAGE_OPS,
    gathers_integers,
    sampling_access,
    texel_access,
)
from explorer.ir import opcodes as ops
from explorer.ir.meaning.arrays import DTYPES, Array
from explorer.ir.op import AttrValue, Op
from explorer.ir.program import Inst
from explorer.ir.types import F32, F32X4, VOID, Type


class _Call(NamedTuple):
    """An ordinary image opcode on one picture. `data` are the operands after the resource."""

    machine: Machine
    inst: Inst
    op: Op
    picture: Picture
    data: Sequence[Tracked]
    roles: Mapping[str, Tracked]
    attrs: Mapping[str, AttrValue]

    @property
    def dim(self) -> str:
        return self.picture.dim if self.attrs["dim"] == "unknown" else str(self.attrs["dim"])

    def whole(self, role: str) -> Array:
        given = self.roles.get(role)
        return self.machine.zeros(np.int64) if given is None else given.value.astype(np.int64)


def _on_each_picture(machine: Machine, inst: Inst) -> Tracked | None:
    pictures, *data = machine.operands(inst)
    if not inst.op.removable:
        machine.require_steady(inst, "the image", pictures)
    type = inst.op.result
    result, missing = machine.undefined(type), machine.active
    for picture, lanes in each_resource(machine, pictures):
        if isinstance(picture, Picture):
            call = _Call(machine, inst, inst.op, picture, data, machine.roles(inst), inst.attrs)
            call = _ordinary(call) if inst.op.base in RAW_IMAGE_OPS else call
            # Derivatives need the whole quad, so only what writes is kept to the picture's lanes.
            with machine.narrowed(machine.active if inst.op.removable else lanes):
                value = _OPERATIONS[call.op.base](call)
            result, missing = blend(lanes, value or result, result), missing & ~lanes
    if (
        invocation := machine.first_invocation(missing & (pictures.undefined_bits == 0))
    ) is not None:
        message = f"the state has no texture or image for invocation {invocation}"
        machine.world.report("warning", "missing-texture", inst, message)
    return None if type is VOID else result


def _ordinary(call: _Call) -> _Call:
    machine, dim = call.machine, call.picture.dim

    def typed(given: Tracked | float, type: Type) -> Tracked:
        if isinstance(given, Tracked):
            return given.viewed(DTYPES[type])
        return machine.constant(type.encode(given), type)

    def emit(op: Op, *inputs: Tracked | float, **named: str) -> Tracked:
        return evaluate(op, list(map(typed, inputs, op.operands)), op.bind((), named)[1])

    if call.op is ops.RAW_SAMPLE:
        texture = call.picture.texture
        size = texture.size[:2] if gathers_integers(call.attrs, texture.format) else ()
        op, roles, attrs = sampling_access(emit, call.data[0], call.roles, call.attrs, dim, size)
    else:
        bits = 8 * FORMATS[call.picture.texture.format].size
        op, roles, attrs = texel_access(call.op, call.roles, call.attrs, dim, texel_bits=bits)
    roles = {
        role: typed(given, op.roles[role]) for role, given in roles.items() if role in op.roles
    }
    return call._replace(op=op, roles=roles, attrs=attrs)


def _filtered(call: _Call) -> Tracked:
    if "sampler" not in call.roles:
        return _look_up(call, call.picture.own_sampler)
    result = call.machine.undefined(F32X4)
    for sampler, lanes in each_resource(call.machine, call.roles["sampler"]):
        if isinstance(sampler, Sampler):
            result = blend(lanes, _look_up(call, sampler), result)
    return result


def _look_up(call: _Call, sampler: Sampler) -> Tracked:
    machine, axes = call.machine, ops.DIMENSIONS[call.dim]
    zero = machine.constant(0, F32)
    roles = dict.fromkeys(axes, zero) | dict(call.roles)
    lookup = Lookup(call.picture, sampler, call.dim, axes, {k: v.value for k, v in roles.items()})
    used = list(roles.values())
    if "lod" in roles:
        detail = roles["lod"].value
    elif "dx_dx" in roles:
        detail = lookup.detail(lookup.gradients)
    elif machine.header.stage == "fragment" and call.op is not ops.GATHER:
        slopes = [[derivative(machine, roles[a], bit, True, False) for a in axes] for bit in (1, 2)]
        detail = lookup.detail([np.array([each.value for each in row], "f8") for row in slopes])
        used += [*slopes[0], *slopes[1]] if lookup.level_matters or call.op is ops.QUERY_LOD else []
    else:
        detail = zero.value
    lod = lookup.biased(detail)
    if call.op is ops.QUERY_LOD:
        texel = np.array([lookup.level(lod), lod, zero.value, zero.value], np.float32)
    elif call.op is ops.GATHER:
        texel = lookup.gather(lod, int(call.attrs["component"]))
    else:
        texel = lookup.sample(lod)
    return Tracked(texel).doubted(doubt(used)).doubted(lookup.undefined)


def _surface(call: _Call) -> tuple[Place, texels.Layout]:
    """Where a texel access goes, and how its bytes are laid out."""
    format = FORMATS[call.picture.texture.format]
    raw = int(call.attrs.get("raw", 32 if call.op.base is ops.IMAGE_ATOMIC else 0))
    layout = texels.raw_layout(raw) if raw else format
    x, y, z = (call.whole(axis) + call.whole(f"offset_{axis}") for axis in "xyz")
    x, within = np.divmod(x, format.size) if call.attrs.get("bytes") else (x, x * 0)
    position = x, y, z + call.whole("layer")
    place = texel_place(call.picture, position, call.whole("lod"), call.whole("sample"))
    size = texels.size_of(layout)
    at = place.at + within - within % size
    place = place._replace(at=at).checked(place.inside & (at + size <= place.storage.size))
    if not (call.op.removable or call.picture.writable):
        place = place.only(call.machine.zeros(bool))
    return place, layout


def _read(call: _Call) -> Tracked:
    place, layout = _surface(call)
    rows = access.load(call.machine, [place], texels.size_of(layout))
    texel = texels.decode(rows, layout, "xyzw" if call.attrs.get("raw") else call.picture.channels)
    outside = call.machine.constant(0, F32X4)
    return blend(place.inside, texel, outside).doubted(doubt(call.roles.values()))


def _write(call: _Call) -> None:
    call.machine.require_steady(call.inst, "the texel's position", *call.roles.values())
    place, layout = _surface(call)
    channels = "xyzw" if call.attrs.get("raw") else call.picture.channels
    sources = [channels.index(c) if c in channels else own for own, c in enumerate("xyzw")]
    rows = texels.encode([call.data[source] for source in sources], layout)
    access.store(call.machine, call.inst, [place], rows)


def _atomic(call: _Call) -> Tracked:
    position = [value for role, value in call.roles.items() if role != "compare"]
    call.machine.require_steady(call.inst, "the texel's position", *position)
    places = [_surface(call)[0]]
    return access.atomic(call.machine, call.inst, places, call.data[0], call.roles.get("compare"))


def _query_size(call: _Call) -> Tracked:
    level, levels = call.whole("lod"), len(call.picture.levels)
    sizes = level_sizes(call.picture, level)
    if not call.picture.dim.endswith(("3d", "cube", "_array")):
        sizes[2] = 1
    if call.picture.dim == "1d_array" and call.attrs.get("packed"):
        sizes = sizes[[0, 2, 1]]
    words = np.vstack([sizes, np.full_like(level, levels)]).astype(np.uint32)
    beyond = ((level < 0) | (level >= levels)) & np.array([[True], [True], [True], [False]])
    return Tracked(words).doubted(beyond).doubted(doubt(call.roles.values()))


_OPERATIONS: dict[Op, Callable[[_Call], Tracked | None]] = {
    ops.SAMPLE: _filtered,
    ops.GATHER: _filtered,
    ops.QUERY_LOD: _filtered,
    ops.FETCH: _read,
    ops.IMAGE_READ: _read,
    ops.IMAGE_WRITE: _write,
    ops.IMAGE_ATOMIC: _atomic,
    ops.QUERY_SIZE: _query_size,
    ops.QUERY_SAMPLES: lambda call: call.machine.constant(call.picture.texture.samples),
}
HANDLERS: dict[Op, Handler] = dict.fromkeys((*_OPERATIONS, *RAW_IMAGE_OPS), _on_each_picture)
