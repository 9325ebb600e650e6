"""Markers of structured control flow.

A marker does nothing when it runs, and counts as a write only so that no pass drops or moves it.
Its target, if any, is where lanes go on after the region.
"""

from explorer.ir.op import Effect, Op
from explorer.ir.types import VOID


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
