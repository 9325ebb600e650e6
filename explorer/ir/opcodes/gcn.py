"""What only GCN has: user data, reads through pointers, and descriptors held in registers."""

from typing import Any

from explorer.ir.op import FLAG, NUMBER, Attr, Effect, Op, T, choice, family, one_of
from explorer.ir.opcodes.memory import ATOMIC_OPERATION
from explorer.ir.types import BUFFER, F32, F32X4, IMAGE, S32, SAMPLER, U32, U64, VOID


def _whole_quads(mask: Any) -> Any:
    pairs = mask | mask >> 1
    return ((pairs | pairs >> 2) & 0x1111_1111_1111_1111) * 15


def _first_lane(mask: Any) -> Any:
    """Bit n of a lane's number is set in alternate runs of 2^n lanes."""
    lowest = mask & -mask
    runs = [U64.mask - U64.mask // ((1 << (1 << bit)) + 1) for bit in range(6)]
    return sum((lowest & run != 0) * (1 << bit) for bit, run in enumerate(runs))


USER_DATA = Op("user_data", U32, (), "A register that the driver set.", attrs={"register": NUMBER})
CODE_ADDRESS = Op("code_address", U64, (), "Where the shader's first code word lies in memory.")
WAVE_OFFSET = Op(
    "wave_offset",
    U32,
    (),
    "Where the wave's part of scratch or a ring starts, or its first patch. It runs as 0, as if "
    "the wave had that memory to itself, and tells the passes which memory an access goes to.",
    attrs={
        "name": one_of(
            "scratch", "es_output", "gs_input", "gs_output", "off_chip", "tess_factors", "patch"
        )
    },
)
LOAD_POINTER = Op("load_pointer", U32, (U64, U32), "The constant word at address + byte offset.")
BUFFER_SHARP = Op("buffer_sharp", BUFFER, (U32,) * 4, "The buffer that a V# describes.")
IMAGE_SHARP = Op("image_sharp", IMAGE, (U32,) * 8, "The texture or image that a T# describes.")
SAMPLER_SHARP = Op("sampler_sharp", SAMPLER, (U32,) * 4, "The sampler that an S# describes.")
WHOLE_QUADS = Op(
    "whole_quads",
    U64,
    (U64,),
    "A lane mask with all four bits set in each quad that has any.",
    _whole_quads,
    plain=True,
)
FIRST_LANE = Op(
    "first_lane", U32, (U64,), "The lowest lane of a mask, or 0 if none.", _first_lane, plain=True
)

# With a `data_format` of 0 both formats and the channel selects are those of the V#. Otherwise
# they are the instruction's, numbered as in a V#, and the channels come in order.
_FORMAT = {"data_format": Attr(int, 0), "number_format": Attr(int, 0)}
_RECORD = {"index": U32, "soffset": U32}
LOAD_FORMATTED = Op(
    "load_formatted",
    F32X4,
    (BUFFER, U32),
    "Read and convert the element at an offset. Channels that the format lacks are (0, 0, 0, 1).",
    attrs=_FORMAT,
    roles=_RECORD,
    effect=Effect.READS,
)
STORE_FORMATTED = Op(
    "store_formatted",
    VOID,
    (BUFFER, U32, F32, F32, F32, F32),
    "Convert and write the element at an offset: as many channels as the format has.",
    attrs=_FORMAT,
    roles=_RECORD,
    effect=Effect.WRITES,
)

# What an image instruction's address words a0, a1... mean depends on the type in its T#, and there
# may be more of them than that type reads. `array` says that a layer follows the coordinates.
# guest/image_access.py turns these opcodes into the ordinary ones once the type is known.
ADDRESS_WORDS = tuple(f"a{index}" for index in range(10))
_TEXEL = dict.fromkeys(ADDRESS_WORDS[:4], S32)
_TEXEL_FORM = {"array": FLAG, "mip": FLAG, "packed": FLAG}
RAW_SAMPLE = Op(
    "raw_sample",
    F32X4,
    (IMAGE, SAMPLER),
    "A sample, gather or query_lod. The address words are the gradients, the coordinates and "
    "the one that `last` names, where present. The role `lod` is for a level that is no address "
    "word. `offsets` has a signed six-bit offset in each byte.",
    attrs={
        "kind": choice("sample", "gather", "query_lod"),
        "array": FLAG,
        "gradients": FLAG,
        "last": choice("none", "lod", "min_lod"),
        "component": Attr(int, 0),
    },
    roles={
        "offsets": U32,
        **dict.fromkeys(("bias", "compare", "lod", *ADDRESS_WORDS), F32),
    },
    effect=Effect.LANES,
)
RAW_READ = Op(
    "raw_read",
    F32X4,
    (IMAGE,),
    "A fetch or image_read. With `mip` a level follows the coordinates; `packed` converts nothing.",
    attrs=_TEXEL_FORM,
    roles=_TEXEL,
    effect=Effect.READS,
)
RAW_WRITE = Op(
    "raw_write",
    VOID,
    (IMAGE, F32, F32, F32, F32),
    "An image_write, addressed as raw_read is.",
    attrs=_TEXEL_FORM,
    roles=_TEXEL,
    effect=Effect.WRITES,
)
RAW_ATOMIC = family(
    "raw_atomic",
    (U32, S32, F32),
    T,
    (IMAGE, T),
    "An image_atomic, addressed as raw_read is.",
    attrs={"array": FLAG, "operation": ATOMIC_OPERATION},
    roles={**_TEXEL, "compare": T},
    effect=Effect.WRITES,
)
