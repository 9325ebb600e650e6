"""Reads from a geometry shader's copy shader which output each word of the ring is."""

from math import gcd
from typing import NamedTuple

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Const, Operand
from explorer.ir.program import Program
from explorer.passes.base import Context
from explorer.passes.copies import remove_copies
from explorer.passes.gcn.masks.lane_masks import convert_lane_masks
from explorer.passes.gcn.masks.padding_lanes import drop_padding_lanes
from explorer.passes.gcn.rings.accesses import Word
from explorer.passes.gcn.rings.offsets import Offsets
from explorer.passes.simplify.driver import simplify
from explorer.passes.ssa import construct_ssa

_PREPARATION = (
    construct_ssa, remove_copies, simplify, convert_lane_masks, drop_padding_lanes, simplify,
)  # fmt: skip
_COPY_SCALE = 16
"""Sixteen lanes' words are interleaved, so the copy shader's offsets are this many times larger."""


class Exports(NamedTuple):
    copied: dict[int, list[Word]]
    """By the offset at which the geometry shader writes the first vertex's value."""
    constants: list[tuple[Word, Operand]]
    computed: list[Word]

    @property
    def most_vertices(self) -> int:
        """Each word has room for every vertex before the next word starts. 0 if nothing tells."""
        return gcd(*self.copied) // 4


def read_exports(program: Program, context: Context) -> Exports:
    for prepare in _PREPARATION:
        editor = Editor(program, "copy shader")
        prepare(editor, context)
        program = editor.finish()
    editor = Editor(program, "copy shader")
    offsets, exports = Offsets(editor, {}), Exports({}, [], [])
    for store in editor.walk(ops.STORE_OUTPUT):
        word, value = Word(store.text("attribute"), store.number("component")), store.args[0]
        load = editor.get(value)
        offset = offsets.of_access(load) if load and load.op is ops.LOAD_BUFFER else None
        if offset and list(offset.terms.values()) == [4] and offset.constant % _COPY_SCALE == 0:
            exports.copied.setdefault(offset.constant // _COPY_SCALE, []).append(word)
        elif isinstance(value, Const):
            exports.constants.append((word, value))
        elif value is not UNDEF:
            exports.computed.append(word)
    return exports
