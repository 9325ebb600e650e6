"""A geometry shader's two rings.

Word w of an input vertex lies 256 * w bytes after that vertex's offset. Word w of output vertex v
lies at 4 * (w * most_vertices + v).
"""

from collections import Counter

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.program import Header, Inst
from explorer.passes.base import Context
from explorer.passes.gcn.resources.linear import Linear
from explorer.passes.gcn.rings.accesses import (
    POSITION_FIRST,
    Access,
    Declined,
    Rings,
    Word,
    position_first,
    word_at,
)
from explorer.passes.gcn.rings.copy_shader import Exports, read_exports
from explorer.passes.gcn.rings.emission import Store, emit_vertices

_INPUT_WORD_STRIDE = 256
_MOST_VERTICES = 1024
_TOPOLOGIES = ("points", "line_strip", "triangle_strip")


def convert_inputs(editor: Editor, context: Context) -> None:
    rings = Rings(editor)
    if not (insts := rings.buffer_accesses("gs_input")):
        return
    with rings.converting("the input ring"):
        accesses = rings.accesses(insts)
        rings.rewrite(accesses, [_input_word(rings, each) for each in accesses])
        rings.assume(insts[0], POSITION_FIRST)


def _input_word(rings: Rings, access: Access) -> Word:
    words, rest = rings.split(access, access.offset, _INPUT_WORD_STRIDE)
    vertex, odd = rest.divided(4)
    if access.writes or odd != Linear() or list(access.symbols.values()) != [4]:
        raise Declined(access.inst, "it is no load at four times a vertex's offset")
    return word_at(access, words.times(4), position_first)._replace(vertex=vertex)


def convert_outputs(editor: Editor, context: Context) -> None:
    rings = Rings(editor)
    if not (insts := rings.buffer_accesses("gs_output")):
        return
    with rings.converting("the output ring"):
        for message in editor.walk(ops.EMIT_VERTEX):
            if message.number("stream"):
                raise Declined(message, "only transform feedback would read its stream")
        accesses = rings.accesses(insts)
        exports = read_exports(context.copy_shader, context) if context.copy_shader else None
        header = _described(editor, context, exports, accesses)
        stores = [_store(rings, each, header.output_vertices) for each in accesses]
        if exports:
            _report_copy_shader(rings, context, exports, insts[0])
        else:
            exports = _assumed_exports(stores)
            rings.assume(insts[0], f"the copy shader is not at hand; {POSITION_FIRST}")
        editor.set_header(header, f"the ring has room for {header.output_vertices} vertices")
        emit_vertices(rings, stores, exports)


def _described(
    editor: Editor, context: Context, exports: Exports | None, accesses: list[Access]
) -> Header:
    registers = context.state.registers
    most = registers.get("vgt_gs_max_vert_out") or (exports and exports.most_vertices)
    most = most or _likely_vertices(accesses, _most_emits(editor))
    if most > _MOST_VERTICES:
        raise Declined(accesses[0].inst, f"no ring has room for {most} vertices")
    instancing = registers.get("vgt_gs_instance_cnt", 0)
    return editor.header._replace(
        output_vertices=most,
        output_topology=_TOPOLOGIES[min(registers.get("vgt_gs_out_prim_type", 2) & 63, 2)],
        invocations=max(instancing >> 2 & 0x7F, 1) if instancing & 1 else 1,
    )


def _likely_vertices(accesses: list[Access], emits: int) -> int:
    """The most room with which the first vertices each have a position of four words."""
    places = {each.offset.constant // 4 for each in accesses}
    for room in sorted(places - {0}, reverse=True):
        vertices = range(sum(place < room for place in places))
        positions = {word * room + vertex for word in range(4) for vertex in vertices}
        if len(vertices) <= emits and positions <= places:
            return room
    return max(emits, 1)


def _most_emits(editor: Editor) -> int:
    """On any path that goes through each loop once."""
    emits = Counter(inst.block for inst in editor.walk(ops.EMIT_VERTEX))
    so_far: dict[int, int] = {}
    for block in editor.flow.order:
        earlier = (so_far.get(each, 0) for each in editor.flow.predecessors[block])
        so_far[block] = max(earlier, default=0) + emits[block]
    return max(so_far.values())


def _store(rings: Rings, access: Access, most_vertices: int) -> Store:
    place, vertex = divmod(access.offset.constant, 4 * most_vertices)
    vertices, odd = access.offset._replace(constant=vertex).divided(4)
    if not access.writes or odd != Linear():
        raise Declined(access.inst, "it is no store of a whole word")
    if any(abs(factor) >= most_vertices > 1 for factor in vertices.terms.values()):
        raise Declined(access.inst, "only a run can tell which output it writes")
    return Store(access, 4 * most_vertices * place, place, vertices)


def _assumed_exports(stores: list[Store]) -> Exports:
    words = {
        each.start: [word_at(each.access, Linear(4 * each.word), position_first)] for each in stores
    }
    return Exports(words, [], [])


def _report_copy_shader(rings: Rings, context: Context, exports: Exports, inst: Inst) -> None:
    if not context.state.copy_registers:
        rings.assume(inst, "copy_registers are not known; paramN is taken to be output N")
    for word in exports.computed:
        message = f"the copy shader does not simply copy {word}, which is left unwritten"
        rings.editor.report("warning", "ring-kept", inst, message)
