"""Flattening of the tables that user data points to."""

from explorer.ir import opcodes as ops
from explorer.ir.descriptors import Descriptor, Expression, WordsSource
from explorer.ir.editor import Editor
from explorer.passes.base import Context
from explorer.passes.gcn.resources.explanations import Explanations
from explorer.passes.gcn.resources.labels import label
from explorer.passes.gcn.resources.words import Words


def flatten_tables(editor: Editor, context: Context) -> None:
    """A word whose place is fixed for the draw comes from the flat buffer, which the host fills.

    The reads that only fetched a descriptor are gone by now.
    """
    reads = list(editor.walk(ops.LOAD_POINTER))
    if not reads:
        return
    explanations = Explanations(Words(editor))
    words = {read.id: explanations.words.fixed(read.id) for read in reads}
    needed = _needed(editor, {id for id, word in words.items() if word is not None})
    slots: dict[Expression, int] = {}
    flattened = []
    for read in reads:
        if (word := words[read.id]) is None:
            why = explanations.why_not_fixed(read)
            editor.decline(read, f"only a run can tell its address: {why}")
        elif read.id in needed:
            flattened.append((read, word, slots.setdefault(word, len(slots))))
    if not flattened:
        return
    source = WordsSource("flattened tables", tuple(slots))
    uses = tuple(read.id for read, _, _ in flattened)
    note = "; ".join(f"{4 * slot:#x}: {label([word])}" for word, slot in slots.items())
    trace = tuple(step for read, *_ in flattened for step in explanations.of_read(read))
    with editor.together():
        row = Descriptor("flat_buffer", source, note=note, uses=uses, trace=trace)
        number = editor.add_descriptors([row])
        for read, word, slot in flattened:
            buffer = editor.insert(read, ops.BUFFER_DESCRIPTOR, 0, row=number)
            reason = f"the host copies {label([word])} to the flat buffer"
            editor.rewrite(read, reason, ops.LOAD_BUFFER, buffer, 4 * slot)
        for inst in editor.before:
            if inst.op.removable and inst.id not in needed:
                editor.remove(inst, "it only led to words that the host now copies")


def _needed(editor: Editor, fixed: set[object]) -> set[object]:
    """The values that effects depend on, once the fixed reads no longer need their addresses."""
    definitions = editor.before.definitions
    pending = [inst for inst in definitions.values() if not inst.op.removable]
    needed: set[object] = set()
    for inst in pending:
        for operand in () if inst.id in fixed else inst.args:
            if operand not in needed and operand in definitions:
                needed.add(operand)
                pending.append(definitions[operand])
    return needed
