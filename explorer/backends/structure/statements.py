"""Arranges a reducible graph as nested statements, and finds which edges need a flag.

A label is a block that is not in an arm, or `~header` for the next iteration of a loop. An edge to
a label falls out of the ifs around it and breaks out of the loops and switches around it. Where
lanes that aim for different labels meet on the way, the nearer label gets a flag.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from explorer.backends.structure.placement import Placement
from explorer.backends.trampoline import Call, trampoline
from explorer.ir import opcodes as ops
from explorer.ir.program import Program


class Fork(NamedTuple):
    """A block, with an arm for each distinct target of its terminator."""

    block: int
    arms: dict[int, "Body"]
    rest: int | None = None
    """The arm of an if that stands after it, because the other one never comes back."""


class Loop(NamedTuple):
    header: int
    body: "Body"


class Guard(NamedTuple):
    """Runs its body if the label's flag is set."""

    label: int
    body: "Body"


class Aim(NamedTuple):
    """An edge to the label starts here, so its flag is set if it has one."""

    label: int


class Leave(NamedTuple):
    how: str
    """break, continue or return."""


Statement: TypeAlias = Fork | Loop | Guard | Aim | Leave
Body: TypeAlias = list[Statement]
Labels: TypeAlias = set[int]


class Statements:
    """Each step appends to a body, and gives the labels that lanes aim for at the body's end."""

    def __init__(self, program: Program) -> None:
        self._blocks, self._flow = program.blocks, program.flow
        self._placement = Placement(program)
        self._breakables: list[Labels] = []
        """For each open loop or switch, the labels that lanes break out of it for."""
        self._loops: list[int] = []
        self._depth: dict[int, int] = {}
        self._reset_in: dict[int, int] = {}
        self.flags: dict[int, int] = {}
        """The labels that need a flag, each with the block that clears it."""
        self.body: Body = []
        trampoline(self._subtree(self._flow.entry, None, self.body))

    def _subtree(self, block: int, falls_to: int | None, body: Body) -> Call[Labels]:
        placement = self._placement
        if block not in placement.headers:
            return (yield from self._block_and_joins(block, falls_to, body))
        followers = placement.after_loop.get(block, ())
        self._open(followers, self._flow.immediate_dominator[block])
        self._breakables.append(set())
        self._open([~block], block)
        self._loops.append(block)
        loop = Loop(block, [])
        body.append(loop)
        yield self._block_and_joins(block, ~block, loop.body)
        self._loops.pop()
        aims = self._close_breakable(followers[0] if followers else falls_to, body)
        return (yield from self._follow(followers, aims, falls_to, body))

    def _block_and_joins(self, block: int, falls_to: int | None, body: Body) -> Call[Labels]:
        joins = self._placement.joins.get(block, ())
        self._open(joins, block)
        aims = yield from self._fork(block, joins[0] if joins else falls_to, body)
        return (yield from self._follow(joins, aims, falls_to, body))

    def _open(self, labels: Sequence[int], reset_in: int) -> None:
        for label in labels:
            self._depth[label], self._reset_in[label] = len(self._breakables), reset_in

    def _follow(
        self, labels: Sequence[int], aims: Labels, falls_to: int | None, body: Body
    ) -> Call[Labels]:
        for label, following in zip(labels, (*labels[1:], falls_to), strict=False):
            if label in aims:
                aims.remove(label)
                inner = self._guard(label, body) if aims else body
                aims = _united(aims, (yield self._subtree(label, following, inner)))
        return aims

    def _guard(self, label: int, body: Body) -> Body:
        self.flags[label] = self._reset_in[label]
        guard = Guard(label, [])
        body.append(guard)
        return guard.body

    def _fork(self, block: int, falls_to: int | None, body: Body) -> Call[Labels]:
        arms: dict[int, Body] = {target: [] for target in self._flow.successors[block]}
        is_switch = len(arms) > 1 and self._blocks[block].terminator.op is ops.SWITCH
        if is_switch:
            self._breakables.append(set())
        aims: dict[int, Labels] = {}
        for target, arm in arms.items():
            if target in self._placement.in_arm and not self._flow.dominates(target, block):
                aims[target] = yield self._subtree(target, falls_to, arm)
            else:
                aims[target] = self._edge(block, target, falls_to, arm)
        if is_switch:
            body.append(Fork(block, arms))
            return self._close_breakable(falls_to, body)
        body.append(Fork(block, arms, self._rest(arms, aims)))
        united: Labels = set()
        for each in aims.values():
            united = _united(united, each)
        return united

    def _rest(self, arms: dict[int, Body], aims: dict[int, Labels]) -> int | None:
        if len(arms) != 2 or all(aims.values()):
            return None

        def claim(target: int) -> tuple[bool, int]:
            inline = isinstance(arms[target][0], Fork | Loop)
            return bool(aims[target]), self._placement.weight[target] if inline else 0

        return max(arms, key=claim)

    def _edge(self, source: int, target: int, falls_to: int | None, body: Body) -> Labels:
        label = ~target if self._flow.dominates(target, source) else target
        if label != falls_to and self._blocks[target].insts[0].op is ops.RETURN:
            body.append(Leave("return"))
            return set()
        body.append(Aim(label))
        return set() if self._leave_for(label, falls_to, body) else {label}

    def _falls(self, label: int, falls_to: int | None) -> bool:
        return self._depth[label] == len(self._breakables) and (label >= 0 or label == falls_to)

    def _leave_for(self, label: int, falls_to: int | None, body: Body) -> bool:
        if self._falls(label, falls_to):
            return False
        # Mesa's GLSL compiler sends a continue astray if two switches lie between it and its loop.
        if (
            label < 0
            and ~label == self._loops[-1]
            and len(self._breakables) - self._depth[label] < 2
        ):
            body.append(Leave("continue"))
        else:
            self._breakables[-1].add(label)
            body.append(Leave("break"))
        return True

    def _close_breakable(self, falls_to: int | None, body: Body) -> Labels:
        """Send on the lanes that broke out for a label that is further away still."""
        labels = self._breakables.pop()
        near = {label for label in labels if self._falls(label, falls_to)}
        far = sorted(labels - near)
        for label in far:
            alone = not near and label == far[-1]
            self._leave_for(label, falls_to, body if alone else self._guard(label, body))
        return near


def _united(first: Labels, second: Labels) -> Labels:
    smaller, larger = (first, second) if len(first) < len(second) else (second, first)
    larger |= smaller
    return larger
