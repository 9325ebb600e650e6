"""Which stores a load from local memory can see, so that traces follow spilled registers."""

from collections import Counter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Value
from explorer.ir.program import Inst
from explorer.passes.matching import split_constant

_MOST_BLOCKS = 2000


class Spill(NamedTuple):
    store: Inst
    earlier_iteration: bool


class _Seen(NamedTuple):
    """What a block has done to one slot, up to some point."""

    store: Inst | None
    clobbered: bool
    """Whether a store that might hit any slot came before."""


class _Frame:
    """The words at fixed distances from the stack pointer, which is 0 in graphics shaders."""

    def __init__(self, editor: Editor) -> None:
        accesses = list(editor.walk(ops.LOAD_LOCAL, ops.STORE_LOCAL))
        places = [split_constant(editor, inst.args[0]) for inst in accesses]
        entry = editor.flow.entry
        bases = Counter(
            base
            for base, _ in places
            if base is None or ((source := editor.get(base)) and source.block == entry)
        )
        stack_pointer = max(bases, key=bases.__getitem__, default=None)
        self.last_stores: dict[int, dict[int, Inst]] = {}
        self.clobbering: set[int] = set()
        self.loads: dict[Value, tuple[int, _Seen]] = {}
        for inst, (base, slot) in zip(accesses, places, strict=True):
            is_slot = base == stack_pointer and slot % 4 == 0 and inst.attrs["bits"] == 32
            if inst.op is ops.LOAD_LOCAL:
                if is_slot:
                    self.loads[inst.id] = slot, self.seen(inst.block, slot)
            elif is_slot:
                self.last_stores.setdefault(inst.block, {})[slot] = inst
            else:
                self.last_stores[inst.block] = {}
                self.clobbering.add(inst.block)

    def seen(self, block: int, slot: int) -> _Seen:
        return _Seen(self.last_stores.get(block, {}).get(slot), block in self.clobbering)


_frames: WeakKeyDictionary[Editor, _Frame] = WeakKeyDictionary()


def spills_behind(editor: Editor, load: Inst) -> list[Spill]:
    """The last store to the load's word on each way to it; empty if that is not known.

    A way without a store brings an undefined value, and does not count.
    """
    if editor not in _frames:
        _frames[editor] = _Frame(editor)
    frame, flow = _frames[editor], editor.flow
    if load.id not in frame.loads:
        return []
    slot, seen = frame.loads[load.id]
    spills, pending = [], [(load.block, False, seen)]
    visited: set[tuple[int, bool]] = set()
    for block, looped, (store, clobbered) in pending:
        if store:
            spills.append(Spill(store, looped))
        elif clobbered or len(visited) > _MOST_BLOCKS:
            return []
        else:
            for earlier in filter(flow.rank.__contains__, flow.predecessors[block]):
                way = earlier, looped or flow.rank[earlier] >= flow.rank[block]
                if way not in visited:
                    visited.add(way)
                    pending.append((*way, frame.seen(earlier, slot)))
    return spills
