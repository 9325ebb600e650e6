"""How code moves a pointer or an offset: by additions with a carry, and in loops."""

from itertools import permutations
from math import gcd
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Op
from explorer.ir.operands import FALSE, ONE, UNDEF, ZERO, Const, Operand, Value
from explorer.ir.program import Inst
from explorer.ir.types import U32
from explorer.passes.gcn.merges import ends_of_ways, place_beside, ways_of
from explorer.passes.gcn.resources.linear import Linear, linear
from explorer.passes.matching import operands_of, split_constant

_MOST_WAYS = 40


class Move(NamedTuple):
    """The words that a pointer had, and how far it has gone since."""

    low: Operand
    high: Operand
    distance: Linear


class Counter(NamedTuple):
    """A loop's phi that only moves by multiples of a step."""

    phi: Value
    start: Operand
    step: int


class Moves:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self._known: dict[tuple[Operand, Operand], Move] = {}

    def before(self, low: Operand, high: Operand) -> Move:
        """Undoes s_add_u32 with s_addc_u32 and s_sub_u32 with s_subb_u32, however many."""
        passed = []
        while (low, high) not in self._known and (move := self._last_move(low, high)):
            passed.append(((low, high), move.distance))
            low, high, _ = move
        total = self._known.get((low, high), Move(low, high, Linear()))
        for pair, distance in reversed(passed):
            total = self._known[pair] = total._replace(distance=total.distance.plus(distance))
        return total

    def _last_move(self, low: Operand, high: Operand) -> Move | None:
        editor = self.editor
        move = self._addition(high) or self._subtraction(high)
        fits = move and linear(editor, move.low).plus(move.distance) == linear(editor, low)
        return move if fits else None

    def _addition(self, high: Operand) -> Move | None:
        for earlier, carried in permutations(operands_of(self.editor, high, ops.IADD) or (), 2):
            if (carry := self._flag(carried, ops.CARRY)) and carry[2] is FALSE:
                low, added = carry[1::-1] if isinstance(carry[0], Const) else carry[:2]
                distance = linear(self.editor, added)
                if distance.terms or distance.constant >= 0:
                    return Move(low, earlier, distance)
                # A constant is negative only if its sign is added to the high word.
                unsigned, sign = split_constant(self.editor, earlier)
                if unsigned is not None and sign == U32.mask:
                    return Move(low, unsigned, distance)
        return None

    def _subtraction(self, high: Operand) -> Move | None:
        earlier, borrowed = operands_of(self.editor, high, ops.ISUB) or (UNDEF, UNDEF)
        if borrow := self._flag(borrowed, ops.ILT):
            taken = linear(self.editor, borrow[1])
            if taken.terms or taken.constant >= 0:
                return Move(borrow[0], earlier, taken.times(-1))
        return None

    def _flag(self, word: Operand, op: Op) -> tuple[Operand, ...] | None:
        """The operands of a test that has been made into 1 or 0."""
        choice = operands_of(self.editor, word, ops.SELECT)
        is_flag = choice and choice[1:] == (ONE, ZERO)
        return operands_of(self.editor, choice[0], op) if choice and is_flag else None


def first_value(editor: Editor, phi: Inst) -> Operand | None:
    """What a loop's phi starts with, if that is one value."""
    if phi.op.base is not ops.PHI:
        return None
    rank = editor.flow.rank
    ways = [
        (rank[at] < rank[phi.block], arg)
        for at, arg in zip(phi.targets, phi.args, strict=True)
        if at in rank
    ]
    firsts = {arg for forward, arg in ways if forward}
    return firsts.pop() if len(firsts) == 1 and not all(forward for forward, _ in ways) else None


def stepping(editor: Editor, operand: Operand) -> Counter | None:
    phi = editor.get(operand)
    first = first_value(editor, phi) if phi else None
    if phi is None or first is None:
        return None
    steps, pending = [], [(each, 0) for each in phi.args if each != first]
    for way, later in pending:
        found = _merge_behind(editor, way)
        if found is None or len(pending) > _MOST_WAYS:
            return None
        merge, added = found
        if merge.id == phi.id:
            steps.append(added + later)
        else:
            pending += [(each, added + later) for each in ways_of(merge)]
    if not any(steps) or min(steps) < 0 < max(steps):
        return None
    return Counter(phi.id, first, gcd(*steps) if max(steps) > 0 else -gcd(*steps))


def place_distance(editor: Editor, counter: Counter) -> Value:
    """Counts from 0 beside a counter, so that nothing needs the pointer that it starts with."""
    copies = {counter.phi: editor.new_value()}
    pending = [editor.before.definitions[counter.phi]]
    for merge in pending:
        values = []
        for way, end in zip(ways_of(merge), ends_of_ways(editor, merge), strict=True):
            total = Linear()
            is_start = merge.id == counter.phi and way == counter.start
            if not is_start and (found := _merge_behind(editor, way)):
                earlier, added = found
                if earlier.id not in copies:
                    copies[earlier.id] = editor.new_value()
                    pending.append(earlier)
                total = Linear(added, {copies[earlier.id]: 1})
            values.append(total.build(editor, end))
        place_beside(editor, merge, copies[merge.id], values)
    return copies[counter.phi]


def _merge_behind(editor: Editor, operand: Operand) -> tuple[Inst, int] | None:
    """The phi or select, and the constant, whose sum has the same low word as a value."""
    added = 0
    for _ in range(_MOST_WAYS):
        total = linear(editor, operand)
        inst = editor.get(*total.terms) if list(total.terms.values()) == [1] else None
        if inst is None:
            break
        added += total.constant
        if inst.op.base in (ops.PHI, ops.SELECT):
            return inst, added
        if inst.id == operand and inst.op is not ops.LOW32:
            break
        operand = inst.args[0] if inst.op is ops.LOW32 else inst.id
    return None


def low_twin(editor: Editor, phi: Inst) -> Operand:
    """A pair of registers has a phi as a whole, and may have one for its low word too."""

    def low_words(inst: Inst) -> dict[int, Linear]:
        return {at: linear(editor, arg) for at, arg in zip(inst.targets, inst.args, strict=True)}

    wanted = low_words(phi)
    words = (each for each in editor.before.blocks[phi.block].phis if each.op.result is U32)
    return next((each.id for each in words if low_words(each) == wanted), UNDEF)
