"""Sony's layout of patches in LDS.

A group's input control points come first, then its output control points, then its patch values.
The driver binds a constant buffer that gives the strides and where the regions start.
"""

from collections import Counter
from collections.abc import Sequence

from explorer.guest.expressions import evaluate
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Const, Operand, Register
from explorer.ir.program import Inst
from explorer.passes.base import Context
from explorer.passes.gcn.resources.linear import Linear
from explorer.passes.gcn.resources.words import Words
from explorer.passes.gcn.rings.accesses import SLOT, Access, Declined, Word, location_name, word_at
from explorer.passes.gcn.rings.patches import Layout, Patches, patch_stride

INPUT_STRIDE, _OUTPUT_STRIDE, _VALUES_SIZE, _OUTPUTS_SIZE = 0, 4, 16, 24
"""Byte offsets in the constant buffer."""
_PATCHES, _OUTPUTS, _VALUES = Register("patches"), Register("outputs"), Register("values")
_SYMBOLS = {8: _PATCHES, 12: _OUTPUTS, 20: _VALUES}
_ROOMY = 32 * SLOT
"""Stands for a size that the state does not give. The code works for any that holds its data."""
_SEARCHED = 64


class Constants:
    """The driver's buffer is the one whose first words most of the LDS addresses are made from."""

    def __init__(self, editor: Editor, context: Context, accesses: Sequence[Inst]) -> None:
        self.sums: dict[Operand, Linear] = {}
        self.sizes: dict[int, int] = {}
        """By their offset, those that the state gives and those that the code reads."""
        self.given: set[int] = set()
        loads = [_feeding_loads(editor, access.args[0]) for access in accesses]
        uses = Counter(sharp for found in loads for sharp in set(found.values()))
        if not uses:
            return
        sharp = uses.most_common(1)[0][0]
        self._read_state(editor, context, sharp)
        for load in {load for found in loads for load in found if found[load] == sharp}:
            offset = load.args[1]
            assert isinstance(offset, Const)
            if offset.bits in _SYMBOLS:
                self.sums[load.id] = Linear(0, {_SYMBOLS[offset.bits]: 1})
            else:
                self.sums[load.id] = Linear(self.sizes.setdefault(offset.bits, _ROOMY))

    def _read_state(self, editor: Editor, context: Context, sharp: tuple[Operand, ...]) -> None:
        fixed = [word for word in map(Words(editor).fixed, sharp[:3]) if word is not None]
        for offset in (INPUT_STRIDE, _OUTPUT_STRIDE, _VALUES_SIZE, _OUTPUTS_SIZE):
            size = evaluate(("load_buffer", *fixed, offset), context.state)
            if size and size % SLOT == 0:
                self.sizes[offset] = size
                self.given.add(offset)


def _feeding_loads(editor: Editor, address: Operand) -> dict[Inst, tuple[Operand, ...]]:
    """The scalar loads that may be the driver's constants, each with the words of its V#."""
    loads, values = {}, [address]
    for value in values:
        match inst := editor.get(value):
            case Inst(op=ops.LOAD_BUFFER, args=(buffer, Const(bits=at))) if at <= _OUTPUTS_SIZE:
                if sharp := editor.get(buffer):
                    loads[inst] = sharp.args
            case Inst() if inst.op.pure and len(values) < _SEARCHED:
                values += [each for each in inst.args if each not in values]
    return loads


def lay_out(patches: Patches, constants: Constants, accesses: list[Access], likely: int) -> Layout:
    """`likely` is the number of control points to take if nothing tells."""
    regions: dict[tuple[int, ...], list[Access]] = {}
    for access in accesses:
        regions.setdefault(_start(access), []).append(access)
    inputs = regions.pop((0, 0, 0), []) if patches.is_hull else []
    *lower, last = [regions[start] for start in sorted(regions)] or [[]]
    if len(lower) > 1:
        raise Declined(last[0].inst, "LDS has more regions than control points and patch values")
    outputs = lower[0] if lower else last if _holds_control_points(patches, last) else []
    meanings: dict[int, Word] = {}
    count = patches.outputs
    for region, field, known in (
        (outputs, _OUTPUT_STRIDE, patches.outputs),
        (inputs, INPUT_STRIDE, patches.inputs),
    ):
        if not region:
            continue
        own = patches.stride_by_invocation([each for each in region if each.writes])
        stride = own or constants.sizes.get(field) or patches.vertex_stride(region, known, likely)
        if (size := patch_stride(region[0])) != _ROOMY or _OUTPUTS_SIZE in constants.given:
            count = count or size // stride
        for access in region:
            word = patches.control_point(access, access.offset, stride, location_name)
            meanings[id(access)] = word._replace(is_output=patches.is_hull and region is outputs)
    for access in accesses:
        if id(access) not in meanings:
            word = word_at(access, access.offset, "patch{}".format)
            meanings[id(access)] = word._replace(is_output=patches.is_hull)
    for access in inputs if patches.is_hull else accesses:
        if access.writes:
            raise Declined(access.inst, "it writes an input")
    assumption = "LDS is taken to hold patches as Sony's driver lays them out"
    return Layout([meanings[id(each)] for each in accesses], count or likely, assumption)


def _start(access: Access) -> tuple[int, ...]:
    """Orders the regions as they lie."""
    return tuple(access.symbols.get(symbol, 0) for symbol in (_VALUES, _OUTPUTS, _PATCHES))


def _holds_control_points(patches: Patches, region: list[Access]) -> bool:
    """A hull shader that passes its control points through writes only patch values."""
    if not region or _VALUES in region[0].symbols:
        return False
    return not patches.is_hull or any(patches.invocation in each.offset.terms for each in region)
