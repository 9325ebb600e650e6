"""Barriers between a control shader's reads and writes of its outputs.

A guest's patch lies in one subgroup, whose lanes run in step, so its compilers leave them out.
"""

from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Op
from explorer.passes.base import Context
from explorer.passes.shape import Shape

_REASONS = {
    ops.LOAD_OUTPUT: "it may read what another invocation wrote",
    ops.STORE_OUTPUT: "another invocation may have yet to read what it replaces",
}


class _Access(NamedTuple):
    op: Op
    attribute: str | None
    """None if an index may lead to any."""

    def conflicts(self, other: "_Access") -> bool:
        names = self.attribute, other.attribute
        return self.op is not other.op and (None in names or names[0] == names[1])


def add_patch_barriers(editor: Editor, context: Context) -> None:
    """A barrier goes where all invocations pass. Two accesses with no such place between them are
    left alone, since no source could have had one there.
    """
    if editor.header.stage != "tess_control" or not any(editor.walk(ops.LOAD_OUTPUT)):
        return
    program = editor.snapshot()
    shape = Shape(program)
    # The accesses since the last barrier: those ahead of the latest place for one, and the rest.
    ahead: set[_Access] = set()
    behind: set[_Access] = set()
    place = program.entry.terminator
    for block in shape.order:
        all_pass = not shape.deciders[block] and shape.loop_of(block) is None
        for inst in program.blocks[block].insts:
            if all_pass and inst.op.base is not ops.PHI:
                place = inst
                ahead |= behind
                behind.clear()
            if inst.op is ops.BARRIER:
                ahead, behind = set(), set()
            elif inst.op in _REASONS:
                is_indexed = "index" in inst.attrs.roles
                access = _Access(inst.op, None if is_indexed else inst.text("attribute"))
                if any(map(access.conflicts, ahead)):
                    editor.insert(place, ops.BARRIER)
                    editor.explain(inst, _REASONS[inst.op])
                    ahead.clear()
                behind.add(access)
