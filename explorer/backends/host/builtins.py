"""The built-in variables of the host's stages."""

from typing import NamedTuple

from explorer.backends.host.values import Kind, Vector
from explorer.ir.types import BOOL, F32, S32, U32

_GEOMETRY = ("vertex", "tess_control", "tess_eval", "geometry")
_RASTER_FEEDERS = ("vertex", "tess_eval", "geometry")
_PRIMITIVE_READERS = ("tess_control", "tess_eval", "geometry")
_FRAGMENT, _COMPUTE = ("fragment",), ("compute",)


class Builtin(NamedTuple):
    glsl: str
    spirv: str
    type: Kind
    read_in: tuple[str, ...]
    written_in: tuple[str, ...] = ()
    length: int = 0
    """Of an array; the distances get as long as the shader needs."""
    per_vertex: bool = False


def _of_vertex(name: str, type: Kind, length: int = 0) -> Builtin:
    readers = (*_PRIMITIVE_READERS, *(_FRAGMENT if length else ()))
    return Builtin(f"gl_{name}", name, type, readers, _GEOMETRY, length, per_vertex=True)


def _level(name: str, length: int) -> Builtin:
    return Builtin(f"gl_{name}", name, F32, ("tess_eval",), ("tess_control",), length)


BUILTINS = {
    "position": _of_vertex("Position", Vector(F32, 4)),
    "point_size": _of_vertex("PointSize", F32),
    "clip_distance": _of_vertex("ClipDistance", F32, 8),
    "cull_distance": _of_vertex("CullDistance", F32, 8),
    "tess_outer": _level("TessLevelOuter", 4),
    "tess_inner": _level("TessLevelInner", 2),
    "layer": Builtin("gl_Layer", "Layer", S32, _FRAGMENT, _RASTER_FEEDERS),
    "viewport": Builtin("gl_ViewportIndex", "ViewportIndex", S32, _FRAGMENT, _RASTER_FEEDERS),
    "primitive_id": Builtin(
        "gl_PrimitiveID", "PrimitiveId", S32, (*_PRIMITIVE_READERS, "fragment"), ("geometry",)
    ),
    "depth": Builtin("gl_FragDepth", "FragDepth", F32, (), _FRAGMENT),
    "stencil": Builtin("gl_FragStencilRefARB", "FragStencilRefEXT", S32, (), _FRAGMENT),
    "sample_mask": Builtin("gl_SampleMask", "SampleMask", S32, _FRAGMENT, _FRAGMENT, 1),
    "local_id": Builtin("gl_LocalInvocationID", "LocalInvocationId", Vector(U32, 3), _COMPUTE),
    "local_index": Builtin("gl_LocalInvocationIndex", "LocalInvocationIndex", U32, _COMPUTE),
    "group_id": Builtin("gl_WorkGroupID", "WorkgroupId", Vector(U32, 3), _COMPUTE),
    "group_count": Builtin("gl_NumWorkGroups", "NumWorkgroups", Vector(U32, 3), _COMPUTE),
    "lane_id": Builtin(
        "gl_SubGroupInvocationARB",
        "SubgroupLocalInvocationId",
        U32,
        (*_GEOMETRY, *_FRAGMENT, *_COMPUTE),
    ),
    "vertex_index": Builtin("gl_VertexID", "VertexIndex", S32, ("vertex",)),
    "instance_index": Builtin("gl_InstanceID", "InstanceIndex", S32, ("vertex",)),
    "invocation_id": Builtin("gl_InvocationID", "InvocationId", S32, ("tess_control", "geometry")),
    "patch_vertices": Builtin(
        "gl_PatchVerticesIn", "PatchVertices", S32, ("tess_control", "tess_eval")
    ),
    "tess_coord": Builtin("gl_TessCoord", "TessCoord", Vector(F32, 3), ("tess_eval",)),
    "frag_coord": Builtin("gl_FragCoord", "FragCoord", Vector(F32, 4), _FRAGMENT),
    "point_coord": Builtin("gl_PointCoord", "PointCoord", Vector(F32, 2), _FRAGMENT),
    "front_facing": Builtin("gl_FrontFacing", "FrontFacing", BOOL, _FRAGMENT),
    "helper_lane": Builtin("gl_HelperInvocation", "HelperInvocation", BOOL, _FRAGMENT),
    "sample_id": Builtin("gl_SampleID", "SampleId", S32, _FRAGMENT),
    "sample_position": Builtin("gl_SamplePosition", "SamplePosition", Vector(F32, 2), _FRAGMENT),
}
"""By the IR's name for the attribute or the system value."""
