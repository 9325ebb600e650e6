"""Dead code removal."""

from explorer.ir.editor import Editor
from explorer.ir.operands import Operand
from explorer.passes.base import Context


def remove_dead_code(editor: Editor, context: Context) -> None:
    """Remove what no effect depends on, cycles of phis included. Branches are left alone."""
    program = editor.before
    definitions = program.definitions
    live: set[Operand] = set()
    wanted = [inst for inst in definitions.values() if not inst.op.removable or inst.dest]
    live.update(inst.id for inst in wanted)
    for inst in wanted:
        for operand in inst.args:
            if operand not in live:
                live.add(operand)
                if operand in definitions:
                    wanted.append(definitions[operand])
    # Users go before the values they read, so that every point on the way is a whole program.
    rank = program.flow.rank
    for block in sorted(program.blocks.values(), key=lambda b: -rank.get(b.id, len(rank))):
        for inst in reversed(block.insts):
            if inst.id not in live:
                editor.remove(inst, "no effect depends on its value")
