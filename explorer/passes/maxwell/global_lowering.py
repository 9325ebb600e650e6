"""Global memory lowering, for the addresses that have no single base."""

from functools import partial

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import CbufSource, CbufWord, Descriptor
from explorer.ir.editor import Editor
from explorer.ir.operands import ZERO, Operand
from explorer.ir.program import Inst
from explorer.ir.types import BOOL
from explorer.passes.base import Context, in_ssa
from explorer.passes.maxwell.addresses import (
    GLOBAL_TO_BUFFER,
    AddressTracer,
    as_buffer_access,
    without_displacement,
)


def lower_global_memory(editor: Editor, context: Context) -> None:
    """Search the stage's storage slots at run time. A driver without slots keeps raw accesses."""
    accesses = list(editor.walk(*GLOBAL_TO_BUFFER))
    if not accesses or not in_ssa(editor):
        return
    slots = context.driver.storage_slots(editor.header.stage)
    tracer = AddressTracer(editor, context.driver)
    traces = {access.id: tracer.trace(access) for access in accesses}
    for access in {access.address: access for access in reversed(accesses)}.values():
        problem = traces[access.id].problem or "storage-buffers has not run"
        if slots:
            message = f"the storage slots are searched for this address, because {problem}"
            editor.report("warning", "untraced-address", access, message)
        else:
            message = f"{context.driver.name} has no storage slots to search, and {problem}"
            editor.report("warning", "raw-global-access", access, f"kept as it is: {message}")
            editor.decline(access, message)
    if not slots:
        return
    every_slot = Descriptor(
        "storage_buffer",
        CbufSource(CbufWord(0, slots.start), slots.step),
        len(slots),
        written=any(access.op.base is not ops.LOAD_GLOBAL for access in accesses),
        status="ambiguous",
        alignment=context.host.storage_alignment,
        note="chosen at run time by the address",
        uses=tuple(access.id for access in accesses),
        trace=traces[accesses[0].id].record(),
    )
    row = editor.add_descriptors([every_slot])
    # The words of one wide guest access lie in one buffer, and share a search.
    searches: dict[object, tuple[Operand, Operand]] = {}
    for access in accesses:
        guest_access = access.origin.addresses or access.id
        key = access.block, guest_access, without_displacement(editor, access)[0]
        if key not in searches:
            searches[key] = _search(editor, access, slots, every_slot.alignment)
        slot, bound_at = searches[key]
        emit = partial(editor.insert, access)
        offset = emit(ops.ISUB, emit(ops.LOW32, access.args[0]), bound_at)
        buffer = emit(ops.BUFFER_DESCRIPTOR, slot, row=row)
        as_buffer_access(editor, access, "the address picks its slot at run time", buffer, offset)


def _search(editor: Editor, access: Inst, slots: range, alignment: int) -> tuple[Operand, Operand]:
    """The slot that holds the address and its base rounded down; 0 and 0 if none does."""
    emit = partial(editor.insert, access)
    low, high = emit(ops.LOW32, access.args[0]), emit(ops.HIGH32, access.args[0])
    slot: Operand = ZERO
    base: Operand = ZERO
    for index, record in enumerate(slots):
        base_low, base_high, size = (emit(ops.LOAD_CONSTANT, 0, record + at) for at in (0, 4, 8))
        borrow = emit(ops.SELECT, emit(ops.ILT, low, base_low), 1, 0)
        near = emit(ops.ILT, emit(ops.ISUB, low, base_low), size)
        inside = emit(ops.AND[BOOL], near, emit(ops.IEQ, emit(ops.ISUB, high, borrow), base_high))
        slot = emit(ops.SELECT, inside, index, slot)
        base = emit(ops.SELECT, inside, base_low, base)
    return slot, emit(ops.AND, base, -alignment)
