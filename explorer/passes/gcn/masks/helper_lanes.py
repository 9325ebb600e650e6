"""Whole-quad mode: lets helper lanes and killed lanes simply run along."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import TRUE, ZERO, Operand
from explorer.ir.program import Inst
from explorer.passes.base import Context
from explorer.passes.gcn.masks.lanes import Reach, flag, flag_test
from explorer.passes.gcn.masks.predicates import Predicates
from explorer.passes.gcn.masks.two_runs import Obstacle, TwoRuns


def enable_dead_quads(editor: Editor, context: Context) -> None:
    """Take `quad_any` as true where a quad without the condition does no harm by running.

    The others become quad shuffles.
    """
    tests = list(editor.walk(ops.QUAD_ANY))
    if not tests:
        return
    predicates = Predicates(editor.before)
    runs = TwoRuns(predicates, {})
    steering = {block.terminator.args[:1] for block in editor.before.blocks.values()}
    for inst in tests:
        if (inst.id,) in steering:
            _lower(editor, inst)
            continue
        try:
            lacks = predicates.logic.negate(predicates.of(inst.args[0]))
            runs.any_value(inst, lacks, tolerated=Reach.QUAD)
        except Obstacle as obstacle:
            editor.decline(inst, f"it matters whether a quad without it runs: {obstacle}")
            _lower(editor, inst)
        else:
            editor.replace(inst, TRUE, "nothing that a quad without the condition does is seen")


def _lower(editor: Editor, inst: Inst) -> None:
    word: Operand = editor.insert(inst, ops.SELECT, editor.resolve(inst.args[0]), 1, 0)
    for lanes in ("1032", "2301"):
        neighbour = editor.insert(inst, ops.QUAD_SHUFFLE, word, lanes=lanes)
        word = editor.insert(inst, ops.OR, word, neighbour)
    editor.rewrite(inst, "two exchanges gather the quad's conditions", ops.INE, word, 0)


def enable_helper_lanes(editor: Editor, context: Context) -> None:
    """Run helper lanes as if they were enabled, if their neighbours cannot tell.

    The host drops what a helper stores, so the guest's masks are not needed for that.
    """
    program = editor.before
    helper, test = flag(program, "helper_lane"), flag_test(program, "helper_lane")
    if helper is None or program.header.whole_wave:
        return
    try:
        runs = TwoRuns(Predicates(program), {})
        runs.any_value(helper, discarded=True)
    except Obstacle as obstacle:
        editor.decline(helper, f"it matters that helper lanes are disabled: {obstacle}")
        return
    with editor.together():
        for inst, constant in ((test, TRUE), (helper, ZERO)):
            if inst:
                editor.replace(inst, constant, "no other lane sees whether a helper is enabled")
