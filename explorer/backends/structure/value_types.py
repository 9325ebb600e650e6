"""Gives phis and selects the type that needs the fewest casts."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from explorer.backends.structure.partition import Partition
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Op
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Inst, Program
from explorer.ir.types import F32, F64, S32, S64, U32, U64, Type
from explorer.passes.base import Context


def _variants(*families: Op) -> frozenset[Op]:
    return frozenset(op for family in families for op in family.variants)


_FLOAT_SIGNED_UNSIGNED = {32: (F32, S32, U32), 64: (F64, S64, U64)}
_CARRIERS = frozenset(
    op for op in _variants(ops.PHI, ops.SELECT, ops.COPY) if op.result.bits in (32, 64)
)
_ABSTAINING = _CARRIERS | _variants(
    ops.LOAD_CONSTANT, ops.EXTRACT, ops.PACK64, ops.LOW32, ops.HIGH32
)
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
    web_of: dict[Operand, int] = {value: webs.find(value) for value in carriers}
    votes = _votes(program, web_of)
    winners: dict[int, Type | None] = {}
    for inst in carriers.values():
        if (web := web_of[inst.id]) not in winners:
            winners[web] = _winner(votes[web], inst.op.result.bits, context.host.int64)
        if (best := winners[web]) and best is not inst.op.result:
            retyped = inst.with_args(inst.args)
            retyped.op = inst.op[best]
            editor.update(retyped, f"most of what makes and reads this value is {best!r}")


def _votes(program: Program, web_of: dict[Operand, int]) -> Mapping[int, list[Type | None]]:
    """The type that each neighbour of a web has or wants. None is an integer of either sign."""
    votes, unrelated = defaultdict(list), web_of.keys().isdisjoint
    definition: Callable[[Any], Inst | None] = program.definitions.get
    for inst in program:
        op = inst.op
        if op in _CARRIERS:
            for source in filter(None, map(definition, inst.args)):
                maker = source.op
                if maker not in _ABSTAINING and maker.result.storage == op.result.storage:
                    votes[web_of[inst.id]].append(None if maker in EITHER_SIGN else maker.result)
        elif op not in _ABSTAINING and not unrelated(inst.args):
            for position, operand in enumerate(inst.args):
                if operand in web_of:
                    wanted = None if op in EITHER_SIGN else inst.operand_type(position)
                    votes[web_of[operand]].append(wanted)
    return votes


def _winner(votes: list[Type | None], bits: int, has_int64: bool) -> Type | None:
    floating, signed, unsigned = _FLOAT_SIGNED_UNSIGNED[bits]
    if 2 * votes.count(floating) > len(votes) or (floating is F64 and not has_int64):
        return floating
    if not votes:
        return None
    return signed if votes.count(signed) > votes.count(unsigned) else unsigned
