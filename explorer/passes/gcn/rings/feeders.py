"""Shaders whose outputs go to a ring: a local shader feeds a hull, an export shader a geometry."""

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.passes.base import Context
from explorer.passes.gcn.rings.accesses import (
    IN_LDS,
    POSITION_FIRST,
    Access,
    Declined,
    Rings,
    location_name,
    position_first,
    word_at,
)
from explorer.passes.gcn.rings.sony import Constants


def convert_export_outputs(editor: Editor, context: Context) -> None:
    """The ring's V# adds the lane, so an offset counts the bytes of the shader's own vertex."""
    rings = Rings(editor)
    if not (insts := rings.buffer_accesses("es_output")):
        return
    with rings.converting("the geometry shader's input ring"):
        accesses = _only_stores(rings.accesses(insts))
        rings.rewrite(accesses, [word_at(each, each.offset, position_first) for each in accesses])
        rings.assume(insts[0], POSITION_FIRST)


def convert_local_outputs(editor: Editor, context: Context) -> None:
    """Vertices lie one after another in LDS, and the lifter gives a vertex its lane's number."""
    insts = list(editor.walk(*IN_LDS))
    if not insts or any(editor.walk(ops.STORE_OUTPUT)):
        return
    is_sony = context.driver.name == "ps4"
    rings = Rings(editor, Constants(editor, context, insts).sums if is_sony else {})
    lanes = [each.id for each in editor.walk(ops.SYSTEM_VALUE) if each.attrs["name"] == "lane_id"]
    name_of = location_name if is_sony else position_first
    with rings.converting("the hull shader's inputs in LDS"):
        accesses = _only_stores(rings.accesses(insts))
        words = [word_at(each, each.offset.without(*lanes), name_of) for each in accesses]
        rings.rewrite(accesses, words)
        editor.set_header(editor.header._replace(shared_size=0), "nothing is left in LDS")
        if not is_sony:
            rings.assume(insts[0], POSITION_FIRST)


def _only_stores(accesses: list[Access]) -> list[Access]:
    for access in accesses:
        if not access.writes:
            raise Declined(access.inst, "it reads, and this stage only writes its ring")
    return accesses
