"""Finds the direction that a cube map's face and coordinates were worked out from."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Const, Operand
from explorer.ir.types import BOOL, F32
from explorer.passes.matching import operands_of

_FACE_DEPTH = 5


def direction_of(editor: Editor, face: Operand) -> Operand | None:
    """The test for the z axis behind the result of v_cubeid, if a face number comes from one."""
    level = [face]
    for _ in range(_FACE_DEPTH):
        insts = [inst for inst in map(editor.get, level) if inst]
        for inst in insts:
            gives_four = inst.op is ops.SELECT[F32] and inst.args[1] is Const(F32.encode(4.0))
            if gives_four and operands_of(editor, inst.args[0], ops.AND[BOOL]):
                return inst.args[0]
        level = [operand for inst in insts if inst.op.pure for operand in inst.args]
    return None
