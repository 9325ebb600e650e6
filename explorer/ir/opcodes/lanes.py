"""Operations across the lanes of a subgroup. Reading a lane that is not active is undefined."""

from explorer.ir.op import FLAG, NUMBER, TEXT, Effect, Op, T, family
from explorer.ir.opcodes.floating import ROUNDING
from explorer.ir.opcodes.meanings import floats
from explorer.ir.types import BOOL, F32, U32, U64, UNSIGNED

_LANES = Effect.LANES

BALLOT = family(
    "ballot", UNSIGNED, T, (BOOL,), "A bit for each active lane where it is true.", effect=_LANES
)
LANE_BIT = Op("lane_bit", BOOL, (U64,), "This lane's bit of a mask.")
VOTE_ALL = Op("vote_all", BOOL, (BOOL,), "Whether it is true in every active lane.", effect=_LANES)
VOTE_ANY = Op("vote_any", BOOL, (BOOL,), "Whether it is true in any active lane.", effect=_LANES)
QUAD_ANY = Op(
    "quad_any", BOOL, (BOOL,), "Whether it is true in any active lane of the quad.", effect=_LANES
)
SHUFFLE = Op("shuffle", U32, (U32, U32), "a, as the lane that b names has it.", effect=_LANES)
READ_LANE = Op(
    "read_lane", U32, (U32, U32), "shuffle, where every lane names the same lane.", effect=_LANES
)
READ_FIRST_LANE = Op(
    "read_first_lane", U32, (U32,), "a, as the lowest active lane has it.", effect=_LANES
)
WRITE_LANE = Op("write_lane", U32, (U32, U32, U32), "b in the lane that c names, a in the others.")
QUAD_SHUFFLE = Op(
    "quad_shuffle",
    U32,
    (U32,),
    "a from the same quad. `lanes` has four digits: the source of lane 0, 1, 2 and 3.",
    attrs={"lanes": TEXT},
    effect=_LANES,
)
_COARSE = {"coarse": FLAG, "ftz": FLAG}
DDX = Op(
    "ddx",
    F32,
    (F32,),
    "Right minus left in the lane's row of its quad, or in the top row if `coarse`.",
    attrs=_COARSE,
    effect=_LANES,
)
DDY = Op(
    "ddy",
    F32,
    (F32,),
    "Bottom minus top in the lane's column of its quad, or in the left column if `coarse`.",
    attrs=_COARSE,
    effect=_LANES,
)
SWIZZLE_ADD = Op(
    "swizzle_add",
    F32,
    (F32, F32, U32),
    "Maxwell's FSWZADD. With c the lane id, bits 2 * (c % 4) and up of `pattern` choose "
    "0: a + b, 1: b - a, 2: a - b, 3: b.",
    floats.swizzle_add,
    attrs={"pattern": NUMBER, "round": ROUNDING, "ftz": FLAG},
)
