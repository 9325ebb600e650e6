"""Unoptimised code keeps even the VGPR that holds spilled scalars in scratch, between blocks."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Const, Operand, Value
from explorer.ir.program import Inst
from explorer.passes.base import Context
from explorer.passes.gcn.bypass import bypass
from explorer.passes.gcn.resources.scratch import fixed_offset, scratch_accesses

_WORD = 4


def promote_spill_slots(editor: Editor, context: Context) -> None:
    """Turn each word of scratch whose lanes are read or written one by one into values and phis.

    Scratch that is indexed at run time is taken to lie elsewhere, as a compiler lays it out.
    """
    by_lane = editor.walk(ops.READ_LANE, ops.WRITE_LANE)
    registers = {inst.args[0] for inst in by_lane if isinstance(inst.args[-1], Const)}
    if not any(inst.op is ops.LOAD_BUFFER for inst in map(editor.get, registers) if inst):
        return
    slots: dict[int, list[Inst]] = {}
    mixed, indexed = set(), None
    for inst in scratch_accesses(editor, context):
        if (offset := fixed_offset(editor, inst)) is None:
            indexed = indexed or inst
        elif offset % _WORD or inst.attrs.get("bits") != 32:
            mixed |= {offset // _WORD, offset // _WORD + 1}
        else:
            slots.setdefault(offset // _WORD, []).append(inst)
    for slot, accesses in slots.items():
        if slot not in mixed and any(inst.id in registers for inst in accesses):
            with editor.together():
                _Slot(editor, accesses).promote(f"scratch at {_WORD * slot:#x} holds spilled lanes")
            if indexed:
                message = "an index into scratch is taken not to reach the spilled lanes"
                editor.report("warning", "assumption", indexed, message)
                indexed = None


class _Slot:
    def __init__(self, editor: Editor, accesses: list[Inst]) -> None:
        self.editor = editor
        self.in_block: dict[int, list[Inst]] = {}
        for inst in accesses:
            self.in_block.setdefault(inst.block, []).append(inst)
        self.phis: dict[int, Value] = {}
        pending = [inst.block for inst in accesses if inst.op is ops.STORE_BUFFER]
        for block in pending:
            for join in sorted(editor.flow.frontiers[block]):
                if join not in self.phis:
                    self.phis[join] = editor.new_value()
                    pending.append(join)

    def promote(self, reason: str) -> None:
        editor, flow = self.editor, self.editor.flow
        at_end: dict[int, Operand] = {}
        stores: dict[Operand, Inst] = {}
        for block in flow.order:
            held = self.phis.get(block, at_end.get(flow.immediate_dominator[block], UNDEF))
            for inst in self.in_block.get(block, ()):
                if inst.op is ops.STORE_BUFFER:
                    held = editor.resolve(inst.args[2])
                    stores[held] = inst
                    editor.remove(inst, reason)
                else:
                    way = (inst, stores[held]) if held in stores else (inst,)
                    bypass(editor, way, held, reason)
            at_end[block] = held
        for block, id in self.phis.items():
            sources, first = tuple(flow.predecessors[block]), editor.block(block).insts[0]
            args, attrs = ops.PHI.bind(tuple(at_end.get(each, UNDEF) for each in sources), {})
            phi = Inst(id, ops.PHI, args, attrs, block, editor.origin(first), sources)
            editor.place(phi, first)
            editor.explain(phi, reason)
