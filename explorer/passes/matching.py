"""Questions about how a value is computed. Each looks only a few instructions deep."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.op import Op
from explorer.ir.operands import Const, Operand
from explorer.ir.types import U32

_DEPTH = 4


def operands_of(editor: Editor, operand: Operand, op: Op) -> tuple[Operand, ...] | None:
    """The operands of the instruction that defines a value, if it has that opcode."""
    inst = editor.get(operand)
    return inst.args if inst and inst.op is op else None


def other_operand(editor: Editor, operand: Operand, op: Op, known: Operand) -> Operand | None:
    """The x of `op x, known` or `op known, x`."""
    pair = operands_of(editor, operand, op) or ()
    return pair[1 - pair.index(known)] if known in pair else None


def with_constant(editor: Editor, operand: Operand, op: Op) -> tuple[Operand, int] | None:
    """The x and the k of `op x, k`, or of `op k, x` if the opcode commutes."""
    match operands_of(editor, operand, op):
        case (other, Const(bits=bits)):
            return other, bits
        case (Const(bits=bits), other) if op.commutative:
            return other, bits
    return None


def summands(editor: Editor, operand: Operand, add: Op = ops.IADD, depth: int = 3) -> list[Operand]:
    if depth and (pair := operands_of(editor, operand, add)):
        return [term for each in pair for term in summands(editor, each, add, depth - 1)]
    return [operand]


def split_constant(
    editor: Editor, operand: Operand, add: Op = ops.IADD
) -> tuple[Operand | None, int]:
    """A value as a variable part, if it has one, plus a constant."""
    if isinstance(operand, Const):
        return None, operand.bits
    total = 0
    for _ in range(_DEPTH):
        if not (parts := with_constant(editor, operand, add)):
            break
        operand, total = parts[0], total + parts[1]
    return operand, total & add.result.mask


def upper_bound(editor: Editor, operand: Operand, depth: int = _DEPTH) -> int:
    """The most that a 32-bit value can be, taken as unsigned."""
    if isinstance(operand, Const):
        return operand.bits
    inst = editor.get(operand)
    if inst is None or not depth:
        return U32.mask

    def bound(position: int) -> int:
        return upper_bound(editor, inst.args[position], depth - 1)

    match inst.op, inst.args:
        case ((ops.AND | ops.IMIN), _):
            return min(bound(0), bound(1))
        case ops.SELECT, _:
            return max(bound(1), bound(2))
        case ops.SHR, (_, Const(bits=count)):
            return bound(0) >> count % 32
        case ops.SHL, (_, Const(bits=count)):
            return min(bound(0) << count % 32, U32.mask)
        case ops.BIT_EXTRACT, (_, _, Const(bits=count)):
            return (1 << min(count, 32)) - 1
        case ops.POPCOUNT, _:
            return 32
        case ops.SYSTEM_VALUE, _ if inst.attrs["name"] == "lane_id":
            return editor.header.subgroup_size - 1
    if inst.op.result is U32 and "bits" in inst.attrs:
        return (1 << inst.number("bits")) - 1
    return U32.mask
