"""The perspective multiply on fragment inputs."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Operand
from explorer.passes.base import Context, in_ssa
from explorer.passes.matching import operands_of


def cancel_perspective_multiply(editor: Editor, context: Context) -> None:
    """IPA gives an input times 1/w, and the shader divides that out. Hosts give the input itself.

    The result differs by the two roundings that are saved.
    """
    if editor.header.stage != "fragment" or not in_ssa(editor):
        return
    for inst in editor.walk(ops.FMUL, ops.FMULZ, ops.FFMA):
        for scaled, factor in (inst.args[:2], inst.args[1::-1]):
            reciprocal = operands_of(editor, factor, ops.FRCP)
            if not reciprocal or not _is_fragment_w(editor, reciprocal[0]):
                continue
            if (source := _input_times_w(editor, scaled)) is None:
                editor.decline(inst, "what is divided by w is not an interpolated input")
            elif inst.op is ops.FFMA:
                editor.rewrite(inst, _REASON, ops.FADD, source, inst.args[2], **inst.attrs)
            else:
                editor.replace(inst, source, _REASON)
            break


_REASON = "the multiplication by w and the division by it cancel"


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
