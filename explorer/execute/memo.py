"""Remembers what the pure opcodes gave, since the steps of a check compute mostly the same."""

from typing import TypeAlias

from explorer.execute.definedness import Tracked, evaluate
from explorer.execute.machine import Machine
from explorer.ir.program import Inst

_MOST_LANES = 256
"""Beyond this, looking a result up costs about as much as computing it."""
_MOST_RESULTS = 1 << 14

Memo: TypeAlias = dict[tuple[object, ...], Tracked]


def computed(machine: Machine, inst: Inst, memo: Memo | None) -> Tracked:
    op = inst.op
    if memo is None or machine.lanes.count > _MOST_LANES:
        return evaluate(op, machine.operands(inst), inst.attrs)
    held = machine.values.get
    parts: list[object] = [op, id(inst.attrs), machine.lanes.count]
    for operand in inst.args:
        if (tracked := held(operand)) is None:
            parts.append(operand)
        elif tracked.shadow is None:
            parts.append(tracked.value.tobytes())
        else:
            parts.append((tracked.value.tobytes(), tracked.shadow.tobytes()))
    if (result := memo.get(key := tuple(parts))) is None:
        result = evaluate(op, machine.operands(inst), inst.attrs)
        if len(memo) < _MOST_RESULTS:
            memo[key] = result
    return result
