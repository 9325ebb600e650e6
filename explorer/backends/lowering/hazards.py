"""Finds where lanes rely on running in step, as they do within a guest's subgroup.

Compilers drop the barriers of a group that is a single subgroup, and programmers those of the last
steps of a reduction.
"""

from collections.abc import Iterator

from explorer.ir import opcodes as ops
from explorer.ir.op import Op
from explorer.ir.program import Inst, Program

SHARED_ACCESSES = (ops.LOAD_SHARED, ops.STORE_SHARED, ops.ATOMIC_SHARED)


def missing_barriers(program: Program, is_one_subgroup: bool) -> list[Inst]:
    """The accesses to shared memory that may conflict with one since the last barrier.

    A larger group is taken to have all its barriers, unless it reads what it has just written.
    """
    conflicts = list(_conflicts(program))
    reads_back = any(inst.op.base is ops.LOAD_SHARED for inst in conflicts)
    return conflicts if is_one_subgroup or reads_back else []


def _conflicts(program: Program) -> Iterator[Inst]:
    for block, pending in _pending_on_entry(program).items():
        previous = None
        for inst in program.blocks[block].insts:
            kind = inst.op.base
            if kind is ops.BARRIER:
                pending = set()
            elif kind in SHARED_ACCESSES:
                is_same_guest = inst.address is not None and (inst.address, kind) == previous
                if not is_same_guest and (
                    pending if kind is ops.STORE_SHARED else pending - {kind}
                ):
                    yield inst
                    pending = set()
                pending.add(kind)
                previous = inst.address, kind


def _pending_on_entry(program: Program) -> dict[int, set[Op]]:
    """The kinds of access that reach each block without passing a barrier."""
    flow = program.flow
    pending: dict[int, set[Op]] = {block: set() for block in flow.order}
    waiting = flow.order[::-1]
    while waiting:
        block = waiting.pop()
        kinds = set(pending[block])
        for inst in program.blocks[block].insts:
            if inst.op is ops.BARRIER:
                kinds.clear()
            elif inst.op.base in SHARED_ACCESSES:
                kinds.add(inst.op.base)
        for successor in flow.successors[block]:
            if not kinds <= pending[successor]:
                pending[successor] |= kinds
                waiting.append(successor)
    return pending
