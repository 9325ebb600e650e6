"""Gives each loop a single entry."""

from collections.abc import Iterator, Mapping, Sequence

from explorer.backends.structure.variables import declare, redirect, restore_dominance
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.flow import Flow
from explorer.ir.operands import Register
from explorer.ir.program import Program
from explorer.ir.types import U32
from explorer.passes.base import Context


def is_reducible(flow: Flow) -> bool:
    rank = flow.rank
    return all(
        rank[successor] > rank[block] or flow.dominates(successor, block)
        for block in flow.order
        for successor in flow.successors[block]
    )


def require_nestable(program: Program) -> None:
    if any(block.phis for block in program.blocks.values()) or not is_reducible(program.flow):
        raise ValueError("leave-ssa and single-entry-loops must run first")


def make_reducible(editor: Editor, context: Context) -> None:
    """A cycle with several entries gets a new header, which switches to the one that was meant.

    Nothing is duplicated. The program must have no phis.
    """
    flow = editor.flow
    if is_reducible(flow):
        return
    if any(block.phis for block in editor.before.blocks.values()):
        raise ValueError("the program still has phis; leave-ssa must run first")
    sources = {
        block: [each for each in flow.predecessors[block] if each in flow.rank]
        for block in flow.order
    }
    regions = [flow.order]
    with editor.together():
        while regions:
            for cycle in list(_cycles(regions.pop(), flow.successors, flow.predecessors)):
                inside = set(cycle)
                entries = [block for block in cycle if not inside.issuperset(sources[block])]
                if len(entries) > 1:
                    _add_header(editor, entries, sources)
                regions.append(sorted(inside.difference(entries), key=flow.rank.__getitem__))
        restore_dominance(editor)


def _add_header(editor: Editor, entries: list[int], sources: Mapping[int, list[int]]) -> None:
    like = editor.block(entries[0]).insts[0]
    selector = Register(f"ENTRY{entries[0]}")
    declare(editor, {selector: U32})
    cases = range(1, len(entries))
    header = editor.add_block(like, ops.SWITCH, selector, *cases, targets=tuple(entries))
    if len(entries) == 2:
        is_first = editor.insert(header, ops.IEQ, selector, 0)
        editor.retarget(header, "the loop has two entries", ops.BRANCH, (is_first,), entries)
    for number, entry in enumerate(entries):
        for source in sources[entry]:
            end = editor.block(source).terminator
            detour = editor.add_block(end, ops.JUMP, targets=(header.block,))
            editor.insert(detour, ops.COPY, number, dest=selector)
            redirect(editor, end, {entry: detour.block}, "a loop can have only one entry")


def _cycles(
    blocks: Sequence[int],
    successors: Mapping[int, Sequence[int]],
    predecessors: Mapping[int, Sequence[int]],
) -> Iterator[list[int]]:
    """The strongly connected groups of more than one block among `blocks` (Kosaraju)."""
    unclaimed = set(blocks)
    root = -1
    edges = {block: [each for each in successors[block] if each in unclaimed] for block in blocks}
    for start in Flow({root: blocks, **edges}).order[1:]:
        if start not in unclaimed:
            continue
        unclaimed.remove(start)
        group = [start]
        for block in group:
            found = [each for each in predecessors[block] if each in unclaimed]
            unclaimed.difference_update(found)
            group += found
        if len(group) > 1:
            yield group
