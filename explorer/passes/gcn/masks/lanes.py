"""Which instructions involve other lanes, and the shapes that the lifter gives to lane state."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Effect
from explorer.ir.operands import ZERO, Operand, Value
from explorer.ir.program import Inst, Program
from explorer.ir.types import U64

_QUAD_OPS = frozenset((ops.QUAD_SHUFFLE, ops.QUAD_ANY, ops.DDX, ops.DDY, ops.QUERY_LOD))


class Reach(IntEnum):
    """The lanes that must run an instruction together."""

    LANE = 0
    QUAD = 1
    WAVE = 2


def reach(inst: Inst, stage: str) -> Reach:
    if inst.op.effect is not Effect.LANES:
        return Reach.WAVE if inst.op is ops.BARRIER else Reach.LANE
    if inst.op in (ops.SAMPLE, ops.RAW_SAMPLE):
        roles, attrs = inst.attrs.roles, inst.attrs
        explicit = "lod" in roles or "dx_dx" in roles or attrs.get("gradients")
        explicit = explicit or attrs.get("last") == "lod" or attrs.get("kind") == "gather"
        return Reach.QUAD if stage == "fragment" and not explicit else Reach.LANE
    return Reach.QUAD if inst.op in _QUAD_OPS else Reach.WAVE


class Vote(NamedTuple):
    """A branch on whether any lane has a condition."""

    branch: Inst
    vote: Inst
    some: int
    """Where the wave goes if some lane has it."""
    none: int

    @property
    def condition(self) -> Operand:
        return self.vote.args[0]


def vote_of(branch: Inst, definition: Callable[[Value], Inst | None]) -> Vote | None:
    if branch.op is not ops.BRANCH:
        return None
    some, none = branch.targets
    test = branch.args[0]
    inst = definition(test) if isinstance(test, Value) else None
    while inst and inst.op.base is ops.NOT:
        test, some, none = inst.args[0], none, some
        inst = definition(test) if isinstance(test, Value) else None
    return Vote(branch, inst, some, none) if inst and inst.op is ops.VOTE_ANY else None


def first_lane_among(lane: Operand, definition: Callable[[Value], Inst | None]) -> Operand | None:
    """The condition, if a lane's number is that of the first lane that has one."""
    for op in (ops.FIRST_LANE, ops.BALLOT[U64]):
        inst = definition(lane) if isinstance(lane, Value) else None
        if inst is None or inst.op is not op:
            return None
        lane = inst.args[0]
    return lane


def branch_votes(program: Program) -> dict[int, Vote]:
    """The branches whose vote has no other use."""
    ends = (program.blocks[block].terminator for block in program.flow.order)
    votes = {end.block: vote for end in ends if (vote := vote_of(end, program.definitions.get))}
    return {
        block: vote
        for block, vote in votes.items()
        if len(program.users(vote.vote.id)) == len(program.users(vote.branch.args[0])) == 1
    }


def drop_vote(editor: Editor, vote: Vote) -> None:
    """For one of `branch_votes`, once its branch has another condition."""
    for unused in dict.fromkeys((vote.branch.args[0], vote.vote.id)):
        if inst := editor.get(unused):
            editor.remove(inst, "the branch no longer reads this vote")


def flag(program: Program, name: str) -> Inst | None:
    """The system value that the first EXEC is made from."""
    values = (inst for inst in program.entry.insts if inst.op.base is ops.SYSTEM_VALUE)
    return next((inst for inst in values if inst.attrs["name"] == name), None)


def flag_test(program: Program, name: str) -> Inst | None:
    """Its comparison with zero, which is true in the lanes that start enabled."""
    value = flag(program, name)
    op = ops.INE if name == "launched" else ops.IEQ
    tests = (inst for inst in program.entry.insts if inst.op is op)
    return value and next((inst for inst in tests if inst.args == (value.id, ZERO)), None)
