"""Turns phis into variables."""

from collections import Counter
from collections.abc import Mapping, Sequence

from explorer.backends.structure.live_ranges import live_ranges, overlap, united
from explorer.backends.structure.partition import Partition
from explorer.backends.structure.variables import declare, hold_in_variables, redirect, variable_for
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Operand, Register, Value
from explorer.ir.program import Inst, Program
from explorer.ir.types import Type
from explorer.passes.base import Context


def leave_ssa(editor: Editor, context: Context) -> None:
    """A phi shares its variable with each operand that is never live at the same time as it.

    The other operands are copied on their edges.
    """
    program = editor.before
    phis = [phi for block in program.blocks.values() for phi in block.phis]
    if not phis:
        return
    homes = _coalesce(program, phis)
    types = {homes[phi.id]: phi.op.result for phi in phis}
    copies: dict[int, dict[int, dict[Register, Operand]]] = {}
    for phi in phis:
        for source, operand in zip(phi.targets, phi.args, strict=True):
            operand = homes.get(operand, operand)
            if operand is not UNDEF and operand is not homes[phi.id]:
                copies.setdefault(source, {}).setdefault(phi.block, {})[homes[phi.id]] = operand
    with editor.together():
        declare(editor, types)
        for phi in phis:
            editor.remove(phi, f"it is now the variable {homes[phi.id]!r}")
        others = [inst for inst in program if inst.op.base is not ops.PHI]
        hold_in_variables(editor, others, homes, "the value lives in the variable of a phi")
        for source, edges in copies.items():
            _copy_on_edges(editor, program.blocks[source].terminator, edges, types)


def _coalesce(program: Program, phis: Sequence[Inst]) -> dict[Operand, Register]:
    definitions, rank = program.definitions, program.flow.rank
    pairs = [
        (phi, definitions[operand], rank.get(source, 0) < rank.get(phi.block, 0))
        for phi in phis
        for source, operand in zip(phi.targets, phi.args, strict=True)
        if type(operand) is Value and definitions[operand].dest is None
    ]
    # Back edges choose first, since a copy there would run in every iteration.
    pairs.sort(key=lambda pair: pair[2])
    members = {phi.id for phi in phis} | {source.id for _, source, _ in pairs}
    ranges = live_ranges(program, members)
    groups = Partition()
    for phi, source, _ in pairs:
        mine, theirs = groups.find(phi.id), groups.find(source.id)
        if mine != theirs and not overlap(ranges[mine], ranges[theirs]):
            groups.join(mine, theirs)
            ranges[mine] = united(ranges[mine], ranges.pop(theirs))
    variables = {root: variable_for(root) for root in {groups.find(phi.id) for phi in phis}}
    return {value: home for value in members if (home := variables.get(groups.find(value)))}


def _copy_on_edges(
    editor: Editor,
    end: Inst,
    edges: Mapping[int, dict[Register, Operand]],
    types: Mapping[Register, Type],
) -> None:
    detours = {}
    for target, copies in edges.items():
        place = end
        if end.op is not ops.JUMP:
            place = editor.add_block(end, ops.JUMP, targets=(target,))
            detours[target] = place.block
        _copy_in_parallel(editor, place, copies, types)
        editor.explain(place, f"the variables of b{target} get their values on the way there")
    if detours and (current := editor.get(end.id)):
        redirect(editor, current, detours, "the copies must run on this edge alone")


def _copy_in_parallel(
    editor: Editor, before: Inst, copies: dict[Register, Operand], types: Mapping[Register, Type]
) -> None:
    """Write a variable only when no other copy still reads it. A spare value cuts a cycle."""
    readers = Counter(copies.values())
    ready = [variable for variable in copies if not readers[variable]]
    saved: dict[Operand, Operand] = {}
    while copies:
        if not ready:
            variable = next(reversed(copies))
            saved[variable] = editor.insert(before, ops.COPY[types[variable]], variable)
            ready.append(variable)
        variable = ready.pop()
        source = copies.pop(variable)
        editor.insert(before, ops.COPY[types[variable]], saved.get(source, source), dest=variable)
        readers[source] -= 1
        if isinstance(source, Register) and source in copies and not readers[source]:
            ready.append(source)
