"""Picks the rings that a stage has."""

from collections.abc import Mapping

from explorer.ir import opcodes as ops
from explorer.ir.deferred import Deferred
from explorer.ir.editor import Editor
from explorer.ir.program import Stage
from explorer.passes.base import Context, PassFunction

_FEEDERS = Deferred(f"{__package__}.feeders")
_GEOMETRY = Deferred(f"{__package__}.geometry")
_TESSELLATION = Deferred(f"{__package__}.tessellation")
_CONVERSIONS: Mapping[Stage, tuple[PassFunction, ...]] = {
    "vertex": (_FEEDERS.convert_local_outputs, _FEEDERS.convert_export_outputs),
    "tess_control": (_TESSELLATION.convert_hull,),
    "tess_eval": (_TESSELLATION.convert_domain, _FEEDERS.convert_export_outputs),
    "geometry": (_GEOMETRY.convert_inputs, _GEOMETRY.convert_outputs),
}


def convert_rings(editor: Editor, context: Context) -> None:
    """A ring is converted whole or not at all. One that is kept stays LDS or a buffer."""
    conversions = _CONVERSIONS.get(editor.header.stage, ())
    if conversions and _may_have_rings(editor):
        for convert in conversions:
            with editor.together():
                convert(editor, context)


def _may_have_rings(editor: Editor) -> bool:
    """Most vertex shaders write no memory, and so feed the rasteriser."""
    stores = editor.walk(ops.STORE_BUFFER, ops.STORE_SHARED)
    return editor.header.stage != "vertex" or any(stores)
