"""Copy and phi removal."""

from collections.abc import Iterable, Iterator

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Operand, Register, Value
from explorer.ir.program import Inst
from explorer.passes.base import Context


def remove_copies(editor: Editor, context: Context) -> None:
    """Remove copies, and each group of phis that only passes one value around."""
    phis = []
    for inst in editor.walk(ops.COPY, ops.PHI):
        if inst.dest or Register in map(type, inst.args):
            editor.decline(inst, "it involves a register, whose contents can change")
        elif inst.op.base is ops.PHI:
            phis.append(inst.id)
        else:
            editor.replace(inst, inst.args[0], "its users can read what it copies")
    remove_redundant_phis(editor, phis)


def remove_redundant_phis(editor: Editor, phis: Iterable[Value]) -> None:
    for group in _cycles(editor, phis):
        members = [phi for phi in map(editor.get, group) if phi]
        sources = {operand for phi in members for operand in phi.args}.difference(group)
        if len(sources) <= 1:
            source = next(iter(sources), UNDEF)
            for phi in members:
                editor.replace(phi, source, "every way into it brings the same value")
        elif len(members) > 1:
            _remove_trivial(editor, members)


def _remove_trivial(editor: Editor, phis: list[Inst]) -> None:
    """Within a cycle that does vary, the phis that merely hand another one on."""
    users: dict[Operand, list[Value]] = {}
    for phi in phis:
        for operand in phi.args:
            users.setdefault(operand, []).append(phi.id)
    pending = [phi.id for phi in phis]
    while pending:
        if (each := editor.get(pending.pop())) and len(sources := set(each.args) - {each.id}) == 1:
            source = sources.pop()
            editor.replace(each, source, "every way into it brings the same value")
            affected = users.pop(each.id, [])
            pending += affected
            users.setdefault(source, []).extend(affected)


def _cycles(editor: Editor, values: Iterable[Value]) -> Iterator[list[Value]]:
    """The strongly connected groups of phis, each after those that feed it (Tarjan)."""
    operands: dict[Operand, tuple[Operand, ...]] = {
        phi.id: phi.args for phi in map(editor.get, values) if phi
    }
    low: dict[Operand, int] = {}
    open_phis: list[Value] = []
    finished = len(operands)
    for root in operands:
        if root in low or not isinstance(root, Value):
            continue
        low[root] = 0
        open_phis.append(root)
        path = [(root, 0, iter(operands[root]))]
        while path:
            phi, position, pending = path[-1]
            for operand in pending:
                if operand in low:
                    low[phi] = min(low[phi], low[operand])
                elif operand in operands and isinstance(operand, Value):
                    low[operand] = len(open_phis)
                    path.append((operand, len(open_phis), iter(operands[operand])))
                    open_phis.append(operand)
                    break
            else:
                path.pop()
                if low[phi] < position:
                    low[path[-1][0]] = min(low[path[-1][0]], low[phi])
                    continue
                group = open_phis[position:]
                del open_phis[position:]
                low.update(dict.fromkeys(group, finished))
                yield group
