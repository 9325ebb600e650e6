"""Masks that are read as numbers, and numbers as masks, only because a register was left as it was.

Where a value is undefined on some path, a compiler leaves whatever the register held.
"""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import ZERO
from explorer.passes.base import Context
from explorer.passes.gcn.masks.divergence import prove_votes
from explorer.passes.gcn.masks.lanes import Reach, branch_votes, reach
from explorer.passes.gcn.masks.predicates import Predicates
from explorer.passes.gcn.masks.two_runs import Obstacle, TwoRuns


def drop_stale_masks(editor: Editor, context: Context) -> None:
    """Remove the ballots and lane bits that are left, if no effect depends on any of them.

    A shader with any other wave-wide operation needs its subgroup anyway, and is left alone.
    """
    program = editor.before
    suspects = list(editor.walk(ops.BALLOT, ops.LANE_BIT))
    if all(inst.op is ops.LANE_BIT for inst in suspects):
        return
    votes = branch_votes(program)
    excused = {inst.id for inst in suspects} | {vote.vote.id for vote in votes.values()}
    for inst in program:
        wave_wide = reach(inst, program.header.stage) is Reach.WAVE
        if wave_wide and inst.id not in excused and inst.op is not ops.BARRIER:
            return
    runs = TwoRuns(Predicates(program), votes)
    if prove_votes(runs)[0]:
        return
    for inst in suspects:
        try:
            runs.any_value(inst)
        except Obstacle as obstacle:
            editor.decline(inst, f"its value matters: {obstacle}")
            return
    for inst in suspects:
        editor.replace(
            inst, ZERO, "it is only left over in a register, and no effect depends on it"
        )
