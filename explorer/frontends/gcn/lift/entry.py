"""What the hardware and the fetch shader leave in the registers before a shader's own code."""

from collections.abc import Callable
from functools import partial, reduce
from itertools import count
from operator import or_

from explorer.frontends.gcn import guesses
from explorer.frontends.gcn.accesses import set_bits, vector_accesses
from explorer.frontends.gcn.flow import Site
from explorer.frontends.gcn.lift.wave import Wave
from explorer.frontends.gcn.operands import EXEC, VGPR_COUNT
from explorer.frontends.gcn.setup import is_barycentric
from explorer.ir import opcodes as ops
from explorer.ir.operands import Input, Operand
from explorer.ir.program import Stage
from explorer.ir.types import BOOL, F32, U64

_FIRST_FETCHED = 4
_LOCATIONS = 32
_FRONT_FACE_AS_INTEGER = 1 << 24
_WAVE_OFFSETS: dict[Stage, tuple[str | None, ...]] = {
    "tess_control": ("off_chip", "tess_factors"),
    "tess_eval": (None, "off_chip"),
    "geometry": ("gs_output", None),
    "fragment": (None,),
}
"""The SGPRs after the user data. None is one that means nothing here, such as the wave's id."""
_FEEDING_GEOMETRY: dict[Stage, tuple[str | None, ...]] = {
    "vertex": ("es_output",),
    "tess_eval": ("off_chip", None, "es_output"),
}


def _offset(wave: Wave, name: str | None) -> Input:
    return wave.emit(ops.WAVE_OFFSET, name=name) if name else 0


def _system(wave: Wave, name: str, component: int = 0) -> Operand:
    op = ops.SYSTEM_VALUE[F32] if name in ("frag_coord", "tess_coord") else ops.SYSTEM_VALUE
    return wave.emit(op, name=name, component=component)


def lift_entry(wave: Wave) -> None:
    setup = wave.setup
    running = wave.emit(ops.INE, _system(wave, "launched"), 0)
    if setup.stage == "fragment":
        covered = wave.emit(ops.IEQ, _system(wave, "helper_lane"), 0)
        running = wave.emit(ops.AND[BOOL], running, covered)
    wave.write_pair(EXEC, wave.emit(ops.BALLOT[U64], running))
    wave.builder.commit()
    sgprs = _sgprs(wave)
    for low in range(0, len(sgprs), 2):
        if needed := [code for code in (low, low + 1) if code < len(sgprs) and wave.needs(code)]:
            wave.write_sgprs(needed[0], [sgprs[code]() for code in needed])
            wave.builder.commit()
    for number, value in enumerate(_VGPRS[setup.stage](wave)):
        if value is not None:
            wave.write_unmasked(number, value)


def _sgprs(wave: Wave) -> list[Callable[[], Input]]:
    setup = wave.setup
    sgprs: list[Callable[[], Input]] = [
        partial(wave.emit, ops.USER_DATA, register=code) for code in range(setup.user_sgprs)
    ]
    if setup.stage == "compute":
        sgprs += [partial(_system, wave, "group_id", n) for n in set_bits(setup.rsrc2 >> 7 & 7)]
        sgprs += [partial(_group_info, wave)] * (setup.rsrc2 >> 10 & 1)
    offsets = _WAVE_OFFSETS.get(setup.stage, ())
    if not setup.usage.uses("exp", "ds_write"):
        offsets = _FEEDING_GEOMETRY.get(setup.stage, offsets)
    return sgprs + [partial(_offset, wave, name) for name in (*offsets, "scratch")]


def _group_info(wave: Wave) -> Input:
    index, waves = _system(wave, "subgroup_id"), wave.setup.waves
    count = wave.emit(ops.SELECT, wave.emit(ops.IEQ, index, 0), 1 << 31 | waves, waves)
    return wave.emit(ops.OR, count, wave.emit(ops.SHL, index, 6))


Vgprs = list[Input | None]


def _vertex(wave: Wave) -> Vgprs:
    usage = wave.setup.usage
    # A vertex shader that feeds a hull shader writes LDS, at a place that v1 gives.
    feeds_hull = usage.uses("ds_write") and not usage.uses("exp")
    names = ["vertex_index", "lane_id" if feeds_hull else "instance_index", *["instance_index"] * 2]
    if guesses.reads_as_float(usage, 0) and not usage.uses("s_swappc"):
        # Domain shaders run in the hardware's vertex and export stages, and are dumped as those.
        wave.setup.assume("v0 is taken to be the vertex index, but is read as tess_eval reads u")
    if not feeds_hull and {1, 2} & usage.vgpr_inputs.keys():
        wave.setup.assume("the instance step rates are taken to be 1")
    return [_system(wave, name) if n in usage.vgpr_inputs else None for n, name in enumerate(names)]


def _fragment(wave: Wave) -> Vgprs:
    return [_pixel_input(wave, name, vgpr) for vgpr, name in enumerate(wave.setup.pixel_vgprs)]


def _pixel_input(wave: Wave, name: str, vgpr: int) -> Input | None:
    if is_barycentric(name):
        return _system(wave, "frag_coord", vgpr - wave.setup.pixel_vgprs.index(name))
    if name in ("pull model", "line stipple"):
        wave.builder.report("warning", "undefined-input", f"the {name} input is left undefined")
        return None
    if name == "position w":
        return wave.emit(ops.FRCP, _system(wave, "frag_coord", 3))
    if name.startswith("position"):
        return _system(wave, "frag_coord", "xyz".index(name[-1]))
    if name == "front face":
        return _front_face(wave, vgpr)
    if name == "ancillary":
        layer = wave.emit(ops.LOAD_INPUT, attribute="layer", interpolation="flat")
        sample = wave.emit(ops.SHL, _system(wave, "sample_id"), 8)
        return wave.emit(ops.BIT_INSERT, sample, layer, 16, 11)
    if name == "coverage":
        return _system(wave, "sample_mask")
    x, y = (wave.emit(ops.TO_INT, _system(wave, "frag_coord", axis)) for axis in (0, 1))
    return wave.emit(ops.BIT_INSERT, x, y, 16, 16)


def _front_face(wave: Wave, vgpr: int) -> Input:
    setup, front = wave.setup, _system(wave, "front_facing")
    if "ps_baryc_control" in setup.registers:
        as_float = not setup.registers["ps_baryc_control"] & _FRONT_FACE_AS_INTEGER
    else:
        as_float = guesses.reads_as_float(setup.usage, vgpr)
        form = "a float's sign" if as_float else "1 or 0"
        setup.assume(f"ps_baryc_control is not known; the front face is taken to be {form}")
    return (
        wave.emit(ops.SELECT[F32], wave.emit(ops.INE, front, 0), 1.0, -1.0) if as_float else front
    )


def _geometry(wave: Wave) -> Vgprs:
    """The input ring is taken to hold just this primitive, so vertex n lies at offset n."""
    first = _offset(wave, "gs_input")
    vertices: Vgprs = [wave.emit(ops.IADD, first, n) for n in range(6)]
    primitive, invocation = _system(wave, "primitive_id"), _system(wave, "invocation_id")
    return [*vertices[:2], primitive, *vertices[2:], invocation]


def _hull(wave: Wave) -> Vgprs:
    invocation = wave.emit(ops.SHL, _system(wave, "invocation_id"), 8)
    return [_system(wave, "primitive_id"), wave.emit(ops.OR, invocation, _offset(wave, "patch"))]


def _domain(wave: Wave) -> Vgprs:
    u, v = (_system(wave, "tess_coord", axis) for axis in (0, 1))
    return [u, v, _offset(wave, "patch"), _system(wave, "primitive_id")]


_VGPRS: dict[Stage, Callable[[Wave], Vgprs]] = {
    "vertex": _vertex,
    "tess_control": _hull,
    "tess_eval": _domain,
    "geometry": _geometry,
    "fragment": _fragment,
    "compute": lambda wave: [_system(wave, "local_id", n) for n in range(wave.setup.local_ids)],
}


def lift_fetched(wave: Wave) -> None:
    """End a fetch shader that was opened alone. Without outputs, its loads would be dead code."""
    wave.setup.assume(
        "the code is taken to be a fetch shader; v4 to v7 are shown as output 0, and so on"
    )
    written = reduce(or_, (vector_accesses(it).writes for it in wave.setup.usage.instructions))
    for place in set_bits(written >> _FIRST_FETCHED & (1 << 4 * _LOCATIONS) - 1):
        wave.guard()
        value = wave.vgpr(_FIRST_FETCHED + place)
        wave.emit(ops.STORE_OUTPUT, value, attribute=str(place // 4), component=place % 4)
    wave.rejoin()


def lift_missing_fetch(wave: Wave, following: Site) -> None:
    """Fill the registers that the fetch shader would have, from vertex attributes."""
    setup = wave.setup
    if inputs := setup.shader.vertex_inputs:
        setup.assume("the fetch shader is not at hand; the input table says what it loads")
        filled = {
            register: (row.location, component)
            for row in inputs
            for register, component in zip(count(row.first_register), range(min(row.components, 4)))
        }
    else:
        setup.assume(
            "the fetch shader is not at hand; it is taken to load attribute 0 into v4 to v7, "
            "attribute 1 into v8 to v11, and so on"
        )
        read = set_bits(setup.usage.vectors.at_start[following])
        filled = {n: divmod(n - _FIRST_FETCHED, 4) for n in read if n >= _FIRST_FETCHED}
    for register, (location, component) in filled.items():
        if location < _LOCATIONS and register < VGPR_COUNT:
            value = wave.emit(ops.LOAD_INPUT, attribute=str(location), component=component)
            wave.write_vgprs(register, [value])
        else:
            message = f"v{register} is left undefined: it would be attribute {location}"
            wave.builder.report("warning", "undefined-input", message)
