"""Textures and images. The first operand is the resource; the others are given by role.

A texel is four words. They are floats unless the resource has an integer format.
"""

from explorer.ir.op import FLAG, NUMBER, Attr, Effect, Op, T, choice, family, one_of
from explorer.ir.opcodes.memory import ATOMIC_OPERATION
from explorer.ir.types import F32, F32X4, IMAGE, S32, SAMPLER, U32, U32X4, VOID

DIMENSIONS = {
    "1d": "x",
    "1d_array": "x",
    "2d": "xy",
    "2d_array": "xy",
    "2d_ms": "xy",
    "2d_ms_array": "xy",
    "3d": "xyz",
    "cube": "xyz",
    "cube_array": "xyz",
    "buffer": "x",
}
"""Each type of resource, and the coordinates that sample it. An array also takes `layer`."""

# An instruction that does not say its resource's type (TXQ, and all of GCN) has "unknown".
_DIM = {"dim": one_of(*DIMENSIONS, "unknown")}

_OFFSETS = {f"offset_{axis}": S32 for axis in "xyz"}
_GRADIENTS = {f"d{axis}_d{screen}": F32 for screen in "xy" for axis in "xyz"}
# Without a `sampler` the resource brings its own. `layer` is rounded to nearest and clamped.
_POSITION = {"sampler": SAMPLER, "x": F32, "y": F32, "z": F32, "layer": F32}
_FILTERED = {**_POSITION, "compare": F32, "lod": F32, "bias": F32, "min_lod": F32, **_OFFSETS}
# A cube's face counts as its layer here.
_TEXEL = {"x": S32, "y": S32, "z": S32, "layer": S32, "lod": S32, "sample": S32}

TEXTURE_HANDLE = Op(
    "texture_handle", IMAGE, (U32,), "The texture or image that a Maxwell handle names."
)
IMAGE_DESCRIPTOR = Op(
    "image_descriptor",
    IMAGE,
    (U32,),
    "The given entry of a row of the descriptor table.",
    attrs={"row": NUMBER},
)
SAMPLER_DESCRIPTOR = Op(
    "sampler_descriptor",
    SAMPLER,
    (U32,),
    "The given entry of a row of the descriptor table.",
    attrs={"row": NUMBER},
)

SAMPLE = Op(
    "sample",
    F32X4,
    (IMAGE,),
    "Filter a texture. Without `lod` or gradients the level comes from the quad in a fragment "
    "shader and is 0 elsewhere. With `compare`, the result is (r, r, r, 1).",
    attrs=_DIM,
    roles={**_FILTERED, **_GRADIENTS},
    effect=Effect.LANES,
)
GATHER = Op(
    "gather",
    F32X4,
    (IMAGE,),
    "One component of the four texels that linear filtering would blend, in OpenGL's order. "
    "Without `lod` the level is 0, in a fragment shader too.",
    attrs={**_DIM, "component": Attr(int, 0)},
    roles=_FILTERED,
    effect=Effect.READS,
)
FETCH = Op(
    "fetch",
    F32X4,
    (IMAGE,),
    "One texel of a texture, unfiltered; zeros outside it.",
    attrs=_DIM,
    roles={**_TEXEL, **_OFFSETS},
    effect=Effect.READS,
)
QUERY_SIZE = Op(
    "query_size",
    U32X4,
    (IMAGE,),
    "Width, height, depth or layers (1 where the type has none), and the number of levels. "
    "With `packed`, a 1D array has its layers in place of the height.",
    attrs={**_DIM, "packed": FLAG},
    roles={"lod": S32},
)
QUERY_SAMPLES = Op("query_samples", U32, (IMAGE,), "The samples in a texel.", attrs=_DIM)
QUERY_LOD = Op(
    "query_lod",
    F32X4,
    (IMAGE,),
    "The level that sampling would use, then the level of detail before clamping, then zeros.",
    attrs=_DIM,
    roles=_POSITION,
    effect=Effect.LANES,
)

# A `raw` access moves that many bits of the texel as they lie in memory; 0 converts by format.
# With `bytes`, x counts bytes and not texels.
_SURFACE = {**_DIM, "raw": choice(0, 8, 16, 32, 64, 128), "bytes": FLAG}
IMAGE_READ = Op(
    "image_read",
    F32X4,
    (IMAGE,),
    "One texel of a storage image; zeros outside it.",
    attrs=_SURFACE,
    roles=_TEXEL,
    effect=Effect.READS,
)
IMAGE_WRITE = Op(
    "image_write",
    VOID,
    (IMAGE, F32, F32, F32, F32),
    "Write a texel to a storage image; nothing outside it.",
    attrs=_SURFACE,
    roles=_TEXEL,
    effect=Effect.WRITES,
)
IMAGE_ATOMIC = family(
    "image_atomic",
    (U32, S32, F32),
    T,
    (IMAGE, T),
    "Combine the value with a texel in one step, and give what was there before.",
    attrs={**_DIM, "operation": ATOMIC_OPERATION, "bytes": FLAG},
    roles={**_TEXEL, "compare": T},
    effect=Effect.WRITES,
)
