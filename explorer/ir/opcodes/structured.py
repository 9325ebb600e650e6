"""Markers of structured control flow, and what lowering for a host leaves in place of halves.

A marker does nothing when it runs. Its target, if any, is where lanes go on after the region.
"""

from explorer.ir.op import FLAG, Effect, Op
from explorer.ir.opcodes.floating import FCONVERT, LOW_HALF, PACK_HALVES, ROUNDING
from explorer.ir.types import F16, F32, U32, VOID


def _marker(name: str, summary: str) -> Op:
    return Op(name, VOID, (), summary, effect=Effect.WRITES, has_targets=True)


IF_REGION = _marker("if_region", "The branch that ends this block is an if, up to the target.")
SWITCH_REGION = _marker(
    "switch_region",
    "The switch that ends this block has its cases; going to the target is a break.",
)
LOOP_REGION = _marker(
    "loop_region", "A loop starts here. Going back is a continue, and to the target a break."
)
MARKERS = (IF_REGION, SWITCH_REGION, LOOP_REGION)


def _apply(op: Op, *operands: object, **attrs: object) -> object:
    assert op.meaning
    return op.meaning(*operands, **attrs)


def _widen(word: object) -> object:
    return _apply(FCONVERT[F32, F16], _apply(LOW_HALF, word), round="even", ftz=False)


def _narrow(low: object, high: object, **attrs: object) -> object:
    return _apply(PACK_HALVES, *(_apply(FCONVERT[F16, F32], a, **attrs) for a in (low, high)))


WIDEN_HALF = Op("widen_half", F32, (U32,), "The half in bits 0-15, as a float.", _widen)
NARROW_HALVES = Op(
    "narrow_halves",
    U32,
    (F32, F32),
    "Two floats, rounded to the low and the high half of a word.",
    _narrow,
    attrs={"round": ROUNDING, "ftz": FLAG},
)
