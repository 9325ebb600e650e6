"""A stage's inputs and outputs."""

from explorer.ir.op import Attr, Effect, Op, T, choice, family, one_of
from explorer.ir.types import BOOL, F32, U32, VOID

ATTRIBUTES = {
    **{str(location): 4 for location in range(32)},
    **{f"patch{location}": 4 for location in range(30)},
    **{f"texcoord{index}": 4 for index in range(10)},
    **{f"{face}_{kind}": 4 for face in ("front", "back") for kind in ("diffuse", "specular")},
    "position": 4,
    "point_size": 1,
    "clip_distance": 8,
    "cull_distance": 8,
    "layer": 1,
    "viewport": 1,
    "viewport_mask": 1,
    "primitive_id": 1,
    "fog": 1,
    "tess_outer": 4,
    "tess_inner": 2,
    "depth": 1,
    "stencil": 1,
    "sample_mask": 1,
}
"""Each attribute's number of components. A fragment shader's outputs "0" to "7" are its targets."""

SYSTEM_VALUES = {
    "local_id": 3,
    "group_id": 3,
    "group_count": 3,
    "lane_id": 1,
    "subgroup_id": 1,
    "launched": 1,  # 0 in the lanes that only pad a whole wave
    "vertex_index": 1,
    "instance_index": 1,
    "primitive_id": 1,
    "invocation_id": 1,
    "patch_vertices": 1,
    "tess_coord": 3,
    "frag_coord": 4,  # w is 1 / clip w
    "point_coord": 2,
    "front_facing": 1,
    "helper_lane": 1,  # 1 in the lanes that start as helpers
    "sample_id": 1,
    "sample_position": 2,
    "sample_mask": 1,
}

PRIMITIVE_VERTICES = {
    "points": 1, "lines": 2, "lines_adjacency": 4, "triangles": 3, "triangles_adjacency": 6,
}  # fmt: skip
"""Of each topology that a geometry shader can take."""

_COMPONENT = Attr(int, 0)
_ATTRIBUTE = {"attribute": one_of(*ATTRIBUTES), "component": _COMPONENT}
# `vertex` picks a vertex of the primitive or patch. `index` counts words on from the attribute's
# component, running into the locations after it.
_ADDRESSING = {"vertex": U32, "index": U32}

LOAD_INPUT = Op(
    "load_input",
    F32,
    (),
    "One word of an input attribute. A fragment shader gets it interpolated.",
    attrs={
        **_ATTRIBUTE,
        "interpolation": choice("perspective", "linear", "flat"),
        "at": choice("center", "centroid", "sample"),
    },
    roles={**_ADDRESSING, "sample": U32, "offset_x": F32, "offset_y": F32},
)
LOAD_OUTPUT = Op(
    "load_output",
    F32,
    (),
    "One word of an output attribute, as last written.",
    attrs=_ATTRIBUTE,
    roles=_ADDRESSING,
    effect=Effect.READS,
)
STORE_OUTPUT = Op(
    "store_output",
    VOID,
    (F32,),
    "Write one word of an output attribute; in a control shader, of the invocation's own vertex.",
    attrs=_ATTRIBUTE,
    roles={"index": U32},
    effect=Effect.WRITES,
)
SYSTEM_VALUE = family(
    "system_value",
    (U32, F32),
    T,
    (),
    "A value that the hardware gives each invocation. Truths are 0 or 1.",
    attrs={"name": one_of(*SYSTEM_VALUES), "component": _COMPONENT},
)
DISCARD = Op(
    "discard",
    VOID,
    (BOOL,),
    "If true, drop the pixel. The lane runs on as a helper, whose stores have no effect. A quad "
    "of nothing but helpers does not go round a loop again.",
    effect=Effect.WRITES,
)
_STREAM = {"stream": choice(0, 1, 2, 3)}
EMIT_VERTEX = Op(
    "emit_vertex",
    VOID,
    (),
    "Emit the outputs as a vertex. They keep their values.",
    attrs=_STREAM,
    effect=Effect.WRITES,
)
END_PRIMITIVE = Op("end_primitive", VOID, (), "End the strip.", attrs=_STREAM, effect=Effect.WRITES)
