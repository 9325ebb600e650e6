"""Wave-wide branches to branches that each lane takes by itself."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import TRUE
from explorer.ir.program import Inst, Program
from explorer.passes.base import Context
from explorer.passes.gcn.masks.lanes import Reach, Vote, branch_votes, drop_vote, reach
from explorer.passes.gcn.masks.predicates import Predicates
from explorer.passes.gcn.masks.two_runs import Endless, Obstacle, TwoRuns
from explorer.passes.gcn.mention import mention
from explorer.passes.shape import Shape

_Need = tuple[Reach, Inst]
"""The lanes that must stay together, and the instruction that they do it for."""


def let_lanes_diverge(editor: Editor, context: Context) -> None:
    """Drop the vote from a branch when a lane that lacks its condition may go either way.

    Each proof lets the lane follow the others once, and go by its own conditions from then on.
    That covers any number of times, by induction from the last. Lanes still go together towards
    an instruction that needs their neighbours.
    """
    program = editor.before
    votes = branch_votes(program)
    if not votes:
        return
    predicates = Predicates(program)
    obstacles, relying = prove_votes(TwoRuns(predicates, votes))
    needs = _needs(program, predicates.shape, votes, obstacles, relying)
    with editor.together():
        for block, vote in votes.items():
            if block in obstacles:
                editor.decline(vote.branch, f"it matters where other lanes go: {obstacles[block]}")
            else:
                _convert(editor, predicates.shape, vote, needs.get(block))


def prove_votes(runs: TwoRuns) -> tuple[dict[int, Obstacle], dict[int, list[int]]]:
    """What stops each proof that fails, and for each vote those whose proofs go through it."""
    votes, shape = runs.votes, runs.predicates.shape
    obstacles: dict[int, Obstacle] = {}
    relying: dict[int, list[int]] = {}

    def prove(runs: TwoRuns, block: int, staying: bool = False) -> bool:
        try:
            runs.either_way(votes[block], staying)
        except Obstacle as obstacle:
            obstacles.setdefault(block, obstacle)
            return False
        obstacles.pop(block, None)
        if not staying:
            runs.free.add(block)
        for passed in runs.passed:
            relying.setdefault(passed, []).append(block)
        return True

    # An idle lane may depend on the others to take it out of a loop. Where staying with them does
    # no harm, the loop's other votes need only be proved for the lanes that did not stay.
    stays: dict[int, Vote] = {}
    for block in sorted(votes, key=shape.position.__getitem__, reverse=True):
        is_endless = not prove(runs, block) and isinstance(obstacles[block], Endless)
        if is_endless and prove(runs, block, staying=True):
            stays[block] = votes[block]
    # A proof in a loop also goes through the votes before it, which have only now been proved.
    for block in [each for each in obstacles if shape.loop_of(each) is not None]:
        prove(runs, block)
    loops = {shape.loop_of(block) for block in stays}
    if others := [block for block in obstacles if shape.loop_of(block) in loops - {None}]:
        busy = TwoRuns(Predicates(runs.program, stays), votes)
        busy.free = runs.free
        for block in others:
            if prove(busy, block):
                for each in stays:
                    relying.setdefault(each, []).append(block)
    return obstacles, relying


def _needs(
    program: Program,
    shape: Shape,
    votes: dict[int, Vote],
    obstacles: dict[int, Obstacle],
    relying: dict[int, list[int]],
) -> dict[int, _Need]:
    """For each block that ends in a branch, the widest need of what that branch leads to."""
    proved = {vote.vote.id for block, vote in votes.items() if block not in obstacles}
    sources = [
        (lanes, inst)
        for inst in program.definitions.values()
        if not inst.op.pure
        and inst.id not in proved
        and inst.block in shape.position
        and (lanes := reach(inst, program.header.stage))
    ]
    needs: dict[int, _Need] = {}
    for need in sorted(sources, key=lambda need: -need[0]):
        pending = list(shape.deciders[need[1].block])
        while pending:
            if (block := pending.pop()) not in needs and block in shape.position:
                needs[block] = need
                pending += [*shape.deciders[block], *relying.get(block, ())]
    return needs


def _convert(editor: Editor, shape: Shape, vote: Vote, need: _Need | None) -> None:
    branch, test = vote.branch, vote.condition
    reason = "a lane without the condition gains nothing by going with the others"
    if need:
        lanes, inst = need
        if lanes is Reach.WAVE:
            editor.decline(branch, f"the lanes must reach {mention(inst)} together")
            return
        if shape.only_skips(branch.block, vote.some, vote.none):
            test = TRUE
            reason = f"{mention(inst)} needs the whole quad, and no lane is harmed by going along"
        else:
            test = editor.insert(branch, ops.QUAD_ANY, test)
            reason = f"only the quad must stay together, for {mention(inst)}"
    editor.retarget(branch, reason, ops.BRANCH, (test,), (vote.some, vote.none))
    drop_vote(editor, vote)
