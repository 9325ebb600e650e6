"""Texture and surface instructions in PTX, with the IR operation that each must become.

Every operand is a kernel parameter named after the role that it has in the IR. `T` stands for the
texture, which each program is compiled with twice: as a parameter, and loaded from memory.
"""

from typing import NamedTuple

PARAMETERS = (
    "x", "y", "z", "layer", "lod", "compare", "sample", "value", "offset_x", "offset_y", "offset_z",
    "dx_dx", "dy_dx", "dz_dx", "dx_dy", "dy_dy", "dz_dy",
)  # fmt: skip
FIRST_PARAMETER = 0x150
FRAME = """
.visible .entry kernel(.param .u64 texture, .param .u64 data, {parameters}) {{
.reg .b64 T, at; .reg .b32 r, g, b, a, {names};
ld.param.u64 at, [data]; {handle}; {loads};
mov.b32 g, 0; mov.b32 b, 0; mov.b32 a, 0; mov.b32 r, 0;
{body};
st.global.v4.b32 [at], {{r, g, b, a}};
}}
"""


class Kernel(NamedTuple):
    body: str
    operation: str
    attributes: dict
    bindless: bool

    @property
    def ptx(self):
        return FRAME.format(
            parameters=", ".join(f".param .b32 _{name}" for name in PARAMETERS),
            names=", ".join(PARAMETERS),
            handle="ld.global.u64 T, [at]" if self.bindless else "ld.param.u64 T, [texture]",
            loads="; ".join(f"ld.param.b32 {name}, [_{name}]" for name in PARAMETERS),
            body=self.body,
        )


POSITIONS = {
    "1d": ("1d", "{x}"),
    "a1d": ("1d_array", "{layer, x}"),
    "2d": ("2d", "{x, y}"),
    "a2d": ("2d_array", "{layer, x, y, y}"),
    "3d": ("3d", "{x, y, z, z}"),
    "cube": ("cube", "{x, y, z, z}"),
    "acube": ("cube_array", "{layer, x, y, z}"),
    "2dms": ("2d_ms", "{sample, x, y, y}"),
    "a2dms": ("2d_ms_array", "{sample, layer, x, y}"),
}
OFFSETS = {
    "1": "{offset_x}",
    "2": "{offset_x, offset_y}",
    "3": "{offset_x, offset_y, offset_z, offset_z}",
}
GRADIENTS = {
    "1": "{dx_dx}, {dx_dy}",
    "2": "{dx_dx, dy_dx}, {dx_dy, dy_dy}",
}


def texture(name, shape, coordinates, *rest):
    dimension, position = POSITIONS[shape]
    body = ", ".join(
        [f"{name}.{shape}.v4.f32.{coordinates} {{r, g, b, a}}, [T, {position}]", *rest]
    )
    operation = "gather" if "tld4" in name else "fetch" if coordinates == "s32" else "sample"
    attributes = {"component": "rgba".index(name[-1])} if operation == "gather" else {}
    return body, operation, {"dim": dimension, **attributes}


def textures():
    """ptxas samples a plain 1D texture as a 2D one, so only its fetch is here."""
    yield texture("tex", "1d", "s32")
    yield texture("tex.level", "1d", "s32", "lod", OFFSETS["1"])
    for shape in ("a1d", "2d", "a2d", "3d", "cube", "acube"):
        axes = shape.lstrip("a")[0]
        offset, compare = [OFFSETS[axes]] if axes in OFFSETS else [], ["compare"] * (axes != "3")
        yield texture("tex", shape, "f32")
        yield texture("tex.level", shape, "f32", "lod")
        yield texture("tex.level", shape, "f32", "lod", *offset, *compare)
        if compare:
            yield texture("tex", shape, "f32", *compare)
        if offset:
            yield texture("tex", shape, "s32")
            yield texture("tex", shape, "s32", *offset)
            yield texture("tex.level", shape, "s32", "lod")
            yield texture("tex.level", shape, "s32", "lod", *offset)
        if axes in GRADIENTS:
            yield texture("tex.grad", shape, "f32", GRADIENTS[axes])
            yield texture("tex.grad", shape, "f32", GRADIENTS[axes], *offset)
    for shape in ("2dms", "a2dms"):
        yield texture("tex", shape, "s32")
        yield texture("tex", shape, "s32", OFFSETS["2"])
    for shape in ("2d", "a2d", "cube", "acube"):
        yield texture("tld4.b", shape, "f32")
        yield texture("tld4.r", shape, "f32", "compare")
        if "2d" in shape:
            yield texture("tld4.a", shape, "f32", OFFSETS["2"])
            yield texture("tld4.r", shape, "f32", OFFSETS["2"], "compare")
    yield "txq.level.width.b32 r, [T], lod", "query_size", {}


def surfaces():
    for shape in ("1d", "a1d", "2d", "a2d", "3d"):
        dimension, position = POSITIONS[shape]
        raw = {"dim": dimension, "bytes": True}
        yield (
            f"suld.b.{shape}.v2.b32.zero {{r, g}}, [T, {position}]",
            "image_read",
            raw | {"raw": 64},
        )
        yield (
            f"sust.b.{shape}.b32.trap [T, {position}], {{value}}",
            "image_write",
            raw | {"raw": 32},
        )
    yield "sured.b.min.2d.s32.zero [T, {x, y}], value", "image_atomic", {"operation": "min"}


KERNELS = [
    Kernel(*row, bindless) for row in (*textures(), *surfaces()) for bindless in (False, True)
]
