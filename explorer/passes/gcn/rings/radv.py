"""RADV's layout of patches. Every size is a constant in the code, so they are read from there.

LDS holds the inputs of a group's patches, and then for each patch its output control points and
its values, where the hull shader reads them back. The off-chip buffer, which the domain shader
reads, holds one attribute of all control points of all patches, then the next; the patch values
follow in the same way.
"""

from contextlib import suppress

from explorer.ir import opcodes as ops
from explorer.passes.gcn.resources.linear import Linear
from explorer.passes.gcn.rings.accesses import (
    POSITION_FIRST,
    SLOT,
    Access,
    Declined,
    Word,
    position_first,
    word_at,
)
from explorer.passes.gcn.rings.patches import Layout, Patches, patch_stride

_MOST_PATCHES = 40
_LEVELS = ("tess_outer", "tess_inner")


def lay_out(patches: Patches, accesses: list[Access], likely: int) -> Layout:
    """`likely` is the number of control points to take if nothing tells."""
    if patches.rings.editor.header.tess_domain != "isolines":
        with suppress(Declined):
            return _lay_out(_Group(patches, accesses, likely, _LEVELS), accesses)
    # Inner levels get no slot unless the hull shader writes them.
    return _lay_out(_Group(patches, accesses, likely, _LEVELS[:1]), accesses)


def _lay_out(group: "_Group", accesses: list[Access]) -> Layout:
    assumption = (
        f"a group is taken to have {group.patches} patches of {group.control_points} control "
        f"points; {POSITION_FIRST}, and the levels before the patch values"
    )
    return Layout(list(map(group.word, accesses)), group.control_points, assumption)


def _in_lds(access: Access) -> bool:
    return access.inst.op.base in (ops.LOAD_SHARED, ops.STORE_SHARED)


class _Group:
    def __init__(
        self, patches: Patches, accesses: list[Access], likely: int, levels: tuple[str, ...]
    ) -> None:
        self.levels = levels
        self.shared = patches
        self.off_chip = [each for each in accesses if not _in_lds(each)]
        for access in accesses:
            if patch_stride(access) <= 0 or patch_stride(access) % SLOT:
                raise Declined(access.inst, "its offset does not step from patch to patch")
        lds = list(filter(_in_lds, accesses))
        self._written = min(
            ((each.offset.constant, patch_stride(each)) for each in lds if each.writes),
            default=None,
        )
        inputs = list(filter(self._is_input, lds))
        self.outputs = [each for each in lds if not self._is_input(each)]
        self.inputs_size = patch_stride(inputs[0]) if inputs else 0
        widest = max(map(patch_stride, self.off_chip), default=0) // SLOT
        starts_at_0 = any(each.offset.constant < SLOT for each in self.off_chip)
        by_code = widest if widest > 1 or starts_at_0 else 0
        self.control_points = patches.outputs = patches.outputs or by_code or likely
        if inputs:
            self.input_stride = patches.vertex_stride(inputs, patches.inputs, self.control_points)
        counts = [patches.in_group] if patches.in_group else range(_MOST_PATCHES, 0, -1)
        self.patches = next(filter(self._fits, counts), 0)
        if not self.patches:
            raise Declined(accesses[0].inst, "no number of patches in a group fits the offsets")
        self.attributes = self._count_attributes()

    def _is_input(self, access: Access) -> bool:
        if self._written is None:
            return True
        lowest, size = self._written
        return patch_stride(access) != size or access.offset.constant < size <= lowest

    def _fits(self, count: int) -> bool:
        """Whether each constant offset then lies in the first patch."""
        start = count * self.inputs_size
        return all(
            each.offset.constant % (count * patch_stride(each)) < patch_stride(each)
            for each in self.off_chip
        ) and all(0 <= each.offset.constant - start < patch_stride(each) for each in self.outputs)

    def _count_attributes(self) -> int:
        """Of an output control point."""
        stride = self.shared.stride_by_invocation(self.outputs)
        if stride and stride * self.control_points < patch_stride(self.outputs[0]):
            return stride // SLOT
        size, values = self.control_points * SLOT, self.patches * SLOT
        slots = {
            each.offset.constant // (self.patches * size)
            for each in self.off_chip
            if patch_stride(each) == size
        }
        if self.control_points == 1:
            return next(slot for slot in range(len(slots) + 1) if slot not in slots)
        places = [
            each.offset.constant // values for each in self.off_chip if patch_stride(each) < size
        ]
        before_values = min(places, default=0) - len(self.levels)
        return max(max(slots, default=-1) + 1, -(-before_values // self.control_points))

    def _patch_value(self, slot: int) -> str:
        levels = self.levels
        return levels[slot] if 0 <= slot < len(levels) else f"patch{slot - len(levels)}"

    def word(self, access: Access) -> Word:
        if not _in_lds(access):
            return self._off_chip(access)._replace(is_output=self.shared.is_hull)
        if self._is_input(access):
            return self.shared.control_point(
                access, access.offset, self.input_stride, position_first
            )
        stride = self.attributes * SLOT
        offset = access.offset.plus(Linear(-self.patches * self.inputs_size))
        if offset.constant < stride * self.control_points:
            word = self.shared.control_point(access, offset, stride, position_first)
        else:
            word = word_at(
                access, offset.plus(Linear(-stride * self.control_points)), self._patch_value
            )
        return word._replace(is_output=True)

    def _off_chip(self, access: Access) -> Word:
        if access.writes and not self.shared.is_hull:
            raise Declined(access.inst, "it writes an input")
        values_start = self.attributes * self.patches * self.control_points * SLOT
        per_vertex = access.offset.constant < values_start
        offset = access.offset if per_vertex else access.offset.plus(Linear(-values_start))
        slots, rest = self.shared.rings.split(access, offset, self.patches * patch_stride(access))
        if not per_vertex:
            return word_at(access, slots.times(SLOT).plus(rest), self._patch_value)
        vertex, within = self.shared.rings.split(access, rest, SLOT)
        word = word_at(access, slots.times(SLOT).plus(within), position_first)
        return self.shared.of_vertex(access, word, vertex)
