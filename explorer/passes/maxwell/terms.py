"""The values that are added up into one word of a 64-bit address."""

from collections.abc import Sequence
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Const, Operand
from explorer.ir.program import Inst
from explorer.passes.tracing import MERGES

_LONGEST_SHOWN_SUM = 12
_MOST_ENDS = 32
_MOST_DEAD_ENDS = 2


class _Sum(NamedTuple):
    depth: int
    ends: tuple[Operand, ...]
    """The terms that may lead to a constant buffer, and a few others to explain a failure with."""


class Terms:
    """The `follow` of a walk along the low (0) or the high (1) word.

    An unrolled loop adds to its last address, so a long sum is crossed in one step.
    """

    def __init__(self, editor: Editor, word: int) -> None:
        self._editor = editor
        self._word = word
        self._sums: dict[Operand, _Sum] = {}

    def __call__(self, inst: Inst) -> Sequence[Operand]:
        depth, ends = self._sum(inst.id)
        return ends if depth > _LONGEST_SHOWN_SUM else self._operands(inst)

    def _operands(self, inst: Inst | None) -> Sequence[Operand]:
        if inst is None:
            return ()
        match inst.op.base, inst.args:
            case ops.IADD | ops.OR, operands:
                return operands
            case ops.ISUB, (minuend, _):
                return (minuend,)
            case ops.AND, (aligned, Const(bits=mask)) if mask >> inst.op.result.bits - 1:
                return (aligned,)
            case ops.PACK64, words:
                return (words[self._word],)
            case (ops.LOW32 | ops.HIGH32) as part, whole:
                return whole if part is (ops.LOW32, ops.HIGH32)[self._word] else ()
        return ()

    def _sum(self, value: Operand) -> _Sum:
        sums, pending = self._sums, [value]
        while pending:
            if (top := pending.pop()) in sums:
                continue
            operands = self._operands(self._editor.get(top))
            if missing := [each for each in operands if each not in sums]:
                pending += [top, *missing]
            else:
                sums[top] = self._joined([sums[each] for each in operands]) or _Sum(0, (top,))
        return sums[value]

    def _joined(self, parts: list[_Sum]) -> _Sum | None:
        ends = dict.fromkeys(end for part in parts for end in part.ends)
        insts = [inst for inst in map(self._editor.get, ends) if inst]
        leads = [inst.id for inst in insts if self._leads_on(inst)]
        if not parts or len(leads) > _MOST_ENDS:
            return None
        dead_ends = sorted((i for i in insts if i.id not in leads), key=lambda i: i.op.pure)
        kept = (*leads, *(inst.id for inst in dead_ends[:_MOST_DEAD_ENDS]))
        return _Sum(1 + max(part.depth for part in parts), kept)

    def _leads_on(self, inst: Inst) -> bool:
        if inst.op.base is ops.SELECT:  # a carry is a select of constants
            return not all(isinstance(choice, Const) for choice in inst.args[1:])
        return inst.op.base in (ops.LOAD_CONSTANT, *MERGES) or bool(self._operands(inst))
