"""The handler of every opcode that has no meaning of its own, control flow aside."""

from explorer.execute.definedness import Tracked, evaluate
from explorer.execute.machine import Handler, Machine
from explorer.execute.operations import binding, images, lanes, memory, stage
from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.program import Inst
from explorer.ir.types import VOID


def _nothing(machine: Machine, inst: Inst) -> None:
    """Lanes run one after the other and see every write at once, so there is nothing to order."""


def _not_modelled(machine: Machine, inst: Inst) -> Tracked | None:
    what = inst.attrs.get("text") or inst.attrs["name"]
    machine.world.report(
        "error", "not-modelled", inst, f"{what} was reached and has no effect here"
    )
    return None if inst.op.result is VOID else machine.undefined(inst.op.result)


_FAMILIES: dict[Op, Handler] = {
    **dict.fromkeys((ops.BARRIER, ops.MEMORY_BARRIER, *ops.MARKERS), _nothing),
    **dict.fromkeys((ops.PLACEHOLDER, ops.OPAQUE), _not_modelled),
    **binding.HANDLERS,
    **images.HANDLERS,
    **lanes.HANDLERS,
    **memory.HANDLERS,
    **stage.HANDLERS,
}
HANDLERS = {op: handler for family, handler in _FAMILIES.items() for op in family.variants}


def exact_value(machine: Machine, inst: Inst) -> Tracked:
    """Carry out any instruction that has a value, for a handler that goes on to change it."""
    handler = HANDLERS.get(inst.op)
    result = handler(machine, inst) if handler else None
    return result or evaluate(inst.op, machine.operands(inst), inst.attrs)
