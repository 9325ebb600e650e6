"""Votes and lane reads of values that all the enabled lanes share.

GCN compares floats only in the vector unit, so a compiler tests a wave-wide condition by comparing
into a mask, and moves a wave-wide value back to a scalar register by reading the first lane.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial

from explorer.guest.expressions import evaluate
from explorer.guest.sharps import BufferSharp
from explorer.guest.state import State
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Effect
from explorer.ir.operands import TRUE, Const, Operand, Value
from explorer.ir.program import Inst
from explorer.ir.types import BOOL
from explorer.passes.base import Context
from explorer.passes.gcn.masks.diagrams import ALWAYS, Formula
from explorer.passes.gcn.masks.lanes import (
    Vote,
    branch_votes,
    drop_vote,
    first_lane_among,
    flag_test,
    vote_of,
)
from explorer.passes.gcn.masks.predicates import CONNECTIVES, Predicates
from explorer.passes.gcn.resources.words import Words

_PER_LANE = frozenset(
    (ops.LOAD_INPUT, ops.LOAD_OUTPUT, ops.LOAD_LOCAL, ops.LANE_BIT, ops.WRITE_LANE, ops.LOAD_GLOBAL)
)
_SUSPECTS = {*_PER_LANE, *ops.SYSTEM_VALUE.variants, ops.BUFFER_SHARP, ops.WAVE_OFFSET}
_WAVE_WIDE = frozenset((ops.BALLOT, ops.VOTE_ANY, ops.VOTE_ALL, ops.READ_LANE, ops.READ_FIRST_LANE))
_SHARED_SYSTEM_VALUES = ("group_id", "group_count", "subgroup_id")
_PER_LANE_OFFSETS = ("gs_input", "patch", "scratch")
"""The first two come in VGPRs. The last marks accesses whose V# adds the lane's number."""
_NEAREST_GUARDS = 6
_MOST_MASKS = 16
_LARGEST_COPY = 1000


def remove_uniform_reads(editor: Editor, context: Context) -> None:
    """It needs `whole_wave`, where lanes part only around a store and meet again at once."""
    reads = list(editor.walk(ops.VOTE_ANY, ops.READ_LANE))
    if not reads or not editor.header.whole_wave:
        return
    wave = _Wave(editor, context.state)
    for inst in reads:
        if inst.op is ops.VOTE_ANY:
            wave.settle_vote(editor.before.definitions[inst.id])
        else:
            wave.settle_read(editor.before.definitions[inst.id])
    for vote, shared, mask in wave.tests_first:
        with editor.together():
            _test_first(editor, vote, shared, mask)


def _test_first(editor: Editor, vote: Vote, shared: Operand, mask: Operand) -> None:
    """Branch on what the lanes share, and then on whether any is enabled."""
    reason = "the enabled lanes share the condition, but there may be none"
    first = editor.split_block(vote.branch)
    branch = editor.terminator(first.targets[0])
    any_enabled = editor.insert(branch, ops.VOTE_ANY, editor.resolve(mask))
    editor.retarget(branch, reason, ops.BRANCH, (any_enabled,), (vote.some, vote.none))
    editor.retarget(first, reason, ops.BRANCH, (editor.resolve(shared),), (branch.block, vote.none))
    for phi in editor.block(vote.none).phis:
        operand = phi.args[phi.targets.index(branch.block)]
        editor.retarget(phi, reason, phi.op, (*phi.args, operand), (*phi.targets, first.block))
    drop_vote(editor, vote)


def _varying(editor: Editor, state: State) -> set[Operand]:
    """Values that differ between lanes whatever the mask. One sweep misses some in loops."""
    program, adds_lane = editor.before, cache(partial(_adds_lane, Words(editor), state))
    varying: set[Operand] = set()
    for block in program.flow.order:
        for inst in program.blocks[block].insts:
            op = inst.op
            if op.base is ops.SELECT:
                if inst.args[1] in varying and op.result is not BOOL:
                    varying.add(inst.id)
            elif varying.isdisjoint(inst.args):
                if (op in _SUSPECTS or not op.removable) and _varies(inst, adds_lane):
                    varying.add(inst.id)
            elif op not in CONNECTIVES and op.base not in _WAVE_WIDE and op is not ops.PHI[BOOL]:
                varying.add(inst.id)
    return varying


def _varies(inst: Inst, adds_lane: Callable[[Operand], bool]) -> bool:
    if inst.op.base is ops.SYSTEM_VALUE:
        return inst.attrs["name"] not in _SHARED_SYSTEM_VALUES
    if inst.op is ops.WAVE_OFFSET:
        return inst.attrs["name"] in _PER_LANE_OFFSETS
    return inst.op is not ops.BUFFER_SHARP or adds_lane(inst.args[3])


def _adds_lane(words: Words, state: State, last_word: Operand) -> bool:
    word = evaluate(words.fixed(last_word) or 0, state) or 0
    return bool(BufferSharp.from_words((0, 0, 0, word)).add_lane)


class _Wave:
    def __init__(self, editor: Editor, state: State) -> None:
        self.editor = editor
        self.program = editor.before
        self.definitions = self.program.definitions
        self.predicates = Predicates(self.program)
        self.varying = _varying(editor, state)
        self.tests_first: list[tuple[Vote, Operand, Operand]] = []
        """Branches on a shared condition under a mask that may be empty, with those two."""
        self.first_exec = ALWAYS
        for name in ("launched", "helper_lane"):
            if test := flag_test(self.program, name):
                enabled = self.predicates.of(test.id)
                self.first_exec = self.predicates.logic.both(self.first_exec, enabled)
        self.guards = self._find_guards({})
        if in_loops := self._occupied_phis():
            self.guards = self._find_guards(in_loops)

    def settle_vote(self, vote: Inst) -> None:
        condition = self.predicates.of(vote.args[0])
        if self._is_occupied(condition, vote.block, self.guards[vote.block]):
            self.editor.replace(vote, TRUE, "the wave gets here only if some lane has it")
            return
        parts = self._parts_of(vote.args[0])
        if not any(map(self._may_be_shared, parts)):
            return
        fallback = None
        for mask, part in ({self.predicates.of(p): p for p in parts[1:]} | {ALWAYS: TRUE}).items():
            encloses = self.predicates.holds(vote.block, condition, mask)
            if not encloses or (cone := self._cone(vote.args[0], mask)) is None:
                continue
            if self._is_occupied(mask, vote.block, self.guards[vote.block]):
                shared = self._copy(vote.args[0], *cone)
                self.editor.replace(vote, shared, "it is the same in all the enabled lanes")
                return
            if mask != condition:
                fallback = fallback or (part, cone)
        if fallback and (steering := self._steering.get(vote.block)) and steering.vote is vote:
            self.tests_first.append((steering, self._copy(vote.args[0], *fallback[1]), fallback[0]))

    @cached_property
    def _steering(self) -> dict[int, Vote]:
        return branch_votes(self.program)

    def settle_read(self, read: Inst) -> None:
        mask = ALWAYS
        if (enabled := first_lane_among(read.args[1], self._get)) is not None:
            mask = self.predicates.of(enabled)
            if not self._is_occupied(mask, read.block, self.guards[read.block]):
                self.editor.decline(read, "no lane may be enabled, and then it reads lane 0")
                return
        if (cone := self._cone(read.args[0], mask)) is None:
            self.editor.decline(read, "the value may differ from lane to lane")
        else:
            shared = self._copy(read.args[0], *cone)
            self.editor.replace(read, shared, "every lane that it may read has the same value")

    def _get(self, operand: Operand) -> Inst | None:
        return self.definitions[operand] if isinstance(operand, Value) else None

    # Which masks have a lane

    def _find_guards(self, in_loops: dict[int, list[Formula]]) -> dict[int, list[Formula]]:
        """For each block, conditions that some lane is sure to have there."""
        predicates, flow = self.predicates, self.program.flow
        guards: dict[int, list[Formula]] = {flow.entry: []}
        for block in flow.order[1:]:
            found = guards[flow.immediate_dominator[block]] + in_loops.get(block, [])
            latches = predicates.shape.latches.get(block, ())
            entries = [each for each in flow.predecessors[block] if each not in latches]
            if len(entries) == 1:
                found += self._voted(entries[0], block)
            guards[block] = found[-_NEAREST_GUARDS:]
        return guards

    def _voted(self, source: int, target: int) -> list[Formula]:
        vote = vote_of(self.program.blocks[source].terminator, self.definitions.get)
        passed = vote and vote.some == target != vote.none
        return [self.predicates.of(vote.condition)] if vote and passed else []

    def _occupied_phis(self) -> dict[int, list[Formula]]:
        occupied: dict[int, list[Formula]] = {}
        for header in self.predicates.shape.latches:
            for phi in self.program.blocks[header].phis:
                if phi.op.result is BOOL and all(
                    self._is_occupied(
                        self.predicates.of(operand),
                        source,
                        self.guards.get(source, []) + self._voted(source, header),
                    )
                    for source, operand in zip(phi.targets, phi.args, strict=True)
                    if source in self.guards
                ):
                    occupied.setdefault(header, []).append(self.predicates.of(phi.id))
        return occupied

    def _is_occupied(self, mask: Formula, block: int, guards: list[Formula]) -> bool:
        predicates, atoms = self.predicates, self.predicates.logic.atoms
        # A mask that has a new comparison in it is not implied by one from before that.
        newest = max(atoms[mask], default=None)
        is_plain = newest is None or predicates.is_branched_on(newest)
        return any(
            predicates.holds(block, each, mask)
            for each in (*guards, self.first_exec)
            if is_plain or newest in atoms[each]
        )

    def _may_be_shared(self, part: Operand) -> bool:
        inst = self._get(part)
        return bool(inst and inst.op not in CONNECTIVES and part not in self.varying)

    def _parts_of(self, condition: Operand) -> list[Operand]:
        """The conditions that it is built from, one of which may be EXEC."""
        parts = [condition]
        for part in parts:
            if (inst := self._get(part)) and inst.op in CONNECTIVES and len(parts) < _MOST_MASKS:
                parts += inst.args
        return parts

    # What the lanes of a mask share

    def _cone(
        self, start: Operand, mask: Formula
    ) -> tuple[dict[Operand, Inst], dict[Operand, Operand]] | None:
        """What a value is computed from, and what the mask makes of its selects and conditions."""
        cone: dict[Operand, Inst] = {}
        settled: dict[Operand, Operand] = {}
        pending, seen = [(start, mask)], set()
        while pending:
            value, lanes = visit = pending.pop()
            inst = self._get(value)
            if inst is None or visit in seen:
                continue
            seen.add(visit)
            if (simpler := self._settled(inst, lanes)) is not None:
                settled[value], inputs = simpler, [(simpler, lanes)]
            elif value in self.varying or len(seen) > _LARGEST_COPY:
                return None
            else:
                cone[value], inputs = inst, self._inputs(inst, lanes)
            pending += inputs
        return None if settled.keys() & cone.keys() else (cone, settled)

    def _settled(self, inst: Inst, lanes: Formula) -> Operand | None:
        is_select = inst.op.base is ops.SELECT
        if inst.op.result is not BOOL and not is_select:
            return None
        predicates = self.predicates
        for operand in (inst.id, *inst.args[:is_select]):
            if operand in predicates.formulas:
                formula = predicates.logic.given(predicates.of(operand), lanes)
                if (truth := predicates.at(inst.block, formula)) <= ALWAYS:
                    return Const(truth) if operand == inst.id else inst.args[1 if truth else 2]
        return None

    def _inputs(self, inst: Inst, lanes: Formula) -> list[tuple[Operand, Formula]]:
        if inst.op.base in _WAVE_WIDE:
            return []
        predicates = self.predicates
        shape, inputs = predicates.shape, []
        for position, operand in enumerate(inst.args):
            known = ALWAYS if inst.op.effect is Effect.LANES and not inst.op.roles else lanes
            if inst.op.base is ops.PHI and inst.targets[position] in shape.latches.get(
                inst.block, ()
            ):
                # In the iteration before, the mask may have had other lanes.
                blocks = (predicates.atom_blocks[atom] for atom in predicates.logic.atoms[lanes])
                known = ALWAYS if any(shape.is_inside(b, inst.block) for b in blocks) else lanes
            inputs.append((operand, known))
        if inst.op.base is ops.PHI:
            fork = self.program.blocks[shape.flow.immediate_dominator[inst.block]].terminator
            inputs += [(operand, ALWAYS) for operand in fork.args[:1]]
        return inputs

    def _copy(
        self, value: Operand, cone: dict[Operand, Inst], settled: dict[Operand, Operand]
    ) -> Operand:
        """An operand that has, in all lanes, the value that those of the mask agree on.

        Whatever depends on something settled is computed again, beside the original.
        """
        editor = self.editor
        users: dict[Operand, list[Operand]] = {}
        for inst in cone.values():
            for operand in () if inst.op.base in _WAVE_WIDE else inst.args:
                users.setdefault(operand, []).append(inst.id)
        copies: dict[Operand, Value] = {}
        pending = list(settled)
        while pending:
            for user in users.get(pending.pop(), ()):
                if user not in copies:
                    copies[user] = editor.new_value()
                    pending.append(user)

        def shared(operand: Operand) -> Operand:
            while operand in settled:
                operand = settled[operand]
            return copies.get(operand, editor.resolve(operand))

        for original, id in copies.items():
            old = cone[original]
            args, origin = tuple(map(shared, old.args)), editor.origin(old)
            editor.place(Inst(id, old.op, args, old.attrs, old.block, origin, old.targets), old)
        return shared(value)
