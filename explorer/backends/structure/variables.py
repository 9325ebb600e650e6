"""Edits that the structuring passes share."""

from collections.abc import Iterable, Mapping

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Operand, Register, Value
from explorer.ir.program import Inst
from explorer.ir.types import F32X4, RESOURCES, U32X4, Type


def declare(editor: Editor, variables: Mapping[Register, Type]) -> None:
    """A variable has the type of the copy of `undef` that the entry block makes to it."""
    first = editor.block(editor.before.entry.id).insts[0]
    for variable, type in variables.items():
        editor.insert(first, ops.COPY[F32X4 if type is U32X4 else type], UNDEF, dest=variable)


def variable_for(value: int) -> Register:
    return Register(f"VAR{int(value)}")


def hold_in_variables(
    editor: Editor, insts: Iterable[Inst], homes: Mapping[Operand, Register], reason: str
) -> None:
    """Make the definitions of some values write their variables, and the users read them."""
    unrelated, home = homes.keys().isdisjoint, homes.get
    changed = []
    for inst in insts:
        id, args = inst.id, inst.args
        if id in homes or not unrelated(args):
            args, dest = tuple(map(home, args, args)), home(id, inst.dest)
            changed.append(
                Inst(id, inst.op, args, inst.attrs, inst.block, inst.origin, inst.targets, dest)
            )
    editor.update_each(changed, reason)


def redirect(editor: Editor, end: Inst, moves: Mapping[int, int], reason: str) -> None:
    """Send some of a terminator's edges elsewhere."""
    targets = tuple(moves.get(target, target) for target in end.targets)
    if targets != end.targets:
        editor.retarget(end, reason, end.op, end.args, targets)


def restore_dominance(editor: Editor) -> None:
    """Keep in a variable each value that new edges seem to let a lane use without computing it."""
    _copy_stranded_resources(editor)
    stranded = {source.id: source for _, source in _stranded_uses(editor)}
    if not stranded:
        return
    homes: dict[Operand, Register] = {value: variable_for(value) for value in stranded}
    for inst in stranded.values():
        if inst.dest:
            _pass_on_through_copy(editor, inst)
    declare(editor, {homes[value]: inst.op.result for value, inst in stranded.items()})
    reason = "the value is used where its definition no longer dominates"
    hold_in_variables(editor, list(editor.walk()), homes, reason)


def _pass_on_through_copy(editor: Editor, inst: Inst) -> None:
    insts = editor.block(inst.block).insts
    following = insts[insts.index(inst) + 1]
    type = F32X4 if inst.op.result is U32X4 else inst.op.result
    editor.insert(following, ops.COPY[type], inst.id, dest=inst.dest)


def _copy_stranded_resources(editor: Editor) -> None:
    """No variable can hold a resource, so it is named again where it is needed."""
    operands: dict[Value, tuple[Operand, ...]] = {}
    for user, source in _stranded_uses(editor):
        if source.op.result in RESOURCES and (current := editor.get(user.id)):
            if source.id not in operands:
                # A variable may have changed by the time of the use.
                operands[source.id] = tuple(
                    editor.insert(source, ops.COPY, each) if type(each) is Register else each
                    for each in source.args
                )
            again, origin = editor.new_value(), editor.origin(current)
            copy = Inst(again, source.op, operands[source.id], source.attrs, current.block, origin)
            editor.place(copy, current)
            args = tuple(again if each == source.id else each for each in current.args)
            editor.update(current.with_args(args), "its resource no longer dominates it")


def _stranded_uses(editor: Editor) -> list[tuple[Inst, Inst]]:
    dominates = editor.flow.dominates
    return [
        (inst, source)
        for inst in editor.walk()
        for operand in inst.args
        if type(operand) is Value
        and (source := editor.get(operand))
        and source.block != inst.block
        and not dominates(source.block, inst.block)
    ]
