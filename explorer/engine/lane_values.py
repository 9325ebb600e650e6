"""The value of every instruction in one lane."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer.engine.check.inputs import is_runnable, trials
from explorer.engine.translation import Translation
from explorer.execute.interpreter import Options, interpret
from explorer.execute.machine import Machine
from explorer.execute.results import Results
from explorer.guest.state import State
from explorer.ir.meaning.arrays import bits_of
from explorer.ir.operands import Value
from explorer.ir.program import Inst, Program
from explorer.ir.types import RESOURCES


class LaneRun(NamedTuple):
    values: dict[Value, int | tuple[int, ...]]
    """The bits that each instruction last gave; what the lane never ran is left out."""
    undefined: set[Value]
    """The values that have an undefined bit."""
    lanes: int
    results: Results
    state: State
    made_up: bool


def run_lane(
    translation: Translation, program: Program, lane: int, state: State | None = None
) -> LaneRun:
    """`lane` counts invocations. Without a `state`, the inputs are the first of a check."""
    made_up = state is None and not is_runnable(translation)
    state = state or next(trials(translation)).state
    values: dict[Value, int | tuple[int, ...]] = {}
    undefined: dict[Value, bool] = {}

    def record(machine: Machine, insts: Sequence[Inst]) -> None:
        lanes = machine.lanes
        for at in np.flatnonzero((lanes.invocation == lane) & lanes.launched & ~lanes.helper):
            for inst in insts if machine.active[at] else ():
                if inst.op.result not in RESOURCES and (held := machine.values.get(inst.id)):
                    bits = bits_of(held.value)[..., at]
                    values[inst.id] = tuple(bits.tolist()) if bits.ndim else int(bits)
                    undefined[inst.id] = bool(held.undefined_bits[..., at].any())

    world = interpret(program, state, translation.shader.code, Options(observer=record))
    unsure = {value for value, flagged in undefined.items() if flagged}
    return LaneRun(values, unsure, world.launch.invocations, world.results(), state, made_up)
