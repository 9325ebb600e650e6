"""Lane masks to booleans. The wave still branches as one afterwards."""

from typing import TypeAlias

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import FALSE, TRUE, UNDEF, Const, Operand, Value
from explorer.ir.program import Inst
from explorer.ir.types import BOOL, U32, U64
from explorer.passes.base import Context
from explorer.passes.gcn.masks.lanes import flag_test, vote_of
from explorer.passes.gcn.merges import place_beside, ways_of
from explorer.passes.matching import operands_of

Mask: TypeAlias = tuple[Operand, ...]
"""One 64-bit operand, or a low and a high word."""

_LANE_WISE = frozenset((ops.AND, ops.OR, ops.XOR, ops.NOT, ops.SELECT, ops.PHI))
_CARRIERS = _LANE_WISE | {ops.WHOLE_QUADS, ops.PACK64, ops.LOW32, ops.HIGH32}


def convert_lane_masks(editor: Editor, context: Context) -> None:
    """Follow each lane's bit back through the mask logic to the ballot that made it.

    A mask that is also used as a number stays a ballot, beside the booleans.
    """
    if not editor.header.whole_wave:
        return
    bits = _Bits(editor)
    tests = list(editor.walk(ops.LANE_BIT, ops.IEQ, ops.INE))
    masks = _masks(editor)
    with editor.together():
        for inst in tests:
            if inst.op is ops.LANE_BIT:
                if bits.can_follow(inst.args):
                    reason = "this lane's bit is the condition that the mask was made from"
                    editor.replace(inst, bits.of(inst.args, inst), reason)
                else:
                    editor.decline(inst, "the mask is a number that no ballot made")
            elif inst.op.variant is U64 and not masks.keys().isdisjoint(inst.args):
                _compare_by_vote(editor, bits, inst)
        _ballot_afresh(editor, bits, masks)
        bits.complete_phis()
        _vote_at_each_branch(editor)


def _vote_at_each_branch(editor: Editor) -> None:
    """Branches that test one mask get a vote each, so that they can be judged one by one."""
    for block in editor.flow.order:
        vote = vote_of(editor.terminator(block), editor.get)
        if vote and vote.vote.block != block:
            own = editor.insert(vote.branch, ops.VOTE_ANY, vote.condition)
            reason = "the branch asks the lanes for itself"
            editor.retarget(vote.branch, reason, ops.BRANCH, (own,), (vote.some, vote.none))


def _masks(editor: Editor) -> dict[Operand, Inst]:
    """The values that ballots flow into, which tells masks from pointers."""
    masks: dict[Operand, Inst] = {}
    pending = list(editor.before.having([ops.BALLOT[U64]]))
    for inst in pending:
        if inst.id not in masks:
            masks[inst.id] = inst
            pending += [
                user
                for user in editor.before.users(inst.id)
                if user.op.base in _CARRIERS and user.op is not ops.SELECT
            ]
    return masks


def _ballot_afresh(editor: Editor, bits: "_Bits", masks: dict[Operand, Inst]) -> None:
    """A mask that is read as a number is made where it is read, so that its history can go."""
    readers = [
        inst
        for inst in editor.walk(ops.FIRST_LANE, ops.LOW32, ops.HIGH32)
        if inst.args[0] in masks and not operands_of(editor, inst.args[0], ops.BALLOT[U64])
    ]
    pure = _only_of_ballots(masks) if readers else set()
    ballots: dict[tuple[Operand, int], Value] = {}
    for inst in readers:
        if inst.args[0] in pure or (inst.op is ops.FIRST_LANE and bits.can_follow(inst.args)):
            if (key := (inst.args[0], inst.block)) not in ballots:
                ballots[key] = editor.insert(inst, ops.BALLOT[U64], bits.of(inst.args, inst))
            editor.rewrite(inst, "the mask is the ballot of each lane's bit", inst.op, ballots[key])


def _only_of_ballots(masks: dict[Operand, Inst]) -> set[Operand]:
    """The masks that no number flows into."""
    users: dict[Operand, list[Operand]] = {}
    for inst in masks.values():
        for operand in () if inst.op.base is ops.BALLOT else ways_of(inst):
            users.setdefault(operand, []).append(inst.id)
    pure = set(masks)
    mixed = [each for each in users if each not in masks and _constant((each,)) is None]
    for operand in mixed:
        reached = pure.intersection(users.get(operand, ()))
        pure -= reached
        mixed += reached
    return pure


def _compare_by_vote(editor: Editor, bits: "_Bits", inst: Inst) -> None:
    first, second = (bits.of((operand,), inst) for operand in inst.args)
    if FALSE in (first, second):
        differs = first if second is FALSE else second
    else:
        differs = editor.insert(inst, ops.XOR[BOOL], first, second)
    reason = "two masks differ if any lane's bits do"
    if inst.op.base is ops.INE:
        editor.rewrite(inst, reason, ops.VOTE_ANY, differs)
    else:
        editor.rewrite(inst, reason, ops.NOT[BOOL], editor.insert(inst, ops.VOTE_ANY, differs))


class _Bits:
    """Builds, beside each mask, the boolean that is this lane's bit of it."""

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.program = editor.before
        self.definitions = self.program.definitions
        self.made: dict[Mask, Operand] = {}
        self.open_phis: list[tuple[Value, list[Inst]]] = []
        self.launched = flag_test(self.program, "launched")
        self.not_helper = flag_test(self.program, "helper_lane")

    def can_follow(self, mask: Mask) -> bool:
        mask = self._plain(mask)
        return _constant(mask) is not None or self._makers(mask) is not None

    def of(self, mask: Mask, user: Inst) -> Operand:
        mask = self._plain(mask)
        pending = [mask]
        while pending:
            makers = None if pending[-1] in self.made else self._makers(pending[-1])
            missing = [
                each
                for each in (self._inputs(makers) if makers else ())
                if each not in self.made and self._makers(each)
            ]
            if missing:
                pending += missing
            elif makers:
                self.made[pending.pop()] = self._build(makers)
            else:
                pending.pop()
        return self._ready(mask, user)

    def complete_phis(self) -> None:
        editor = self.editor
        while self.open_phis:
            value, makers = self.open_phis.pop()
            first = makers[0]
            incoming = [dict(zip(phi.targets, phi.args, strict=True)) for phi in makers]
            operands = tuple(
                self.of(tuple(each[source] for each in incoming), self._end(source))
                for source in first.targets
            )
            phi = place_beside(editor, first, value, operands, BOOL)
            editor.explain(phi, "each lane carries its own bit of the mask into the block")

    def _end(self, block: int) -> Inst:
        return self.program.blocks[block].terminator

    def _get(self, operand: Operand) -> Inst | None:
        return self.definitions[operand] if isinstance(operand, Value) else None

    def _plain(self, mask: Mask) -> Mask:
        """The mask without the packing and unpacking of its halves."""
        while True:
            low, high = self._get(mask[0]), self._get(mask[-1])
            if low and low.op is ops.PACK64:
                mask = low.args
            elif low and high and (low.op, high.op) == (ops.LOW32, ops.HIGH32):
                if low.args != high.args:
                    return mask
                mask = low.args
            else:
                return mask

    def _makers(self, mask: Mask) -> list[Inst] | None:
        """The instructions that compute the mask, if they treat all lanes alike."""
        makers = [inst for inst in map(self._get, mask) if inst]
        if len(makers) < len(mask):
            return None
        first, last = makers[0], makers[-1]
        if first.op in (ops.BALLOT[U64], ops.WHOLE_QUADS):
            return makers
        alike = first.op is last.op and first.block == last.block
        if first.op.base is ops.SELECT:
            alike &= first.args[0] == last.args[0]
        return makers if alike and first.op.base in _LANE_WISE else None

    def _inputs(self, makers: list[Inst]) -> list[Mask]:
        family = makers[0].op.base
        if family in (ops.PHI, ops.BALLOT):
            return []
        inputs = [self._plain(mask) for mask in zip(*(inst.args for inst in makers), strict=True)]
        return inputs[1:] if family is ops.SELECT else inputs

    def _build(self, makers: list[Inst]) -> Operand:
        editor, place = self.editor, makers[0]
        family = place.op.base
        if family is ops.BALLOT:
            return place.args[0]
        if family is ops.PHI:
            self.open_phis.append((editor.new_value(), makers))
            return self.open_phis[-1][0]
        if len(makers) > 1:
            place = max(makers, key=self.program.blocks[place.block].insts.index)
        operands = [self._ready(mask, place) for mask in self._inputs(makers)]
        if family is ops.WHOLE_QUADS:
            return self._whole_quads(operands[0], place)
        if family is ops.SELECT:
            if operands == [TRUE, FALSE]:
                return place.args[0]
            operands.insert(0, place.args[0])
        return editor.insert(place, family[BOOL], *operands)

    def _whole_quads(self, bit: Operand, place: Inst) -> Operand:
        launched, not_helper, inst = self.launched, self.not_helper, self.editor.get(bit)
        if launched and not_helper and inst:
            # Helper lanes are there only to complete the quads of the others.
            first_exec = inst.op is ops.AND[BOOL] and {*inst.args} == {launched.id, not_helper.id}
            if first_exec or bit == launched.id:
                return launched.id
        neighbour = self.editor.insert(place, ops.QUAD_ANY, bit)
        return self.editor.insert(place, ops.OR[BOOL], bit, neighbour)

    def _ready(self, mask: Mask, user: Inst) -> Operand:
        bit = self.made.get(mask, _constant(mask))
        if bit is not None:
            return bit
        whole = mask[0] if len(mask) == 1 else self.editor.insert(user, ops.PACK64, *mask)
        return self.editor.insert(user, ops.LANE_BIT, whole)


def _constant(mask: Mask) -> Operand | None:
    """The bit that all lanes have. Compilers leave a mask undefined where any bits will do."""
    if all(part in (FALSE, UNDEF) for part in mask):
        return FALSE
    ones = Const(U64.mask if len(mask) == 1 else U32.mask)
    return TRUE if all(part is ones for part in mask) else None
