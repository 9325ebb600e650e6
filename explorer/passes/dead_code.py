"""Dead code removal."""

from explorer.ir.editor import Editor
from explorer.ir.operands import Operand
from explorer.ir.program import Inst
from explorer.passes.base import Context


def remove_dead_code(editor: Editor, context: Context) -> None:
    """Remove what no effect depends on, cycles of phis included. Branches are left alone."""
    program = editor.before
    rank = program.flow.rank
    read: set[Operand] = set()
    unused: dict[Operand, Inst] = {}
    # Users go before the values they read, so that every point on the way is a whole program.
    for block in sorted(program.blocks.values(), key=lambda b: -rank.get(b.id, len(rank))):
        for inst in reversed(block.insts):
            if inst.id in read or not inst.op.removable or inst.dest:
                read.update(inst.args)
            else:
                unused[inst.id] = inst
    # A loop's phis read values that the sweep had passed.
    pending = list(read.intersection(unused))
    while pending:
        if needed := unused.pop(pending.pop(), None):
            pending += needed.args
    for inst in unused.values():
        editor.remove(inst, "no effect depends on its value")
