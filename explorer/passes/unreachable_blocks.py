"""Removes the parts of the flow graph that no lane can take."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Const
from explorer.ir.program import Inst
from explorer.passes.base import Context


def remove_unreachable_blocks(editor: Editor, context: Context) -> None:
    """Settle constant branches, drop what they cut off, and join blocks that run in a line.

    Empty blocks between a branch and a join stay: they are where the guest code had them.
    """
    for id in editor.before.blocks:
        _settle_branch(editor, editor.terminator(id))
    _drop_unreachable(editor)
    _join_straight_runs(editor)


def _settle_branch(editor: Editor, end: Inst) -> None:
    if len(set(end.targets)) == 1 and end.op is not ops.JUMP:
        taken, reason = end.targets[0], "every way out leads to the same block"
    elif end.args and isinstance(selector := end.args[0], Const):
        if end.op is ops.BRANCH:
            taken = end.targets[0 if selector.bits else 1]
        else:
            cases = dict(zip(end.args[1:], end.targets[1:], strict=True))
            taken = cases.get(selector, end.targets[0])
        reason = "its condition is a constant"
    else:
        return
    with editor.together():
        editor.retarget(end, reason, ops.JUMP, (), (taken,))
        for abandoned in dict.fromkeys(end.targets):
            if abandoned != taken:
                _forget_predecessors(editor, abandoned, {end.block})


def _forget_predecessors(editor: Editor, block: int, gone: set[int]) -> None:
    for phi in editor.block(block).phis:
        kept = {at: arg for at, arg in zip(phi.targets, phi.args, strict=True) if at not in gone}
        editor.retarget(phi, "a way into its block is gone", phi.op, kept.values(), kept)


def _drop_unreachable(editor: Editor) -> None:
    flow = editor.flow
    dead = flow.successors.keys() - flow.rank.keys()
    with editor.together():
        for block in sorted({each for id in dead for each in flow.successors[id]} - dead):
            _forget_predecessors(editor, block, dead)
        for block in sorted(dead):
            editor.remove_block(block, f"no path from the entry reaches b{block}")


def _join_straight_runs(editor: Editor) -> None:
    flow = editor.flow
    follows = {
        block: successors[0]
        for block, successors in flow.successors.items()
        if len(successors) == 1 and len(flow.predecessors[successors[0]]) == 1
    }
    followers = set(follows.values())
    for head in [block for block in follows if block not in followers]:
        run = [follows[head]]
        while run[-1] in follows:
            run.append(follows[run[-1]])
        for block in run:
            for phi in editor.block(block).phis:
                editor.replace(phi, phi.args[0], "its block has only one way in")
        editor.merge_blocks(run, head, f"b{run[0]} always follows b{head}, and nothing else")
