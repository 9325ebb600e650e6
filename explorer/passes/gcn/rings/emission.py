"""Gives each emitted vertex its outputs.

The ring is read only after the shader ends, so compilers move its stores past the emit messages.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import ZERO, Operand
from explorer.ir.program import Inst
from explorer.passes.gcn.resources.linear import Linear
from explorer.passes.gcn.rings.accesses import Access, Rings
from explorer.passes.gcn.rings.copy_shader import Exports


class Store(NamedTuple):
    access: Access
    start: int
    """The offset of the same word in the first vertex."""
    word: int
    vertex: Linear


def emit_vertices(rings: Rings, stores: Sequence[Store], exports: Exports) -> None:
    editor = rings.editor
    in_block: dict[int, list[Store]] = {}
    for store in stores:
        if store.start in exports.copied:
            in_block.setdefault(store.access.inst.block, []).append(store)
        else:
            editor.remove(store.access.inst, "the copy shader exports nothing from this place")
    messages: dict[int, list[Inst]] = {}
    for message in editor.walk(ops.EMIT_VERTEX, ops.END_PRIMITIVE):
        messages.setdefault(message.block, []).append(message)
    blocks = dict.fromkeys((*in_block, *messages))
    vertices = {
        block: _vertices(in_block.get(block, []), messages.get(block, [])) for block in blocks
    }
    if all(each is not None for each in vertices.values()):
        for block, found in vertices.items():
            _emit_in_block(rings, exports, messages[block], found or [])
    else:
        kept = [store for each in in_block.values() for store in each]
        _Replay(rings, exports).convert(kept, [each for run in messages.values() for each in run])


def _vertices(stores: list[Store], messages: list[Inst]) -> list[list[Store]] | None:
    """The stores of each vertex, if a block writes just as many neighbouring ones as it emits."""
    emits = sum(each.op is ops.EMIT_VERTEX for each in messages)
    numbers = {each.vertex.constant for each in stores}
    first = min(numbers, default=0)
    if numbers != set(range(first, first + emits)):
        return None
    if any(each.vertex.terms != stores[0].vertex.terms for each in stores):
        return None
    vertices: list[list[Store]] = [[] for _ in range(emits)]
    for store in stores:
        vertices[store.vertex.constant - first].append(store)
    return vertices


def _emit_in_block(
    rings: Rings, exports: Exports, messages: list[Inst], vertices: list[list[Store]]
) -> None:
    """A message waits for the last store to its vertex, and for the messages before it."""
    editor = rings.editor
    insts = editor.block(messages[0].block).insts
    position = {inst.id: index for index, inst in enumerate(insts)}
    pending, due, plan = iter(vertices), 0, []
    for message in messages:
        stores = next(pending) if message.op is ops.EMIT_VERTEX else []
        due = max(due, position[message.id], *(position[each.access.inst.id] for each in stores))
        plan.append((message, stores, insts[due + 1]))
    for message, stores, before in plan:
        values = [(each.start, each.access.inst.positional[-1]) for each in stores]
        if message.op is ops.EMIT_VERTEX:
            _write_outputs(rings, exports, values, before, [each.access.inst for each in stores])
        editor.place(_copy(editor, message), before)
    for message, stores, _ in plan:
        for store in stores:
            word = exports.copied[store.start][0]
            editor.remove(store.access.inst, f"this place in the ring is {word}")
        editor.remove(message, "the message now follows the outputs of its vertex")


def _copy(editor: Editor, message: Inst) -> Inst:
    origin = editor.origin(message)
    return Inst(editor.new_value(), message.op, (), message.attrs, message.block, origin)


def _write_outputs(
    rings: Rings,
    exports: Exports,
    values: Sequence[tuple[int, Operand]],
    before: Inst,
    sources: Sequence[Inst],
) -> None:
    editor = rings.editor
    outputs = [
        (word, editor.resolve(value), source)
        for (start, value), source in zip(values, sources, strict=True)
        for word in exports.copied[start]
    ]
    for word, value, source in outputs + [(*each, before) for each in exports.constants]:
        op = ops.STORE_OUTPUT
        args, attrs = op.bind((value,), {"attribute": word.attribute, "component": word.component})
        origin = editor.origin(source)
        editor.place(Inst(editor.new_value(), op, args, attrs, before.block, origin), before)


class _Replay:
    """Keeps the ring in local memory, and emits its vertices when the shader ends.

    After the scratch bytes come the count of vertices, a word for each count that says whether a
    strip ends there, and the ring.
    """

    def __init__(self, rings: Rings, exports: Exports) -> None:
        self.rings, self.editor, self.exports = rings, rings.editor, exports
        header = self.editor.header
        self.most = header.output_vertices
        self.count = header.local_memory_size
        self.cuts = self.count + 4
        self.ring = self.cuts + 4 * (self.most + 1)

    def convert(self, stores: Sequence[Store], messages: Sequence[Inst]) -> None:
        editor = self.editor
        starts = {each.start: each.access.inst for each in stores}
        size = self.ring + max(starts, default=0) + 4 * self.most
        reason = "stores and emit messages do not pair up, so vertices wait in local memory"
        editor.set_header(editor.header._replace(local_memory_size=size), reason)
        editor.insert(editor.block(editor.flow.entry).insts[0], ops.STORE_LOCAL, self.count, 0)
        for store in stores:
            inst = store.access.inst
            offset = self.rings.offsets.build(store.access.offset.plus(Linear(self.ring)), inst)
            value = editor.resolve(inst.positional[-1])
            editor.rewrite(inst, reason, ops.STORE_LOCAL, offset, value)
        for message in messages:
            self._record(message)
        ends = list(editor.walk(ops.RETURN))
        if ends:
            loop = self._loop(ends[-1], starts)
            for end in ends:
                editor.retarget(end, "the vertices are emitted at the end", ops.JUMP, (), (loop,))

    def _record(self, message: Inst) -> None:
        emit = partial(self.editor.insert, message)
        count: Operand = emit(ops.LOAD_LOCAL, self.count)
        if message.op is ops.EMIT_VERTEX:
            count = emit(ops.IMIN, emit(ops.IADD, count, 1), self.most)
            emit(ops.STORE_LOCAL, self.count, count)
        place = emit(ops.IADD, emit(ops.SHL, count, 2), self.cuts)
        cuts = int(message.op is ops.END_PRIMITIVE)
        self.editor.rewrite(message, "the message waits for the end", ops.STORE_LOCAL, place, cuts)

    def _loop(self, like: Inst, starts: dict[int, Inst]) -> int:
        """Returns the block to enter."""
        editor, vertex = self.editor, self.editor.new_value()
        done = editor.add_block(like, ops.RETURN)
        entry, test, body, cut, latch = (editor.add_block(like, ops.RETURN) for _ in range(5))
        count = editor.insert(entry, ops.LOAD_LOCAL, self.count)
        emit = partial(editor.insert, body)
        offset = emit(ops.SHL, vertex, 2)
        values = [
            (at, emit(ops.LOAD_LOCAL, emit(ops.IADD, offset, self.ring + at))) for at in starts
        ]
        _write_outputs(self.rings, self.exports, values, body, list(starts.values()))
        emit(ops.EMIT_VERTEX)
        ends_strip = emit(ops.INE, emit(ops.LOAD_LOCAL, emit(ops.IADD, offset, self.cuts + 4)), 0)
        editor.insert(cut, ops.END_PRIMITIVE)
        args, attrs = ops.PHI.bind((ZERO, editor.insert(latch, ops.IADD, vertex, 1)), {})
        sources = (entry.block, latch.block)
        editor.place(
            Inst(vertex, ops.PHI, args, attrs, test.block, editor.origin(like), sources), test
        )
        for end, op, inputs, targets in (
            (entry, ops.JUMP, (), (test,)),
            (test, ops.BRANCH, (editor.insert(test, ops.ILT, vertex, count),), (body, done)),
            (body, ops.BRANCH, (ends_strip,), (cut, latch)),
            (cut, ops.JUMP, (), (latch,)),
            (latch, ops.JUMP, (), (test,)),
        ):
            blocks = [each.block for each in targets]
            editor.retarget(end, "a loop emits the vertices that waited", op, inputs, blocks)
        return entry.block
