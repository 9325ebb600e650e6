"""Walks back from a use towards its sources, and keeps the record that explains a descriptor."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import TraceStep, Verdict
from explorer.ir.editor import Editor
from explorer.ir.operands import Const, Operand
from explorer.ir.program import Inst
from explorer.ir.text.printer import format_inst
from explorer.ir.types import BOOL
from explorer.passes.matching import operands_of
from explorer.passes.spills import spills_behind

MERGES = frozenset((ops.COPY, ops.PHI, ops.SELECT, ops.LOAD_LOCAL))
MOST_NODES = 2000
_GUARDS_LOOKED_AT = 16

Fact: TypeAlias = tuple[Operand, bool]
"""A condition and its truth."""


class Node(NamedTuple):
    """A value, with what is known on the way to it. The same value can be met in several ways."""

    operand: Operand
    given: Fact | None = None
    earlier_iteration: bool = False


class Walk:
    """The values that can flow into an operand.

    Copies, phis and selects are always entered, except along ways that contradict the conditions
    under which the use runs. With `spills`, so are loads of what was stored in local memory.
    `follow` names the operands to enter of any other instruction.
    """

    def __init__(
        self,
        editor: Editor,
        use: Inst,
        start: Operand,
        follow: Callable[[Inst], Sequence[Operand]],
        *,
        spills: bool = False,
    ) -> None:
        self.editor = editor
        self._merges = MERGES if spills else MERGES - {ops.LOAD_LOCAL}
        self.use = use
        self.root = Node(start)
        self.inputs: dict[Node, list[Node]] = {}
        """In depth-first order. Empty for the nodes where the walk ends."""
        self.insts: dict[Node, Inst] = {}
        self.complete = True
        self._notes: dict[tuple[Node, Node], str] = {}
        self._impossible: dict[Node, list[tuple[Operand, str]]] = {}
        self._at_use: dict[Operand, bool] | None = None
        stack = [self.root]
        while stack:
            node = stack.pop()
            if node not in self.inputs:
                self.inputs[node] = self._expand(node, follow)
                stack += reversed(self.inputs[node])

    def merges(self, node: Node) -> bool:
        """Whether the node has the value of one of its inputs, and does not compute with them."""
        return bool(self.inputs[node]) and self.insts[node].op.base in self._merges

    def record(self, verdicts: Mapping[Operand, tuple[Verdict, str]]) -> tuple[TraceStep, ...]:
        """The walk as a tree, cut down to the ways that lead to a value with a verdict."""
        relevant = self._leading_to(verdicts)
        steps = [_step(self.use, 0, "use", "")]
        stack, shown = [(self.root, self.use, 1, "")], set()
        while stack:
            node, user, depth, note = stack.pop()
            for spill in user.origin.way_of(node.operand):
                steps.append(_step(spill, depth, "path", f"{note}; a spill".lstrip("; ")))
                depth, note = depth + 1, ""
            inst = self.insts.get(node)
            verdict, why = verdicts.get(node.operand, ("path", ""))
            note = "; ".join(filter(None, (note, why)))
            if inst is None:
                steps.append(self._operand_step(node.operand, depth, verdict, note))
            elif node.operand in shown and self.inputs[node]:
                steps.append(_step(inst, depth, verdict, f"{note}; traced above".lstrip("; ")))
            else:
                shown.add(node.operand)
                steps.append(_step(inst, depth, verdict, note))
                for operand, reason in self._impossible.get(node, ()):
                    steps.append(self._operand_step(operand, depth + 1, "rejected", reason))
                stack += [
                    (each, inst, depth + 1, self._notes.get((node, each), ""))
                    for each in reversed(self.inputs[node])
                    if each in relevant or self.merges(node)
                ]
        return tuple(steps)

    def _operand_step(self, operand: Operand, depth: int, verdict: Verdict, note: str) -> TraceStep:
        if inst := self.editor.get(operand):
            return _step(inst, depth, verdict, note)
        text = hex(operand.bits) if isinstance(operand, Const) else repr(operand)
        return TraceStep(self.use.id, self.use.address, text, depth, verdict, note)

    def _leading_to(self, ends: Mapping[Operand, object]) -> set[Node]:
        users: dict[Node, list[Node]] = {}
        for node, inputs in self.inputs.items():
            for each in inputs:
                users.setdefault(each, []).append(node)
        pending = [node for node in self.inputs if node.operand in ends]
        found = set(pending)
        while pending:
            fresh = set(users.get(pending.pop(), ())) - found
            found |= fresh
            pending += fresh
        return found

    def _expand(self, node: Node, follow: Callable[[Inst], Sequence[Operand]]) -> list[Node]:
        inst = self.editor.get(node.operand)
        if inst is None:
            return []
        self.insts[node] = inst
        if len(self.inputs) >= MOST_NODES:
            self.complete = False
            return []
        if inst.op.base is ops.COPY or inst.op.base not in self._merges:
            operands = inst.args if inst.op.base is ops.COPY else follow(inst)
            return [node._replace(operand=operand) for operand in operands]
        inputs = []
        for operand, fact, looped, note in self._alternatives(inst):
            if fact and not looped and self._contradicts(node, fact):
                reason = f"{note}, which cannot be so at the use"
                self._impossible.setdefault(node, []).append((operand, reason))
                continue
            given = None if looped else fact or node.given
            inputs.append(Node(operand, given, looped or node.earlier_iteration))
            self._notes[node, inputs[-1]] = note
        return inputs

    def _alternatives(self, inst: Inst) -> Iterator[tuple[Operand, Fact | None, bool, str]]:
        if inst.op.base is ops.SELECT:
            for operand, truth in zip(inst.args[1:], (True, False), strict=True):
                fact = self._plain(inst.args[0], truth)
                yield operand, fact, False, _describe(fact)
            return
        if inst.op is ops.LOAD_LOCAL:
            for store, looped in spills_behind(self.editor, inst):
                place = f"in b{store.block}" if store.address is None else f"at {store.address:#x}"
                yield store.args[1], None, looped, f"stored {place}"
            return
        rank = self.editor.flow.rank
        for operand, source in zip(inst.args, inst.targets, strict=True):
            if source in rank:
                guard = self._edge_fact(source, inst.block) or self._entry_fact(source)
                note = f"from b{source}" + (f", {_describe(guard)}" if guard else "")
                yield operand, guard, rank[source] >= rank[inst.block], note

    def _contradicts(self, node: Node, fact: Fact) -> bool:
        condition, truth = fact
        if node.given == (condition, not truth):
            return True
        if self._at_use is None:
            self._at_use, block = {}, self.use.block
            for _ in range(_GUARDS_LOOKED_AT):
                self._at_use.update(filter(None, [self._entry_fact(block)]))
                block = self.editor.flow.immediate_dominator[block]
        return not node.earlier_iteration and self._at_use.get(condition) is (not truth)

    def _entry_fact(self, block: int) -> Fact | None:
        predecessors = self.editor.flow.predecessors[block]
        return self._edge_fact(predecessors[0], block) if len(predecessors) == 1 else None

    def _edge_fact(self, source: int, target: int) -> Fact | None:
        end = self.editor.terminator(source)
        if end.op is not ops.BRANCH or end.targets[0] == end.targets[1]:
            return None
        return self._plain(end.args[0], end.targets[0] == target)

    def _plain(self, condition: Operand, truth: bool) -> Fact:
        inverted = operands_of(self.editor, condition, ops.NOT[BOOL])
        return (inverted[0], not truth) if inverted else (condition, truth)


def _describe(fact: Fact) -> str:
    return f"when {fact[0]!r} is {str(fact[1]).lower()}"


def _step(inst: Inst, depth: int, verdict: Verdict, note: str) -> TraceStep:
    return TraceStep(inst.id, inst.address, format_inst(inst), depth, verdict, note)
