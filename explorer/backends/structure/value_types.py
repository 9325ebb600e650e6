"""Gives phis and selects the type that needs the fewest casts."""

from collections import Counter, defaultdict

from explorer.backends.structure.partition import Partition
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Op
from explorer.ir.operands import Value
from explorer.ir.program import Inst
from explorer.ir.types import F32, F64, S32, S64, U32, U64, Type
from explorer.passes.base import Context


def _variants(*families: Op) -> frozenset[Op]:
    return frozenset(op for family in families for op in family.variants)


_FLOAT_SIGNED_UNSIGNED = {32: (F32, S32, U32), 64: (F64, S64, U64)}
_CARRIERS = frozenset(
    op for op in _variants(ops.PHI, ops.SELECT, ops.COPY) if op.result.bits in (32, 64)
)
_INDIFFERENT = _variants(ops.LOAD_CONSTANT, ops.EXTRACT, ops.PACK64, ops.LOW32, ops.HIGH32)
EITHER_SIGN = _variants(
    ops.IADD, ops.ISUB, ops.IMUL, ops.INEG, ops.AND, ops.OR, ops.XOR, ops.NOT, ops.IEQ, ops.INE
)
"""Opcodes that give the same bits for signed and unsigned operands."""


def infer_types(editor: Editor, context: Context) -> None:
    """Values that flow into each other get one type: that which most of their neighbours have."""
    program = editor.before
    carriers = {inst.id: inst for inst in program if inst.op in _CARRIERS}
    webs = Partition()
    for inst in carriers.values():
        for operand in inst.args:
            if type(operand) is Value and operand in carriers:
                webs.join(inst.id, operand)
    votes: defaultdict[int, Counter[Type | None]] = defaultdict(Counter)

    def vote(carrier: Value, neighbour: Op, type: Type) -> None:
        if neighbour not in _CARRIERS and neighbour not in _INDIFFERENT:
            votes[webs.find(carrier)][None if neighbour in EITHER_SIGN else type] += 1

    involved = carriers.keys().isdisjoint
    for inst in program:
        if inst.id in carriers:
            for source in map(editor.get, inst.args):
                if source and source.op.result.storage == inst.op.result.storage:
                    vote(inst.id, source.op, source.op.result)
        elif not involved(inst.args):
            for position, operand in enumerate(inst.args):
                if type(operand) is Value and operand in carriers:
                    vote(operand, inst.op, inst.operand_type(position))
    for inst in carriers.values():
        _retype(editor, inst, votes[webs.find(inst.id)], context.host.int64)


def _retype(editor: Editor, inst: Inst, votes: Counter[Type | None], has_int64: bool) -> None:
    floating, signed, unsigned = _FLOAT_SIGNED_UNSIGNED[inst.op.result.bits]
    if 2 * votes[floating] > votes.total() or (floating is F64 and not has_int64):
        best = floating
    elif votes:
        best = signed if votes[signed] > votes[unsigned] else unsigned
    else:
        return
    if best is not inst.op.result:
        retyped = inst.with_args(inst.args)
        retyped.op = inst.op[best]
        editor.update(retyped, f"most of what makes and reads this value is {best!r}")
