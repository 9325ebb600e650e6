"""What the passes that replace a type with words have in common."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.fold import fold
from explorer.ir.op import OPCODES, Op
from explorer.ir.operands import Const, Input, Operand
from explorer.ir.program import Inst
from explorer.ir.types import F32, Type

_ATOMICS = (ops.ATOMIC_BUFFER, ops.ATOMIC_GLOBAL, ops.ATOMIC_SHARED)


class Site:
    """The place in front of an instruction. Calling it adds one there, or folds it."""

    def __init__(self, editor: Editor, inst: Inst) -> None:
        self.editor, self.inst = editor, inst

    def __call__(self, op: Op, /, *inputs: Input, **named: Any) -> Operand:
        args, attrs = op.bind(inputs, named)
        constants = [each.bits for each in args if isinstance(each, Const)]
        if len(constants) == len(args) and (bits := fold(op, constants, attrs)) is not None:
            return Const(bits)
        return self.editor.insert(self.inst, op, *args, **named)


def using(editor: Editor, *types: Type) -> Iterator[Inst]:
    """The instructions that compute with one of the types. An atomic one cannot be taken apart."""
    wanted = {op for op in OPCODES.values() if not {op.result, *op.operands}.isdisjoint(types)}
    for inst in editor.walk():
        if inst.op in wanted:
            if inst.op.base in _ATOMICS and inst.op.result in types:
                message = f"the host has no {inst.op.result!r}, and an atomic cannot do without"
                editor.report("error", "host-lacks-type", inst, message)
            elif inst.op.meaning:
                yield inst


def split_phis(
    editor: Editor,
    types: Sequence[Type],
    split: Callable[[Site, Operand], Sequence[Operand]],
    join: Op,
) -> None:
    """Give each word of a phi of one of the types a phi of its own."""
    for listed in list(editor.walk(ops.PHI)):
        phi = editor.get(listed.id)
        if phi is None or phi.op.result not in types:
            continue
        edges = zip(phi.targets, phi.args, strict=True)
        rows = [split(Site(editor, editor.terminator(source)), value) for source, value in edges]
        words = [
            editor.insert(phi, ops.PHI, *column, targets=phi.targets)
            for column in zip(*rows, strict=True)
        ]
        block = editor.block(phi.block)
        joined = editor.insert(block.insts[len(block.phis)], join, *words)
        editor.replace(phi, joined, f"the host has no {phi.op.result!r}")


def with_floats(op: Op, type: Type) -> Op | None:
    """The opcode with f32 in place of a type; None for a conversion that then does nothing."""
    if not isinstance(op.variant, tuple):
        return op[F32]
    result, source = (F32 if each is type else each for each in op.variant)
    return None if result is source else op[result, source]
