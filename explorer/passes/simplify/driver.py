"""Visits each instruction once, and again whenever a rule rewrites it."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.fold import fold
from explorer.ir.op import OPCODES
from explorer.ir.operands import Const, Input, Value
from explorer.ir.program import Inst
from explorer.ir.types import RESOURCES
from explorer.passes.base import Context
from explorer.passes.copies import remove_redundant_phis
from explorer.passes.simplify import bits, choices, flag_words, integers, lanes, wide  # noqa: F401
from explorer.passes.simplify.rules import RULES, Term

_REUSABLE = frozenset(
    op
    for op in OPCODES.values()
    if op.pure and op.base is not ops.PHI and op.result not in RESOURCES
)


def simplify(editor: Editor, context: Context) -> None:
    """Fold constants, apply the rules and reuse equal values. What this orphans stays."""
    simplifier = _Simplifier(editor)
    phis, pending = [], simplifier.pending
    for inst in editor.walk():
        if inst.op.base is ops.PHI:
            phis.append(inst.id)
        simplifier.visit(inst)
        while pending:
            if again := editor.get(pending.pop()):
                simplifier.visit(again)
    remove_redundant_phis(editor, phis)


class _Simplifier:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.pending: list[Value] = []
        self._dominates = editor.flow.dominates
        # The walk follows the dominator tree, so what stops dominating is never wanted again.
        self._computed: dict[object, Inst] = {}

    def visit(self, inst: Inst) -> None:
        op, args = inst.op, inst.args
        if args and type(args[0]) is Const and op.meaning and self._fold_or_swap(inst):
            return
        for rule in RULES.get(op, ()):
            if simpler := rule(self.editor, inst):
                self._apply(inst, *simpler)
                return
        if op in _REUSABLE:
            key = op, args, inst.attrs
            earlier = self._computed.setdefault(key, inst)
            if earlier is inst:
                return
            if earlier.block == inst.block or self._dominates(earlier.block, inst.block):
                self.editor.replace(inst, earlier.id, f"{earlier.id!r} already has this value")
            else:
                self._computed[key] = inst

    def _fold_or_swap(self, inst: Inst) -> bool:
        constants = [operand.bits for operand in inst.args if isinstance(operand, Const)]
        if len(constants) == len(inst.args) and inst.op.base is not ops.SELECT:
            result = fold(inst.op, constants, inst.attrs)
            if result is not None:
                self.editor.replace(inst, Const(result), "every operand is a constant")
            return result is not None
        if inst.op.commutative and type(inst.args[1]) is not Const:
            first, second, *others = inst.args
            self.editor.update(
                inst.with_args((second, first, *others)), "constants go on the right"
            )
            self.pending.append(inst.id)
            return True
        return False

    def _apply(self, inst: Inst, result: Input | Term, reason: str) -> None:
        if isinstance(result, Term):
            made: list[Value] = []
            inputs = [self._build(inst, each, made) for each in result.inputs]
            self.editor.rewrite(inst, reason, result.op, *inputs, **result.attrs)
            self.pending += [inst.id, *reversed(made)]
        else:
            self.editor.replace(inst, result, reason)

    def _build(self, before: Inst, part: Input | Term, made: list[Value]) -> Input:
        if not isinstance(part, Term):
            return part
        inputs = [self._build(before, each, made) for each in part.inputs]
        made.append(self.editor.insert(before, part.op, *inputs, **part.attrs))  # type: ignore[arg-type]
        return made[-1]
