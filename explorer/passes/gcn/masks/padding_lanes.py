"""Lets go of the lanes that only fill a wave up to 64."""

from math import prod

from explorer.ir.editor import Editor
from explorer.ir.operands import ONE, TRUE
from explorer.passes.base import Context
from explorer.passes.gcn.masks.lanes import flag, flag_test
from explorer.passes.gcn.masks.predicates import Predicates
from explorer.passes.gcn.masks.two_runs import Obstacle, TwoRuns


def drop_padding_lanes(editor: Editor, context: Context) -> None:
    """Clear `whole_wave` if the lanes that were not launched do nothing, even for the others."""
    program, header = editor.before, editor.header
    if not header.whole_wave:
        return
    launched, test = flag(program, "launched"), flag_test(program, "launched")
    reason = "the group is a whole number of waves"
    if header.stage != "compute" or prod(header.local_size) % header.subgroup_size:
        reason = "the lanes that were not launched have no effect and give nothing to the others"
        predicates = Predicates(program)
        idle = predicates.logic.negate(predicates.of(test.id)) if test else 1
        try:
            TwoRuns(predicates, {}).no_effect(idle)
        except Obstacle as obstacle:
            why = f"it matters whether the lanes that were not launched run: {obstacle}"
            editor.decline(launched or program.entry.terminator, why)
            return
    with editor.together():
        editor.set_header(header._replace(whole_wave=False), reason)
        for inst, constant in ((test, TRUE), (launched, ONE)):
            if inst:
                editor.replace(inst, constant, "only launched lanes run")
