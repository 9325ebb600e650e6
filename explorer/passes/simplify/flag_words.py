"""Truth values that compilers keep in 32-bit words, as 0 and -1 or 0 and 1."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.fold import fold
from explorer.ir.operands import Const, Operand
from explorer.ir.program import Inst
from explorer.ir.types import BOOL
from explorer.passes.matching import operands_of
from explorer.passes.simplify.rules import Simpler, Term, rule, term


def _flag(editor: Editor, operand: Operand) -> tuple[Operand | Term, int] | None:
    """When a word is not 0, and the one value that it then has."""
    match operands_of(editor, operand, ops.SELECT):
        case (condition, Const(bits=bits), Const(bits=0)):
            return condition, bits
        case (condition, Const(bits=0), Const(bits=bits)):
            return term(ops.NOT[BOOL], condition), bits
    return None


@rule(ops.AND, ops.OR, ops.XOR, only_first_type=True)
def _joined(editor: Editor, inst: Inst) -> Simpler:
    first = _flag(editor, inst.args[0])
    second = first and _flag(editor, inst.args[1])
    if first and second and first[1] == second[1]:
        condition = term(inst.op[BOOL], first[0], second[0])
        return term(ops.SELECT, condition, first[1], 0), "both words only hold a condition"
    return None


@rule(ops.AND, ops.NOT, ops.INEG, ops.SHL, only_first_type=True)
@rule(ops.IEQ, ops.INE, ops.ILT, ops.ILE, ops.IGT, ops.IGE)
def _of_two_constants(editor: Editor, inst: Inst) -> Simpler:
    choice = editor.get(inst.args[0])
    if not choice or choice.op.base is not ops.SELECT:
        return None
    condition, *operands = *choice.args, *inst.args[1:]
    constants = [each.bits for each in operands if isinstance(each, Const)]
    if len(constants) < len(operands):
        return None
    results = (fold(inst.op, (each, *constants[2:]), {}) or 0 for each in constants[:2])
    return term(ops.SELECT[inst.op.result], condition, *results), "both choices are constants"
