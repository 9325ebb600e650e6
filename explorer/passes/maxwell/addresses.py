"""Traces a 64-bit address to the constant-buffer record that holds its base.

A record is the base if, on every way to the access, its low word is a term of the address's low
word and its high word a term of the high word. That tells a pointer from an index that also comes
from a constant buffer, whatever the order of the operands.
"""

from collections.abc import Callable
from typing import NamedTuple

from explorer.guest.profiles import Driver
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import TraceStep, Verdict
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Operand
from explorer.ir.program import Inst
from explorer.ir.types import U64
from explorer.passes.matching import split_constant
from explorer.passes.maxwell.constant_reads import (
    ConstantRead,
    constant_read,
    is_available,
    why_trace_ends,
)
from explorer.passes.maxwell.terms import Terms
from explorer.passes.tracing import Node, Walk

GLOBAL_TO_BUFFER = {
    ops.LOAD_GLOBAL: ops.LOAD_BUFFER,
    ops.STORE_GLOBAL: ops.STORE_BUFFER,
    ops.ATOMIC_GLOBAL: ops.ATOMIC_BUFFER,
}


class AddressTrace(NamedTuple):
    base: ConstantRead | None
    problem: str
    """Why there is no base."""
    record: Callable[[], tuple[TraceStep, ...]]


class AddressTracer:
    def __init__(self, editor: Editor, driver: Driver) -> None:
        self._editor = editor
        self._slots = driver.storage_slots(editor.header.stage)
        self._words = Terms(editor, 0), Terms(editor, 1)

    def trace(self, access: Inst) -> AddressTrace:
        low, high = (
            Walk(self._editor, access, access.args[0], terms, spills=True) for terms in self._words
        )
        low_reads, high_reads = _reads(low), _reads(high)
        always_high = _on_every_way(high, high_reads)
        bases = [
            read
            for read in _on_every_way(low, low_reads)
            if _next_word(read) in always_high and is_available(self._editor, read.variable, access)
        ]
        if len(bases) > 1:
            in_table = [read for read in bases if read.cbuf == 0 and read.offset in self._slots]
            bases = in_table or bases
        base = bases[0] if len(bases) == 1 else None
        pointers = {read for read in low_reads.values() if _next_word(read) in high_reads.values()}

        def record() -> tuple[TraceStep, ...]:
            return low.record(_verdicts(low, low_reads, pointers, base))

        return AddressTrace(base, "" if base else _problem(low, pointers), record)


def as_buffer_access(editor: Editor, access: Inst, reason: str, *place: Operand) -> None:
    """Rewrite a global access to use a buffer and an offset, keeping its other operands."""
    assert access.op.variant
    op = GLOBAL_TO_BUFFER[access.op.base][access.op.variant]
    others = access.positional[1:]
    editor.rewrite(access, reason, op, *place, *others, **access.named, **access.attrs)


def without_displacement(editor: Editor, access: Inst) -> tuple[Operand, int]:
    variable, displacement = split_constant(editor, access.args[0], ops.IADD[U64])
    return (access.args[0], 0) if variable is None else (variable, displacement)


def _next_word(read: ConstantRead) -> ConstantRead:
    return read._replace(offset=read.offset + 4)


def _reads(walk: Walk) -> dict[Node, ConstantRead]:
    """An array's index has another value in an earlier iteration, so such a read does not count."""
    found = ((node, constant_read(walk.editor, inst)) for node, inst in walk.insts.items())
    return {
        node: read
        for node, read in found
        if read and (read.variable is None or not node.earlier_iteration)
    }


def _on_every_way(walk: Walk, reads: dict[Node, ConstantRead]) -> list[ConstantRead]:
    """Starts from "all of them" and narrows, so that a pointer that a loop advances is kept."""
    candidates = list(dict.fromkeys(reads.values()))
    bits = {read: 1 << index for index, read in enumerate(candidates)}
    terms = dict.fromkeys(walk.inputs, -1)
    changed = True
    while changed:
        changed = False
        for node, inputs in reversed(walk.inputs.items()):
            if walk.merges(node):
                found = -1
                for each in inputs:
                    found &= -1 if each.operand is UNDEF else terms[each]
            else:
                found = bits[reads[node]] if node in reads else 0
                for each in inputs:
                    found |= terms[each]
            changed |= found != terms[node]
            terms[node] = found
    return [read for read in candidates if terms[walk.root] & bits[read]]


def _problem(low: Walk, pointers: set[ConstantRead]) -> str:
    if pointers:
        names = " or ".join(sorted(map(str, pointers)))
        return f"no one record is its base on every path; it may come from {names}"
    ends = [node for node in low.insts if not low.inputs[node]]
    loaded = [node for node in ends if not low.insts[node].op.pure]
    why = f": {why_trace_ends(low, loaded[0])}" if loaded else ""
    return f"it does not come from a constant-buffer record{why}"


def _verdicts(
    low: Walk,
    reads: dict[Node, ConstantRead],
    pointers: set[ConstantRead],
    base: ConstantRead | None,
) -> dict[Operand, tuple[Verdict, str]]:
    verdicts: dict[Operand, tuple[Verdict, str]] = {}
    for node, inputs in low.inputs.items():
        read = reads.get(node)
        if read and read == base:
            verdicts[node.operand] = "source", f"{read} and the next word are the base address"
        elif read in pointers:
            verdict: Verdict = "rejected" if base else "source"
            verdicts[node.operand] = verdict, f"{read} is a pointer, but not the only one"
        elif read:
            verdicts[node.operand] = "rejected", "the next word is not in the address's high word"
        elif not base and not inputs and node in low.insts:
            verdicts[node.operand] = "stopped", why_trace_ends(low, node)
    return verdicts
