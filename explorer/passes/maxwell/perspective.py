"""The perspective multiply on fragment inputs."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Operand
from explorer.ir.program import Inst
from explorer.passes.base import Context, in_ssa
from explorer.passes.matching import operands_of


def cancel_perspective_multiply(editor: Editor, context: Context) -> None:
    """IPA gives an input times 1/w, and the shader divides that out. Hosts give the input itself.

    The result differs by the two roundings that are saved.
    """
    if editor.header.stage != "fragment" or not in_ssa(editor):
        return
    for inst in editor.walk(ops.FMUL, ops.FMULZ, ops.FFMA, ops.FFMAZ):
        a, b = (_without_negation(editor, each) for each in inst.args[:2])
        for scaled, factor in ((a, b), (b, a)):
            reciprocal = operands_of(editor, factor, ops.FRCP)
            if not reciprocal or not _is_fragment_w(editor, reciprocal[0]):
                continue
            if (source := _input_times_w(editor, scaled)) is None:
                editor.decline(inst, "what is divided by w is not an interpolated input")
            else:
                _cancel(editor, inst, source, negated=(a == inst.args[0]) != (b == inst.args[1]))
            break


def _cancel(editor: Editor, inst: Inst, source: Operand, negated: bool) -> None:
    reason = "the multiplication by w and the division by it cancel"
    if negated:
        source = editor.insert(inst, ops.FNEG, source)
    if addend := inst.args[2:]:
        editor.rewrite(inst, reason, ops.FADD, source, *addend, **inst.attrs)
    else:
        editor.replace(inst, source, reason)


def _without_negation(editor: Editor, operand: Operand) -> Operand:
    return (operands_of(editor, operand, ops.FNEG) or (operand,))[0]


def _is_fragment_w(editor: Editor, operand: Operand) -> bool:
    inst = editor.get(operand)
    if inst is None or inst.op.base is not ops.SYSTEM_VALUE:
        return False
    return (inst.attrs["name"], inst.attrs["component"]) == ("frag_coord", 3)


def _input_times_w(editor: Editor, operand: Operand) -> Operand | None:
    factors = operands_of(editor, operand, ops.FMUL)
    for source, w in (factors, factors[::-1]) if factors else ():
        if _is_fragment_w(editor, w) and operands_of(editor, source, ops.LOAD_INPUT) is not None:
            return source
    return None
