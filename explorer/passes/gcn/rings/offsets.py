"""Ring offsets as sums. What places a wave, a patch or a region in the ring is a symbol in them."""

from collections.abc import Mapping, Sequence
from math import gcd

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Const, Operand, Register, Value
from explorer.ir.program import Inst
from explorer.passes.gcn.merges import ends_of_ways, place_beside
from explorer.passes.gcn.resources.linear import Linear, from_operands, linear

PATCH = Register("patch")
"""The patch's number in its group. The symbol for each `wave_offset` has that offset's name."""

_DEPTH = 32
_MULTIPLIER_BITS = Const(24)


def symbols_in(offset: Linear) -> dict[Operand, int]:
    return {term: factor for term, factor in offset.terms.items() if isinstance(term, Register)}


class Offsets:
    """It takes the compiler's word that the factors of an address fit in 24 bits.

    A phi or select of addresses becomes what they share, plus a new value that chooses the rest.
    """

    def __init__(self, editor: Editor, known: Mapping[Operand, Linear]) -> None:
        self.editor = editor
        self.choices: dict[Operand, tuple[Inst, list[Linear]]] = {}
        """For each new value, the phi or select that it goes beside, and what it chooses from."""
        self._known = known
        self._sums = dict(known)

    def of(self, operand: Operand, depth: int = _DEPTH) -> Linear:
        if operand not in self._sums:
            inst = self.editor.get(operand) if depth else None
            total = inst and self._work_out(inst, depth - 1)
            self._sums[operand] = total or linear(self.editor, operand, 0)
        return self._sums[operand]

    def of_access(self, inst: Inst) -> Linear:
        in_buffer = inst.op.operands[0] is ops.BUFFER_SHARP.result
        total = self.of(inst.args[in_buffer])
        for role in ("index", "soffset"):
            if role in inst.attrs.roles:
                total = total.plus(self.of(inst.named[role]))
        return total

    def build(self, total: Linear, before: Inst) -> Operand:
        pending = list(total.terms)
        for value in pending:
            if isinstance(value, Value) and value in self.choices and not self.editor.get(value):
                pending += self._place_choice(value)
        return total.build(self.editor, before)

    def _place_choice(self, value: Value) -> list[Operand]:
        """Returns the values that it reads."""
        editor, (merge, ways) = self.editor, self.choices[value]
        ends = ends_of_ways(editor, merge)
        operands = [way.build(editor, end) for way, end in zip(ways, ends, strict=True)]
        place_beside(editor, merge, value, operands)
        return [term for way in ways for term in way.terms]

    def _work_out(self, inst: Inst, depth: int) -> Linear | None:
        def part(operand: Operand) -> Linear:
            return self.of(operand, depth)

        match inst.op.base, inst.args:
            case ops.WAVE_OFFSET, _:
                return Linear(0, {Register(inst.text("name")): 1})
            case ops.BIT_EXTRACT, (value, Const(bits=0), count) if count is _MULTIPLIER_BITS:
                return part(value)
            case ops.IMUL, _:
                fixed, other = sorted(map(part, inst.args), key=lambda each: len(each.terms))
                return None if fixed.terms else other.times(fixed.constant)
            case ops.OR, _:
                return self._disjoint_sum(*map(part, inst.args))
            case ops.SELECT, (_, *ways):
                return self._choice(inst, ways, depth)
            case ops.PHI, _:
                rank = self.editor.flow.rank
                back = [rank.get(source, -1) >= rank[inst.block] for source in inst.targets]
                if any(back):
                    return self._stepping(inst, back, depth)
                return self._choice(inst, inst.args, depth)
        return from_operands(self.editor, inst, part)

    def _disjoint_sum(self, first: Linear, second: Linear) -> Linear | None:
        """In an address, compilers write `or` for a sum whose parts share no bit."""
        for high, low in ((first, second), (second, first)):
            if symbols_in(high) or (not low.terms and 0 <= low.constant < high.alignment):
                return high.plus(low)
        scaled = all(factor % 4 == 0 for factor in first.plus(second).terms.values())
        return first.plus(second) if scaled else None

    def _choice(self, merge: Inst, operands: Sequence[Operand], depth: int) -> Linear | None:
        given = [self.of(each, depth) for each in operands if each is not UNDEF]
        if not given:
            return None
        terms = given[0].terms.items()
        shared = Linear(
            min(way.constant for way in given),
            {term: n for term, n in terms if all(way.terms.get(term) == n for way in given)},
        )
        rests = [
            Linear() if each is UNDEF else self.of(each).plus(shared.times(-1)) for each in operands
        ]
        unit = gcd(*(n for rest in rests for n in (rest.constant, *rest.terms.values())))
        if not unit:
            return shared
        if any(map(symbols_in, rests)) or (unit == 1 and not shared.terms):
            return None
        value = self.editor.new_value()
        self.choices[value] = merge, [rest.divided(unit)[0] for rest in rests]
        return shared.plus(Linear(0, {value: unit}))

    def _stepping(self, phi: Inst, back: list[bool], depth: int) -> Linear | None:
        """A loop's address as its first value, plus a step for each iteration so far."""
        ways = list(zip(phi.args, back, strict=True))
        firsts = {operand for operand, goes_back in ways if not goes_back}
        itself = Linear(0, {phi.id: 1})
        inside = Offsets(self.editor, {**self._known, phi.id: itself})
        nexts = [inside.of(operand, depth // 2) for operand, goes_back in ways if goes_back]
        step = nexts[0].constant
        if len(firsts) > 1 or any(each != itself.plus(Linear(step)) for each in nexts):
            return None
        first = self.of(firsts.pop(), depth)
        if step == 1 and first == Linear():
            return None
        counter = self.editor.new_value()
        counts = [Linear(1, {counter: 1}) if goes_back else Linear() for goes_back in back]
        self.choices[counter] = phi, counts
        return first.plus(Linear(0, {counter: step}))
