"""Scalar values as expressions over user data and the tables that it points to."""

from collections.abc import Mapping
from math import gcd
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Expression
from explorer.ir.editor import Editor
from explorer.ir.operands import ONE, TRUE, UNDEF, ZERO, Const, Operand, Value
from explorer.ir.program import Inst
from explorer.ir.types import BOOL, S32, U32, U64
from explorer.passes.gcn.masks.lanes import first_lane_among
from explorer.passes.gcn.merges import ways_of
from explorer.passes.gcn.resources.linear import Linear, linear
from explorer.passes.gcn.resources.moves import Moves, first_value, low_twin, stepping
from explorer.passes.matching import operands_of, with_constant

MERGE, INDEX = "merge", "index"
"""The open places in an expression: a phi or select by its id, and an `Index` by its number."""

_DEEPEST = 40
_LARGEST = 3000


class Stopped(Exception):
    """A value has no expression."""

    def __init__(self, operand: Operand, why: str) -> None:
        super().__init__(why)
        self.operand = operand


class Index(NamedTuple):
    """The part of a table offset that only a run can tell, in units of `stride`."""

    terms: tuple[tuple[Operand, int, int], ...]
    """Each value, how far it is shifted right, and its factor."""
    counters: tuple[tuple[Value, int], ...]
    """Each phi that steps through the table, and the entries that it passes in one step."""
    stride: int
    lane: tuple[Operand, int] | None = None
    """The lane whose index counts for all, and the block that reads it."""


class _Address(NamedTuple):
    root: Expression | None
    offset: Linear
    steps: Mapping[Value, int] = {}


class Words:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.moves = Moves(editor)
        self.indexes: list[Index] = []
        self._known: dict[Operand, tuple[Expression, int] | Stopped] = {}
        self.lane_reads: dict[Index, Inst] = {}
        """For an index that is taken from one lane, the instruction that reads that lane."""
        self._numbers: dict[Index, int] = {}
        self._depth = 0
        self._size = 0

    def expression(self, operand: Operand) -> Expression:
        """Raises `Stopped`."""
        if isinstance(operand, Const):
            return operand.bits
        known = self._known.get(operand)
        if known is None:
            if self._depth > _DEEPEST:
                raise Stopped(operand, "the chain of values is too long to follow")
            self._depth, outer_size, self._size = self._depth + 1, self._size, 1
            try:
                known = self._work_out(operand), self._size
            except Stopped as stop:
                known = stop
            if self._size > _LARGEST:
                known = Stopped(operand, "the expression is too large to follow")
            self._depth, self._size, self._known[operand] = self._depth - 1, outer_size, known
        if isinstance(known, Stopped):
            raise known.with_traceback(None)
        self._size += known[1]
        return known[0]

    def fixed(self, operand: Operand) -> Expression | None:
        """The expression of a value that is the same throughout a draw, if it has one."""
        try:
            expression = self.expression(operand)
        except Stopped:
            return None
        return None if open_places(expression) else expression

    def _work_out(self, operand: Operand) -> Expression:
        inst = self.editor.get(operand)
        if inst is None:
            raise Stopped(operand, "nothing has set this register")
        op, args = inst.op, inst.args
        if op is ops.USER_DATA:
            return (op.name, inst.number("register"))
        if op is ops.WAVE_OFFSET:
            return 0
        if op is ops.LOAD_POINTER or (op is ops.LOAD_GLOBAL and inst.attrs["bits"] == 32):
            address = self._address(args[0])
            offset = self._offset(args[1] if op is ops.LOAD_POINTER else ZERO)
            root, place = self._split(_sum(address, offset), needs_root=True)
            return (ops.LOAD_POINTER.name, root, place)
        if op is ops.READ_LANE:
            return self._from_lane(inst)
        whole_word = op is ops.LOAD_BUFFER and not inst.attrs.roles and inst.attrs["bits"] == 32
        if whole_word and (sharp := operands_of(self.editor, args[0], ops.BUFFER_SHARP)):
            _, place = self._split(self._offset(args[1]), needs_root=False)
            return ("load_buffer", *map(self.expression, sharp[:3]), place)
        if op.base is ops.PHI or (op.base is ops.SELECT and not self._is_carry(inst)):
            return (MERGE, int(inst.id))
        if op is ops.CODE_ADDRESS or op.base is ops.SELECT or (op.plain and not inst.attrs):
            return (op.name, *map(self.expression, args))
        raise Stopped(operand, _why_not(inst))

    def _is_carry(self, select: Inst) -> bool:
        """A carry or a borrow is arithmetic, and no choice between descriptors."""
        flag = self.editor.get(select.args[0])
        if flag is None or select.args[1:] != (ONE, ZERO):
            return False
        return flag.op is ops.CARRY or (flag.op is ops.ILT and self.fixed(flag.id) is not None)

    def _from_lane(self, read: Inst) -> Expression:
        """A lane's word is the same table entry, at the index that this lane has."""
        expression = self.expression(self._when_enabled(read.args[0], read))
        places: dict[object, Expression] = {}
        for part in open_places(expression):
            kind, number, *rest = part
            if kind == MERGE or not isinstance(number, int) or self.indexes[number].lane:
                raise Stopped(read.id, "it is read from a lane, and the lanes may differ")
            places[part] = (kind, self._number(self.indexes[number], read), *rest)
        return filled(expression, places)

    def _when_enabled(self, operand: Operand, read: Inst) -> Operand:
        """The value without the selects and phis that keep an old one for disabled lanes."""
        editor = self.editor
        conditions = [first_lane_among(read.args[1], editor.get) or TRUE, TRUE]
        for condition in conditions:
            if len(conditions) < _DEEPEST:
                conditions += operands_of(editor, condition, ops.AND[BOOL]) or ()
        for _ in range(_DEEPEST):
            inst = editor.get(operand)
            if inst is None or inst.op.base not in (ops.SELECT, ops.PHI):
                break
            is_taken = inst.op.base is ops.SELECT and inst.args[0] in conditions
            ways = inst.args[1:2] if is_taken else ways_of(inst)
            if len(defined := set(ways) - {UNDEF}) != 1:
                break
            (operand,) = defined
        return operand

    def _number(self, index: Index, read: Inst | None) -> int:
        if read:
            makers = (self.editor.get(value) for value, *_ in index.terms)
            if not all(
                self.editor.flow.dominates(each.block, read.block) for each in makers if each
            ):
                raise Stopped(read.id, "it is read from a lane, whose index is not at hand there")
            index = index._replace(lane=(read.args[1], read.block))
            self.lane_reads.setdefault(index, read)
        if index not in self._numbers:
            self._numbers[index] = len(self.indexes)
            self.indexes.append(index)
        return self._numbers[index]

    def _address(self, operand: Operand, depth: int = 6) -> _Address:
        editor = self.editor
        inst = editor.get(operand)
        if isinstance(operand, Const) and operand.bits >> 31 in (0, U64.mask >> 31):
            return _Address(None, linear(editor, operand))
        if inst is None or not depth:
            return _Address(self.expression(operand), Linear())
        if inst.op is ops.IADD[U64]:
            first, second = (self._address(each, depth - 1) for each in inst.args)
            if first.root is None or second.root is None:
                return _sum(first, second)
        elif inst.op in (ops.SHL[U64], ops.IMUL[U64]):
            if operand not in (offset := linear(editor, operand)).terms:
                return _Address(None, offset)
        elif inst.op is ops.PACK64:
            low, high, added = self.moves.before(*inst.args)
            return _sum(self._pair(low, high), _Address(None, added))
        elif (initial := first_value(editor, inst)) is not None and (
            counter := stepping(editor, operand) or stepping(editor, low_twin(editor, inst))
        ):
            start = self._address(initial, depth - 1)
            return _sum(start, _Address(None, Linear(), {counter.phi: counter.step}))
        return _Address(self.expression(operand), Linear())

    def _pair(self, low: Operand, high: Operand) -> _Address:
        editor = self.editor
        if high is ZERO or with_constant(editor, high, ops.SHR[S32]) == (low, 31):
            return self._offset(low)
        steps = {}
        if (counter := stepping(editor, low)) and (upper := editor.get(high)):
            low, steps = counter.start, {counter.phi: counter.step}
            if (first := first_value(editor, upper)) is not None:
                high = first
        return _Address(
            (ops.PACK64.name, self.expression(low), self.expression(high)), Linear(), steps
        )

    def _offset(self, operand: Operand) -> _Address:
        """Each loop's counter becomes its start, which may be an outer loop's, and its step."""
        offset = linear(self.editor, operand)
        steps: dict[Value, int] = {}
        pending = list(offset.terms)
        for value in pending:
            factor = offset.terms.get(value, 0)
            if factor % 4 and (counter := stepping(self.editor, value)):
                start = linear(self.editor, counter.start).times(factor)
                offset = offset.without(value).plus(start)
                steps[counter.phi] = steps.get(counter.phi, 0) + counter.step * factor
                pending += start.terms
        return _Address(None, offset, steps)

    def _in_lane(self, offset: Linear) -> tuple[Linear, Inst | None]:
        """If a lane read gives the only run-time part of an offset, the offset in that lane."""
        scaled = [value for value, factor in offset.terms.items() if factor % 4 == 0]
        for value, factor in () if scaled else offset.terms.items():
            if (read := self.editor.get(value)) and read.op is ops.READ_LANE:
                inner = linear(self.editor, self._when_enabled(read.args[0], read))
                if all(each * factor % 4 == 0 for each in inner.terms.values()):
                    return offset.without(value).plus(inner.times(factor)), read
        return offset, None

    def _split(self, address: _Address, needs_root: bool) -> tuple[Expression, Expression]:
        """The table's address, and the offset in it: fixed parts and at most one index."""
        root, fixed, scaled = address.root, [], []
        offset, read = self._in_lane(address.offset)
        for value, factor in offset.terms.items():
            mask = with_constant(self.editor, value, ops.AND)
            shift = (mask[1] & -mask[1]).bit_length() - 1 if mask and mask[1] else 0
            if (factor << shift) % 4 == 0:
                scaled.append((value, shift, factor << shift))
            elif root is None and needs_root and factor == 1:
                root = (ops.PACK64.name, self.expression(value), 0)
            else:
                fixed.append((ops.IMUL.name, self.expression(value), factor & U32.mask))
        place: Expression = offset.constant
        if stride := gcd(*(factor for *_, factor in scaled), *address.steps.values()):
            terms = tuple((value, shift, factor // stride) for value, shift, factor in scaled)
            counters = tuple((phi, step // stride) for phi, step in address.steps.items())
            place = (INDEX, self._number(Index(terms, counters, stride), read), stride, place)
        for part in fixed:
            place = (ops.IADD.name, part, place)
        return 0 if root is None else root, place


def _sum(first: _Address, second: _Address) -> _Address:
    root = second.root if first.root is None else first.root
    return _Address(root, first.offset.plus(second.offset), {**first.steps, **second.steps})


def _why_not(inst: Inst) -> str:
    if inst.op.base is ops.SYSTEM_VALUE:
        return f"it depends on {inst.attrs['name']}, which is not the same throughout a draw"
    if inst.op is ops.READ_FIRST_LANE:
        return "it is read from a lane, and the lanes may differ"
    return f"only a run can tell the result of {inst.op.family}"


def open_places(*expressions: Expression) -> list[tuple[Expression | str, ...]]:
    """The merges and indexes in some expressions, each once."""
    found: dict[tuple[Expression | str, ...], None] = {}
    pending: list[Expression | str] = list(reversed(expressions))
    while pending:
        if isinstance(part := pending.pop(), tuple):
            if part[0] in (MERGE, INDEX):
                found[part] = None
            else:
                pending += reversed(part[1:])
    return list(found)


def filled(expression: Expression, places: dict[object, Expression]) -> Expression:
    if isinstance(expression, int):
        return expression
    if expression[0] in (MERGE, INDEX, "entry"):
        return places.get(expression, expression)
    return tuple(part if isinstance(part, str) else filled(part, places) for part in expression)
