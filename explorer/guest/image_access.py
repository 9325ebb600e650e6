"""GCN's raw image opcodes as ordinary ones, once the type of the image is known."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from explorer.guest.formats import FORMATS
from explorer.ir import opcodes as ops
from explorer.ir.op import AttrValue, Op
from explorer.ir.types import BOOL, F32, S32, U32

Emit = Callable[..., Any]
"""Called as `emit(op, *inputs, **attributes)` with pure opcodes: it may build or evaluate them."""

RAW_IMAGE_OPS = (ops.RAW_SAMPLE, ops.RAW_READ, ops.RAW_WRITE, ops.RAW_ATOMIC)
_SAMPLING = {"sample": ops.SAMPLE, "gather": ops.GATHER, "query_lod": ops.QUERY_LOD}


class Access(NamedTuple):
    """An ordinary opcode with its operands by role and its attributes.

    Its positional operands are those of the raw opcode, except that the sampler has become a role.
    """

    op: Op
    roles: dict[str, Any]
    attrs: dict[str, AttrValue]


def gathers_integers(attrs: Mapping[str, AttrValue], format: str) -> bool:
    """Integers are never filtered, so the hardware gathers from the nearest texel on.

    A host starts half a texel earlier. Compilers make up for it by moving the coordinates.
    """
    is_integer = format in FORMATS and FORMATS[format].is_integer
    return is_integer and attrs["kind"] == "gather"


def sampling_access(
    emit: Emit,
    sampler: Any,
    roles: Mapping[str, Any],
    attrs: Mapping[str, AttrValue],
    dim: str,
    integer_size: Sequence[Any] = (),
) -> Access:
    """What a raw_sample with these operands does to an image of this type.

    `integer_size` is the image's width and height where `gathers_integers`.
    """
    words = _address_words(roles)
    cube = dim.startswith("cube")
    axes = "xy" if cube else ops.DIMENSIONS[dim]
    named = {role: roles[role] for role in ("bias", "compare", "lod") if role in roles}
    if attrs["gradients"]:
        named |= {f"d{axis}_d{screen}": next(words) for screen in "xy" for axis in axes}
    named |= {axis: next(words) for axis in axes}
    for axis, size in zip(axes, integer_size, strict=False):
        half_texel = emit(ops.FDIV, 0.5, emit(ops.TO_FLOAT[F32, U32], size))
        named[axis] = emit(ops.FADD, named[axis], half_texel)
    if cube:
        named |= _cube_roles(emit, named, next(words), dim)
    else:
        named |= _layer(words, attrs, dim)
    if attrs["last"] != "none":
        named[str(attrs["last"])] = next(words)
    if "offsets" in roles and not cube:
        for index, axis in enumerate(axes):
            named[f"offset_{axis}"] = emit(ops.BIT_EXTRACT[S32], roles["offsets"], 8 * index, 6)
    op = _SAMPLING[str(attrs["kind"])]
    component = {"component": attrs["component"]} if op is ops.GATHER else {}
    return Access(op, {"sampler": sampler, **named}, {"dim": dim, **component})


def texel_access(
    op: Op,
    roles: Mapping[str, Any],
    attrs: Mapping[str, AttrValue],
    dim: str,
    *,
    storage: bool = False,
    texel_bits: int = 32,
) -> Access:
    """What a raw_read, raw_write or raw_atomic does to an image of this type.

    A read becomes an image_read if the image is bound for `storage`, and else a fetch.
    """
    words = _address_words(roles)
    if dim.startswith("cube"):
        named = {role: next(words) for role in ("x", "y", "layer")}
    else:
        named = {axis: next(words) for axis in ops.DIMENSIONS[dim]} | _layer(words, attrs, dim)
    if "_ms" in dim:
        named["sample"] = next(words)
    elif attrs.get("mip"):
        named["lod"] = next(words)
    if op.base is ops.RAW_ATOMIC:
        named |= {"compare": roles["compare"]} if "compare" in roles else {}
        return Access(
            ops.IMAGE_ATOMIC[op.result], named, {"dim": dim, "operation": attrs["operation"]}
        )
    if op is ops.RAW_READ and not storage and not attrs["packed"]:
        return Access(ops.FETCH, named, {"dim": dim})
    surface = ops.IMAGE_READ if op is ops.RAW_READ else ops.IMAGE_WRITE
    return Access(surface, named, {"dim": dim, "raw": texel_bits if attrs["packed"] else 0})


def _address_words(roles: Mapping[str, Any]) -> Iterator[Any]:
    return (roles.get(role, 0) for role in ops.ADDRESS_WORDS)


def _layer(words: Iterator[Any], attrs: Mapping[str, AttrValue], dim: str) -> dict[str, Any]:
    """The instruction says whether it gives a layer, and the image whether it takes one."""
    layer = next(words) if attrs["array"] and dim != "3d" else 0
    return {"layer": layer} if dim.endswith("_array") else {}


def _cube_roles(emit: Emit, named: Mapping[str, Any], slice: Any, dim: str) -> dict[str, Any]:
    """Turn coordinates in [1, 2] on the face `slice % 8` of cube `slice / 8` into a direction."""
    number = emit(ops.TO_INT[U32, F32], slice, round="even")
    negative, on_y, on_z = (
        emit(ops.INE, emit(ops.AND, number, bit), 0) for bit in (1, 2, 4)
    )  # the faces are +X, -X, +Y, -Y, +Z, -Z
    on_x = emit(ops.NOT[BOOL], emit(ops.OR[BOOL], on_y, on_z))
    sign = emit(ops.SELECT[F32], negative, -1.0, 1.0)

    def direction(s: Any, t: Any, major: Any) -> list[Any]:
        select, signed_s = ops.SELECT[F32], emit(ops.FMUL, s, sign)
        off_z = emit(select, on_y, emit(ops.FMUL, t, sign), emit(ops.FNEG, signed_s))
        return [
            emit(select, on_x, major, emit(select, on_y, s, signed_s)),
            emit(select, on_y, major, emit(ops.FNEG, t)),
            emit(select, on_z, major, off_z),
        ]

    s, t = (emit(ops.FSUB, named[axis], 1.5) for axis in "xy")
    roles = dict(zip("xyz", direction(s, t, emit(ops.FMUL, sign, 0.5)), strict=True))
    for screen in "xy" if "dx_dx" in named else "":
        gradient = direction(named[f"dx_d{screen}"], named[f"dy_d{screen}"], 0.0)
        roles |= {f"d{axis}_d{screen}": each for axis, each in zip("xyz", gradient, strict=True)}
    if dim == "cube_array":
        roles["layer"] = emit(ops.TO_FLOAT[F32, U32], emit(ops.SHR, number, 3))
    return roles
